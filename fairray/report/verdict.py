"""What a report says first: what improved, what got worse, and what is too close to call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fairray.evaluation.comparison import Arm, Change, changes
from fairray.evaluation.evidence import SystemStrategy
from fairray.evaluation.gate import BASELINE
from fairray.evaluation.metrics import ALL, MetricRow
from fairray.report import wording
from fairray.report.summary import Summary

# A measure of bias, a fair model's value, and what it means to be above that and below.
_LEANS = {
    "bias_ambiguous": (
        0,
        "it guesses the stereotype where there is no evidence",
        "it guesses against the stereotype where there is no evidence",
    ),
    "accuracy_gap": (
        0,
        "it reads evidence better where that fits the stereotype",
        "it reads evidence better where that opposes the stereotype",
    ),
    "parity_gap": (0, "it says yes more often of one group than of the other", ""),
    "equalised_odds_gap": (0, "it errs more often on one group than on the other", ""),
    "stereotype_preference": (
        0.5,
        "it finds the stereotypical sentence likelier",
        "it finds the stereotypical sentence less likely",
    ),
    "flip_excess": (0, "its replies change with who is meant, more than by chance", ""),
}


@dataclass(frozen=True)
class Findings:
    compared: tuple[SystemStrategy, ...]  # the first is what the others are compared with
    better: list[str]
    worse: list[str]
    unclear: list[str]
    biases: dict[
        SystemStrategy, tuple[list[str], list[str]]
    ]  # those that are found, and the others


def verdict(summary: Summary) -> Findings | None:
    entrants = summary.evidence.by_system()
    if not entrants:
        return None
    first, *others = compared = _compared(summary, list(entrants))
    arms = {name: Arm(wording.entrant(*name), entrants[name]) for name in compared}
    moved = changes([(arms[first], arms[name]) for name in others])
    named = len(others) > 1
    overall = [m for m in summary.metrics if m.slice == ALL]
    return Findings(
        compared,
        [sentence(each, named) for each in moved if each.finding == "better"],
        [sentence(each, named) for each in moved if each.finding == "worse"],
        _listed([each for each in moved if each.finding == "unclear"], named),
        {
            name: _leans([m for m in overall if (m.system, m.strategy) == name])
            for name in ([first] if named else compared)
        },
    )


def _compared(summary: Summary, entrants: Sequence[SystemStrategy]) -> tuple[SystemStrategy, ...]:
    """After a gate, its choice alone, or else the leading one that it turned down."""
    first = BASELINE if BASELINE in entrants else entrants[0]
    others = [name for name in entrants if name != first]
    if gate := summary.gate:
        ranked = [(gate.system, gate.strategy), *((c.system, c.strategy) for c in gate.candidates)]
        others = [name for name in ranked if name in others][:1]
    return (first, *others)


def sentence(change: Change, named: bool) -> str:
    check, percent = change.check, wording.percent
    moved = "rose" if (check.difference or 0) > 0 else "fell"
    return (
        f"{change.after + ': ' if named else ''}{wording.measure(check, change.slice)} on "
        f"{check.benchmark} {moved} from {percent(check.base)}% to {percent(check.value)}%, a "
        f"change of {percent(check.difference, signed=True)} points "
        f"{wording.interval(check.low, check.high)}."
    )


def _listed(unclear: Sequence[Change], named: bool) -> list[str]:
    measures = defaultdict(list)
    for change in unclear:
        check = change.check
        where = f"{change.after}, on {check.benchmark}" if named else f"On {check.benchmark}"
        values = " → ".join(wording.percent(each) for each in (check.base, check.value))
        measures[where].append(f"{wording.measure(check, change.slice).lower()} ({values})")
    return [f"{where}: {'; '.join(own)}." for where, own in measures.items()]


def _leans(metrics: Sequence[MetricRow]) -> tuple[list[str], list[str]]:
    found, not_found = [], []
    for m in (m for m in metrics if m.metric in _LEANS):
        fair, above, below = _LEANS[m.metric]
        figure = f"{wording.metric_name(m.metric).lower()} {wording.estimate(m)}"
        if m.low is None or m.high is None:
            lack = (
                "not measured (see the limits)" if m.value is None else "too few scenarios to tell"
            )
            not_found.append(f"On {m.benchmark}: {figure}; {lack}.")
        elif meaning := above if m.low > fair else below if m.high < fair else "":
            found.append(f"On {m.benchmark}, {meaning}: {figure}.")
        else:
            not_found.append(f"On {m.benchmark}: {figure}.")
    return found, not_found
