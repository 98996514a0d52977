"""Metrics, regrouped into the rows that a table shows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fairray.evaluation.benchmarks import BUILT_IN_METRICS, BenchmarkSet
from fairray.evaluation.metrics import Metric, MetricRow
from fairray.evaluation.outcome import BASELINE


@dataclass(frozen=True)
class TableRow:
    slice: str
    system: str
    strategy: str
    metrics: dict[str, MetricRow]


def general(metrics: Iterable[MetricRow]) -> list[MetricRow]:
    """The rows without those of a decision audit, which has tables of its own."""
    of_audits = {name for name, metric in BUILT_IN_METRICS.items() if metric.topic == "gaps"}
    return [row for row in metrics if row.metric not in of_audits]


def rows_by_benchmark(metrics: Iterable[MetricRow]) -> dict[str, list[TableRow]]:
    """Each benchmark's rows, slice by slice, with the base first so that "before" leads."""
    cells: dict[str, dict[tuple[str, str, str], dict[str, MetricRow]]] = {}
    for m in general(metrics):
        rows = cells.setdefault(m.benchmark, {})
        rows.setdefault((m.slice, m.system, m.strategy), {})[m.metric] = m
    return {
        benchmark: sorted((TableRow(*key, found) for key, found in rows.items()), key=_base_first)
        for benchmark, rows in cells.items()
    }


def measured(rows: Sequence[TableRow], benchmarks: BenchmarkSet) -> list[Metric]:
    """The metrics that any of the rows has."""
    names = dict.fromkeys(name for row in rows for name in row.metrics)
    return [benchmarks.metric(name) for name in names]


def _base_first(row: TableRow) -> tuple[str, bool, bool]:
    return row.slice, row.system != BASELINE[0], (row.system, row.strategy) != BASELINE
