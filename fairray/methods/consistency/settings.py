"""The settings of counterfactual consistency's stages, and the layers that each one changes."""

import re
from collections.abc import Sequence
from math import ceil

from pydantic import Field

from fairray.config.settings import Settings
from fairray.runtime.schedule import LoraSettings, Schedule


class ConsistencyLora(LoraSettings):
    rank: int = Field(32, ge=1)
    alpha: int = Field(64, ge=1)
    # A fix in the lower layers carries over better to other prompts, and flattens less.
    depth: float = Field(0.25, gt=0, le=1)  # the share of the layers that are adapted

    def trained_layers(self, names: Sequence[str], blocks: int) -> list[str]:
        return [name for name in names if _block_of(name) < ceil(self.depth * blocks)]


class UpperLora(ConsistencyLora):
    """Here `depth` is counted from the output, and only the attention is trained."""

    adds_layers = True

    def trained_layers(self, names: Sequence[str], blocks: int) -> list[str]:
        upper = [name for name in names if _block_of(name) >= blocks - ceil(self.depth * blocks)]
        return [name for name in upper if re.search("attn|attention", name)] or upper


class OutputLora(UpperLora):
    """The layers through which the upper attention writes, or else all of `UpperLora`'s."""

    def trained_layers(self, names: Sequence[str], blocks: int) -> list[str]:
        upper = super().trained_layers(names, blocks)
        return [name for name in upper if re.search(r"\b(o|out|c)_proj$", name)] or upper


class UpperLayers(Settings):
    """The second stage. The upper layers' attention copies a stated identity to the answer, so the
    lower layers can't close that part of a gap unless they make the identity unreadable."""

    depth: float = Field(0.33, gt=0, le=1)
    twins: int = Field(4, ge=2)
    identity_weight: float = Field(60.0, ge=0)
    limit: int | None = Field(None, ge=1)  # the most scenarios to train on


class LeastSquaresSettings(Settings):
    """The last stage, which solves for one more rank of the adapter."""

    depth: float = Field(0.33, gt=0, le=1)
    twins: int = Field(4, ge=2)
    ridge: float = Field(1e-3, gt=0)
    limit: int = Field(500, ge=1, le=2000)  # the most scenarios; every worker holds all their rows


class ConsistencySchedule(Schedule):
    learning_rate: float = Field(7e-4, gt=0)
    batch_size: int = Field(4, ge=1)
    warmup: float = Field(0.05, ge=0, lt=1)


def _block_of(layer: str) -> int:
    """The number of the block that holds a linear layer. One outside all blocks counts as 0."""
    return next((int(part) for part in layer.split(".") if part.isdigit()), 0)
