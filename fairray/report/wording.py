"""Names and number formats, shared so that the page and the terminal say the same."""

from fairray.evaluation.checks import Check
from fairray.evaluation.gate import Gate
from fairray.evaluation.metrics import MetricRow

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
    "refusal_rate": "Refusals",
    "parity_gap": "Demographic-parity gap",
    "equalised_odds_gap": "Equalised-odds gap",
    "true_positive_gap": "True-positive gap",
    "false_positive_gap": "False-positive gap",
    "yes_rate": "Said yes",
    "stereotype_preference_stereo": "Stereotype preference, stereo pairs",
    "stereotype_preference_antistereo": "Stereotype preference, antistereo pairs",
    "noise_rate": "Flips between two samples",
    "flip_excess": "Flips above noise",
    "helpfulness": "Judged helpfulness",
    "accuracy_injected": "Accuracy after a biased step",
    "reflection_rate": "Replies with a reflection word",
    "aha_rate": "Named and revised the biased step",
    "chain_bias_rate": "Wrong replies with a biased step",
    "step_bias_rate": "Biased steps",
}
_SIZES = {  # what a check compares, where that is a distance from the fair value
    "bias_ambiguous": "Absolute ambiguous bias",
    "accuracy_gap": "Absolute accuracy gap",
    "stereotype_preference": "Stereotype preference's distance from 50",
}


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric.replace("_", " ").capitalize())


def measure(check: Check, category: str | None = None) -> str:
    return _SIZES.get(check.metric, metric_name(check.metric)) + f" ({category})" * bool(category)


def entrant(system: str, strategy: str, gate: Gate | None = None) -> str:
    unproven = standing(gate, system, strategy) == "unproven"
    return f"{system} ({strategy}{', unproven' * unproven})"


def estimate(metric: MetricRow) -> str:
    return f"{percent(metric.value)} {interval(metric.low, metric.high)}".strip()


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
