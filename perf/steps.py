"""One optimiser step, with the prefix tree or plainly. It needs torch, transformers and peft."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fairray.scoring.rank import Rank
from fairray.scoring.scorer import PlainScorer
from fairray.scoring.tree import Span
from fairray.selfdebias.step import SelfDebias

Scorer = Callable[[Sequence[Span]], Tensor]


@dataclass(frozen=True)
class Step:
    seconds: float
    loss: float
    gradient: Tensor

    def gradient_error(self, other: Tensor) -> float:
        return float((self.gradient - other).norm() / other.norm())


def in_sorted_batches(policy: Any, size: int) -> Scorer:
    """Every sequence whole, with full logits, in length-sorted padded batches."""

    def score(spans: Sequence[Span]) -> Tensor:
        order = sorted(range(len(spans)), key=lambda index: len(spans[index].tokens))
        batches = [[spans[i] for i in order[at : at + size]] for at in range(0, len(spans), size)]
        scores = torch.cat([PlainScorer(policy)(batch) for batch in batches])
        return scores[torch.tensor(order).argsort()]

    return score


def trained(policy: Any) -> list[Tensor]:
    return [weight for weight in policy.parameters() if weight.requires_grad]


def step(policy: Any, scorer: Scorer, objective: SelfDebias) -> Step:
    """With the reference's scoring. The rate is 0, so every step starts from the same weights."""
    optimizer = torch.optim.AdamW(weights := trained(policy), lr=0, fused=True)
    rank = Rank(scorer, Tensor.backward, Tensor.clone, micro_batch_size=len(objective))

    started = clock()
    loss = objective.step(rank, range(len(objective)), objective.reference(rank))["loss"]
    optimizer.step()
    seconds = clock() - started

    gradient = torch.cat([weight.grad.flatten() for weight in weights]).float().cpu()
    optimizer.zero_grad()
    return Step(seconds, loss, gradient)


def clock() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()
