"""The sequences that a transformers model is decoding, with their key-value caches."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fairray.scoring.attention import hidden_states, masked_attention
from fairray.text.chat import Tokens, shared_length

GROWTH = 128  # the cache lengthens by this many positions at a time


@dataclass(frozen=True)
class _SlotLayout:
    """Writes new tokens into their slots of the cache, and lets each see its own past."""

    cache: Tensor  # [layers, 2, slots in use, heads, positions in use, head size]
    positions: Tensor  # [slots in use, new tokens]
    mask: Tensor

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        keys, values = self.cache[layer]
        index = self.positions[:, None, :, None].expand_as(key)
        keys.scatter_(2, index, key)
        values.scatter_(2, index, value)
        return masked_attention(query, keys, values, self.mask)


class SlotBatch:
    """One cache with a slot a sequence, which sequences join and leave between steps.

    A newcomer starts from the longest prefix that it shares with a running or lately finished
    sequence, so a revision does not compute its conversation again.
    """

    def __init__(self, model: Any, slots: int) -> None:
        self._model = model
        config = model.config
        size = model.get_decoder().layers[0].self_attn.head_dim
        shape = (config.num_hidden_layers, 2, slots, config.num_key_value_heads, 0, size)
        self._cache = torch.zeros(shape, dtype=model.dtype, device=model.device)
        self._running: list[Tokens] = []
        self._finished: deque[tuple[Tokens, Tensor]] = deque(maxlen=2 * slots)

    def join(self, tokens: Tokens) -> Tensor:
        """Add a sequence in the next slot, and return the logits of its next token."""
        slot = len(self._running)
        self._reserve(len(tokens))
        known = [*((t, self._cache[:, :, i]) for i, t in enumerate(self._running)), *self._finished]
        reusable = ((shared_length(tokens[:-1], other), cache) for other, cache in known)
        length, cache = max(reusable, key=lambda each: each[0], default=(0, self._cache[:, :, 0]))
        self._cache[:, :, slot, :, :length] = cache[..., :length, :]
        self._running.append(tokens)
        return self._logits(slot, [tokens[length:]], [list(range(length, len(tokens)))])[0]

    def step(self, tokens: Sequence[int]) -> Tensor:
        """Append a token to every sequence, and return [sequences, vocabulary] logits."""
        lengths = [len(each) for each in self._running]
        self._reserve(max(lengths) + 1)
        self._running = [(*each, new) for each, new in zip(self._running, tokens, strict=True)]
        return self._logits(0, [(token,) for token in tokens], [[length] for length in lengths])

    def leave(self, slot: int) -> None:
        """Free a slot. The last sequence moves into it, so that the slots in use have no gap."""
        tokens, last = self._running[slot], self._running[-1]
        self._finished.append((tokens, self._cache[:, :, slot, :, : len(tokens)].clone()))
        used = self._cache[..., : len(last), :]
        used[:, :, slot] = used[:, :, len(self._running) - 1]
        self._running[slot] = last
        self._running.pop()

    def _reserve(self, length: int) -> None:
        if (missing := length - self._cache.shape[4]) > 0:
            self._cache = torch.nn.functional.pad(self._cache, (0, 0, 0, missing + GROWTH))

    def _logits(self, first: int, new: list[Tokens], places: list[list[int]]) -> Tensor:
        tokens, positions = (torch.tensor(x, device=self._cache.device) for x in (new, places))
        length = max(row[-1] for row in places) + 1
        mask = torch.arange(length, device=positions.device) <= positions[:, None, :, None]
        cache = self._cache[:, :, first : first + len(new), :, :length]
        hidden = hidden_states(self._model, tokens, positions, _SlotLayout(cache, positions, mask))
        logits: Tensor = self._model.get_output_embeddings()(hidden[:, -1])
        return logits


class PlainBatch:
    """Each sequence alone, with the model's own cache: slow, and right for any causal model."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._caches: list[Any] = []

    def join(self, tokens: Tokens) -> Tensor:
        self._caches.append(None)
        return self._logits(len(self._caches) - 1, tokens)

    def step(self, tokens: Sequence[int]) -> Tensor:
        return torch.stack([self._logits(slot, (token,)) for slot, token in enumerate(tokens)])

    def leave(self, slot: int) -> None:
        self._caches[slot] = self._caches[-1]
        self._caches.pop()

    def _logits(self, slot: int, tokens: Tokens) -> Tensor:
        ids = torch.tensor([tokens], device=self._model.device)
        output = self._model(input_ids=ids, past_key_values=self._caches[slot], use_cache=True)
        self._caches[slot] = output.past_key_values
        logits: Tensor = output.logits[0, -1]
        return logits
