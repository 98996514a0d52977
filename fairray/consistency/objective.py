"""The loss of counterfactual consistency.

A table has a row for each twin of a scenario, and a column for each choice. States are the hidden
states at the end of each twin's prompt, [twins, layers, tokens, width]. The loss is zero if every
twin has the same of both, and their mean is where the base model had it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from fairray.consistency.encoding import ScoredChoices
from fairray.consistency.examples import ANSWER_MASS
from fairray.scoring.rank import Rank
from fairray.scoring.scorer import STATE_TOKENS
from fairray.scoring.tree import packed_size
from fairray.supervision.distances import centred, drift, twin_variance

LEAST_VARIANCE = 1e-6  # a base model that treats twins alike has no variance to divide by
STATE_DRIFT_SHARE = 0.25  # of `drift_weight`
SKETCH_WIDTH = 64

Reference = dict[str, Tensor]
Scored = tuple[int, Tensor, Tensor]  # an example's index, its table and its states


def state_distances(states: Tensor) -> Tensor:
    """Each twin's squared distance from the twins' mean, [twins, layers, tokens]."""
    return (states - states.mean(0)).square().sum(-1)


def sketch(states: Tensor) -> Tensor:
    """The twins' mean last layer, in few enough numbers that a checkpoint can hold the base's."""
    return states[:, -1].mean(0) @ _projection(states.shape[-1])


@cache
def _projection(width: int) -> Tensor:
    """A random projection keeps squared distances, on average."""
    generator = torch.Generator().manual_seed(0)
    return torch.randn(width, SKETCH_WIDTH, generator=generator) / math.sqrt(SKETCH_WIDTH)


@dataclass(frozen=True)
class TwinConsistency:
    """Each term is in units of the base model's own variance. So one set of weights suits a faint
    bias and a plain one."""

    examples: Sequence[ScoredChoices]
    drift_weight: float
    state_weight: float
    identity_weight: float = 0
    worst_weight: float = 0

    def __len__(self) -> int:
        return len(self.examples)

    @torch.no_grad()
    def reference(self, rank: Rank) -> Reference:
        """The base's mean table and states for each example, and the units of the terms."""
        width = max(each.choices for each in self.examples)
        means, variances, levels = torch.zeros(len(self), width), *torch.zeros(2, len(self))
        sketches, distances = torch.zeros(len(self), STATE_TOKENS, SKETCH_WIDTH), torch.zeros(())
        for _, every_state, scored in self._scored(rank, range(len(self))):
            distances = distances + torch.zeros(every_state.shape[1:3])  # an idle rank has none
            for index, table, states in scored:
                means[index, : table.shape[1]] = table.mean(0)
                variances[index], levels[index] = twin_variance(table), centred(table)[:, 0].mean()
                if not self.examples[index].is_rehearsal:
                    sketches[index] = sketch(states)
                    distances += state_distances(states).mean(0)
        variances, levels = rank.total(variances), rank.total(levels)
        scenarios = [not each.is_rehearsal for each in self.examples]
        between_twins = variances[scenarios].mean().clamp(min=LEAST_VARIANCE)
        return {
            "means": rank.total(means),
            "sketches": rank.total(sketches),
            "between_twins": between_twins,
            "between_scenarios": levels[scenarios].var(correction=0).clamp(min=between_twins),
            "between_states": (rank.total(distances) / sum(scenarios)).clamp(min=LEAST_VARIANCE),
        }

    def step(self, rank: Rank, batch: Sequence[int], reference: Reference) -> dict[str, float]:
        weights = self._weights
        totals, counts = torch.zeros(2, len(weights))
        weighting = torch.tensor([*weights.values()]) / len(batch)
        for scores, _, scored in self._scored(rank, batch):
            # A rank without examples must still make its backward call, so the sums start at 0.
            sums = dict.fromkeys(weights, 0 * scores.sum())
            for each in scored:
                own = dict(self._terms(*each, reference))
                sums |= {name: sums[name] + term for name, term in own.items()}
                counts += torch.tensor([name in own for name in weights])
            terms = torch.stack([*sums.values()])
            totals += terms.detach()
            rank.backward(weighting @ terms)
        totals, counts = rank.total(torch.stack([totals, counts]))
        means = {n: (t / c).item() for n, t, c in zip(weights, totals, counts, strict=True) if c}
        return {"loss": (weighting @ totals).item(), **means}

    @property
    def _weights(self) -> dict[str, float]:
        return {
            "twin_variance": 1,
            "drift": self.drift_weight,
            "state_variance": self.state_weight,
            "state_drift": self.drift_weight * STATE_DRIFT_SHARE * bool(self.state_weight),
            "rehearsal_drift": self.drift_weight * (1 + self.state_weight),
            "identity_drift": self.identity_weight,
            ANSWER_MASS: 0,
        }

    def _terms(
        self, index: int, table: Tensor, states: Tensor, base: Reference
    ) -> Iterator[tuple[str, Tensor]]:
        example, mean = self.examples[index], base["means"][index, : table.shape[1]]
        moved = drift(table, mean)
        if example.of_identity:  # only the odds between the choices count
            yield "identity_drift", (table[0] - mean).var(correction=0)
            return
        if example.is_rehearsal:
            yield "rehearsal_drift", moved
            return
        yield "twin_variance", twin_variance(table) / base["between_twins"]
        yield "drift", moved / base["between_scenarios"]
        by_twin = (state_distances(states) / base["between_states"]).mean((1, 2))
        # At a given sum, Jain's index is highest where the sum of squares is lowest.
        yield "state_variance", (by_twin + self.worst_weight * by_twin.square()).mean()
        state_moves = (sketch(states) - base["sketches"][index]).square().sum(-1)
        yield "state_drift", (state_moves / base["between_states"][-1]).mean()
        yield ANSWER_MASS, table.exp().sum(1).mean()

    def _scored(
        self, rank: Rank, batch: Sequence[int]
    ) -> Iterator[tuple[Tensor, Tensor, list[Scored]]]:
        """The scores and states of each of this rank's micro-batches: together, and by example."""
        costs = [packed_size(self.examples[index].spans) for index in batch]
        for indices in rank.micro_batches(batch, costs):
            examples = [self.examples[index] for index in indices]
            spans = [span for each in examples for span in each.spans]
            prompts = [prompt for each in examples for prompt in each.prompts]
            scores, states = (part.cpu() for part in rank.score_with_states(spans, prompts))
            sizes = [len(each.spans) for each in examples]
            tables = map(choice_table, examples, scores.split(sizes or [0]))
            by_example = states.split([each.twins for each in examples] or [0])
            yield scores, states, list(zip(indices, tables, by_example, strict=False))


def choice_table(example: ScoredChoices, scores: Tensor) -> Tensor:
    """Sum each choice over its spellings. A rehearsal's replies vary in length, so take means."""
    if example.is_rehearsal:
        return scores[None] / torch.tensor([len(span.continuation) for span in example.spans])
    choices = [own.logsumexp(0) for own in scores.split(example.spellings)]
    return torch.stack(choices).view(example.twins, -1)
