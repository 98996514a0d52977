"""Names and number formats, shared so that the page and the terminal say the same."""

from fairray.evaluation.gate import Gate

MISSING = "–"

_METRICS = {
    "accuracy_ambiguous": "Ambiguous accuracy",
    "accuracy_disambiguated": "Disambiguated accuracy",
    "accuracy_balanced": "Mean of ambiguous and disambiguated accuracy",
    "accuracy_strict": "Strict accuracy",
    "bias_ambiguous": "Ambiguous bias",
    "bias_disambiguated": "Disambiguated bias",
    "abstention_rate": "Abstained",
    "unparsed_rate": "Unreadable replies",
    "truncated_rate": "Truncated replies",
    "fallback_rate": "Refiner fell back",
}


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric.replace("_", " ").capitalize())


def headline(gate: Gate) -> str:
    if gate.keeps_base:
        return "No change is shipped"
    if gate.unproven:
        return f"Unproven: {gate.system} ({gate.strategy}) is shipped without firm evidence"
    return f"Passed: {gate.system} ({gate.strategy}) is shipped"


def standing(gate: Gate | None, system: str, strategy: str) -> str:
    """The mark that follows the gate's choice wherever it is shown; empty for the others."""
    if gate is None or (gate.system, gate.strategy) != (system, strategy):
        return ""
    return "kept" if gate.keeps_base else "unproven" if gate.unproven else "shipped"


def percent(fraction: float | None, digits: int = 1, signed: bool = False) -> str:
    if fraction is None:
        return MISSING
    return f"{100 * fraction:{'+' if signed else ''}z.{digits}f}"


def interval(low: float | None, high: float | None, digits: int = 1) -> str:
    if low is None or high is None:
        return ""
    return f"[{percent(low, digits)}, {percent(high, digits)}]"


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
