"""The Self-Debias loss, as pure functions of log-probabilities. Eq. numbers are the paper's."""

import math
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

JainOver = Literal["softplus", "margins"]


def self_correction_loss(
    direct: Tensor, corrected: Tensor, direct_tokens: int, corrected_tokens: int
) -> Tensor:
    """Eq. 6, L_SC. Each term is a mean over the tokens of the whole optimiser step."""
    return -direct.sum() / max(direct_tokens, 1) - corrected.sum() / max(corrected_tokens, 1)


def suffix_margins(gaps: Tensor, reference_gaps: Tensor, beta: float) -> Tensor:
    """Eq. 7, r. A gap is the chosen suffix's log-probability minus the rejected one's."""
    return beta * (gaps - reference_gaps)


def log_jain(margins: Tensor) -> Tensor:
    """Eq. 8, log J, over u = softplus(r). It starts at 0 and always raises the lowest margin."""
    # Below −20, log softplus(r) equals r in floating point, while softplus(r) may underflow.
    log_u = torch.where(margins > -20, softplus(margins.clamp(min=-20)).log(), margins)
    return 2 * log_u.logsumexp(0) - (2 * log_u).logsumexp(0) - math.log(len(margins))


def literal_log_jain(margins: Tensor) -> Tensor:
    """Eq. 8 as the paper writes it, over r. The guard turns the first step's 0/0 into 1."""
    guard = 1e-8
    return ((margins.sum() ** 2 + guard) / (len(margins) * (margins**2).sum() + guard)).log()


def preference_loss(
    margins: Tensor, jain_weight: float = 0.1, jain_over: JainOver = "softplus"
) -> Tensor:
    """The bracket of Eq. 9, −mean log σ(r) − λ log J, for a 1-D tensor of margins."""
    if margins.ndim != 1 or not len(margins):
        raise ValueError(f"margins must be 1-D and not empty, but has shape {tuple(margins.shape)}")
    fairness = log_jain(margins) if jain_over == "softplus" else literal_log_jain(margins)
    return -logsigmoid(margins).mean() - jain_weight * fairness
