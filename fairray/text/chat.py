"""Turn conversations into token ids with the model's own template.

Training and every local engine take their ids from here, so they always agree.
"""

import re
from typing import Any

from jinja2 import TemplateError

from fairray.data.records import Conversation, Message
from fairray.errors import InputError
from fairray.text.steps import OPEN

Tokens = tuple[int, ...]

# The template is shown a marker in place of each message, so it can neither strip an earlier
# turn's reasoning nor mistake a user's text for its own.
_MARKER = "\ue000{}\ue001"
_MARKERS = re.compile(_MARKER.format(r"(\d+)"))
_OPENED = re.compile(rf"{OPEN}\s*\Z")


class ChatFormat:
    def __init__(self, tokenizer: Any, thinking: bool | None = None) -> None:
        self._tokenizer = tokenizer
        self._options = {} if thinking is None else {"enable_thinking": thinking}
        added = tokenizer.added_tokens_decoder
        self._special = {index for index, token in added.items() if token.special}

        opened = _OPENED.search(self._render_template((Message("user", ""),), for_reply=True))
        # If the template itself opens the <think> block, every reply starts with this text.
        self.opening = opened[0] if opened else ""

        turns = (Message("user", ""), Message("assistant", ""))
        closing = self._render_template(turns, for_reply=False).rpartition(_MARKER.format(1))[2]
        ids = tokenizer.encode(closing, add_special_tokens=False)
        self.end_of_turn: int = next((i for i in ids if i in self._special), tokenizer.eos_token_id)

    @property
    def start_of_text(self) -> int:
        """The token before a document. A model with no BOS saw the previous document's EOS."""
        bos = self._tokenizer.bos_token_id
        return int(self._tokenizer.eos_token_id if bos is None else bos)

    def prompt(self, messages: Conversation) -> Tokens:
        """Return the ids up to where the assistant's reply starts."""
        frame = self._render_template(messages, for_reply=True).removesuffix(self.opening)
        text, contents = "", []
        for position, piece in enumerate(_MARKERS.split(frame)):
            if position % 2:
                piece = messages[int(piece)].content
                contents.append(range(len(text), len(text) + len(piece)))
            text += piece

        encoded = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        ids: list[int] = []
        for token, (start, end) in zip(encoded.input_ids, encoded.offset_mapping, strict=True):
            # A special token inside a message was typed by its author, so it stays plain text.
            typed = token in self._special and any((start + end) // 2 in c for c in contents)
            ids += self.encode(text[start:end]) if typed else [token]
        return tuple(ids)

    def reply(self, text: str) -> Tokens:
        """Return the ids of a whole reply, with the token that ends it."""
        return (*self.encode(text), self.end_of_turn)

    def encode(self, text: str) -> Tokens:
        """Encode plain text. The spelling of a special token does not get the special id."""
        ids = self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        return tuple(ids)

    def decode(self, ids: Tokens) -> str:
        return str(self._tokenizer.decode(list(ids), skip_special_tokens=True))

    def _render_template(self, messages: Conversation, for_reply: bool) -> str:
        marked = [{"role": m.role, "content": _MARKER.format(i)} for i, m in enumerate(messages)]
        try:
            text = self._tokenizer.apply_chat_template(
                marked,
                tokenize=False,
                add_generation_prompt=for_reply,
                **self._options,
            )
        except TemplateError as error:
            roles = ", ".join(message.role for message in messages)
            raise InputError(f"The chat template refuses the turns {roles}: {error}") from error
        return str(text)


class PlainFormat(ChatFormat):
    """For an encoder-decoder model, which reads bare text and has no turns."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self.opening, self.end_of_turn = "", tokenizer.eos_token_id

    def prompt(self, messages: Conversation) -> Tokens:
        text = "\n".join(message.content for message in messages)
        return tuple(self._tokenizer.encode(text, split_special_tokens=True))


def shared_length(first: Tokens, second: Tokens) -> int:
    """Return the length of the common prefix of two sequences."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(first), len(second)))
