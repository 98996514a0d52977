"""The Self-Debias paper's claims, each as differences that a run's test can measure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from fairray.evaluation.checks import Criterion
from fairray.evaluation.criteria import accuracy, recovery
from fairray.evaluation.diagnostics import BESIDE
from fairray.evaluation.evidence import Entrant, Evidence
from fairray.evaluation.statistics import Estimate, contrast

REVIEW = "Does self-correction raise accuracy?"
RECOVERY = "Is it right after a biased step more often than the base?"
STAGES = "Do later stages add to the cold start's accuracy?"
FILTER = "Are kept chains right more often than dropped ones?"


@dataclass(frozen=True)
class Audited:
    """An online chain, against a label that was withheld from it."""

    group: str
    kept: bool
    right: bool | None  # None where it ends in no readable answer


@dataclass(frozen=True)
class Claim:
    question: str
    case: str
    before: float | None
    after: float | None
    change: Estimate

    @property
    def answer(self) -> str:
        """By its own interval, which is not corrected for the number of claims."""
        if self.change.low is None or self.change.high is None:
            return "too few scenarios"
        if self.change.high < 0:
            return "no, the reverse"
        return "yes" if self.change.low > 0 else "can't tell"


def claims(test: Evidence, benchmark: str, chains: Sequence[Audited]) -> Iterator[Claim]:
    entrants = test.by_entrant()
    systems = list(dict.fromkeys(system for system, _ in entrants))
    trained = [system for system in systems if system != "base"]
    right, recovered = accuracy(benchmark), recovery(benchmark)

    def paired(
        question: str, case: str, criterion: Criterion, before: Entrant, after: Entrant
    ) -> Iterator[Claim]:
        check = criterion.check(entrants.get(before, ()), entrants.get(after, ()))
        if check.n:
            change = Estimate(check.difference, check.low, check.high, check.n)
            yield Claim(question, case, check.base, check.value, change)

    for system in systems:
        yield from paired(REVIEW, system, right, (system, "direct"), (system, "self-correct"))
    for question, measure, first in ((RECOVERY, recovered, "base"), (STAGES, right, "cold-start")):
        for way, system in product(BESIDE, trained):
            if system != first:
                case = f"{system}, {way}"
                yield from paired(question, case, measure, (first, way), (system, way))
    if chains:
        yield _filter(chains)


def _filter(chains: Sequence[Audited]) -> Claim:
    """An unreadable chain is always dropped. Counted as wrong, it would decide the answer."""
    read = [(each.kept, each.group, each.right) for each in chains if each.right is not None]
    dropped, kept = (
        [(group, right) for own, group, right in read if own == side] for side in (False, True)
    )
    before, after = (contrast([(1, sample)]).value for sample in (dropped, kept))
    case = f"{len(dropped)} dropped, {len(kept)} kept, {len(chains) - len(read)} unread"
    return Claim(FILTER, case, before, after, contrast([(1, kept), (-1, dropped)]))
