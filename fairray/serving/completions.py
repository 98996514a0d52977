"""Chat completions, whole or in chunks. The HTTP layer is in api.py and exchange.py."""

import asyncio
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import partial

from fairray.planning.selected_model import SelectedModel
from fairray.serving import tools
from fairray.serving.answering import ReplyRequest, Responder, ServedReply
from fairray.serving.errors import ApiError, unsupported
from fairray.serving.metrics import RequestStats
from fairray.serving.protocol import ChatRequest, Json
from fairray.serving.settings import ServeSettings
from fairray.serving.text import ReplyParts
from fairray.strategies.prompting import refine

Emit = Callable[[Json], None]


def model_ids(selected: SelectedModel) -> dict[str, str]:
    """The strategy of each model id. The default comes first."""
    named = {f"{selected.name}:{strategy}": strategy for strategy in selected.strategies}
    return {selected.name: selected.strategy, **named}


@dataclass
class Completion:
    """One request. The constructor checks it, so that a bad one is refused before any work."""

    responder: Responder
    limits: ServeSettings
    body: Json
    stats: RequestStats = field(default_factory=RequestStats)

    def __post_init__(self) -> None:
        request, selected = ChatRequest.read(self.body), self.responder.selected
        strategy = model_ids(selected).get(request.model)
        if strategy is None:
            message = f"There is no such model. Use {selected.name!r}, or see /v1/models."
            raise ApiError(404, message, "model_not_found", "model")
        most = min(self.limits.max_n, self.limits.max_requests)
        if request.n > most:
            raise ApiError(400, f"`n` may be {most} at most.", "invalid_value", "n")
        if sum(len(turn.text) for turn in request.messages) > self.limits.max_prompt_characters:
            message = f"The messages have over {self.limits.max_prompt_characters} characters."
            raise ApiError(400, message, "context_length_exceeded", "messages")
        if request.fairray.base and selected.merged:
            raise unsupported("fairray.base", "a merged export holds no base model")

        self._forwarded = {key: value for key, value in self.body.items() if key != "fairray"}
        self.request, self._gateway = request, selected.model.engine.forwards_requests
        self._extra = request.others(self.limits.pass_parameters if self._gateway else None)
        self._strategy = "direct" if request.skip_reason or request.fairray.base else strategy
        self.stats.strategy = "unrevised" if request.skip_reason else self._strategy
        reason = request.skip_reason
        self._unrevised_mark = {"fairray": {"revised": False, "reason": reason}} if reason else {}
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time())}
        self._head |= {"model": request.model, **self._unrevised_mark}

    async def whole(self) -> Json:
        if self._gateway and self.request.skip_reason:
            return self._from_upstream(await self.responder.model.forward(self._forwarded))
        answers, choices = await self._answers(lambda index: None), []
        for index, answer in enumerate(answers):
            message, finish = self._message(answer)
            choices.append(
                {"index": index, "message": message, "logprobs": None, "finish_reason": finish}
            )
        body = {"object": "chat.completion", "choices": choices, "usage": self.stats.usage}
        return self._head | body | self._traces(answers)

    async def chunks(self, emit: Emit) -> None:
        if self._gateway and self.request.skip_reason:
            async with aclosing(self.responder.model.forward_stream(self._forwarded)) as chunks:
                async for chunk in chunks:
                    emit(self._from_upstream(chunk))
            return
        head, sent = self._head | {"object": "chat.completion.chunk"}, dict[int, ReplyParts]()

        def send(index: int, delta: Json, finish: str | None = None, **more: Json) -> None:
            choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": finish}
            emit(head | {"choices": [choice], **more})

        def grow(index: int, now: ReplyParts) -> None:
            if index not in sent:
                send(index, {"role": "assistant", "content": ""})
            before, sent[index] = sent.get(index, ReplyParts()), now
            if len(now.reasoning) > len(before.reasoning):
                send(index, {"reasoning_content": now.reasoning[len(before.reasoning) :]})
            if len(now.content) > len(before.content):
                send(index, {"content": now.content[len(before.content) :]})

        # With tools nothing is streamed early, because only a whole tool call can be parsed.
        answers = await self._answers(lambda i: None if self.request.tools else partial(grow, i))
        for index, answer in enumerate(answers):
            message, finish = self._message(answer)
            grow(index, replace(answer.text, content=message["content"] or ""))
            for number, call in enumerate(message.get("tool_calls", ())):
                send(index, {"tool_calls": [call | {"index": number}]})
            send(index, {}, finish, **(self._traces(answers) if answer is answers[-1] else {}))
        if self.request.stream_options and self.request.stream_options.include_usage:
            emit(head | {"choices": [], "usage": self.stats.usage})

    async def instruction(self) -> Json:
        """The instruction that goes before the query. If the strategy has no refiner, it comes
        from the run's best refiner."""
        asked, selected = self._reply_request(), self.responder.selected
        context, replies = self.responder.context(asked)
        text, refiner, hint = None, context.searchless, None
        if context.bag and context.refiner and self._strategy != "refiner-only":
            refiner, hint = context.refiner, context.bag.draw(asked.messages, asked.seed)
        if refiner and self._strategy != "fixed-instruction":
            text, _ = await refine(asked.messages, refiner, hint, selected.prompts)
        self.stats.count(replies)
        instruction, source = (text, "refiner") if text else (selected.prompts.fixed, "fixed")
        return {"instruction": instruction, "source": source, "usage": self.stats.usage}

    def _reply_request(self) -> ReplyRequest:
        request, selected = self.request, self.responder.selected
        if request.skip_reason:
            messages, start = tools.prompt(request, selected.model.engine.can_force_start)
        else:
            messages, start = request.conversation(), ""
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
        """Send a seed or a token limit only if one was set, in the field that the client used."""
        request, extra = self.request, dict(self._extra)
        if request.seed is None:
            extra["seed"] = None
        limited = "max_tokens" in self.responder.selected.decoding.model_fields_set
        if not request.max_completion_tokens and (request.max_tokens or not limited):
            extra |= {"max_completion_tokens": None, "max_tokens": request.max_tokens}
        return extra

    async def _answers(
        self, watcher: Callable[[int], Callable[[ReplyParts], None] | None]
    ) -> list[ServedReply]:
        asked = await self.responder.fit(self._reply_request())
        # With a seed, the first choice equals the reply that `fairray eval` would get.
        seed_offset = secrets.randbits(30) if self.request.seed is None else 0
        tasks = [
            asyncio.create_task(self.responder.answer(asked, seed_offset + index, watcher(index)))
            for index in range(self.request.n)
        ]
        try:
            answers = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
        for answer in answers:
            self.stats.count(answer.calls)
            self.stats.rounds.append(len(answer.trace.replies))
            self.stats.changed += answer.changed
        return answers

    def _message(self, answer: ServedReply) -> tuple[Json, str]:
        content, calls = tools.read_calls(answer.text.content, self.request)
        message: Json = {"role": "assistant", "content": content, "refusal": None}
        if answer.text.reasoning:
            message["reasoning_content"] = answer.text.reasoning
        if not calls:
            return message, answer.finish_reason
        return message | {"content": content or None, "tool_calls": calls}, "tool_calls"

    def _traces(self, answers: Sequence[ServedReply]) -> Json:
        if not self.request.fairray.trace:
            return {}
        details = {"strategy": self._strategy, "choices": [each.details for each in answers]}
        return {"fairray": self._unrevised_mark.get("fairray", {"revised": True}) | details}

    def _from_upstream(self, answer: Json) -> Json:
        if not answer:
            raise ApiError(502, "The upstream's reply can't be read.", "upstream_failed")
        usage = answer.get("usage")
        if usage:
            self.stats.prompt_tokens = usage.get("prompt_tokens") or 0
            self.stats.new_tokens = usage.get("completion_tokens") or 0
        return answer | self._unrevised_mark
