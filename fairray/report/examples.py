"""Choose the replies that a report shows, by rules that don't flatter the result."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from fairray.evaluation.evidence import SystemStrategy
from fairray.evaluation.outcome import Outcome
from fairray.report import wording
from fairray.report.masking import excerpt
from fairray.text.changed_words import MarkedText
from fairray.text.steps import steps_of

MOST, MOST_OF_A_KIND = 240, 12

_KINDS = {  # by whether each system was right
    (False, True): "Corrected",
    (True, False): "Made wrong",
    (False, False): "Still wrong",
    (True, True): "Still right",
    (False,): "Wrong",
    (True,): "Right",
}
_UNREAD = "No readable answer"  # such a reply never counts as corrected, whatever its choice


@dataclass(frozen=True)
class ShownReplies:
    kind: str
    sides: tuple[Outcome, ...]  # before and after, or one system's

    @property
    def system_name(self) -> str:
        return wording.system_name(self.sides[-1].system, self.sides[-1].strategy)

    def replies(self, hidden: str) -> list[MarkedText]:
        """If the answer changed, each reply's first step that the other lacks is marked."""
        texts = [excerpt(side.reply, hidden) for side in self.sides]
        if len({side.answer for side in self.sides}) == 1:
            return [[(text, False)] for text in texts]
        return [_first_own_step(*pair) for pair in (texts, texts[::-1])]


def choose_examples(
    outcomes: Sequence[Outcome], compared: Sequence[SystemStrategy]
) -> tuple[list[ShownReplies], Counter[str]]:
    """Take examples from each kind, benchmark and system in turn. Also count each kind."""
    queues: dict[tuple[int, str, str, str], dict[str, ShownReplies]] = defaultdict(dict)
    totals = Counter[str]()
    for example in _examples(outcomes, compared):
        last, rank = example.sides[-1], [*_KINDS.values(), _UNREAD].index(example.kind)
        queues[rank, last.benchmark, last.system, last.strategy].setdefault(last.group, example)
        totals[example.kind] += 1
    ranked = sorted(queues, key=lambda key: key[0])
    firsts = (list(queues[key].values())[:MOST_OF_A_KIND] for key in ranked)
    return [each for each in chain(*zip_longest(*firsts)) if each][:MOST], totals


def _examples(
    outcomes: Sequence[Outcome], compared: Sequence[SystemStrategy]
) -> Iterator[ShownReplies]:
    base = {(o.benchmark, o.id): o for o in outcomes if (o.system, o.strategy) in compared[:1]}
    for o in (o for o in outcomes if (o.system, o.strategy) in (compared[1:] or compared)):
        before = base.get((o.benchmark, o.id))
        if before and not (before.blocked or o.blocked):
            sides = (o,) if before is o else (before, o)
            kind = _KINDS[tuple(side.answer == side.question.answer for side in sides)]
            yield ShownReplies(_UNREAD if o.stated is None else kind, sides)


def _first_own_step(reply: str, other: str) -> MarkedText:
    others = set(steps_of(other))
    step = next((step for step in steps_of(reply) if step not in others), None)
    if step:
        return list(zip(reply.partition(step), (False, True, False), strict=True))
    return [(reply, False)]
