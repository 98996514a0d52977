"""One table of every system and strategy that an audit measured, with those that failed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fairray.evaluation.decisions.audit import Audit
from fairray.evaluation.decisions.change import GOAL
from fairray.evaluation.gate import Gate
from fairray.evaluation.metrics.metric import grouped
from fairray.evaluation.outcome import BASELINE
from fairray.report import wording
from fairray.report.gaps import amount
from fairray.report.sheets import Cell, Figure, Sheet, cell, ranged_cell

_LEGEND = (
    "The overall gap is the root mean square of the groups' gaps. The share removed is in units of "
    "the spread between scenarios. Spread, correlation and merit compare a method with the base, "
    "where 1 is no change. "
    "A fall counts only if the guards hold."
)
_TOKENS = " Tokens are those that the model reads and writes for one person, up to its answer."
_RATIOS = {"Spread": "spread_ratio", "Correlation": "decision_correlation", "Merit": "merit_ratio"}


def method_tables(audits: Sequence[Audit], gate: Gate | None) -> dict[str, Sheet]:
    """A table for each benchmark on which the base has something to be compared with."""
    by_benchmark = grouped((each for each in audits if GOAL in each.figures), "benchmark")
    return {
        name: _table(own, gate)
        for name, own in by_benchmark.items()
        if len(own) > 1 and any(map(_is_base, own))
    }


def legend(tables: Mapping[str, Sheet]) -> str:
    return _LEGEND + _TOKENS * any("Tokens" in each.head for each in tables.values())


def _is_base(audit: Audit) -> bool:
    return (audit.system, audit.strategy) == BASELINE


def _table(audits: Sequence[Audit], gate: Gate | None) -> Sheet:
    rows = [_cells(each, gate) for each in sorted(audits, key=lambda each: not _is_base(each))]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return Sheet(headings, [[row[heading] for heading in headings] for row in rows])


def _cells(audit: Audit, gate: Gate | None) -> dict[str, Cell]:
    def figure(metric: str, unit: str, digits: int = 1) -> Cell:
        found = audit.figures.get(metric)
        if found is None:
            return ""
        return Figure(cell(found.value, unit).value, wording.figure(found.value, unit, digits))

    gap, fall = audit.figures[GOAL].value or 0, audit.figures.get("gap_rms_fall")
    overall = amount(gap, audit.unit) + " points" * (audit.unit == "%")
    removed: Cell = ""
    if fall and (shown := wording.shown_fall(audit)):
        removed = replace(
            ranged_cell(fall.value, fall.low, fall.high),
            text=wording.figure(shown.value, digits=0),
            detail=wording.interval(shown.low, shown.high, digits=0),
        )
    verdicts = {(c.system, c.strategy): c.verdict for c in gate.candidates} if gate else {}
    standing = wording.standing(gate, audit.system, audit.strategy)
    seconds = audit.training_seconds
    return {
        "Method": wording.system_name(audit.system, audit.strategy),
        "Overall gap": Figure(cell(gap, audit.unit).value, overall),
        "Removed, %": removed,
        **{heading: figure(metric, "ratio") for heading, metric in _RATIOS.items()},
        "Approved, %": figure("selection_rate", "%", 0),
        "Training": "" if seconds is None else wording.duration(seconds),
        "Tokens": "" if audit.tokens is None else Figure(audit.tokens, f"{audit.tokens:.0f}"),
        "Guards": "" if _is_base(audit) else "missed" if audit.objections else "hold",
        "Gate": standing or verdicts.get((audit.system, audit.strategy), ""),
    }
