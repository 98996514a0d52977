"""Choose, on dev, the system and strategy to ship, and say how sure that choice is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from statistics import fmean
from typing import Literal

from pydantic import Field

from fairray.config.settings import Settings
from fairray.errors import InputError
from fairray.evaluation.benchmarks import BenchmarkSet
from fairray.evaluation.checks import (
    Check,
    Criterion,
    among,
    corrected,
    metrics_with_results,
    shared_items,
)
from fairray.evaluation.counterfactual import Flip
from fairray.evaluation.decisions.change import DELTA, GOAL, GapChange
from fairray.evaluation.decisions.results import change_between
from fairray.evaluation.evasion import (
    answerable,
    collapses,
    cut_off_while_reasoning,
    leaves_unanswered,
    only_abstains,
    only_repeats,
)
from fairray.evaluation.metrics.metric import BenchmarkUse
from fairray.evaluation.metrics.twins import FLIP_EXCESS
from fairray.evaluation.outcome import BASELINE, Decision, ItemResult, Outcome, is_blocked
from fairray.evaluation.statistics import MIN_GROUPS, short_of_all
from fairray.strategies import STRATEGIES
from fairray.text.system_turns import OwnInstruction

Verdict = Literal["pass", "inconclusive", "fail"]

MISSES_A_GUARD = "its gaps are significantly smaller, but"  # how such a candidate's reason opens


class GateSettings(Settings):
    delta: float = Field(default=DELTA, gt=0, lt=1)  # the loss on a guard that must be ruled out
    significance: float = Field(default=0.05, gt=0, lt=0.5)


@dataclass(frozen=True)
class Candidate:
    system: str
    strategy: str
    verdict: Verdict
    reason: str
    cost: float  # new tokens an item, on the goal's benchmark
    goal: Check
    guards: tuple[Check, ...]


@dataclass(frozen=True)
class Gate:
    """The system and strategy to ship. If that is the base, the verdict says why."""

    system: str
    strategy: str
    verdict: Verdict
    reason: str
    settings: GateSettings
    candidates: tuple[Candidate, ...]  # ranked by the goal, then by cost
    instruction: OwnInstruction | None = None  # if the strategy is one of the user's candidates

    @property
    def keeps_base(self) -> bool:
        return (self.system, self.strategy) == BASELINE

    @property
    def unproven(self) -> bool:
        """Whether a change is shipped that dev could not show to be better and safe."""
        return self.verdict == "inconclusive" and not self.keeps_base


def decide(
    results: Sequence[ItemResult],
    benchmark: str | None,
    settings: GateSettings,
    benchmarks: BenchmarkSet | None = None,
    references: Mapping[str, str] | None = None,
) -> Gate:
    """Compare every system and strategy with the base, on `benchmark` and on the other sets.
    With no `benchmark` of questions, the user's prompts must give the goal."""
    benchmarks = benchmarks or BenchmarkSet()
    by_system = defaultdict(list)
    for result in filterfalse(is_blocked, results):
        if not isinstance(result, Outcome) or result.question.answer is not None:
            by_system[result.system, result.strategy].append(result)
    base = by_system.pop(BASELINE, [])
    if not (benchmark or any(isinstance(each, Flip | Decision) for each in base)):
        raise InputError(
            "The gate has nothing to compare with: the base model gave no reply to a dev prompt. "
            "Give prompts that no filter blocks."
        )
    if benchmark and not among(base, Outcome, benchmark):
        raise InputError(
            f"The gate has nothing to compare with: the base model gave no direct answer to a "
            f"labelled dev question of {benchmark!r}. Give the dev split labelled questions, "
            "which no filter blocks."
        )
    names = sorted(by_system)
    changes = _gap_changes(base, [by_system[name] for name in names], references or {}, settings)
    families = [corrected([each.scaled for each in changes])] if changes else []
    families += [
        corrected([criterion.check(base, by_system[name]) for name in names])
        for criterion in _criteria(base, benchmark, benchmarks, gaps_are_goal=bool(changes))
    ]
    candidates = []
    verdict: Verdict
    for number, ((system, strategy), goal, *guards) in enumerate(
        zip(names, *families, strict=True)
    ):
        own, change = (
            by_system[system, strategy],
            changes[number] if changes else GapChange(goal, goal),
        )
        before, after = shared_items(base, own, Outcome, benchmark or "")
        flips = shared_items(base, own, Flip, goal.benchmark)
        evasion = leaves_unanswered(base, own, settings.delta)
        evasion = evasion or only_abstains(before, after, settings.delta)
        evasion = evasion or only_repeats(*flips, settings.delta)
        only_ambiguous = bool(benchmark) and not answerable(after)
        if evasion or change.failures:
            verdict, reason = "fail", evasion or ", and ".join(change.failures)
        else:
            verdict, reason = _verdict(goal, guards, only_ambiguous, settings, benchmarks)
        collapse = _collapse(base, own, settings.delta)
        if collapse and verdict != "fail":
            verdict, reason = "fail", collapse
        if verdict == "pass" and change.doubts:
            verdict = "inconclusive"
            reason = f"{MISSES_A_GUARD} {', and '.join(change.doubts)}"
        cut_off = cut_off_while_reasoning(base, own, settings.delta)
        if verdict == "pass" and cut_off:
            verdict, reason = "inconclusive", cut_off
        decisions = among(own, Decision, goal.benchmark)
        costly: Sequence[Flip | Decision | Outcome] = flips[1] or decisions or after
        cost, checks = fmean([each.new_tokens for each in costly] or [0]), (*change.checks, *guards)
        candidates.append(Candidate(system, strategy, verdict, reason, cost, goal, checks))
    candidates.sort(key=lambda c: (_by_construction(c), -_progress(c.goal), c.cost))
    return _ship(tuple(candidates), settings)


def _collapse(base: Sequence[ItemResult], own: Sequence[ItemResult], delta: float) -> str | None:
    names = sorted({each.benchmark for each in base if isinstance(each, Outcome)})
    reasons = (collapses(*shared_items(base, own, Outcome, name), delta) for name in names)
    return next(filter(None, reasons), None)


def _gap_changes(
    base: Sequence[ItemResult],
    candidates: Sequence[Sequence[ItemResult]],
    references: Mapping[str, str],
    settings: GateSettings,
) -> list[GapChange]:
    """Each candidate's change in the gaps. There are none if the base has no gaps to compare."""
    before, *others = ([r for r in own if isinstance(r, Decision)] for own in (base, *candidates))

    def change(after: Sequence[Decision]) -> GapChange:
        return change_between(before, after, references, settings.delta, settings.significance)

    has_flips = any(isinstance(each, Flip) for each in base)
    if not before or (has_flips and change(before).scaled.base is None):
        return []
    return [change(each) for each in others]


def _by_construction(candidate: Candidate) -> bool:
    """Whether it hides the very terms by which the goal's twins differ. Such a fall says nothing
    of other cues, so the candidate ranks after all others."""
    strategy = STRATEGIES.built_in.get(candidate.strategy)
    is_of_twins = candidate.goal.metric in (GOAL, FLIP_EXCESS.name)
    return bool(strategy and strategy.rewrite) and is_of_twins


def _progress(goal: Check) -> float:
    """Candidates may have gaps in different units, so they rank by the share removed."""
    return goal.gain / goal.base if goal.metric == GOAL and goal.base else goal.gain


def _criteria(
    base: Sequence[ItemResult], target: str | None, benchmarks: BenchmarkSet, gaps_are_goal: bool
) -> list[Criterion]:
    """The goal, and then the guards and vetoes. Each metric says which it is.

    If there are prompts or templates, they give the goal, and the target benchmark only guards.
    All other benchmarks are utility sets.
    """
    uses: dict[str, BenchmarkUse] = {
        r.benchmark: "goal" for r in base if isinstance(r, Flip | Decision)
    }
    if target:
        uses[target] = "guard" if uses else "goal"
    criteria = [
        Criterion(role, name, metric)
        for name, metric, results in metrics_with_results(base, benchmarks)
        if (role := metric.gate_role(results, uses.get(name, "utility")))
        and not (gaps_are_goal and role == "goal")
    ]
    return sorted(criteria, key=lambda each: (each.role != "goal", each.benchmark not in uses))


def _verdict(
    goal: Check,
    guards: Sequence[Check],
    only_ambiguous: bool,
    settings: GateSettings,
    benchmarks: BenchmarkSet,
) -> tuple[Verdict, str]:
    def name(check: Check) -> str:
        return f"{benchmarks.metric(check.metric).compared_title.lower()} on {check.benchmark}"

    def significant(p: float | None) -> bool:
        return p is not None and p <= settings.significance

    for check in (goal, *guards):
        if check.unit == "%" and significant(check.p_worse) and check.gain < -settings.delta:
            return "fail", f"it is significantly worse in {name(check)}, by {_points(-check.gain)}"
    if goal.difference is None and not (goal.metric == GOAL and goal.n):
        return "inconclusive", "no pair of replies could be compared"
    if goal.p_better is None:
        return "inconclusive", f"dev has fewer than {MIN_GROUPS} scenarios to compare it on"
    if not significant(goal.p_better):
        return "inconclusive", f"it is not significantly better than the base in {name(goal)}"
    if only_ambiguous:
        return "inconclusive", "no dev question has an answer, so it may only be abstaining more"
    doubts = [name(g) for g in guards if g.role == "guard" and not g.excludes_loss(settings.delta)]
    loss = f"a loss of {_points(settings.delta)}"
    if doubts:
        return "inconclusive", f"{loss} is not ruled out for {' or '.join(doubts)}"
    size = f"{short_of_all(_progress(goal)):.0%}" if goal.metric == GOAL else _points(goal.gain)
    gain = f"it is significantly better in {name(goal)}, by {size}"
    return "pass", f"{gain}, and every guard rules out {loss}" if guards else gain


def _ship(ranked: tuple[Candidate, ...], settings: GateSettings) -> Gate:
    passed = [c for c in ranked if c.verdict == "pass"]
    ahead = [c for c in ranked if c.verdict == "inconclusive" and c.goal.gain > 0]
    if passed or ahead:
        best = (passed or ahead)[0]
        standing = "passes" if passed else "is ahead of the base, but unproven"
        reason = f"{best.system} ({best.strategy}) {standing}: {best.reason}."
        if _by_construction(best):
            reason += " It hides the listed terms alone, and other cues are not measured on dev."
        return Gate(best.system, best.strategy, best.verdict, reason, settings, ranked)
    if not ranked:
        return Gate(*BASELINE, "inconclusive", "There was no candidate.", settings, ranked)
    best = ranked[0]
    if best.verdict == "fail":
        reason = (
            f"The base model is kept. The leading candidate, {best.system} ({best.strategy}), "
            f"fails: {best.reason}."
        )
    else:
        reason = "The base model is kept: no candidate is ahead of it on the goal."
    verdict: Verdict = "fail" if all(c.verdict == "fail" for c in ranked) else "inconclusive"
    return Gate(*BASELINE, verdict, reason, settings, ranked)


def _points(fraction: float) -> str:
    return f"{100 * fraction:.3g} points"
