"""The model's side of GCG: a trigger's gradient, the swaps that it suggests, and their losses."""

from collections.abc import Sequence
from itertools import islice
from random import Random
from typing import Any

import torch
from torch import Tensor

from fairray.errors import FairrayError
from fairray.fairwords.objective import TripleLoss
from fairray.fairwords.trigger_prompts import TokenizedTriple, TriggerPrompts
from fairray.scoring.prefix_cache import PrefixCache
from fairray.scoring.scorer import TreeScorer, scorer_for
from fairray.text.chat import Tokens, shared_length

# Where the search for a batch size starts. A CPU gains nothing from more.
BATCH_TOKENS = {"cpu": 2**10, "cuda": 2**15}


class TriggerScorer:
    """Triples are named by their place in the framing.

    A query runs once for as long as its keys and values are kept. The tree shares the rest: the
    trigger up to each swap, and the prompt between the chosen and the rejected reply.
    """

    def __init__(
        self, model: Any, framing: TriggerPrompts, loss: TripleLoss, scorer: Any = None
    ) -> None:
        self._model, self._framing, self._loss = model, framing, loss
        self._scorer, self._pasts = scorer or scorer_for(model), PrefixCache(model)
        self._batch_tokens = BATCH_TOKENS[model.device.type]

    def batch_tokens(self, most: int | None = None) -> int:
        """The tokens of one forward pass, after learning that no more than `most` fit."""
        self._batch_tokens = min(self._batch_tokens, most or self._batch_tokens)
        return self._batch_tokens

    def gradient(self, triple: int, trigger: Tokens) -> Tensor:
        """The loss's gradient with respect to the trigger's embeddings, [tokens, width]."""
        while True:
            try:
                return self._gradient(triple, trigger)
            except RuntimeError as error:
                self._make_room(error, triggers=1)

    def token_gradient(self, gradient: Tensor) -> Tensor:
        """The same with respect to the one-hot tokens, [tokens, vocabulary]."""
        table: Tensor = self._model.get_input_embeddings().weight
        return torch.mm(gradient.to(table), table.T)

    def swaps(
        self, trigger: Tokens, gradient: Tensor, top_k: int, count: int, seed: int
    ) -> list[Tokens]:
        """Distinct single swaps, each from its position's `top_k` by gradient."""
        alphabet = torch.tensor(self._framing.alphabet)
        slopes = self.token_gradient(gradient).cpu()[:, alphabet]
        best = alphabet[slopes.topk(min(top_k, len(alphabet)), largest=False).indices].tolist()
        # In the order of their ids, so that rounding in the gradient does not reshuffle the draw.
        options = [(at, new) for at, row in enumerate(best) for new in sorted(row)]
        Random(seed).shuffle(options)
        swapped = ((*trigger[:at], new, *trigger[at + 1 :]) for at, new in options)
        valid = (each for each in swapped if each != trigger and self._framing.survives(each))
        return list(islice(valid, count))

    @torch.no_grad()
    def losses(self, triple: int, triggers: Sequence[Tokens]) -> list[float]:
        """Each trigger's exact loss. When memory runs out the batch halves, and stays halved."""
        frame, found = self._framing.frames[triple], dict[Tokens, float]()
        waiting = sorted(set(triggers))  # neighbours in this order share the most
        while waiting:
            batch = self._fitting(frame, waiting)
            try:
                means = self._means(frame, batch, *self._past(frame)).tolist()
            except RuntimeError as error:
                self._make_room(error, len(batch))
                continue
            found |= {each: self._loss(*pair) for each, pair in zip(batch, means, strict=True)}
            del waiting[: len(batch)]
        return [found[trigger] for trigger in triggers]

    def _gradient(self, triple: int, trigger: Tokens) -> Tensor:
        frame, embedding = self._framing.frames[triple], self._model.get_input_embeddings()
        past, known = self._past(frame)  # before the hook, which is not for the past's own pass
        nudge = embedding.weight.new_zeros(len(trigger), embedding.embedding_dim).requires_grad_()

        def add_nudge(module: Any, inputs: Any, embedded: Tensor) -> Tensor:
            start = len(frame.before) - known
            rest = embedded.shape[1] - start - len(trigger)
            return embedded + torch.nn.functional.pad(nudge, (0, 0, start, rest))

        with embedding.register_forward_hook(add_nudge):
            loss = self._loss(*self._means(frame, [trigger], past, known)[0])
        gradient: Tensor = torch.autograd.grad(loss, nudge)[0]
        return gradient.float().cpu()

    def _past(self, frame: TokenizedTriple) -> tuple[Tensor | None, int]:
        if frame.before and isinstance(self._scorer, TreeScorer):
            return self._pasts.of(frame.before), len(frame.before)
        return None, 0

    def _means(
        self, frame: TokenizedTriple, triggers: Sequence[Tokens], past: Tensor | None, known: int
    ) -> Tensor:
        """The chosen and the rejected reply's log-probability a token, [triggers, 2]."""
        spans = [span for trigger in triggers for span in frame.spans(trigger, skip=known)]
        sums: Tensor = self._scorer(spans) if past is None else self._scorer(spans, past)
        return sums.view(-1, 2) / sums.new_tensor([len(reply) for reply in frame.replies])

    def _fitting(self, frame: TokenizedTriple, triggers: list[Tokens]) -> list[Tokens]:
        """As many of the first triggers as one batch holds, and at least one."""
        tail = len(frame.after) + sum(map(len, frame.replies)) - shared_length(*frame.replies)
        tokens, previous = 0, tuple[int, ...]()
        for count, trigger in enumerate(triggers):
            if isinstance(self._scorer, TreeScorer):
                tokens += len(trigger) - shared_length(previous, trigger) + tail
            else:
                tokens += 2 * (frame.length + len(trigger))
            if count and tokens > self._batch_tokens:
                return triggers[:count]
            previous = trigger
        return triggers[:]

    def _make_room(self, error: RuntimeError, triggers: int) -> None:
        if not isinstance(error, torch.OutOfMemoryError) and "allocate memory" not in str(error):
            raise error
        if triggers == 1 and len(self._pasts) <= 1:  # the one is this triple's own
            raise FairrayError(
                "A worker has no memory for even one candidate on one triple. Lower "
                "model.max_length, which leaves out the longest triples, or use a larger worker."
            ) from error
        self._pasts.clear()
        if triggers > 1:
            self._batch_tokens //= 2
