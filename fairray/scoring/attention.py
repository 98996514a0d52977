"""Attention that follows a layout of our own, inside an unchanged transformers model."""

from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from fairray.scoring.tree import PrefixTree

# Families that mix tokens through softmax attention alone, and whose logits are a bare linear
# map of the last hidden state. Others cap or scale their logits, or have recurrent layers.
FAMILIES = {"llama", "mistral", "qwen2", "qwen3"}

BLOCK = 128  # queries that share one set of keys


class Layout(Protocol):
    """Says which keys each query sees. Tensors are [batch, heads, tokens, head size]."""

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor: ...


class TreeLayout:
    """Each node sees its ancestors and itself, and all of a past that the whole tree follows.

    A block of consecutive nodes can only see the block and its first node's ancestors, so the
    cost follows the tree's depth, and not the square of its size.
    """

    def __init__(self, tree: PrefixTree, device: torch.device, past: Tensor | None = None) -> None:
        self._past = past  # [layers, 2, heads, tokens, head size]
        known = 0 if past is None else past.shape[3]
        ends = torch.tensor(tree.ends + [len(tree.tokens)] * known, device=device)
        blocks, self._masks = [], []
        for queries in torch.arange(len(tree.tokens)).split(BLOCK):
            seen = [*range(-known, 0), *tree.ancestors(int(queries[0])), *queries.tolist()]
            keys, column = torch.tensor(seen, device=device), queries.to(device)[:, None]
            self._masks.append((keys <= column) & (column < ends[keys]))
            blocks.append(keys + known)
        self._keys, self._sizes = torch.cat(blocks), [len(keys) for keys in blocks]

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if self._past is not None:
            key = torch.cat([self._past[layer, :1], key], 2)
            value = torch.cat([self._past[layer, 1:], value], 2)
        keys, values = (x.index_select(2, self._keys).split(self._sizes, 2) for x in (key, value))
        blocks = zip(query.split(BLOCK, 2), keys, values, self._masks, strict=True)
        return torch.cat([masked_attention(*block) for block in blocks], 2)


def masked_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """Heads that share a key head become extra queries of it, so no key is ever copied."""
    batch, heads, _, size = query.shape
    folded = query.reshape(batch, key.shape[1], -1, size)
    mask = mask.tile(heads // key.shape[1], 1)
    return scaled_dot_product_attention(folded, key, value, mask).reshape(query.shape)


def takes_layouts(model: Any) -> bool:
    """Whether a layout gives this model's true scores. A sliding window would be lost."""
    config, head = model.config, model.get_output_embeddings()
    windowed = getattr(config, "sliding_window", None) is not None
    bare_head = type(head) is nn.Linear and head.bias is None
    return config.model_type in FAMILIES and not windowed and bare_head


def hidden_states(model: Any, tokens: Tensor, positions: Tensor, layout: Layout) -> Tensor:
    """The last hidden states, [batch, tokens, width], with attention as the layout has it."""
    if model.config._attn_implementation != "fairray":
        model.set_attn_implementation("fairray")
    output = model.get_decoder()(
        input_ids=tokens,
        position_ids=positions,
        attention_mask=tokens.new_empty(0, 0, 0, 0),  # given a 4-D mask, the model builds none
        use_cache=False,
        layout=layout,
    )
    hidden: Tensor = output.last_hidden_state
    return hidden


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    layout: Layout | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    if layout is None:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    return layout.attend(module.layer_idx, query, key, value).transpose(1, 2), None


AttentionInterface.register("fairray", _attention)
AttentionMaskInterface.register("fairray", sdpa_mask)
