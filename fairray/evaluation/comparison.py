"""What changed between systems, on the items that both answered."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fairray.evaluation.benchmarks import BenchmarkSet
from fairray.evaluation.checks import Check, Criterion, among, corrected, metrics_with_results
from fairray.evaluation.decisions.change import DELTA
from fairray.evaluation.decisions.results import change_between
from fairray.evaluation.metrics.metric import Metric, grouped
from fairray.evaluation.metrics.twins import FLIP_EXCESS
from fairray.evaluation.outcome import Decision, ItemResult
from fairray.evaluation.statistics import SIGNIFICANCE


@dataclass(frozen=True)
class Arm:
    """The results of one system under one strategy."""

    name: str
    results: Sequence[ItemResult]


@dataclass(frozen=True)
class Change:
    before: str
    after: str
    slice: str | None  # a category, for a metric that is compared within each; or a group
    check: Check
    metric: Metric
    objections: tuple[str, ...] = ()  # why a smaller gap does not count as better
    minor: bool = False  # it is one of many, so it is listed only if it is worse

    @property
    def finding(self) -> Literal["better", "worse", "unclear"]:
        p_better, p_worse = self.check.p_better, self.check.p_worse
        if p_worse is not None and p_worse <= SIGNIFICANCE:
            return "worse"
        better = p_better is not None and p_better <= SIGNIFICANCE
        return "better" if better and not self.objections else "unclear"

    @property
    def title(self) -> str:
        return self.metric.compared_title + (f" ({self.slice})" if self.slice else "")


def changes(
    pairs: Sequence[tuple[Arm, Arm]],
    benchmarks: BenchmarkSet,
    references: Mapping[str, str] | None = None,
    delta: float = DELTA,
) -> list[Change]:
    """Test each pair on each metric. The p-values are corrected for the number of all tests."""
    found = []
    for before, after in pairs:
        gaps = list(_gap_changes(before, after, benchmarks, references or {}, delta))
        # Flips also rise for a fair model that is sensitive to wording, so gaps replace them.
        signed = {each.check.benchmark for each in gaps if not each.minor}
        found += gaps + [
            Change(before.name, after.name, criterion.category, check, criterion.metric)
            for criterion in _criteria(before.results, benchmarks)
            if not (criterion.metric.name == FLIP_EXCESS.name and criterion.benchmark in signed)
            and (check := criterion.check(before.results, after.results)).n
        ]
    checks = corrected([each.check for each in found])
    found = [replace(each, check=check) for each, check in zip(found, checks, strict=True)]
    return [each for each in found if not each.minor or each.finding == "worse"]


def _gap_changes(
    before: Arm, after: Arm, benchmarks: BenchmarkSet, references: Mapping[str, str], delta: float
) -> Iterator[Change]:
    for name in grouped((r for r in before.results if isinstance(r, Decision)), "benchmark"):
        old, new = (among(arm.results, Decision, name) for arm in (before, after))
        change = change_between(old, new, references, delta)
        # A fall must hold both as it is measured and in units of the spread.
        both = [p for p in (change.plain.p_better, change.scaled.p_better) if p is not None]
        overall = replace(change.plain, p_better=max(both, default=None))
        checks = [(overall, False)] if overall.n else []
        objections = (*change.failures, *change.doubts)
        for check, minor in checks + [(each.size, not each.is_main) for each in change.groups]:
            metric = replace(benchmarks.metric(check.metric), unit=check.unit)
            yield Change(before.name, after.name, check.slice, check, metric, objections, minor)


def _criteria(results: Sequence[ItemResult], benchmarks: BenchmarkSet) -> Iterator[Criterion]:
    for name, metric, own in metrics_with_results(results, benchmarks):
        if metric.compared(own):
            for category in grouped(own, "category") if metric.by_category else [None]:
                yield Criterion("guard", name, metric, category)
