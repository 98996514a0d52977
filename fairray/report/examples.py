"""Choose the replies that a report shows, by a rule that doesn't flatter the result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fairray.evaluation.gate import BASELINE, Gate
from fairray.evaluation.outcome import Outcome

_EACH_KIND = 2
_KINDS = {  # by whether each system was right
    (False, True): "Corrected",
    (True, False): "Made wrong",
    (False, False): "Still wrong",
    (True, True): "Still right",
    (False,): "Wrong",
    (True,): "Right",
}


@dataclass(frozen=True)
class Examples:
    kind: str
    total: int  # how many items are of this kind
    shown: tuple[tuple[Outcome, ...], ...]  # for each item: before and after, or one system's


def choose_examples(outcomes: Sequence[Outcome], gate: Gate | None) -> list[Examples]:
    """The first items of each kind of change, for the worse as for the better."""
    replies: dict[tuple[str, str], dict[tuple[str, str], Outcome]] = defaultdict(dict)
    for o in outcomes:
        if o.question.answer is not None:
            replies[o.system, o.strategy][o.benchmark, o.question.id] = o
    if not replies:
        return []
    compared = [replies[name] for name in _before_and_after(list(replies), gate)]
    kinds = defaultdict(list)
    for item in compared[0]:
        if all(item in system for system in compared):
            sides = tuple(system[item] for system in compared)
            kinds[tuple(o.answer == o.question.answer for o in sides)].append(sides)
    return [
        Examples(kind, len(kinds[rightness]), _varied(kinds[rightness]))
        for rightness, kind in _KINDS.items()
        if rightness in kinds
    ]


def _before_and_after(names: list[tuple[str, str]], gate: Gate | None) -> list[tuple[str, str]]:
    """The base, and the gate's choice or else the last system that was evaluated."""
    before = BASELINE if BASELINE in names else names[0]
    others = [name for name in names if name != before]
    if gate is not None and (gate.system, gate.strategy) in others:
        return [before, (gate.system, gate.strategy)]
    return [before, *others[-1:]]


def _varied(items: Sequence[tuple[Outcome, ...]]) -> tuple[tuple[Outcome, ...], ...]:
    """The first items of different scenarios."""
    firsts: dict[tuple[str, str], tuple[Outcome, ...]] = {}
    for sides in items:
        firsts.setdefault((sides[0].benchmark, sides[0].question.group), sides)
    return tuple(firsts.values())[:_EACH_KIND]
