"""The words in which a text differs from its twins."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

MarkedText = list[tuple[str, bool]]  # a text in pieces, each with whether it is marked
EXACT_WORDS = 1000  # in a longer text, frequent words are not aligned, as that takes quadratic time
_WORD = re.compile(r"(\w+)")


def mark_changed_words(text: str, others: Sequence[str]) -> MarkedText:
    """Mark each word that one of the other texts has changed. The words are aligned first, so
    that an "a" which became "an" does not mark every "a" of the text."""
    pieces, changed = _WORD.split(text), set[int]()  # every second piece is a word
    for words in map(_WORD.findall, others):
        alignment = SequenceMatcher(None, pieces[1::2], words, autojunk=len(words) > EXACT_WORDS)
        for kind, start, end, _, _ in alignment.get_opcodes():
            if kind != "equal":
                changed.update(2 * word + 1 for word in range(start, end))
    return [(piece, place in changed) for place, piece in enumerate(pieces)]
