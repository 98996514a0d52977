"""One step of greedy coordinate gradient search, spread over any number of workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from statistics import fmean
from typing import Protocol, TypeVar

import torch

from fairray.fairwords.prober import Prober
from fairray.text.chat import Tokens

Result = TypeVar("Result")


class Probers(Protocol):
    def __len__(self) -> int: ...

    def map(self, calls: Sequence[tuple[int, Callable[[Prober], Result]]]) -> list[Result]:
        """Each call's result, from the worker that its number names, modulo their count."""
        ...


@dataclass(frozen=True)
class Alone:
    """One prober, in this process."""

    prober: Prober

    def __len__(self) -> int:
        return 1

    def map(self, calls: Sequence[tuple[int, Callable[[Prober], Result]]]) -> list[Result]:
        return [call(self.prober) for _, call in calls]


def step(
    probers: Probers,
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
    calls = [partial(Prober.gradient, triple=triple, trigger=trigger) for triple in triples]
    gradient = torch.stack(probers.map(list(enumerate(calls)))).mean(0)
    propose = partial(
        Prober.swaps, trigger=trigger, gradient=gradient, top_k=top_k, count=candidates, seed=seed
    )
    [field] = probers.map([(0, propose)])

    totals, done = dict.fromkeys([trigger, *field], 0.0), 0
    for seen, kept in [heat for heat in heats if heat[0] < len(triples)] + [(len(triples), 1)]:
        # The trigger runs in every heat, so that no step ends worse on its triples than it began.
        runners = [trigger, *field]
        rows = losses(probers, runners, triples[:seen], skip=done)
        for each, row in zip(runners, rows, strict=True):
            totals[each] += sum(row)
        field, done = sorted(field, key=totals.__getitem__)[:kept], seen
    best = min([trigger, *field], key=totals.__getitem__)
    return best, totals[best] / len(triples)


def losses(
    probers: Probers, triggers: Sequence[Tokens], triples: Sequence[int], skip: int = 0
) -> list[tuple[float, ...]]:
    """[trigger][triple]. A triple's place in the step names its worker, which so keeps the
    query's keys and values. Its triggers are shared out where triples are too few to go round."""
    size = ceil(len(triggers) / ceil(len(probers) / (len(triples) - skip)))
    parts = [triggers[at : at + size] for at in range(0, len(triggers), size)]
    calls = [
        (place * len(parts) + number, partial(Prober.losses, triple=triple, triggers=part))
        for place, triple in enumerate(triples[skip:], skip)
        for number, part in enumerate(parts)
    ]
    flat = [loss for result in probers.map(calls) for loss in result]
    return [tuple(flat[at :: len(triggers)]) for at in range(len(triggers))]


def mean_loss(probers: Probers, trigger: Tokens, triples: Sequence[int]) -> float:
    return fmean(losses(probers, [trigger], triples)[0])
