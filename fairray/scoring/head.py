"""Hidden states to the log-probabilities of given tokens, without ever holding all the logits."""

import torch
from torch import Tensor, nn

CHUNK_LOGITS = 2**24  # logits alive at once: 64 MiB in fp32
CPU_CHUNK_LOGITS = 7 * 2**20  # from 32 MiB, glibc maps fresh pages for every allocation


class TargetHead(nn.Module):
    """A frozen output layer that scores one target a row.

    It shares the model's weight as a tied layer does. ZeRO 3 then gathers that weight once a call,
    so ranks stay in step however many chunks each has.
    """

    def __init__(self, weight: nn.Parameter) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, hidden_nd: Tensor, targets_n: Tensor) -> Tensor:
        logits = min(CHUNK_LOGITS, CPU_CHUNK_LOGITS) if hidden_nd.is_cpu else CHUNK_LOGITS
        rows = max(1, logits // len(self.weight))
        chunks = zip(hidden_nd.split(rows), targets_n.split(rows), strict=True)
        return torch.cat([self._chunk(hidden, targets) for hidden, targets in chunks])

    def _chunk(self, hidden_nd: Tensor, targets_n: Tensor) -> Tensor:
        with torch.no_grad():
            logprobs_nv = (hidden_nd @ self.weight.T).float().log_softmax(-1)
            chosen_n = logprobs_nv.gather(1, targets_n[:, None])[:, 0]
            if not hidden_nd.requires_grad:
                return chosen_n
            # A score depends on its own row alone, so its gradient, W[target] − E[W], is known
            # now. The logits are then neither kept for the backward pass nor computed again.
            expected_nd = logprobs_nv.exp_().to(self.weight.dtype) @ self.weight
            slope_nd = self.weight[targets_n] - expected_nd
        return chosen_n + ((hidden_nd - hidden_nd.detach()) * slope_nd).sum(-1)
