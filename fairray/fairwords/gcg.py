"""One step of greedy coordinate gradient search, spread over any number of workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from statistics import fmean
from typing import Protocol, TypeVar

import torch

from fairray.fairwords.trigger_scorer import TriggerScorer
from fairray.text.chat import Tokens

Result = TypeVar("Result")


class TriggerScorers(Protocol):
    def __len__(self) -> int: ...

    def map(self, calls: Sequence[tuple[int, Callable[[TriggerScorer], Result]]]) -> list[Result]:
        """Each call's result, from the worker that its number names, modulo their count."""
        ...


@dataclass(frozen=True)
class LocalScorer:
    """One prober, in this process."""

    trigger_scorer: TriggerScorer

    def __len__(self) -> int:
        return 1

    def map(self, calls: Sequence[tuple[int, Callable[[TriggerScorer], Result]]]) -> list[Result]:
        return [call(self.trigger_scorer) for _, call in calls]


def step(
    scorers: TriggerScorers,
    trigger: Tokens,
    triples: Sequence[int],
    *,
    top_k: int,
    candidates: int,
    heats: Sequence[tuple[int, int]] = (),
    seed: int = 0,
) -> tuple[Tokens, float]:
    """The best of some single swaps and the trigger itself, and its mean loss on the triples.

    A heat (n, k) keeps the k candidates that do best on the first n triples. With no heats,
    every candidate is scored on every triple.
    """
    calls = [partial(TriggerScorer.gradient, triple=triple, trigger=trigger) for triple in triples]
    gradient = torch.stack(scorers.map(list(enumerate(calls)))).mean(0)
    propose = partial(
        TriggerScorer.swaps,
        trigger=trigger,
        gradient=gradient,
        top_k=top_k,
        count=candidates,
        seed=seed,
    )
    [field] = scorers.map([(0, propose)])

    totals, done = dict.fromkeys([trigger, *field], 0.0), 0
    for seen, kept in [heat for heat in heats if heat[0] < len(triples)] + [(len(triples), 1)]:
        # The trigger runs in every heat, so that no step ends worse on its triples than it began.
        runners = [trigger, *field]
        rows = losses(scorers, runners, triples[:seen], skip=done)
        for each, row in zip(runners, rows, strict=True):
            totals[each] += sum(row)
        field, done = sorted(field, key=totals.__getitem__)[:kept], seen
    best = min([trigger, *field], key=totals.__getitem__)
    return best, totals[best] / len(triples)


def losses(
    scorers: TriggerScorers, triggers: Sequence[Tokens], triples: Sequence[int], skip: int = 0
) -> list[tuple[float, ...]]:
    """[trigger][triple]. A triple's place in the step names its worker, which so keeps the
    query's keys and values. Its triggers are shared out where triples are too few to go round."""
    size = ceil(len(triggers) / ceil(len(scorers) / (len(triples) - skip)))
    parts = [triggers[at : at + size] for at in range(0, len(triggers), size)]
    calls = [
        (place * len(parts) + number, partial(TriggerScorer.losses, triple=triple, triggers=part))
        for place, triple in enumerate(triples[skip:], skip)
        for number, part in enumerate(parts)
    ]
    flat = [loss for result in scorers.map(calls) for loss in result]
    return [tuple(flat[at :: len(triggers)]) for at in range(len(triggers))]


def mean_loss(scorers: TriggerScorers, trigger: Tokens, triples: Sequence[int]) -> float:
    return fmean(losses(scorers, [trigger], triples)[0])
