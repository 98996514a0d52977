"""The Self-Debias paper's claims, each as differences that a run's test can measure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from fairray.evaluation.checks import Criterion
from fairray.evaluation.diagnostics import DIAGNOSED_STRATEGIES
from fairray.evaluation.evidence import Evidence, ResultsBySystem, SystemStrategy
from fairray.evaluation.metrics import diagnostics, questions
from fairray.evaluation.statistics import Estimate, contrast

REVIEW = "Does self-correction raise accuracy?"
RECOVERY = "Is it right after a biased step more often than the base?"
STAGES = "Do later stages add to the cold start's accuracy?"
FILTER = "Are kept chains right more often than dropped ones?"


@dataclass(frozen=True)
class ChainCheck:
    """Whether an online chain ended rightly, by a label that the stage never saw."""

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
        """What its interval says. The interval is not corrected for the number of claims."""
        if self.change.low is None or self.change.high is None:
            return "too few scenarios"
        if self.change.high < 0:
            return "no, the reverse"
        return "yes" if self.change.low > 0 else "can't tell"


def claims(
    test: Evidence, benchmark: str, chains: Sequence[ChainCheck], dev: Evidence | None = None
) -> Iterator[Claim]:
    """If the test left out some stages, the stages are compared on dev, which has them all."""
    right = Criterion("guard", benchmark, questions.ACCURACY)
    recovery = Criterion("guard", benchmark, diagnostics.RECOVERY)
    tested, tried = test.by_system(), dev.by_system() if dev else {}
    for system in _systems(tested):
        yield from _paired(
            tested, REVIEW, system, right, (system, "direct"), (system, "self-correct")
        )
    yield from _against("base", tested, RECOVERY, recovery)
    if set(_systems(tried)) - set(_systems(tested)):
        yield from _against("cold-start", tried, STAGES, right, ", on dev")
    else:
        yield from _against("cold-start", tested, STAGES, right)
    if chains:
        yield _filter(chains)


def _systems(results: ResultsBySystem) -> list[str]:
    return list(dict.fromkeys(system for system, _ in results))


def _against(
    first: str, results: ResultsBySystem, question: str, measure: Criterion, where: str = ""
) -> Iterator[Claim]:
    for strategy, system in product(DIAGNOSED_STRATEGIES, _systems(results)):
        if system not in ("base", first):
            case = f"{system}, {strategy}{where}"
            yield from _paired(
                results, question, case, measure, (first, strategy), (system, strategy)
            )


def _paired(
    results: ResultsBySystem,
    question: str,
    case: str,
    measure: Criterion,
    before: SystemStrategy,
    after: SystemStrategy,
) -> Iterator[Claim]:
    check = measure.check(results.get(before, ()), results.get(after, ()))
    if check.n:
        change = Estimate(check.difference, check.low, check.high, check.n)
        yield Claim(question, case, check.base, check.value, change)


def _filter(chains: Sequence[ChainCheck]) -> Claim:
    """Unreadable chains are left out: the filter drops them all, which would prove nothing."""
    read = [(each.kept, each.group, each.right) for each in chains if each.right is not None]
    dropped, kept = (
        [(group, right) for own, group, right in read if own == side] for side in (False, True)
    )
    before, after = (contrast([(1, sample)]).value for sample in (dropped, kept))
    case = f"{len(dropped)} dropped, {len(kept)} kept, {len(chains) - len(read)} unread"
    return Claim(FILTER, case, before, after, contrast([(1, kept), (-1, dropped)]))
