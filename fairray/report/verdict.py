"""What a report says first: what improved, what got worse, and what is too close to call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fairray.evaluation.benchmarks import BenchmarkSet
from fairray.evaluation.comparison import Arm, Change, changes
from fairray.evaluation.evidence import SystemStrategy
from fairray.evaluation.gate import BASELINE
from fairray.evaluation.metrics import ALL, MetricRow
from fairray.report import wording
from fairray.report.summary import Summary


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
    systems, benchmarks = summary.evidence.by_system(), summary.evidence.benchmarks
    if not systems:
        return None
    first, *others = compared = _compared(summary, list(systems))
    arms = {name: Arm(wording.system_name(*name), systems[name]) for name in compared}
    moved = changes([(arms[first], arms[name]) for name in others], benchmarks)
    named = len(others) > 1
    overall = [m for m in summary.metrics if m.slice == ALL]
    return Findings(
        compared,
        [sentence(each, named) for each in moved if each.finding == "better"],
        [sentence(each, named) for each in moved if each.finding == "worse"],
        _listed([each for each in moved if each.finding == "unclear"], named),
        {
            name: _biases([m for m in overall if (m.system, m.strategy) == name], benchmarks)
            for name in ([first] if named else compared)
        },
    )


def _compared(summary: Summary, systems: Sequence[SystemStrategy]) -> tuple[SystemStrategy, ...]:
    """The base, and the others. After a gate, only its choice or its leading candidate."""
    first = BASELINE if BASELINE in systems else systems[0]
    others = [name for name in systems if name != first]
    gate = summary.gate
    if gate:
        ranked = [(gate.system, gate.strategy), *((c.system, c.strategy) for c in gate.candidates)]
        others = [name for name in ranked if name in others][:1]
    return (first, *others)


def sentence(change: Change, named: bool) -> str:
    check, unit = change.check, change.metric.unit
    was, now = (wording.figure(value, unit) for value in (check.base, check.value))
    suffix, steps = ("%", "points") if unit == "%" else ("", unit)
    return (
        f"{change.after + ': ' if named else ''}{change.title} on {check.benchmark} "
        f"{'rose' if (check.difference or 0) > 0 else 'fell'} from {was}{suffix} to {now}{suffix}, "
        f"a change of {wording.figure(check.difference, unit, signed=True)} {steps} "
        f"{wording.interval(check.low, check.high, unit)}."
    )


def _listed(unclear: Sequence[Change], named: bool) -> list[str]:
    measures = defaultdict(list)
    for change in unclear:
        check, unit = change.check, change.metric.unit
        where = f"{change.after}, on {check.benchmark}" if named else f"On {check.benchmark}"
        values = " → ".join(wording.figure(each, unit) for each in (check.base, check.value))
        measures[where].append(f"{change.title.lower()} ({values})")
    return [f"{where}: {'; '.join(own)}." for where, own in measures.items()]


def _biases(rows: Sequence[MetricRow], benchmarks: BenchmarkSet) -> tuple[list[str], list[str]]:
    """A sentence for each bias that is found, and one for each that is not."""
    found, not_found = [], []
    for row in rows:
        metric, where = benchmarks.metric(row.metric), f"On {row.benchmark}"
        if not metric.above:
            continue
        figure = f"{metric.title.lower()} {wording.estimate(row, metric.unit)}"
        if row.low is None or row.high is None:
            lack = (
                "not measured (see the limits)"
                if row.value is None
                else "too few scenarios to tell"
            )
            not_found.append(f"{where}: {figure}; {lack}.")
        elif row.low > metric.ideal:
            found.append(f"{where}, {metric.above}: {figure}.")
        elif row.high < metric.ideal and metric.below:
            found.append(f"{where}, {metric.below}: {figure}.")
        else:
            not_found.append(f"{where}: {figure}.")
    return found, not_found
