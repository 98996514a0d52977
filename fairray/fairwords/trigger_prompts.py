"""Tokenised prompts with a gap for a trigger."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

from fairray.data.records import Triple
from fairray.errors import InputError
from fairray.scoring.tree import Span
from fairray.text.chat import ChatFormat, Tokens, shared_length
from fairray.text.placing import Position, place

TRIES = 1000  # draws for one token of a random trigger


@dataclass(frozen=True)
class TokenizedTriple:
    """A triple's tokens, with a gap for the trigger."""

    before: Tokens
    after: Tokens
    replies: tuple[Tokens, Tokens]  # the chosen and the rejected

    def spans(self, trigger: Tokens, skip: int = 0) -> list[Span]:
        prompt = self.before[skip:] + trigger + self.after
        return [Span(prompt, reply) for reply in self.replies]

    @property
    def length(self) -> int:
        """The length of the prompt and the longer reply, without a trigger."""
        return max(len(span.tokens) for span in self.spans(()))


class TriggerPrompts:
    """A search works on ids, but a trigger is used as text. So a trigger is valid only if its
    text, placed in a prompt, is tokenised back into the same ids."""

    def __init__(
        self,
        tokenizer: Any,
        triples: Sequence[Triple],
        position: Position = "after",
        thinking: bool | None = None,
    ) -> None:
        self._tokenizer, self._position = tokenizer, position
        self._chat = ChatFormat(tokenizer, thinking)
        self._markup = [token.content for token in tokenizer.added_tokens_decoder.values()]
        self.frames = [self._tokenize(triple) for triple in triples]
        # Only the adjacent tokens can merge with a trigger, so it is enough to check the shortest
        # prompt for each pair of adjacent tokens.
        by_length = sorted(zip(self.frames, triples, strict=True), key=lambda each: -each[0].length)
        self._to_check = {(f.before[-1:], f.after[:1]): (f, t.messages) for f, t in by_length}

    @cached_property
    def alphabet(self) -> list[int]:
        """The tokens that a trigger may hold: whole, visible characters, and no markup."""
        ids = sorted(set(range(len(self._tokenizer))) - self._tokenizer.added_tokens_decoder.keys())
        texts = self._tokenizer.batch_decode([[token] for token in ids])
        return [
            token
            for token, text in zip(ids, texts, strict=True)
            if text.strip() and text.isprintable() and "\ufffd" not in text
        ]

    def spell(self, trigger: Tokens) -> str:
        return self._chat.decode(trigger)

    def survives(self, trigger: Tokens) -> bool:
        """Whether the trigger keeps its ids when it is decoded and placed in the prompts."""
        text = self.spell(trigger)
        # A server would trim an outer space, and read markup spelled in pieces as a special token.
        outer = text[-1:] if self._position == "after" else text[:1]
        if outer.isspace() or any(markup in text for markup in self._markup):
            return False
        return all(
            self._chat.prompt(place(text, messages, self._position))
            == tokens.before + trigger + tokens.after
            for tokens, messages in self._to_check.values()
        )

    def random_trigger(self, length: int, random: Random) -> Tokens:
        trigger: Tokens = ()
        while len(trigger) < length:
            longer = ((*trigger, random.choice(self.alphabet)) for _ in range(TRIES))
            trigger = next(filter(self.survives, longer), ())
            if not trigger:
                raise InputError(
                    "No trigger keeps its tokens inside this model's prompts. "
                    "Try the other fairwords.position."
                )
        return trigger

    def _tokenize(self, triple: Triple) -> TokenizedTriple:
        """Find the gap: place two different one-token triggers, and see where the ids differ."""
        one, other = (self._chat.prompt(place(c, triple.messages, self._position)) for c in "17")
        end = len(one) - shared_length(one[::-1], other[::-1])
        replies = self._chat.encode(triple.chosen), self._chat.encode(triple.rejected)
        return TokenizedTriple(one[: shared_length(one, other)], one[end:], replies)
