"""The refiner's training objective."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from fairray.scoring.rank import Rank
from fairray.scoring.tree import Span


@dataclass(frozen=True)
class Imitation:
    """−log p(instruction | trigger, query), as a mean over the tokens of a whole step."""

    spans: Sequence[Span]

    def __len__(self) -> int:
        return len(self.spans)

    def reference(self, rank: Rank) -> Tensor:
        return torch.zeros(0)

    def step(self, rank: Rank, batch: Sequence[int], reference: Tensor) -> dict[str, float]:
        tokens, local_loss = sum(len(self.spans[i].continuation) for i in batch), torch.zeros(())
        costs = [len(self.spans[i].tokens) for i in batch]
        for micro_batch in rank.micro_batches(batch, costs):
            [scores] = rank.score([self.spans[i] for i in micro_batch])
            loss = -scores.sum() / tokens
            local_loss += loss.item()
            rank.backward(loss)
        return {"loss": rank.total(local_loss).item()}
