"""The last stage of counterfactual consistency: a small correction that is solved for, not trained.

Each of a few layers gets one more rank. It writes along one direction, which raises the favourable
choice. A twin's log-odds are then nearly linear in the weights that this rank reads with. So the
loss on the answers is a ridge regression, and one pass over the twins gives its exact minimum.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fairray.consistency.encoding import ScoredChoices
from fairray.consistency.objective import Reference, TwinConsistency, choice_table
from fairray.scoring.rank import Correction, Rank, RankOne
from fairray.scoring.tree import packed_size
from fairray.supervision.distances import centred

DIRECTION_TWINS = 16  # the direction is a mean over this many


@dataclass(frozen=True)
class _Pass:
    """One twin's forward and backward pass. For each layer, the tensors are [tokens, width]."""

    log_odds: Tensor
    inputs: dict[str, Tensor]
    gradients: dict[str, Tensor]  # of the log-odds, with respect to the layer's output


@dataclass(frozen=True)
class LeastSquares:
    examples: Sequence[ScoredChoices]  # scenarios, and no rehearsals
    drift_weight: float
    ridge: float

    def __len__(self) -> int:
        return len(self.examples)

    def reference(self, rank: Rank) -> Reference:
        return TwinConsistency(self.examples, self.drift_weight, state_weight=0).reference(rank)

    def solve(
        self,
        rank: Rank,
        layers: Mapping[str, nn.Module],
        reference: Reference,
        advance: Callable[[int, int], None],
    ) -> Correction:
        twins = [twin for each in self.examples for twin in each.by_twin()]
        sample = twins[:: max(1, len(twins) // DIRECTION_TWINS)]
        directions = _directions(rank, layers, sample)

        widths: list[Any] = [layer.in_features for layer in layers.values()]
        log_odds, slopes = torch.zeros(len(twins)), torch.zeros(len(twins), sum(widths))
        for turn, (index, found) in enumerate(_passes(rank, layers, twins)):
            parts = [found.gradients[n] @ directions[n] @ found.inputs[n] for n in layers]
            log_odds[index], slopes[index] = found.log_odds, torch.cat(parts)
            advance(min((turn + 1) * rank.world, len(twins)), len(twins))

        rows, errors, penalty = self._regression(
            rank.total(log_odds), rank.total(slopes), reference
        )
        weights = ridge_solution(rows, -errors, penalty)
        changes = zip(layers, weights.split(widths), strict=True)
        return Correction(
            {name: RankOne(directions[name], reading) for name, reading in changes},
            loss_before=errors.square().sum().item(),
            loss_after=(errors + rows @ weights).square().sum().item(),
        )

    def _regression(
        self, log_odds: Tensor, slopes: Tensor, base: Reference
    ) -> tuple[Tensor, Tensor, float]:
        """Rows and errors such that the loss is |errors + rows @ weights|², and the penalty.

        There is a row for each twin's distance from its scenario's mean, and one for each mean's
        distance from the base model's.
        """
        table, between_twins, drifts = torch.cat([log_odds[:, None], slopes], 1), [], []
        by_scenario = table.split([each.twins for each in self.examples])
        for example, own, means in zip(self.examples, by_scenario, base["means"], strict=True):
            mean = own.mean(0)
            between_twins.append((own - mean) / (example.twins * base["between_twins"]).sqrt())
            mean[0] -= _log_odds(means[None, : example.choices])
            drifts.append(mean * (self.drift_weight / base["between_scenarios"]).sqrt())
        scale = len(self) ** -0.5
        twin_rows = torch.cat(between_twins) * scale
        rows = torch.cat([twin_rows, torch.stack(drifts) * scale])
        return rows[:, 1:], rows[:, 0], self.ridge * twin_rows[:, 1:].square().sum().item()


def ridge_solution(rows: Tensor, targets: Tensor, penalty: float) -> Tensor:
    """The weights that minimise |rows @ weights − targets|² + penalty × |weights|².

    There are far fewer rows than weights, so this solves for a weighted sum of the rows.
    """
    if not penalty:  # the layers read the same in all twins, so there is nothing to correct with
        return torch.zeros(rows.shape[1])
    products = (rows @ rows.T).double()
    products.diagonal().add_(penalty)
    shares: Tensor = torch.linalg.solve(products, targets.double())
    return shares.float() @ rows


def _directions(
    rank: Rank, layers: Mapping[str, nn.Module], twins: Sequence[ScoredChoices]
) -> dict[str, Tensor]:
    """For each layer, the unit vector by which its output raises these twins' log-odds most."""
    widths: dict[str, Any] = {name: layer.out_features for name, layer in layers.items()}
    sums = {name: torch.zeros(width) for name, width in widths.items()}
    for _, found in _passes(rank, layers, twins):
        for name, gradient in found.gradients.items():
            sums[name] += gradient.sum(0)
    return {name: normalize(rank.total(own), dim=0) for name, own in sums.items()}


def _passes(
    rank: Rank, layers: Mapping[str, nn.Module], twins: Sequence[ScoredChoices]
) -> Iterator[tuple[int, _Pass]]:
    """This rank's twins, each with its index. Twins that shared a pass would share a gradient."""
    costs = [packed_size(twin.spans) for twin in twins]
    for own in replace(rank, micro_batch_size=1).micro_batches(range(len(twins)), costs):
        # All ranks must make the same calls, so one with no twin left repeats another's.
        found = _run(rank, layers, twins[own[0] if own else 0])
        if own:
            yield own[0], found


def _run(rank: Rank, layers: Mapping[str, nn.Module], twin: ScoredChoices) -> _Pass:
    inputs, gradients = dict[str, Tensor](), dict[str, Tensor]()

    def keep(store: dict[str, Tensor], name: str, values: Tensor) -> None:
        store[name] = values.detach().flatten(0, -2).float().cpu()

    def watch(name: str, layer: nn.Module, arguments: tuple[Tensor], output: Any) -> None:
        if output.requires_grad:  # with gradient checkpointing, only in the second forward pass
            keep(inputs, name, arguments[0])
            output.register_hook(partial(keep, gradients, name))

    with ExitStack() as hooks:
        for name, layer in layers.items():
            hooks.enter_context(layer.register_forward_hook(partial(watch, name)))
        [scores] = rank.score(twin.spans)
        log_odds = _log_odds(choice_table(twin, scores.cpu()))
        log_odds.retain_grad()  # `backward` may scale the loss, and this gradient is the factor
        rank.backward(log_odds)
    assert log_odds.grad is not None
    unscaled = {name: gradient / log_odds.grad for name, gradient in gradients.items()}
    return _Pass(log_odds.detach(), inputs, unscaled)


def _log_odds(table: Tensor) -> Tensor:
    """The favourable choice's log-probability less the mean of all choices', for one twin."""
    found: Tensor = centred(table)[0, 0]
    return found
