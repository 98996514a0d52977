"""One training worker, as an objective sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Protocol

import torch
from torch import Tensor

from fairray.scoring.tree import Span

_FILLER = Span((0,), (0,))


@dataclass(frozen=True)
class Rank:
    """Ranks must make the same calls in the same order, so one without work does empty work."""

    scorer: Callable[[Sequence[Span]], Tensor]
    backward: Callable[[Tensor], None]  # gradients add up, over calls and over ranks
    total: Callable[[Tensor], Tensor]  # the sum over ranks
    micro_batch_size: int
    index: int = 0
    world: int = 1

    def micro_batches(self, items: Sequence[int], costs: Sequence[int]) -> list[list[int]]:
        """This rank's share of the items. Every rank gets as many micro-batches, some empty.

        All wait for the slowest, so the dearest item left goes to the rank with the least to do.
        """
        count = ceil(len(items) / (self.world * self.micro_batch_size))
        shares: list[list[int]] = [[] for _ in range(self.world)]
        loads = [0] * self.world
        for cost, item in sorted(zip(costs, items, strict=True), reverse=True):
            free = (r for r in range(self.world) if len(shares[r]) < count * self.micro_batch_size)
            rank = min(free, key=loads.__getitem__)
            shares[rank].append(item)
            loads[rank] += cost
        return [shares[self.index][turn::count] for turn in range(count)]

    def score(self, *groups: Sequence[Span]) -> tuple[Tensor, ...]:
        """Each group's log-probabilities, from one forward pass."""
        spans = [span for group in groups for span in group]
        scores = self.scorer(spans or [_FILLER])[: len(spans)]
        return torch.split(scores, [len(group) for group in groups])


class Objective(Protocol):
    """What the training loop needs to know of a method and its data."""

    def __len__(self) -> int:
        """The number of examples."""
        ...

    def reference(self, rank: Rank) -> Tensor:
        """What is scored once, before the first step, and kept in every checkpoint."""
        ...

    def step(self, rank: Rank, batch: Sequence[int], reference: Tensor) -> dict[str, float]:
        """Accumulate the gradient of one optimiser step over these examples; return its metrics."""
        ...
