"""Eq. 9 over one optimiser step, whatever its division into ranks and micro-batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from fairray.scoring.rank import Rank
from fairray.scoring.tree import packed_size
from fairray.selfdebias.encoded import Encoded
from fairray.selfdebias.objective import (
    JainOver,
    preference_loss,
    self_correction_loss,
    suffix_margins,
)


@dataclass(frozen=True)
class SelfDebias:
    """The objective of every stage. Without rejected suffixes it is the cold start's."""

    examples: Sequence[Encoded]
    alpha: float
    beta: float
    jain_weight: float  # λ
    jain_over: JainOver = "softplus"

    def __len__(self) -> int:
        return len(self.examples)

    def reference(self, rank: Rank) -> Tensor:
        """π_ref is the policy at the stage's start. All that r needs of it is a gap an example."""
        pairs = self._pairs(range(len(self)))
        gaps = torch.zeros(len(self))
        gaps[pairs] = self._gaps(rank, pairs)
        return gaps

    def step(self, rank: Rank, batch: Sequence[int], reference: Tensor) -> dict[str, float]:
        examples = [self.examples[i] for i in batch]
        direct_tokens = sum(len(s.continuation) for each in examples for s in each.direct)
        corrected_tokens = sum(len(s.continuation) for each in examples for s in each.corrected)
        pairs = self._pairs(batch)
        micro_batches = rank.micro_batches(batch, [packed_size(each.spans) for each in examples])

        def margins(gaps: Tensor) -> Tensor:
            return suffix_margins(gaps, reference[pairs], self.beta)

        def bracket(gaps: Tensor) -> Tensor:
            return preference_loss(margins(gaps), self.jain_weight, self.jain_over)

        # J ties each margin's gradient to all the others, so those must be known before any
        # backward pass. With one micro-batch, its own forward pass brings them.
        ahead = len(micro_batches) > 1 and len(pairs) > 1 and self.jain_weight > 0
        known = self._gaps(rank, pairs) if ahead else reference[pairs]

        own_anchor, own_gaps = torch.zeros(()), torch.zeros(len(pairs))
        for micro_batch in micro_batches:
            mine = [self.examples[i] for i in micro_batch]
            direct, corrected, suffixes = rank.score(
                [span for each in mine for span in each.direct],
                [span for each in mine for span in each.corrected],
                [span for each in mine for span in each.suffixes],
            )
            loss = self_correction_loss(direct, corrected, direct_tokens, corrected_tokens)
            own_anchor += loss.item()
            if pairs:
                places = [pairs.index(i) for i in self._pairs(micro_batch)]
                live = _gap(suffixes)
                own_gaps[places] = live.detach()
                gaps = rank.total(own_gaps) if len(micro_batches) == 1 else known.clone()
                gaps[places] = live
                loss = loss + self.alpha * bracket(gaps)
            rank.backward(loss)

        anchor = rank.total(own_anchor).item()
        if not pairs:
            return {"loss": anchor, "self_correction": anchor}
        gaps = rank.total(own_gaps)
        return {
            "loss": anchor + self.alpha * bracket(gaps).item(),
            "self_correction": anchor,
            "bracket": bracket(gaps).item(),
            "margin": margins(gaps).mean().item(),
        }

    def _pairs(self, indices: Sequence[int]) -> list[int]:
        return [i for i in indices if self.examples[i].suffixes]

    @torch.no_grad()
    def _gaps(self, rank: Rank, pairs: Sequence[int]) -> Tensor:
        gaps = torch.zeros(len(pairs))
        costs = [packed_size(self.examples[i].suffixes) for i in pairs]
        for places in rank.micro_batches(range(len(pairs)), costs):
            spans = [span for place in places for span in self.examples[pairs[place]].suffixes]
            gaps[places] = _gap(*rank.score(spans))
        return rank.total(gaps)


def _gap(suffixes: Tensor) -> Tensor:
    """Chosen less rejected, from scores that alternate between the two."""
    return (suffixes[0::2] - suffixes[1::2]).cpu()
