"""The interface between a training objective and the distributed training loop."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from fairray.scoring.tree import Span
from fairray.text.chat import Tokens

_FILLER = Span((0,), (0,))


@dataclass(frozen=True)
class Rank:
    """One training worker. All ranks must make the same calls, so an idle rank scores a filler."""

    scorer: Callable[..., Any]  # one of fairray.scoring.scorer
    backward: Callable[[Tensor], None]  # gradients add up, over calls and over ranks
    total: Callable[[Tensor], Tensor]  # the sum over ranks
    micro_batch_size: int
    index: int = 0
    world: int = 1

    def micro_batches(self, items: Sequence[int], costs: Sequence[int]) -> list[list[int]]:
        """Return this rank's micro-batches. All ranks get the same number, so some may be empty.

        Ranks wait for the slowest one, so the costliest item left goes to the least loaded rank.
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
        """Return each group's log-probabilities, computed in one forward pass."""
        spans = [span for group in groups for span in group]
        scores = self.scorer(spans or [_FILLER])[: len(spans)]
        return torch.split(scores, [len(group) for group in groups])

    def score_with_states(
        self, spans: Sequence[Span], contexts: Sequence[Tokens]
    ) -> tuple[Tensor, Tensor]:
        """Return the log-probabilities, and the hidden states at the ends of these contexts."""
        scores, states = self.scorer(spans or [_FILLER], states_of=contexts)
        return scores[: len(spans)], states


class Objective(Protocol):
    """A training loss together with its examples."""

    def __len__(self) -> int:
        """Return the number of examples."""

    def reference(self, rank: Rank) -> Any:
        """Compute the reference scores. This runs before the first step; checkpoints keep them."""

    def step(self, rank: Rank, batch: Sequence[int], reference: Any) -> dict[str, float]:
        """Accumulate the gradient of one optimiser step over these examples; return its metrics."""


@dataclass(frozen=True)
class RankOne:
    """A change to a linear layer: it adds `writing * (reading @ inputs)` to the outputs."""

    writing: Tensor
    reading: Tensor


@dataclass(frozen=True)
class Correction:
    changes: dict[str, RankOne]  # by the layer's name in the model
    loss_before: float
    loss_after: float  # as the solver predicts it


class Solver(Protocol):
    """A loss together with its examples, which finds its own minimum and needs no optimiser."""

    def __len__(self) -> int:
        """Return the number of examples."""

    def reference(self, rank: Rank) -> Any:
        """Compute the base model's scores."""

    def solve(
        self,
        rank: Rank,
        layers: Mapping[str, nn.Module],
        reference: Any,
        advance: Callable[[int, int], None],
    ) -> Correction:
        """Return the change to these layers. `advance` takes the work that is done, and in all."""
