"""The keys and values of the tokens that a transformers model has read."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

FULL = 0.8  # the cache grows when more than this share of its rows is needed
GROWTH = 1.5  # it then has this many rows for each one that is needed


class KeyValueCache:
    """One row for each token, in no order. A sequence is a list of rows, so it takes only the
    memory of its own length, and sequences with the same prefix share that prefix's rows."""

    def __init__(self, model: Any) -> None:
        config = model.config.get_text_config()
        shape = (2, config.num_key_value_heads, 0, model.get_decoder().layers[0].self_attn.head_dim)
        empty = torch.empty(shape, dtype=model.dtype, device=model.device)
        self.layers = [empty] * config.num_hidden_layers  # each [2, heads, rows, head size]
        self._free = torch.empty(0, dtype=torch.long, device=model.device)

    @property
    def capacity(self) -> int:
        return self.layers[0].shape[2]

    def take(self, count: int, held: Iterable[Tensor]) -> Tensor:
        """Find rows for new tokens. Any row that is not `held` may be used again."""
        if len(self._free) < count:
            in_use = torch.cat([self._free[:0], *held]).unique()
            needed = len(in_use) + count
            if needed > FULL * self.capacity:
                self._grow(round(GROWTH * needed))
            rows = torch.arange(self.capacity, device=in_use.device)
            self._free = rows[~torch.isin(rows, in_use)]
        taken, self._free = self._free[:count], self._free[count:]
        return taken

    def write(self, layer: int, rows_t: Tensor, key: Tensor, value: Tensor) -> None:
        """The key and the value are [1, heads, tokens, head size]."""
        self.layers[layer].index_copy_(2, rows_t, torch.cat([key, value]))

    def read(self, layer: int, rows_st: Tensor) -> Tensor:
        """The keys and values of some sequences, as [2, sequences, heads, tokens, head size]."""
        stored = self.layers[layer]
        _, heads, capacity, size = stored.shape
        # On a CPU, a large selection is twice as fast along the first dimension as along another.
        starts = torch.arange(0, 2 * heads * capacity, capacity, device=stored.device)
        places = starts.view(2, 1, heads, 1) + rows_st[:, None]
        return stored.view(-1, size).index_select(0, places.flatten()).view(*places.shape, size)

    def of_sequence(self, rows_t: Tensor) -> Tensor:
        """One sequence's keys and values, as [layers, 2, heads, tokens, head size]."""
        return torch.stack([stored[:, :, rows_t] for stored in self.layers])

    def _grow(self, rows: int) -> None:
        """Copy one layer at a time, so that the cache is never in memory twice."""
        capacity = self.capacity
        for layer, stored in enumerate(self.layers):
            _, heads, _, size = stored.shape
            self.layers[layer] = stored.new_empty(2, heads, rows, size)
            self.layers[layer][:, :, :capacity] = stored
