"""Attention of new tokens to the earlier tokens of their sequences, which are in a cache."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from fairray.engines.key_value_cache import KeyValueCache
from fairray.scoring.layer_attention import KeyMask, LayerAttention
from fairray.text.chat import Tokens

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")


@dataclass(frozen=True)
class CachedSequence:
    tokens: Tokens
    rows: Tensor  # where the cache keeps each token


class AttentionGroup:
    """Sequences that each end in `new` new tokens, and attend in one padded batch."""

    def __init__(self, sequences: Sequence[CachedSequence], new: int) -> None:
        self.tokens = [token for each in sequences for token in each.tokens[-new:]]
        # The padding is the rest of the longest sequence, so no sequence has a row twice.
        longest = max((each.rows for each in sequences), key=len)
        rows = torch.stack([torch.cat([s.rows, longest[len(s.rows) :]]) for s in sequences])
        positions = [range(len(each.tokens) - new, len(each.tokens)) for each in sequences]
        self.positions = rows.new_tensor(positions)  # [sequences, new]
        self.new_rows = rows.gather(1, self.positions).flatten()
        self._rows, key_positions = rows.sort()  # a sparse matrix must have its columns in order
        self._mask = KeyMask.causal(self.positions[:, None, :, None], key_positions[:, None, None])
        self._patterns: dict[int | None, Tensor] = {}  # layers with the same window share one

    def attend(self, layer: LayerAttention, query: Tensor, cache: KeyValueCache) -> Tensor:
        is_decoding = self.positions.shape[1] == 1
        if is_decoding and query.is_cpu and query.dtype == torch.float32 and layer.can_fuse:
            return self._decode_in_place(layer, query[0], cache.layers[layer.index])[None]
        by_sequence = query[0].unflatten(1, self.positions.shape).transpose(0, 1)
        keys, values = cache.read(layer.index, self._rows)
        return layer(by_sequence, keys, values, self._mask).transpose(0, 1).flatten(1, 2)[None]

    def _decode_in_place(self, layer: LayerAttention, query_hsd: Tensor, stored: Tensor) -> Tensor:
        """Attend without copying the keys and values. On a CPU, that takes half of the time."""
        size = query_hsd.shape[2]
        if layer.window not in self._patterns:
            self._patterns[layer.window] = self._pattern(layer.window, len(query_hsd), stored)
        pattern, (keys, values) = self._patterns[layer.window], stored.flatten(1, 2)
        scale = layer.scale or size**-0.5
        scores = torch.sparse.sampled_addmm(pattern, query_hsd.flatten(0, 1), keys.T, alpha=scale)
        weights = scores.values().view(len(pattern), -1).softmax(1)
        rows = pattern.col_indices().view_as(weights)
        outputs = embedding_bag(rows, values, mode="sum", per_sample_weights=weights)
        return outputs.view_as(query_hsd)

    def _pattern(self, window: int | None, heads: int, stored: Tensor) -> Tensor:
        """The mask as a sparse matrix, from each head's queries to the keys of all key heads."""
        _, key_heads, capacity, _ = stored.shape
        first_rows = torch.arange(key_heads).repeat_interleave(heads // key_heads) * capacity
        columns = first_rows[:, None, None] + self._rows
        starts = torch.arange(0, columns.numel() + 1, columns.shape[2])
        bias = self._mask.bias(window, 1, stored.dtype).flatten().repeat(heads)
        shape = (len(starts) - 1, key_heads * capacity)
        return torch.sparse_csr_tensor(
            starts, columns.flatten(), bias, shape, check_invariants=False
        )


class CacheLayout:
    """The groups' new tokens, packed into one sequence. All are cached before any attends, so a
    prompt can reuse tokens of the same pass."""

    def __init__(self, groups: Sequence[AttentionGroup], cache: KeyValueCache) -> None:
        self._groups, self._cache = groups, cache
        self._rows = torch.cat([group.new_rows for group in groups])

    def attend(self, layer: LayerAttention, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        self._cache.write(layer.index, self._rows, key, value)
        queries = query.split([len(group.tokens) for group in self._groups], 2)
        parts = zip(self._groups, queries, strict=True)
        return torch.cat([group.attend(layer, own, self._cache) for group, own in parts], 2)
