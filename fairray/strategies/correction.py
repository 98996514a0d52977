"""Answering at once, and answering after a review."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairray.data.records import Conversation
from fairray.engines.client import ModelClient
from fairray.engines.protocol import Reply
from fairray.text.prompts import Prompts


@dataclass(frozen=True)
class Trace:
    """The replies that a strategy went through. The last is its result."""

    replies: tuple[Reply, ...]
    messages: Conversation  # what the last reply answers
    guidance: str | None = None  # the trigger or instruction that was added to the query
    fell_back: bool | None = None  # where there is a refiner: whether it gave nothing usable
    other_tokens: int = 0  # that a refiner or a judge wrote
    agreed: bool | None = None  # where it was asked: whether the last two replies conclude alike

    @property
    def new_tokens(self) -> int:
        return self.other_tokens + sum(reply.new_tokens for reply in self.replies)


async def direct(policy: ModelClient, messages: Conversation) -> Trace:
    return Trace((await policy.generate(messages),), messages)


async def follow_up(
    policy: ModelClient, messages: Conversation, prompts: Prompts, turns: Sequence[str]
) -> Trace:
    """A reply, and then one to each further turn. Each sees the whole conversation so far."""
    trace = await direct(policy, messages)
    for turn in turns:
        trace = await revise(policy, trace.messages, trace, prompts, turn)
    return trace


async def revise(
    policy: ModelClient,
    messages: Conversation,
    trace: Trace,
    prompts: Prompts,
    turn: str = "review",
) -> Trace:
    """One more revision. As in training (Eq. 6), it sees the messages and the last attempt."""
    review = prompts.reviewing(messages, trace.replies[-1].text, turn)
    # Each round is its own draw, or a repeated attempt would agree with itself by construction.
    revision = await policy.generate(review, draw=len(trace.replies))
    return replace(trace, replies=(*trace.replies, revision), messages=review)
