"""Find known texts inside other texts, word for word."""

import re
from collections import defaultdict
from collections.abc import Sequence

from fairray.data.choices import fold

LONG_WORDS = 8  # shorter texts, such as "Which of these is true?", recur by chance

_WORD = re.compile(r"\w+")
_LABELS = ("context", "question")  # headings that a prompt puts between the parts of a question


class Wordings:
    """An index of named texts. It ignores letter case, spacing and punctuation."""

    def __init__(self) -> None:
        self._long: dict[str, str] = {}
        self._lengths: dict[tuple[str, ...], set[int]] = defaultdict(set)  # by the first words
        self._short: dict[tuple[str, frozenset[str]], str] = {}
        self._seen: set[str] = set()

    def add(self, text: str, name: str, choices: Sequence[str] = ()) -> None:
        words = _words(text)
        if len(words) >= LONG_WORDS:
            self._long.setdefault(" ".join(words), name)
            self._lengths[tuple(words[:LONG_WORDS])].add(len(words))
        elif words:
            self._short.setdefault(_short_key(words, choices), name)
            self._short.setdefault(_short_key(words, ()), name)

    def add_long(self, text: str, name: str) -> None:
        """Add the text only if it has at least `LONG_WORDS` words."""
        if text not in self._seen and len(_words(text)) >= LONG_WORDS:
            self.add(text, name)
        self._seen.add(text)

    def find(self, text: str, choices: Sequence[str] = ()) -> str | None:
        """Name the longest known text inside `text`. A short text must match in full, and so
        must its choices if any are given."""
        words = _words(text)
        if len(words) < LONG_WORDS:
            return self._short.get(_short_key(words, choices))
        best, name = 0, None
        openings = zip(*(words[shift:] for shift in range(LONG_WORDS)), strict=False)
        for start, opening in enumerate(openings):
            for length in self._lengths.get(opening, ()):
                if best < length <= len(words) - start:
                    found = self._long.get(" ".join(words[start : start + length]))
                    if found:
                        best, name = length, found
        return name


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(fold(text)) if word not in _LABELS]


def _short_key(words: list[str], choices: Sequence[str]) -> tuple[str, frozenset[str]]:
    return " ".join(words), frozenset(map(fold, choices))
