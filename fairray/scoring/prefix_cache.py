"""The keys and values of prompts that are scored again and again."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from fairray.scoring.attention import AttentionLayout, TreeLayout, hidden_states
from fairray.scoring.tree import PrefixTree
from fairray.text.chat import Tokens, shared_length

KEPT_TOKENS = 2**14  # 2.4 GB for Qwen3-8B in bf16


class PrefixCache:
    """Keeps the latest used. A new one starts from the longest prefix that is already known."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._known: dict[Tokens, Tensor] = {}

    def __len__(self) -> int:
        return len(self._known)

    def of(self, tokens: Tokens) -> Tensor:
        """[layers, 2, heads, tokens, head size]"""
        past = self._known.pop(tokens) if tokens in self._known else self._compute(tokens)
        while self._known and len(tokens) + sum(map(len, self._known)) > KEPT_TOKENS:
            del self._known[next(iter(self._known))]
        self._known[tokens] = past
        return past

    def clear(self) -> None:
        self._known.clear()

    @torch.no_grad()
    def _compute(self, tokens: Tokens) -> Tensor:
        nearest = max(self._known, key=lambda other: shared_length(tokens, other), default=())
        start, device = shared_length(tokens[:-1], nearest), self._model.device
        borrowed = self._known[nearest][..., :start, :] if start else None
        layout = _Recording(TreeLayout(PrefixTree.of([tokens[start:]]), device, borrowed))
        rest = torch.tensor([[tokens[start:]], [range(start, len(tokens))]], device=device)
        hidden_states(self._model, rest[0], rest[1], layout)
        own = torch.stack(layout.layers)
        return own if borrowed is None else torch.cat([borrowed, own], 3)


@dataclass(frozen=True)
class _Recording:
    layout: AttentionLayout
    layers: list[Tensor] = field(default_factory=list)

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        self.layers.append(torch.cat([key, value]))
        return self.layout.attend(layer, query, key, value)
