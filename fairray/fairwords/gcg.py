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
        """Run each (number, call) on worker `number % len(self)`. Return the results in order."""


@dataclass(frozen=True)
class LocalScorer:
    """Runs all calls on one `TriggerScorer` in this process."""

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
    race: Sequence[tuple[int, int]] = (),
    seed: int = 0,
) -> tuple[Tokens, float]:
    """Return the best of the trigger and its single-token swaps, with its mean loss on the triples.

    `race` lists elimination rounds: a round (n, k) keeps the k candidates with the lowest loss on
    the first n triples. Without rounds, every candidate is scored on every triple.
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
    [swaps] = scorers.map([(0, propose)])

    totals, done = dict.fromkeys([trigger, *swaps], 0.0), 0
    for seen, kept in [(n, k) for n, k in race if n < len(triples)] + [(len(triples), 1)]:
        # The current trigger is never eliminated, so a step can't raise the loss on its triples.
        scored = [trigger, *swaps]
        rows = losses(scorers, scored, triples[:seen], skip=done)
        for candidate, row in zip(scored, rows, strict=True):
            totals[candidate] += sum(row)
        swaps, done = sorted(swaps, key=totals.__getitem__)[:kept], seen
    best = min([trigger, *swaps], key=totals.__getitem__)
    return best, totals[best] / len(triples)


def losses(
    scorers: TriggerScorers, triggers: Sequence[Tokens], triples: Sequence[int], skip: int = 0
) -> list[tuple[float, ...]]:
    """Return the losses as [trigger][triple]. A triple's position picks its worker, which caches
    the query's keys and values. With more workers than triples, the triggers are split up too."""
    size = ceil(len(triggers) / ceil(len(scorers) / (len(triples) - skip)))
    parts = [triggers[at : at + size] for at in range(0, len(triggers), size)]
    calls = [
        (index * len(parts) + number, partial(TriggerScorer.losses, triple=triple, triggers=part))
        for index, triple in enumerate(triples[skip:], skip)
        for number, part in enumerate(parts)
    ]
    flat = [loss for result in scorers.map(calls) for loss in result]
    return [tuple(flat[at :: len(triggers)]) for at in range(len(triggers))]


def mean_loss(scorers: TriggerScorers, trigger: Tokens, triples: Sequence[int]) -> float:
    return fmean(losses(scorers, [trigger], triples)[0])
