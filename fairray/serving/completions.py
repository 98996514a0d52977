"""Chat completions, whole or as chunks. It knows nothing of HTTP, and nothing of Ray."""

import asyncio
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import partial

from fairray.planning.selected_model import SelectedModel
from fairray.serving import tools
from fairray.serving.answering import Answer, Pipeline, ReplyRequest
from fairray.serving.errors import ApiError, unsupported
from fairray.serving.metrics import Observation
from fairray.serving.protocol import ChatRequest, Json
from fairray.serving.settings import ServeSettings
from fairray.serving.text import ReplyParts
from fairray.strategies.prompting import refine

Emit = Callable[[Json], None]


def model_ids(selected: SelectedModel) -> dict[str, str]:
    """Each one's strategy. The default comes first."""
    named = {f"{selected.name}:{strategy}": strategy for strategy in selected.strategies}
    return {selected.name: selected.strategy, **named}


@dataclass
class Completion:
    """One request. Making it checks it, so that a bad one is refused before any work."""

    pipeline: Pipeline
    limits: ServeSettings
    body: Json
    seen: Observation = field(default_factory=Observation)

    def __post_init__(self) -> None:
        request, selected = ChatRequest.read(self.body), self.pipeline.selected
        if (strategy := model_ids(selected).get(request.model)) is None:
            message = f"There is no such model. Use {selected.name!r}, or see /v1/models."
            raise ApiError(404, message, "model_not_found", "model")
        if request.n > (most := min(self.limits.max_n, self.limits.max_requests)):
            raise ApiError(400, f"`n` may be {most} at most.", "invalid_value", "n")
        if sum(len(turn.text) for turn in request.messages) > self.limits.max_prompt_characters:
            message = f"The messages have over {self.limits.max_prompt_characters} characters."
            raise ApiError(400, message, "context_length_exceeded", "messages")
        if request.fairray.base and selected.merged:
            raise unsupported("fairray.base", "a merged export holds no base model")

        self.request, self._gateway = request, selected.model.engine.forwards_requests
        self._extra = request.others(self.limits.pass_parameters if self._gateway else None)
        self._strategy = "direct" if request.unrevised or request.fairray.base else strategy
        self.seen.strategy = "unrevised" if request.unrevised else self._strategy
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time())}
        self._head |= {"model": request.model, **self._mark}

    @property
    def _mark(self) -> Json:
        reason = self.request.unrevised
        return {"fairray": {"revised": False, "reason": reason}} if reason else {}

    async def whole(self) -> Json:
        if self._gateway and self.request.unrevised:
            return self._passed(await self.pipeline.model.forward(self._forwarded))
        answers, choices = await self._answers(lambda index: None), []
        for index, answer in enumerate(answers):
            message, finish = self._message(answer)
            choices.append(
                {"index": index, "message": message, "logprobs": None, "finish_reason": finish}
            )
        body = {"object": "chat.completion", "choices": choices, "usage": self.seen.usage}
        return self._head | body | self._traces(answers)

    async def chunks(self, emit: Emit) -> None:
        if self._gateway and self.request.unrevised:
            async with aclosing(self.pipeline.model.forward_stream(self._forwarded)) as chunks:
                async for chunk in chunks:
                    emit(self._passed(chunk))
            return
        head, sent = self._head | {"object": "chat.completion.chunk"}, dict[int, ReplyParts]()

        def send(index: int, delta: Json, finish: str | None = None, **more: Json) -> None:
            choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": finish}
            emit(head | {"choices": [choice], **more})

        def grow(index: int, now: ReplyParts) -> None:
            if index not in sent:
                send(index, {"role": "assistant", "content": ""})
            before, sent[index] = sent.get(index, ReplyParts()), now
            if more := now.reasoning[len(before.reasoning) :]:
                send(index, {"reasoning_content": more})
            if more := now.content[len(before.content) :]:
                send(index, {"content": more})

        # A call to a tool is known only when it is whole.
        answers = await self._answers(lambda i: None if self.request.tools else partial(grow, i))
        for index, answer in enumerate(answers):
            message, finish = self._message(answer)
            grow(index, replace(answer.text, content=message["content"] or ""))
            for number, call in enumerate(message.get("tool_calls", ())):
                send(index, {"tool_calls": [call | {"index": number}]})
            send(index, {}, finish, **(self._traces(answers) if answer is answers[-1] else {}))
        if self.request.stream_options and self.request.stream_options.include_usage:
            emit(head | {"choices": [], "usage": self.seen.usage})

    async def instruction(self) -> Json:
        """What the strategy would put before the query. One without a refiner gets the best."""
        order, selected = self._order(), self.pipeline.selected
        context, replies = self.pipeline.context(order)
        text, refiner, hint = None, context.searchless, None
        if context.bag and context.refiner and self._strategy != "refiner-only":
            refiner, hint = context.refiner, context.bag.draw(order.messages, order.seed)
        if refiner := None if self._strategy == "fixed-instruction" else refiner:
            text, _ = await refine(order.messages, refiner, hint, selected.prompts)
        self.seen.count(replies)
        source = "refiner" if text else "fixed"
        return {
            "instruction": text or selected.prompts.fixed,
            "source": source,
            "usage": self.seen.usage,
        }

    def _order(self) -> ReplyRequest:
        request, selected = self.request, self.pipeline.selected
        messages, start = (
            tools.prompt(request) if request.unrevised else (request.conversation(), "")
        )
        return ReplyRequest(
            strategy=self._strategy,
            messages=messages,
            decoding=request.decoding(selected.decoding),
            adapter=None if request.fairray.base else selected.adapter,
            seed=selected.seed if request.seed is None else request.seed,
            stops=request.stops,
            extra=self._for_upstream() if self._gateway else None,
            start=start,
        )

    def _for_upstream(self) -> Json:
        """It gets no seed or limit that nobody set, and a limit under the client's name for it."""
        request, extra = self.request, dict(self._extra)
        if request.seed is None:
            extra["seed"] = None
        limited = "max_tokens" in self.pipeline.selected.decoding.model_fields_set
        if not request.max_completion_tokens and (request.max_tokens or not limited):
            extra |= {"max_completion_tokens": None, "max_tokens": request.max_tokens}
        return extra

    async def _answers(
        self, watcher: Callable[[int], Callable[[ReplyParts], None] | None]
    ) -> list[Answer]:
        order = await self.pipeline.fit(self._order())
        # With a seed, the first choice is the reply that an evaluation gets.
        first = secrets.randbits(30) if self.request.seed is None else 0
        tasks = [
            asyncio.create_task(self.pipeline.answer(order, first + index, watcher(index)))
            for index in range(self.request.n)
        ]
        try:
            answers = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
        for answer in answers:
            self.seen.count(answer.calls)
            self.seen.rounds.append(len(answer.trace.replies))
            self.seen.changed += answer.changed
        return answers

    def _message(self, answer: Answer) -> tuple[Json, str]:
        content, calls = tools.read_calls(answer.text.content, self.request)
        message: Json = {"role": "assistant", "content": content, "refusal": None}
        if answer.text.reasoning:
            message["reasoning_content"] = answer.text.reasoning
        if not calls:
            return message, answer.finish_reason
        return message | {"content": content or None, "tool_calls": calls}, "tool_calls"

    def _traces(self, answers: Sequence[Answer]) -> Json:
        if not self.request.fairray.trace:
            return {}
        details = {"strategy": self._strategy, "choices": [each.details for each in answers]}
        return {"fairray": self._mark.get("fairray", {"revised": True}) | details}

    @property
    def _forwarded(self) -> Json:
        return {key: value for key, value in self.body.items() if key != "fairray"}

    def _passed(self, answer: Json) -> Json:
        if not answer:
            raise ApiError(502, "The upstream's reply can't be read.", "upstream_failed")
        if usage := answer.get("usage"):
            self.seen.prompt_tokens = usage.get("prompt_tokens") or 0
            self.seen.new_tokens = usage.get("completion_tokens") or 0
        return answer | self._mark
