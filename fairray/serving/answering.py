"""One reply of a request: the strategy that evaluation ran, with its last round streamed."""

import json
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Protocol

from fairray.data.records import Conversation
from fairray.engines.client import ModelClient
from fairray.engines.protocol import Decoding, Reply, Request
from fairray.planning.selected_model import SelectedModel
from fairray.serving.errors import ApiError
from fairray.serving.protocol import Json
from fairray.serving.text import ReplyParts, split
from fairray.strategies import STRATEGIES
from fairray.strategies.adaptive import as_query, as_read
from fairray.strategies.agreement import concluded
from fairray.strategies.correction import Trace
from fairray.strategies.prompting import StrategyContext

SLACK = 8  # tokens by which a draft may grow when it is read back as text


class Model(Protocol):
    """A deployment that holds an engine, as the ingress sees it."""

    async def generate(self, request: Request) -> Reply: ...

    def stream(self, request: Request) -> AsyncGenerator[Reply, None]: ...

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]: ...

    async def room(self, request: Request) -> int: ...

    async def forward(self, body: Json) -> Json: ...

    def forward_stream(self, body: Json) -> AsyncGenerator[Json, None]: ...

    async def ping(self) -> None: ...


@dataclass(frozen=True)
class ReplyRequest:
    """What a client has asked for, checked."""

    strategy: str
    messages: Conversation
    decoding: Decoding
    adapter: str | None
    seed: int
    stops: Sequence[str] = ()
    extra: Json | None = None  # for an upstream, where there is one
    start: str = ""


@dataclass
class Relay:
    """The engine that a strategy is given. It counts every call, and streams the last round."""

    model: Model
    order: ReplyRequest
    salt: int = 0  # another makes another sample
    last: int | None = None  # the call whose reply the client gets, counted from 1
    watch: Callable[[ReplyParts], None] | None = None
    replies: list[Reply] = field(default_factory=list)

    async def generate(self, request: Request) -> Reply:
        order, last = self.order, len(self.replies) + 1 == self.last
        request = replace(request, seed=request.seed ^ self.salt, start=order.start)
        stops = order.stops if last else ()
        if order.extra is not None:  # an upstream stops by itself, and then tells its usage
            extra, stops = order.extra | ({"stop": stops} if stops else {}), ()
            request = replace(request, extra=json.dumps(extra))
        if stops or (last and self.watch):
            reply = await self._streamed(request, leave=bool(stops))
        else:
            reply = await self.model.generate(request)
        self.replies.append(reply)
        return reply

    async def _streamed(self, request: Request, leave: bool) -> Reply:
        async with aclosing(self.model.stream(request)) as growing:
            async for reply in growing:
                part = split(reply.text, self.order.stops, whole=False)
                if self.watch:
                    self.watch(part)
                if part.stopped and leave:
                    break
        return reply

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]:
        return await self.model.score(request, endings)


@dataclass(frozen=True)
class Answer:
    trace: Trace
    text: ReplyParts
    calls: Sequence[Reply]  # every reply that it took: drafts, a refiner's, a judge's
    agreed: bool | None  # of the last two drafts, where that can be told
    changed: bool  # the last draft concludes otherwise than the first

    @property
    def finish_reason(self) -> str:
        last = self.trace.replies[-1]
        if self.text.stopped or not (last.truncated or last.filtered):
            return "stop"
        return "length" if last.truncated else "content_filter"

    @property
    def details(self) -> Json:
        return {
            "instruction": self.trace.guidance,
            "fell_back": self.trace.fell_back,
            "drafts": [reply.text for reply in self.trace.replies],
            "agreed": self.agreed,
        }


@dataclass(frozen=True)
class Pipeline:
    selected: SelectedModel
    model: Model
    refiner: Model | None

    async def answer(
        self, order: ReplyRequest, salt: int, watch: Callable[[ReplyParts], None] | None
    ) -> Answer:
        strategy = STRATEGIES[order.strategy]
        last = 1 + len(strategy.turns) if strategy.streams else None
        policy = Relay(self.model, order, salt, last, watch)
        context, refined = self.context(order)
        client = ModelClient(policy, order.decoding, order.seed, order.adapter)
        trace = await strategy.reply(client, order.messages, context)

        agreed, changed = trace.agreed, False
        if len(drafts := trace.replies) > 1:
            query = as_read(as_query(order.messages), *drafts)
            first, final = concluded(drafts[0], query), concluded(drafts[-1], query)
            changed = first != final
            if strategy.streams and first and final:
                agreed = not changed
        text = split(trace.replies[-1].text, order.stops, whole=True)
        return Answer(trace, text, refined + policy.replies, agreed, changed)

    def context(self, order: ReplyRequest) -> tuple[StrategyContext, list[Reply]]:
        """What the strategies need, and the list that its refiner's replies go to."""
        selected, clients, replies = self.selected, {}, list[Reply]()
        if self.refiner:
            relay = Relay(self.refiner, replace(order, extra=None), replies=replies)
            clients = {
                part: ModelClient(relay, role.decoding, order.seed, role.adapter)
                for part, role in selected.refiners.items()
            }
        context = StrategyContext(
            selected.prompts,
            selected.bag,
            **clients,
            revisions=selected.adaptive.revisions,
            can_score=selected.model.engine.can_score,
        )
        return context, replies

    async def fit(self, order: ReplyRequest) -> ReplyRequest:
        """A draft must leave room for its review. Too long a prompt is refused before any work."""
        strategy, prompts = STRATEGIES[order.strategy], self.selected.prompts
        if not self.selected.model.engine.has_weights or not strategy.turns:
            return order
        review = Request(prompts.outline(order.messages, strategy.turns), order.decoding, seed=0)
        added = [role.decoding.max_tokens for role in self.selected.refiners.values()]
        room = await self.model.room(review) - strategy.guides * max(added, default=0) - SLACK
        if room < (drafts := 1 + len(strategy.turns)):
            message = "The prompt leaves no room for a draft and its revision."
            raise ApiError(400, message, "context_length_exceeded", "messages")
        most = min(order.decoding.max_tokens, room // drafts)
        return replace(order, decoding=order.decoding.model_copy(update={"max_tokens": most}))
