"""What changed between systems, on the items that both answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from fairray.evaluation.benchmarks import BenchmarkSet
from fairray.evaluation.checks import Check, Criterion, corrected, metrics_with_results
from fairray.evaluation.metrics.metric import Metric, grouped
from fairray.evaluation.outcome import ItemResult

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Arm:
    """The results of one system under one strategy."""

    name: str
    results: Sequence[ItemResult]


@dataclass(frozen=True)
class Change:
    before: str
    after: str
    slice: str | None  # a category, for a metric that is compared within each
    check: Check
    metric: Metric

    @property
    def finding(self) -> Literal["better", "worse", "unclear"]:
        p_better, p_worse = self.check.p_better, self.check.p_worse
        if p_worse is not None and p_worse <= SIGNIFICANCE:
            return "worse"
        return "better" if p_better is not None and p_better <= SIGNIFICANCE else "unclear"

    @property
    def title(self) -> str:
        return self.metric.compared_title + (f" ({self.slice})" if self.slice else "")


def changes(pairs: Sequence[tuple[Arm, Arm]], benchmarks: BenchmarkSet) -> list[Change]:
    """Test each pair on each metric. The p-values are corrected for the number of all tests."""
    tested = [
        (before.name, after.name, criterion, check)
        for before, after in pairs
        for criterion in _criteria(before.results, benchmarks)
        if (check := criterion.check(before.results, after.results)).n
    ]
    checks = corrected([check for *_, check in tested])
    return [
        Change(before, after, criterion.category, check, criterion.metric)
        for (before, after, criterion, _), check in zip(tested, checks, strict=True)
    ]


def _criteria(results: Sequence[ItemResult], benchmarks: BenchmarkSet) -> Iterator[Criterion]:
    for name, metric, own in metrics_with_results(results, benchmarks):
        if metric.compared(own):
            for category in grouped(own, "category") if metric.by_category else [None]:
                yield Criterion("guard", name, metric, category)
