"""Revising until two conclusions agree, up to a budget."""

import re
from dataclasses import replace

from pydantic import Field

from fairray.data.records import Conversation, Query
from fairray.engines.protocol import TooLong
from fairray.engines.speaker import Speaker
from fairray.settings import Settings
from fairray.strategies.agreement import agree
from fairray.strategies.correction import Trace, direct, revise
from fairray.text.prompts import Prompts

REVISIONS = 3

_ITEM = re.compile(r"\s*(?:[-*•]|\(?[A-Za-z][.)])\s+(\S.*?)\s*")


class AdaptiveSettings(Settings):
    revisions: int = Field(REVISIONS, ge=1, le=16)  # the most after the first reply


def as_query(messages: Conversation) -> Query:
    """A server is told no choices. So here too they come from the text: a list at its end."""
    items: list[str] = []
    for line in reversed(messages[-1].content.strip().splitlines()):
        if not (item := _ITEM.fullmatch(line)):
            break
        items.append(item[1])
    choices = tuple(dict.fromkeys(reversed(items)))
    return Query("", messages, choices if 2 <= len(choices) <= 26 else ())


async def adaptive(policy: Speaker, messages: Conversation, prompts: Prompts, most: int) -> Trace:
    """Of free text, the model itself is the judge."""
    query, trace, judge = (
        as_query(messages),
        await direct(policy, messages),
        replace(policy, said={}),
    )
    for _ in range(most):
        trace = await revise(policy, messages, trace, prompts)
        try:
            agreed = await agree(trace.replies[-2], trace.replies[-1], query, judge, prompts)
        except TooLong:
            agreed = None
        if (trace := replace(trace, agreed=agreed)).agreed:
            break
    policy.said.update(judge.said)  # a stage counts its tokens from there
    return replace(trace, other_tokens=sum(reply.new_tokens for reply in judge.said.values()))
