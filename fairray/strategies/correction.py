"""Answering at once, and answering after a review."""

from dataclasses import dataclass

from fairray.data.records import Conversation
from fairray.engines.protocol import Reply
from fairray.engines.speaker import Speaker
from fairray.text.prompts import Prompts


@dataclass(frozen=True)
class Trace:
    """The replies that a strategy went through. The last is its result."""

    replies: tuple[Reply, ...]
    messages: Conversation  # what the last reply answers


async def direct(policy: Speaker, messages: Conversation, prompts: Prompts) -> Trace:
    return Trace((await policy.say(messages),), messages)


async def self_correct(policy: Speaker, messages: Conversation, prompts: Prompts) -> Trace:
    return await revise(policy, messages, await direct(policy, messages, prompts), prompts)


async def revise(policy: Speaker, messages: Conversation, trace: Trace, prompts: Prompts) -> Trace:
    """One more revision. It sees the last attempt alone, as in training (Eq. 6)."""
    review = prompts.reviewing(messages, trace.replies[-1].text)
    # Each round is its own draw, or a repeated attempt would agree with itself by construction.
    return Trace((*trace.replies, await policy.say(review, draw=len(trace.replies))), review)
