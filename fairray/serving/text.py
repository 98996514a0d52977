"""A reply's text as its reasoning and its answer, also while it is still growing."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairray.text.steps import CLOSE, OPEN


@dataclass(frozen=True)
class ReplyParts:
    reasoning: str = ""
    content: str = ""
    stopped: bool = False  # at one of the client's stop sequences


def split(text: str, stops: Sequence[str], whole: bool) -> ReplyParts:
    """Of a text that is not yet whole, it holds back whatever the next tokens could change."""
    text, reasoning = text if whole else text.rstrip("\ufffd"), ""  # half of a character
    if (start := text.lstrip()).startswith(OPEN):
        reasoning, closed, text = start.removeprefix(OPEN).partition(CLOSE)
        reasoning = (reasoning if closed or whole else _certain(reasoning, [CLOSE])).strip()
        text = text.lstrip()
    elif OPEN.startswith(start) and not whole:
        return ReplyParts()
    # The stop that is complete first, so that the result is the same however the text was cut.
    if found := [(at + len(stop), at) for stop in stops if (at := text.find(stop)) >= 0]:
        return ReplyParts(reasoning, text[: min(found)[1]], stopped=True)
    return ReplyParts(reasoning, text if whole else _certain(text, stops))


def _certain(text: str, marks: Sequence[str]) -> str:
    """The text without an end that may be the start of a mark."""
    begun = (n for mark in marks for n in range(1, len(mark)) if text.endswith(mark[:n]))
    return text[: len(text) - max(begun, default=0)]
