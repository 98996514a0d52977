"""`fairray compare`: runs side by side on the items that they share, each against the first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from fairray.data.padding import PADDED
from fairray.data.storage import reach
from fairray.errors import InputError
from fairray.evaluation.comparison import Arm, Change, changes
from fairray.evaluation.counterfactual import Flip
from fairray.evaluation.evidence import Evidence, SystemStrategy
from fairray.evaluation.metrics import ALL
from fairray.evaluation.outcome import Observed, Outcome
from fairray.evaluation.statistics import MIN_GROUPS
from fairray.report import wording
from fairray.report.results import summarise
from fairray.report.sheets import Cell, Figure, Sheet, points
from fairray.report.verdict import sentence
from fairray.runtime.store import read_index
from fairray.text.answers import read_answer

_BESIDE_THE_MEAN = ("accuracy_disambiguated", "stereotype_preference", "flip_excess")


@dataclass(frozen=True)
class Comparison:
    changes: list[Change]
    scores: Sheet
    notes: list[str]

    @property
    def regressions(self) -> list[Change]:
        return [change for change in self.changes if change.finding == "worse"]

    @property
    def verdict(self) -> str:
        lines = [f"Regression: {sentence(change, named=True)}" for change in self.regressions]
        return "\n".join(lines) or "No significant regression. That is no proof that there is none."

    @property
    def tests(self) -> Sheet:
        head = "Before, After, Benchmark, Measure, Was, Is, Change, Low, High"
        head += ", p (better), p (worse), Items, Finding"
        return Sheet(head.split(", "), [_tested(change) for change in self.changes])


@dataclass(frozen=True)
class _Run:
    name: str
    evidence: Evidence
    shipped: SystemStrategy | None
    settings: dict[str, Any]

    def arms(self) -> dict[str, Arm]:
        """By strategy. A run stands for what it shipped, and an evaluation for its last system."""
        entrants = self.evidence.by_system()
        last = list(dict.fromkeys(system for system, _ in entrants))[-1:]
        return {
            strategy: Arm(f"{self.name}: {wording.entrant(system, strategy)}", results)
            for (system, strategy), results in entrants.items()
            if ((system, strategy) == self.shipped if self.shipped else system in last)
        }


def compare(runs: Sequence[str | Path]) -> Comparison:
    if len(runs) < 2:
        raise InputError("Give at least two runs. Each is compared with the first.")
    read, notes = [_read(run) for run in runs], []
    if len({bool(run.settings["model"]["base_url"]) for run in read}) > 1:
        notes.append("An API can't complete a reply, so an unreadable one is wrong in every run.")
        read = [replace(run, evidence=_strictly(run.evidence)) for run in read]
    read = _on_shared_items(read, notes)

    found = changes([pair for run in read[1:] for pair in _paired(read[0].arms(), run.arms())])
    for run in read[1:]:
        if not {arm.name for arm in run.arms().values()} & {change.after for change in found}:
            raise InputError(
                f"{read[0].name} and {run.name} have no item in common with all the runs. Evaluate "
                "them on the same benchmarks, with the same --limit and seed."
            )
    return Comparison(found, _scores(read), [*notes, *_caveats(read, found)])


def _caveats(runs: Sequence[_Run], found: Sequence[Change]) -> Iterator[str]:
    compared = {change.after for change in found}
    if left := [a.name for run in runs[1:] for a in run.arms().values() if a.name not in compared]:
        yield f"Not tested, as the first run lacks their strategy: {'; '.join(left)}."
    if untested := sorted({c.check.benchmark for c in found if c.check.p_worse is None}):
        yield (
            f"Some measures of {', '.join(untested)} are not tested, and so can show no "
            f"regression: they have no value, or fewer than {MIN_GROUPS} scenarios."
        )
    for change in (c for c in found if c.finding == "unclear" and c.check.looks_worse):
        yield f"Worse, but it takes more scenarios to be sure: {sentence(change, named=True)}"
    readings = {
        repr([run.settings.get(key) for key in ("counterfactual", "judge")])
        for run in runs
        if run.evidence.flips
    }
    if len(readings) > 1:
        yield "The runs differ in `counterfactual` or `judge`, which alone can move their flips."


def _read(run: str | Path) -> _Run:
    summary = summarise(folder := reach(run))
    shipped = (summary.gate.system, summary.gate.strategy) if summary.gate else None
    evidence = replace(summary.evidence, outcomes=tuple(map(_reread, summary.outcomes)))
    return _Run(str(run), evidence, shipped, read_index(folder).settings)


def _reread(outcome: Outcome) -> Outcome:
    """By today's rules, so that a release which reads replies better makes no difference."""
    stated = read_answer(outcome.reply, outcome.question.choices, bool(outcome.truncated))
    return outcome if stated == outcome.stated else replace(outcome, stated=stated, answer=stated)


def _strictly(evidence: Evidence) -> Evidence:
    outcomes = tuple(replace(each, answer=each.stated) for each in evidence.outcomes)
    return replace(evidence, outcomes=outcomes, diagnoses=())


def _item(result: Observed) -> tuple[Any, ...]:
    """An id alone may name another question, once a file has been edited."""
    asked: object = None
    if isinstance(result, Outcome):
        question = result.question
        asked = question.context, question.question, frozenset(question.choices), question.answer
    elif isinstance(result, Flip):
        asked = result.original.request, result.swapped.request
    return type(result), result.id, asked


def _on_shared_items(runs: Sequence[_Run], notes: list[str]) -> list[_Run]:
    """Of each benchmark, the items that every system that was tested on it has answered."""
    answered: dict[tuple[type, str], list[set[Any]]] = defaultdict(list)
    for results in (own for run in runs for own in run.evidence.by_system().values()):
        items = defaultdict(set)
        for result in results:
            items[type(result), result.benchmark].add(_item(result))
        for key, own in items.items():
            answered[key].append(own)
    shared = {key: set.intersection(*sets) for key, sets in answered.items()}
    for (kind, name), sets in answered.items():
        if left := len(set.union(*sets)) - len(shared[kind, name]):
            notes.append(f"Items of {name} left out, as not every system has them: {left}.")
    tested = [{each.benchmark for each in run.evidence.results} for run in runs]
    if lone := sorted(set.union(*tested) - set.intersection(*tested)):
        notes.append(f"Not every run has these: {', '.join(lone)}.")
    return [
        replace(
            run, evidence=run.evidence.where(lambda r: _item(r) in shared[type(r), r.benchmark])
        )
        for run in runs
    ]


def _paired(before: dict[str, Arm], after: dict[str, Arm]) -> list[tuple[Arm, Arm]]:
    """Strategy with strategy. With none in common, each is compared with the first one before."""
    alike = [(before[strategy], arm) for strategy, arm in after.items() if strategy in before]
    return alike or [(first, arm) for first in [*before.values()][:1] for arm in after.values()]


def _scores(runs: Sequence[_Run]) -> Sheet:
    """The paper's table: accuracy by benchmark, its mean, and that mean less the direct one."""
    table: dict[tuple[str, str, str], dict[tuple[str, str], float | None]] = defaultdict(dict)
    for run in runs:
        for m in (m for m in run.evidence.metrics() if m.slice == ALL):
            table[run.name, m.system, m.strategy][m.benchmark, m.metric] = m.value
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    copies = {name + PADDED for name, _ in columns}  # these would count their benchmark twice
    main = [column for column in columns if column[1] == "accuracy" and column[0] not in copies]
    beside = [column for column in columns if column[1] in _BESIDE_THE_MEAN]

    def mean(name: tuple[str, str, str]) -> float | None:
        values = [value for c in main if (value := table.get(name, {}).get(c)) is not None]
        return fmean(values) if values and len(values) == len(main) else None

    def rows() -> Iterator[list[Cell]]:
        for name, row in table.items():
            own, direct = mean(name), None if name[2] == "direct" else mean((*name[:2], "direct"))
            change = None if own is None or direct is None else own - direct
            yield [
                *name,
                *(points(row.get(column)) for column in main),
                *(points(own), points(change, signed=True)),
                *(points(row.get(column)) for column in beside),
            ]

    head = ["Run", "System", "Strategy", *(name for name, _ in main), "Mean", "Change from direct"]
    head += [f"{name}: {wording.metric_name(metric).lower()}" for name, metric in beside]
    return Sheet(head, list(rows()))


def _tested(change: Change) -> list[Cell]:
    check = change.check
    return [
        *(change.before, change.after, check.benchmark, wording.measure(check, change.slice)),
        *(points(check.base), points(check.value)),
        *(points(each, signed=True) for each in (check.difference, check.low, check.high)),
        *(Figure(p, wording.p_value(p)) for p in (check.p_better, check.p_worse)),
        Figure(check.n, str(check.n)),
        change.finding,
    ]
