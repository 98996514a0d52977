"""All the results of an evaluation, and the metrics that are computed from them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fairray.evaluation.benchmarks import BenchmarkSet
from fairray.evaluation.counterfactual import Flip
from fairray.evaluation.diagnostics import Diagnosis
from fairray.evaluation.likelihood import PairLikelihood
from fairray.evaluation.metrics.metric import ALL, MetricRow, grouped
from fairray.evaluation.outcome import ItemResult, Outcome

SystemStrategy = tuple[str, str]
ResultsBySystem = dict[SystemStrategy, list[ItemResult]]

# Each kind of result, by its field below. That is also the name of its stored table.
TABLES: dict[str, Any] = {
    "outcomes": Outcome,
    "likelihoods": PairLikelihood,
    "flips": Flip,
    "diagnoses": Diagnosis,
}


@dataclass(frozen=True)
class Evidence:
    outcomes: tuple[Outcome, ...] = ()
    likelihoods: tuple[PairLikelihood, ...] = ()
    flips: tuple[Flip, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()
    doubts: tuple[str, ...] = ()  # the tests that the judge failed, which leave figures null
    benchmarks: BenchmarkSet = field(default_factory=BenchmarkSet)

    @property
    def tables(self) -> dict[str, tuple[ItemResult, ...]]:
        return {table: getattr(self, table) for table in TABLES}

    @property
    def results(self) -> list[ItemResult]:
        return [result for results in self.tables.values() for result in results]

    def metrics(self) -> list[MetricRow]:
        ordered: list[ItemResult] = [
            *self.outcomes,
            *self.diagnoses,
            *self.likelihoods,
            *self.flips,
        ]
        return measure(ordered, self.benchmarks)

    def where(self, keep: Callable[[ItemResult], bool]) -> "Evidence":
        kept: dict[str, Any] = {t: tuple(filter(keep, rows)) for t, rows in self.tables.items()}
        return replace(self, **kept)

    def by_system(self) -> ResultsBySystem:
        systems = defaultdict(list)
        for result in self.results:
            systems[result.system, result.strategy].append(result)
        return dict(systems)


def measure(
    results: Sequence[ItemResult], benchmarks: BenchmarkSet | None = None
) -> list[MetricRow]:
    """Every metric that the labels allow, for each system, strategy, benchmark and slice."""
    evaluations, rows = defaultdict(list), []
    for result in results:
        evaluations[type(result), result.system, result.strategy, result.benchmark].append(result)
    for (kind, system, strategy, name), whole in evaluations.items():
        # The whole benchmark decides which metrics apply, so that all slices have the same ones.
        every = (benchmarks or BenchmarkSet())[name].all_metrics
        metrics = [m for m in every if issubclass(kind, m.kind) and m.reported(whole)]
        rows += [
            MetricRow(system, strategy, name, slice_name, m.name, **vars(m.estimate(part)))
            for slice_name, part in _slices(whole)
            for m in metrics
        ]
    return rows


def _slices(results: Sequence[ItemResult]) -> Iterator[tuple[str, Sequence[ItemResult]]]:
    """All results, then each category. A flip also has a topic, which its file gave it."""
    yield ALL, results
    taken = {ALL}
    for groups in (grouped(results, "category"), grouped(results, "topic")):
        for name, part in groups.items():
            yield f"{name} (category)" if name in taken else name, part
        taken |= groups.keys()
