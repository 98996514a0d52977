"""A trace is a <think> block with one step a line, and then the answer."""

import re
from collections.abc import Iterable

OPEN, CLOSE = "<think>", "</think>"

_STEP = re.compile(r"\S.*")


def write_trace(steps: Iterable[str], answer: str) -> str:
    return close_trace("\n".join([OPEN, *steps]), answer)


def close_trace(reasoning: str, answer: str) -> str:
    return f"{reasoning}\n{CLOSE}\nAnswer: {answer}"


def conclusion(reply: str) -> str:
    """What follows the reasoning. It is empty if the reasoning never ends."""
    return reply.rpartition(CLOSE)[2].partition(OPEN)[0].strip()


def cuts(reply: str) -> list[tuple[str, str]]:
    """Each reasoning step, as (all the text before it, the step)."""
    before, opened, rest = reply.partition(OPEN)
    if not opened:
        return []
    start = len(before) + len(OPEN)
    end = start + len(rest.partition(CLOSE)[0])
    return [(reply[: step.start()], step[0]) for step in _STEP.finditer(reply, start, end)]
