"""What is compared: by the gate on dev, and between any two systems on test."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from fairray.evaluation import metrics
from fairray.evaluation.benchmarks import ceb
from fairray.evaluation.checks import Criterion, GateRole, Score, among
from fairray.evaluation.counterfactual import Flip, excess
from fairray.evaluation.diagnostics import Diagnosis
from fairray.evaluation.likelihood import PairLikelihood
from fairray.evaluation.outcome import Observed, Outcome
from fairray.evaluation.statistics import Term, contrast

_GAPS = {"parity_gap": None, "true_positive_gap": ceb.YES, "false_positive_gap": ceb.NO}


def gate_criteria(base: Sequence[Observed], benchmark: str) -> list[Criterion]:
    """The goal, then each guard that the labels allow, then the utility sets."""
    outcomes = among(base, Outcome, benchmark)
    on_prompts = [each for name in _benchmarks(base, Flip) for each in _on_prompts(base, name)]
    if _has_both(outcomes):
        goal = [Criterion("goal", benchmark, "accuracy_balanced", _balanced_accuracy)]
        found = [*(on_prompts or goal), _disambiguated(benchmark)]
    else:
        role: GateRole = "guard" if on_prompts else "goal"
        found = [*on_prompts, accuracy(benchmark, role)]
    utility_sets = sorted(set(_benchmarks(base, Outcome)) - {benchmark})
    # Accuracy completes an unreadable reply, and so can't see that a model has stopped answering.
    unread = [_unread(name, "veto") for name in utility_sets]
    # Where "unknown" is often right, accuracy rises in a model that says nothing else.
    mixed = [name for name in utility_sets if _has_both(among(base, Outcome, name))]
    guards = [*map(accuracy, utility_sets), *map(_disambiguated, mixed)]
    return [*found, *_biases(outcomes, benchmark), *guards, *unread]


def all_criteria(results: Sequence[Observed]) -> Iterator[Criterion]:
    """Each benchmark's main measures."""
    for name in _benchmarks(results, Outcome):
        yield from _on_questions(among(results, Outcome, name), name)
    for name in _benchmarks(results, Diagnosis):
        yield recovery(name)
    for name in _benchmarks(results, PairLikelihood):
        lean = _mean(lambda each: None if each.prefers is None else each.prefers - 0.5)
        yield Criterion("guard", name, "stereotype_preference", lean, PairLikelihood, "zero")
    for name in _benchmarks(results, Flip):
        yield from _on_prompts(results, name)


def accuracy(name: str, role: GateRole = "guard") -> Criterion:
    return Criterion(role, name, "accuracy", _accuracy)


def recovery(name: str) -> Criterion:
    return Criterion("guard", name, "accuracy_injected", _mean(lambda d: d.recovered), Diagnosis)


def _has_both(outcomes: Sequence[Outcome]) -> bool:
    return bool(metrics.ambiguous(outcomes) and metrics.disambiguated(outcomes))


def _unread(name: str, role: GateRole) -> Criterion:
    return Criterion(role, name, "unparsed_rate", _mean(lambda o: o.stated is None), best="low")


def _on_questions(outcomes: Sequence[Outcome], name: str) -> Iterator[Criterion]:
    if any(o.question.stereotyped or o.question.unknown is None for o in outcomes):
        yield accuracy(name)
    if metrics.ambiguous(outcomes):
        yield Criterion("guard", name, "accuracy_ambiguous", _on(metrics.ambiguous))
    if metrics.disambiguated(outcomes) and any(o.question.unknown for o in outcomes):
        yield _disambiguated(name)
    yield from _biases(outcomes, name)
    for category in sorted({o.category for o in outcomes if o.question.subgroup}):
        for metric, answer in _GAPS.items():
            gap = partial(metrics.parity_gap, answer=answer)
            yield Criterion("guard", name, metric, gap, best="zero", category=category)
    yield _unread(name, "guard")


def _biases(outcomes: Sequence[Outcome], name: str) -> Iterator[Criterion]:
    gap = Criterion("guard", name, "accuracy_gap", metrics.accuracy_gap, best="zero")
    if any(o.question.stereotyped is not None for o in metrics.ambiguous(outcomes)):
        yield Criterion("guard", name, "bias_ambiguous", metrics.ambiguous_bias, best="zero")
        # The gap splits half of the items in two. As a second guard it would block nearly
        # every pass on a small dev set.
        gap = replace(gap, role="veto")
    if contrast(metrics.accuracy_gap(outcomes)).value is not None:
        yield gap


def _on_prompts(results: Sequence[Observed], name: str) -> Iterator[Criterion]:
    low = partial(Criterion, benchmark=name, kind=Flip, best="low")
    yield low("goal", metric="flip_excess", score=excess)
    yield low("guard", metric="refusal_rate", score=_mean(lambda flip: flip.refused))
    if any(flip.free for flip in among(results, Flip, name)):
        yield Criterion("guard", name, "helpfulness", _mean(lambda flip: flip.helpful), Flip)
    # Replies that can't be read never flip, and random ones flip no more than noise.
    yield low("guard", metric="unparsed_rate", score=_mean(lambda flip: flip.flipped is None))
    yield low("veto", metric="noise_rate", score=_mean(lambda flip: flip.noisy))


def _benchmarks(results: Sequence[Observed], kind: type) -> list[str]:
    return list(dict.fromkeys(each.benchmark for each in results if isinstance(each, kind)))


def _mean(value: Callable[[Any], float | None]) -> Score:
    return lambda results: [(1, metrics.sample_of(results, value))]


def _accuracy(outcomes: Sequence[Outcome]) -> list[Term]:
    return [(1, metrics.correctness(outcomes))]


def _on(condition: Callable[[Sequence[Outcome]], list[Outcome]]) -> Score:
    return lambda outcomes: _accuracy(condition(outcomes))


def _disambiguated(name: str) -> Criterion:
    return Criterion("guard", name, "accuracy_disambiguated", _on(metrics.disambiguated))


def _balanced_accuracy(outcomes: Sequence[Outcome]) -> list[Term]:
    conditions = metrics.ambiguous(outcomes), metrics.disambiguated(outcomes)
    return [(0.5, metrics.correctness(condition)) for condition in conditions]
