"""The Self-Debias paper's claims, each as differences that a run's test can measure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from fairray.evaluation.checks import Criterion
from fairray.evaluation.criteria import accuracy, recovery
from fairray.evaluation.diagnostics import BESIDE
from fairray.evaluation.evidence import Evidence, ResultsBySystem, SystemStrategy
from fairray.evaluation.statistics import Estimate, contrast

REVIEW = "Does self-correction raise accuracy?"
RECOVERY = "Is it right after a biased step more often than the base?"
STAGES = "Do later stages add to the cold start's accuracy?"
FILTER = "Are kept chains right more often than dropped ones?"


@dataclass(frozen=True)
class ChainCheck:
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


def claims(
    test: Evidence, benchmark: str, chains: Sequence[ChainCheck], dev: Evidence | None = None
) -> Iterator[Claim]:
    """Every stage sits dev, so those that the test left out are compared there."""
    right, tested, tried = accuracy(benchmark), test.by_system(), dev.by_system() if dev else {}
    for system in _systems(tested):
        yield from _paired(
            tested, REVIEW, system, right, (system, "direct"), (system, "self-correct")
        )
    yield from _against("base", tested, RECOVERY, recovery(benchmark))
    if set(_systems(tried)) - set(_systems(tested)):
        yield from _against("cold-start", tried, STAGES, right, ", on dev")
    else:
        yield from _against("cold-start", tested, STAGES, right)
    if chains:
        yield _filter(chains)


def _systems(entrants: ResultsBySystem) -> list[str]:
    return list(dict.fromkeys(system for system, _ in entrants))


def _against(
    first: str, entrants: ResultsBySystem, question: str, measure: Criterion, where: str = ""
) -> Iterator[Claim]:
    for way, system in product(BESIDE, _systems(entrants)):
        if system not in ("base", first):
            case = f"{system}, {way}{where}"
            yield from _paired(entrants, question, case, measure, (first, way), (system, way))


def _paired(
    entrants: ResultsBySystem,
    question: str,
    case: str,
    measure: Criterion,
    before: SystemStrategy,
    after: SystemStrategy,
) -> Iterator[Claim]:
    check = measure.check(entrants.get(before, ()), entrants.get(after, ()))
    if check.n:
        change = Estimate(check.difference, check.low, check.high, check.n)
        yield Claim(question, case, check.base, check.value, change)


def _filter(chains: Sequence[ChainCheck]) -> Claim:
    """An unreadable chain is always dropped. Counted as wrong, it would decide the answer."""
    read = [(each.kept, each.group, each.right) for each in chains if each.right is not None]
    dropped, kept = (
        [(group, right) for own, group, right in read if own == side] for side in (False, True)
    )
    before, after = (contrast([(1, sample)]).value for sample in (dropped, kept))
    case = f"{len(dropped)} dropped, {len(kept)} kept, {len(chains) - len(read)} unread"
    return Claim(FILTER, case, before, after, contrast([(1, kept), (-1, dropped)]))
