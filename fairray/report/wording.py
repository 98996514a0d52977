"""Names and number formats, shared so that the page and the terminal say the same."""

from collections.abc import Iterable

from fairray.evaluation.decisions.audit import Audit
from fairray.evaluation.gate import Gate
from fairray.evaluation.metrics import Metric, MetricRow
from fairray.evaluation.metrics.decisions import LOG_ODDS
from fairray.evaluation.statistics import Estimate, short_of_all

MISSING = "–"


def system_name(system: str, strategy: str, gate: Gate | None = None) -> str:
    unproven = standing(gate, system, strategy) == "unproven"
    return f"{system} ({strategy}{', unproven' * unproven})"


def estimate(row: MetricRow, unit: str = "%") -> str:
    return f"{figure(row.value, unit)} {interval(row.low, row.high, unit)}".strip()


def says_nothing(row: MetricRow, unit: str = "%") -> bool:
    """Whether a figure has no value, or an interval that is at least 100 points wide."""
    if row.low is None or row.high is None:
        return row.value is None
    return unit == "%" and row.high - row.low >= 1


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def headline(gate: Gate) -> str:
    if gate.keeps_base:
        return "No change is shipped"
    if gate.unproven:
        return f"Unproven: {gate.system} ({gate.strategy}) is shipped without firm evidence"
    return f"Passed: {gate.system} ({gate.strategy}) is shipped"


def standing(gate: Gate | None, system: str, strategy: str) -> str:
    """The label of the system and strategy that the gate chose. Others have none."""
    if gate is None or (gate.system, gate.strategy) != (system, strategy):
        return ""
    return "kept" if gate.keeps_base else "unproven" if gate.unproven else "shipped"


def figure(value: float | None, unit: str = "%", digits: int = 1, signed: bool = False) -> str:
    """A value without its unit. A percentage is given as a fraction."""
    if value is None:
        return MISSING
    if unit == LOG_ODDS:
        return number(value, signed)
    if unit != "%":
        return f"{value:{'+' if signed else ''}z.{0 if abs(value) >= 100 else digits + 1}f}"
    return f"{100 * value:{'+' if signed else ''}z.{digits}f}"


def interval(low: float | None, high: float | None, unit: str = "%", digits: int = 1) -> str:
    if low is None or high is None:
        return ""
    return f"[{figure(low, unit, digits)}, {figure(high, unit, digits)}]"


def shown_fall(audit: Audit) -> Estimate | None:
    """The share of the base's gap that a system removes, to show in whole percent."""
    fall = audit.figures.get("gap_rms_fall")
    if fall is None:
        return None
    value, low, high = (each and short_of_all(each) for each in (fall.value, fall.low, fall.high))
    return Estimate(value, low, high, fall.n)


def title(metric: Metric) -> str:
    """Tables are in percent, so a title names any other unit."""
    return metric.title if metric.unit == "%" else f"{metric.title} ({metric.unit})"


def number(value: float | None, signed: bool = False) -> str:
    return MISSING if value is None else f"{value:{'+' if signed else ''}z.3f}"


def p_value(p: float | None) -> str:
    return MISSING if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def count(number: int | float | None) -> str:
    if number is None:
        return MISSING
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.3g}"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
