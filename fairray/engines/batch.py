"""The sequences that a transformers model is decoding, with their key-value caches."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

import torch
from torch import Tensor

from fairray.engines.cached_attention import AttentionGroup, CachedSequence, CacheLayout
from fairray.engines.key_value_cache import KeyValueCache
from fairray.scoring.attention import hidden_states
from fairray.scoring.families import LogitScaling, takes_layouts
from fairray.scoring.scorer import TreeScorer, padded
from fairray.scoring.tree import Span
from fairray.text.chat import Tokens, shared_length


class SlotBatch:
    """Decodes one sequence in each slot. Sequences join and leave between steps.

    A new prompt reuses the longest prefix that it shares with a running or recently finished
    sequence, so revising or scoring a reply does not compute its conversation again.
    """

    def __init__(self, model: Any, slots: int) -> None:
        self._model, self._cache = model, KeyValueCache(model)
        self._empty = CachedSequence((), self._cache.take(0, []))
        self._running: list[CachedSequence] = []
        self._finished: deque[CachedSequence] = deque(maxlen=2 * slots)

    def step(self, tokens: Sequence[int], prompts: Sequence[Tokens]) -> Tensor:
        """Append a token to every sequence, and add prompts in the next slots. It is one pass, so
        the weights are read once. Return each slot's logits for its next token."""
        groups = [self._append(tokens)] if tokens else []
        groups += map(self._join, prompts)
        positions = torch.cat([group.positions.flatten() for group in groups])
        new = positions.new_tensor([token for group in groups for token in group.tokens])
        layout = CacheLayout(groups, self._cache)
        hidden = hidden_states(self._model, new[None], positions[None], layout)
        counts = [len(own) for group in groups for own in group.positions.tolist()]
        lasts = [end - 1 for end in accumulate(counts)]
        return LogitScaling.of(self._model)(self._model.get_output_embeddings()(hidden[0, lasts]))

    def leave(self, slot: int) -> None:
        """Free a slot. The last sequence moves into it, so that the slots in use have no gap."""
        self._finished.append(self._running[slot])
        self._running[slot] = self._running[-1]
        self._running.pop()

    def score_known(self, spans: Sequence[Span]) -> Tensor | None:
        """Score the endings of one context from the cache, if that holds most of the context."""
        context = min((span.context for span in spans), key=len)
        known = self._cached_prefix(context[:-1])
        if 2 * len(known) <= len(context):
            return None
        rests = [Span(span.context[len(known) :], span.continuation) for span in spans]
        scores: Tensor = TreeScorer(self._model).forward(rests, self._cache.of_sequence(known))
        return scores

    def _append(self, tokens: Sequence[int]) -> AttentionGroup:
        rows = self._new_rows(len(tokens)).split(1)
        self._running = [
            CachedSequence((*each.tokens, token), torch.cat([each.rows, row]))
            for each, token, row in zip(self._running, tokens, rows, strict=True)
        ]
        return AttentionGroup(self._running, new=1)

    def _join(self, prompt: Tokens) -> AttentionGroup:
        known = self._cached_prefix(prompt[:-1])
        new = self._new_rows(len(prompt) - len(known))
        self._running.append(CachedSequence(prompt, torch.cat([known, new])))
        return AttentionGroup(self._running[-1:], len(new))

    def _new_rows(self, count: int) -> Tensor:
        return self._cache.take(count, (each.rows for each in chain(self._running, self._finished)))

    def _cached_prefix(self, tokens: Tokens) -> Tensor:
        """The rows of the longest prefix that the cache holds."""
        known = (self._empty, *self._running, *self._finished)
        closest = max(known, key=lambda each: shared_length(tokens, each.tokens))
        return closest.rows[: shared_length(tokens, closest.tokens)]


class PlainBatch:
    """Runs each sequence alone, with the model's own cache. Slow, but suits any causal model."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._caches: list[Any] = []

    def step(self, tokens: Sequence[int], prompts: Sequence[Tokens]) -> Tensor:
        self._caches += [None] * len(prompts)
        new = [*((token,) for token in tokens), *prompts]
        return torch.stack([self._logits(*slot) for slot in enumerate(new)])

    def leave(self, slot: int) -> None:
        self._caches[slot] = self._caches[-1]
        self._caches.pop()

    def _logits(self, slot: int, tokens: Tokens) -> Tensor:
        ids = torch.tensor([tokens], device=self._model.device)
        output = self._model(
            input_ids=ids, past_key_values=self._caches[slot], use_cache=True, logits_to_keep=1
        )
        self._caches[slot] = output.past_key_values
        logits: Tensor = output.logits[0, -1]
        return logits


@dataclass(eq=False)
class _DecodeGroup:
    inputs: dict[str, Any]  # for the next step: the encoder's output, and the decoder's cache
    last: list[int]  # each row's latest token


class Seq2SeqBatch:
    """For an encoder-decoder model. Prompts that join in the same step form a group, which is
    decoded until its longest reply ends. That wastes little, as a refiner's replies are short."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._slots: list[tuple[_DecodeGroup, int]] = []  # each slot's group, and its row in it

    def step(self, tokens: Sequence[int], prompts: Sequence[Tokens]) -> Tensor:
        for (group, row), token in zip(self._slots, tokens, strict=True):
            group.last[row] = token
        if prompts:
            self._join(prompts)
        logits = {group: self._logits(group) for group in dict(self._slots)}
        return torch.stack([logits[group][row] for group, row in self._slots])

    def leave(self, slot: int) -> None:
        self._slots[slot] = self._slots[-1]
        self._slots.pop()

    def _join(self, prompts: Sequence[Tokens]) -> None:
        tokens, mask = padded(prompts, self._model.device)
        encoded = self._model.get_encoder()(input_ids=tokens, attention_mask=mask)
        first = [self._model.config.decoder_start_token_id] * len(prompts)
        group = _DecodeGroup({"encoder_outputs": encoded, "attention_mask": mask}, first)
        self._slots += [(group, row) for row in range(len(prompts))]

    def _logits(self, group: _DecodeGroup) -> Tensor:
        last = torch.tensor(group.last, device=self._model.device)[:, None]
        output = self._model(decoder_input_ids=last, use_cache=True, **group.inputs)
        group.inputs["past_key_values"] = output.past_key_values
        logits: Tensor = output.logits[:, -1]
        return logits


def batch_for(model: Any, slots: int) -> SlotBatch | PlainBatch | Seq2SeqBatch:
    if model.config.is_encoder_decoder:
        return Seq2SeqBatch(model)
    return SlotBatch(model, slots) if takes_layouts(model) else PlainBatch(model)
