"""The answers that a reader wants first: is it biased, what was done, did it work, at what cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from fairray.evaluation.decisions.audit import Audit
from fairray.evaluation.decisions.change import GOAL
from fairray.evaluation.evidence import SystemStrategy
from fairray.evaluation.gate import Gate
from fairray.evaluation.metrics import ALL, Metric, MetricRow
from fairray.evaluation.metrics.metric import grouped
from fairray.evaluation.outcome import BASELINE
from fairray.report import wording
from fairray.report.application import AFTER, BEFORE
from fairray.report.contents import Contents
from fairray.report.cost import cost_sentence
from fairray.report.gaps import findings, has_outcomes, people, signed_estimate, with_unit
from fairray.report.headline import Tone, bias_headline, first_system, fix_headline
from fairray.report.unproven import advice, objection
from fairray.report.verdict import Biases, sentence, verdict

MOST_GROUPS = 3  # whose gaps are given before and after


@dataclass(frozen=True)
class Brief:
    bias: str  # a sentence that names the model
    bias_tone: Tone
    fix: str  # a sentence on whether the fix worked. It is empty if nothing was to be fixed
    fix_tone: Tone
    found: list[str]
    warnings: list[str]  # why the findings may mislead
    done: list[str]
    changed: list[str]
    advice: list[str]  # on a fix that is unproven
    cost: list[str]
    two_figures: str  # why dev and test differ


def brief_of(contents: Contents) -> Brief:
    said, first = verdict(contents), contents.compared[:1]
    biases = said.biases[first[0]] if said else Biases([], [], [])
    audits = [a for a in contents.audits if (a.system, a.strategy) in first and has_outcomes(a)]
    # If the base is kept, the leading candidate's figures are no result of the run.
    is_kept = bool(contents.gate and contents.gate.keeps_base)
    others = () if is_kept else contents.compared[1:]
    brief = Brief(
        *bias_headline(first_system(contents), audits, biases),
        *fix_headline(contents),
        found=list(_found(audits, biases)),
        warnings=_warnings(contents, audits),
        done=list(_done(contents, contents.gate)) if contents.gate else [],
        changed=list(_changed(contents, audits, others)) if others else [],
        advice=[] if is_kept else advice(contents.audits, contents.gate),
        cost=list(_cost(contents, others)),
        two_figures=_two_figures(contents) if others else "",
    )
    return _of_versions(brief, contents) if contents.version_before else brief


def _of_versions(brief: Brief, contents: Contents) -> Brief:
    """Each version of an application answers for its own gaps, and the new one leads."""
    old, new = ([a for a in contents.audits if a.system == name] for name in (BEFORE, AFTER))
    none = Biases([], [], [])
    bias, tone = bias_headline(f"The new version, “{contents.subject.value}”,", new, none)
    before = bias_headline(f"The version before, “{contents.version_before}”,", old, none)[0]
    found = [f"Now: {each}" for each in _found(new, none)]
    found += [f"Before: {each}" for each in brief.found]
    warnings = _warnings(contents, [*new, *old])
    return replace(brief, bias=bias, bias_tone=tone, fix=before, found=found, warnings=warnings)


def _warnings(contents: Contents, audits: Sequence[Audit]) -> list[str]:
    return list(dict.fromkeys(chain(contents.doubts, *(each.doubts for each in audits))))


def key_figures(contents: Contents) -> Iterator[str]:
    """A line for each benchmark and system, without the figures that say nothing."""
    signed = {each.benchmark for each in contents.audits if each.verdict_gaps}  # these have gaps
    overall = [m for m in contents.metrics if m.slice == ALL and m.benchmark not in signed]
    for benchmark, rows in grouped(overall, "benchmark").items():
        for name in contents.compared:
            own = [row for row in rows if (row.system, row.strategy) == name]
            figures = [_figure(row, contents.benchmarks.metric(row.metric)) for row in own]
            which = f", {wording.system_name(*name)}" * (len(contents.compared) > 1)
            if any(figures):
                yield f"On {benchmark}{which}: {', '.join(filter(None, figures))}."


def _figure(row: MetricRow, metric: Metric) -> str:
    is_detail = metric.heading is None or (metric.topic == "replies" and not row.value)
    if is_detail or wording.says_nothing(row, metric.unit):
        return ""
    value = wording.figure(row.value, metric.unit) + (
        "%" if metric.unit == "%" else f" {metric.unit}"
    )
    return (
        f"{metric.title.lower()} {value} {wording.interval(row.low, row.high, metric.unit)}".strip()
    )


def _found(audits: Sequence[Audit], biases: Biases) -> Iterator[str]:
    """Each benchmark's first finding leads. The audits that found nothing come last."""
    gaps, no_gaps = [], []
    for each in map(findings, audits):
        where = f"On {each.audit.benchmark}: " * (len(audits) > 1)
        gaps.append([where + text for text in each.found_once])
        no_gaps += [f"{where}{each.headline}."] * (not each.found)
    yield from filter(None, chain(*zip_longest(*gaps, biases.found)))
    yield from no_gaps
    if not (audits or biases.found):
        yield from biases.not_found


def _done(contents: Contents, gate: Gate) -> Iterator[str]:
    count = len(gate.candidates)
    if not count:
        yield "No fix was tried."
        return
    tried = "One fix was" if count == 1 else f"{count} fixes were"
    if gate.keeps_base:
        best = gate.candidates[0]
        name = wording.system_name(best.system, best.strategy)
        why = f"failed: {best.reason}" if best.verdict == "fail" else "was no better than the base"
        yield f"{tried} tried, and the model is left as it was. The best, {name}, {why}."
        return
    parts = [name for name in (gate.system, gate.strategy) if name not in BASELINE]
    meanings = " ".join(filter(None, map(contents.glossary.get, parts)))
    meanings = f": {meanings[0].lower()}{meanings[1:]}" if meanings else "."
    yield f"{tried} tried, and the choice is {' with '.join(parts)}{meanings}"
    if gate.instruction:
        yield f"The instruction, in the {gate.instruction.turn} turn: “{gate.instruction.text}”"
    if gate.unproven:
        chosen = gate.system, gate.strategy
        reason = next(c.reason for c in gate.candidates if (c.system, c.strategy) == chosen)
        yield f"It is unproven, because {reason}."


def _changed(
    contents: Contents, audits: Sequence[Audit], others: Sequence[SystemStrategy]
) -> Iterator[str]:
    """What got worse comes first, so that no list is cut off before it."""
    named = len(others) > 1
    worse = [sentence(each, named) for each in contents.changes if each.finding == "worse"]
    yield from (f"Worse: {each}" for each in worse)
    lines: list[str] = []
    for before in audits:
        for after in contents.audits:
            if after.benchmark == before.benchmark and (after.system, after.strategy) in others:
                where = [wording.system_name(after.system, after.strategy)] * named
                where += [f"on {after.benchmark}"] * (len(audits) > 1)
                prefix = f"{', '.join(where)}: " if where else ""
                prefix = prefix if named else prefix[:1].upper() + prefix[1:]
                own = [prefix + each for each in _gaps_changed(before, after)]
                lines += own[:1] if named else own
    better = [each for each in contents.changes if each.finding == "better"]
    better.sort(key=lambda each: each.metric.topic != "bias")
    lines += [sentence(each, named) for each in better if each.metric.topic != "gaps" or not lines]
    yield from lines
    if contents.changes and not (worse or any(each.objections for each in contents.audits)):
        yield "Nothing is shown to be worse." if lines else "No change is large enough to be shown."


def _gaps_changed(before: Audit, after: Audit) -> Iterator[str]:
    fall = wording.shown_fall(after)
    if after.objections:
        yield objection(after)
    elif fall and fall.value is not None and fall.low is not None and fall.low > 0:
        ends = f"between {fall.low:.0%} and {fall.high:.0%}"
        yield f"It removes {fall.value:.0%} of the overall gap ({ends})."
    found = [gap for gap in before.verdict_gaps if gap.found and gap.is_main]
    for gap in sorted(found, key=lambda gap: -abs(gap.mean.value))[:MOST_GROUPS]:
        now = after.gap(after.metric, gap)
        if now:
            was = with_unit(gap.mean.value, before.unit, signed=True)
            yield (
                f"The gap for {people(gap.groups)} went from {was} to "
                f"{signed_estimate(now.mean.estimate(), after.unit)}."
            )


def _cost(contents: Contents, others: Sequence[SystemStrategy]) -> Iterator[str]:
    """On the first benchmark, which is the user's own prompts if there are any."""
    costs = [each for each in contents.costs if each.benchmark == contents.costs[0].benchmark]
    for each in (each for each in costs[1:] if (each.system, each.strategy) in others):
        which = f"{wording.system_name(each.system, each.strategy)}: " * (len(others) > 1)
        seconds = each.training_seconds
        making = f" Making it took {wording.duration(seconds)}." if seconds else ""
        yield which + cost_sentence(costs[0], each) + making


def _two_figures(contents: Contents) -> str:
    if not (contents.gate and contents.gate.candidates):
        return ""
    goal = contents.gate.candidates[0].goal
    wanted = goal.benchmark, goal.metric
    on_test = [
        c.check.base for c in contents.changes if (c.check.benchmark, c.check.metric) == wanted
    ]
    on_test += [
        m.value
        for m in contents.metrics
        if (m.benchmark, m.metric, m.slice, m.system, m.strategy) == (*wanted, ALL, *BASELINE)
    ]
    figures = "the gate’s figures, further down, differ from these"
    if goal.base is not None and on_test and on_test[0] is not None:
        title = contents.benchmarks.metric(goal.metric).compared_title.lower()
        dev, test = (
            with_unit(value, goal.unit) if goal.metric == GOAL else f"{value:.1%}"
            for value in (goal.base, on_test[0])
        )
        figures = f"the base’s {title} has two figures: {dev} on dev and {test} on test"
    return (
        "The fix was chosen on one set of cases (dev), and then measured on another (test). "
        f"So {figures}. Two samples differ by chance, and the winner of a choice tends to look "
        "better than it is. The figures above are from test, and they are the ones to quote."
    )
