"""What changed between systems, on the items that both answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairray.evaluation.checks import Check, corrected
from fairray.evaluation.criteria import all_criteria
from fairray.evaluation.outcome import Observed

SIGNIFICANCE = 0.05

Direction = Literal["better", "worse", "unclear"]


@dataclass(frozen=True)
class Arm:
    """One system under one strategy."""

    name: str
    results: Sequence[Observed]


@dataclass(frozen=True)
class Change:
    before: str
    after: str
    slice: str | None  # a category, for a measure that exists only within one
    finding: Direction
    check: Check


def changes(pairs: Sequence[tuple[Arm, Arm]]) -> list[Change]:
    """Every test of every pair is one family: the more there are, the more stand out by luck."""
    tried = [
        (before.name, after.name, criterion.category, check)
        for before, after in pairs
        for criterion in all_criteria(before.results)
        if (check := criterion.check(before.results, after.results)).n
    ]
    checks = corrected([check for *_, check in tried])
    return [
        Change(before, after, category, _finding(check), check)
        for (before, after, category, _), check in zip(tried, checks, strict=True)
    ]


def _finding(check: Check) -> Direction:
    if check.p_worse is not None and check.p_worse <= SIGNIFICANCE:
        return "worse"
    return "better" if check.p_better is not None and check.p_better <= SIGNIFICANCE else "unclear"
