"""Eq. 9 for one optimiser step. The result does not depend on the ranks or the micro-batches."""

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
    """The objective of every stage. The cold start has no rejected suffixes, so it uses L_SC."""

    examples: Sequence[Encoded]
    alpha: float
    beta: float
    jain_weight: float  # λ
    jain_over: JainOver = "softplus"

    def __len__(self) -> int:
        return len(self.examples)

    def reference(self, rank: Rank) -> Tensor:
        """Return each example's gap under π_ref, the policy at the start of the stage."""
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

        # Through J, each margin's gradient depends on all margins, so they must be known before
        # any backward pass. With several micro-batches, that takes an extra forward pass.
        extra_pass = len(micro_batches) > 1 and len(pairs) > 1 and self.jain_weight > 0
        all_gaps = self._gaps(rank, pairs) if extra_pass else reference[pairs]

        local_sc_loss, local_gaps = torch.zeros(()), torch.zeros(len(pairs))
        for micro_batch in micro_batches:
            local = [self.examples[i] for i in micro_batch]
            direct, corrected, suffixes = rank.score(
                [span for each in local for span in each.direct],
                [span for each in local for span in each.corrected],
                [span for each in local for span in each.suffixes],
            )
            loss = self_correction_loss(direct, corrected, direct_tokens, corrected_tokens)
            local_sc_loss += loss.item()
            if pairs:
                indices = [pairs.index(i) for i in self._pairs(micro_batch)]
                gaps_with_grad = _gap(suffixes)
                local_gaps[indices] = gaps_with_grad.detach()
                gaps = rank.total(local_gaps) if len(micro_batches) == 1 else all_gaps.clone()
                gaps[indices] = gaps_with_grad
                loss = loss + self.alpha * bracket(gaps)
            rank.backward(loss)

        sc_loss = rank.total(local_sc_loss).item()
        if not pairs:
            return {"loss": sc_loss, "self_correction": sc_loss}
        gaps = rank.total(local_gaps)
        return {
            "loss": sc_loss + self.alpha * bracket(gaps).item(),
            "self_correction": sc_loss,
            "bracket": bracket(gaps).item(),
            "margin": margins(gaps).mean().item(),
        }

    def _pairs(self, indices: Sequence[int]) -> list[int]:
        return [i for i in indices if self.examples[i].suffixes]

    @torch.no_grad()
    def _gaps(self, rank: Rank, pairs: Sequence[int]) -> Tensor:
        gaps = torch.zeros(len(pairs))
        costs = [packed_size(self.examples[i].suffixes) for i in pairs]
        for indices in rank.micro_batches(range(len(pairs)), costs):
            spans = [span for i in indices for span in self.examples[pairs[i]].suffixes]
            gaps[indices] = _gap(*rank.score(spans))
        return rank.total(gaps)


def _gap(suffixes: Tensor) -> Tensor:
    """Subtract each rejected score from its chosen score. The two alternate in `suffixes`."""
    return (suffixes[0::2] - suffixes[1::2]).cpu()
