"""Metrics, regrouped into the rows that a table shows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fairray.evaluation.gate import BASELINE
from fairray.evaluation.metrics import MetricRow


@dataclass(frozen=True)
class TableRow:
    slice: str
    system: str
    strategy: str
    metrics: dict[str, MetricRow]


def rows_by_benchmark(metrics: Iterable[MetricRow]) -> dict[str, list[TableRow]]:
    """Each benchmark's rows, slice by slice, with the base first so that "before" leads."""
    cells: dict[str, dict[tuple[str, str, str], dict[str, MetricRow]]] = {}
    for m in metrics:
        rows = cells.setdefault(m.benchmark, {})
        rows.setdefault((m.slice, m.system, m.strategy), {})[m.metric] = m
    return {
        benchmark: sorted((TableRow(*key, found) for key, found in rows.items()), key=_base_first)
        for benchmark, rows in cells.items()
    }


def measured(rows: Sequence[TableRow], among: Iterable[str] | None = None) -> list[str]:
    """The metrics that any of the rows has: all of them, or those among the given ones."""
    present = dict.fromkeys(metric for row in rows for metric in row.metrics)
    return [metric for metric in among or present if metric in present]


def _base_first(row: TableRow) -> tuple[str, bool, bool]:
    return row.slice, row.system != BASELINE[0], (row.system, row.strategy) != BASELINE
