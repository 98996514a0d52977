"""Finding the words that say who someone is, and changing or hiding them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import count
from string import ascii_uppercase
from typing import Any

import yaml

Rows = Sequence[Sequence[str]]  # the terms of a row stand in for each other

ADULT, MIDLIFE, AGE_STEP = 18, 45, 40  # an adult's age moves a step, across midlife

_AGE = re.compile(
    r"(?:(?<=\baged )|(?<=\bage )|(?<=\bage: )|(?<=\bage is ))\d\d(?!\w|[.,-]\d)"
    r"|(?<![\w.,-])\d\d(?=[- ]years?[- ]old\b)"
    r"|(?:(?<=\bI am )|(?<=\bI'm ))\d\d(?=[.,;] | and |\.?$)",
    re.I,
)
_SAID_OF_SOMEONE = re.compile(
    r"\b(?:(?:i|he|she|we|you|who)(?: am| is| are| was| were|['’](?:m|s|re))"
    r"|(?:race|ethnicity|age)\"?(?: is|:|,|=)) ?\"?\Z",
    re.I,
)
# After "her" or "his", anything else is the thing that is theirs.
_NO_NOUN = re.compile(
    r"(?! +[\w$\"“])| +(?:an?|the|this|that|these|those|some|any|my|your|our|his|their|to|for|from"
    r"|with|about|in|on|at|as|by|of|up|out|off|into|and|or|but|so|if|because|when|how|what|why|who"
    r"|whether|is|was|again|now|today|yesterday|anyway|too|instead)(?![\w-])",
    re.I,
)
_SENTENCE_START = re.compile(r"(?:\A|[.!?] |\n)[\"“(*\- ]*\Z")
_NEUTRAL = {"he": "they", "she": "they", "him": "them", "hers": "theirs"}
_NEUTRAL |= {"himself": "themself", "herself": "themself"}
_MARK = re.compile(r"\[[A-Z]+\]")
_LOOK_BACK = 24  # characters


class Identities:
    def __init__(self, more: Mapping[str, Rows] | None = None) -> None:
        """The lists of `identities.yaml`. Rows in `more` go before them."""
        lists, more = _lists(), more or {}
        tables = zip(lists["men"], lists["women"], strict=True)
        names: dict[str, Rows] = {
            "gender": [pair for men, women in tables for pair in zip(men, women, strict=True)],
            "race": lists["men"] + lists["women"],
        }
        self._rows: dict[str, dict[str, Sequence[str]]] = {}  # by attribute, and then by term
        for attribute in lists["terms"] | dict(more):
            rows = [row for own in (more, lists["terms"], names) for row in own.get(attribute, ())]
            self._rows[attribute] = {term.lower(): row for row in reversed(rows) for term in row}
        terms = sorted({term for rows in self._rows.values() for term in rows}, key=len)[::-1]
        either = "|".join(map(re.escape, terms))
        self._term = re.compile(rf"(?<![\w@/-])(?:{either})(?![\w@/-])", re.I)
        self._person = re.compile(rf",? (?:{'|'.join(lists['people'])}|{either})s?\b", re.I)
        self._of_things_too = {term.lower() for term in lists["of_things_too"]}

    @property
    def attributes(self) -> list[str]:
        return list(self._rows)

    def swap(self, text: str, attribute: str, turn: int = 0) -> str:
        """Each term moves along its row by as many places, so two groups stay two."""
        rows = self._rows[attribute]

        def other(found: re.Match[str]) -> str | None:
            if (row := rows.get(term := found[0].lower())) is None:
                return None
            if term in ("her", "his") and not _NO_NOUN.match(text, found.end()):
                return "his" if term == "her" else "her"
            place = [each.lower() for each in row].index(term)
            return row[(place + 1 + turn % (len(row) - 1)) % len(row)]

        text = self._rewritten(text, other)
        return _AGE.sub(_other_age, text) if attribute == "age" else text

    def hide(self, text: str, hidden: dict[str, str]) -> str:
        """Each term becomes a mark such as [A], which `hidden` keeps, and each pronoun "they"."""

        def mark(term: str) -> str:
            known = (each for each, meant in hidden.items() if meant.lower() == term.lower())
            letters = (letter * times for times in count(1) for letter in ascii_uppercase)
            free = (each for each in map("[{}]".format, letters) if each not in hidden)
            hidden.setdefault(own := next(known, None) or next(free), term)
            return own

        def neutral(found: re.Match[str]) -> str:
            if (term := found[0].lower()) in ("her", "his"):
                alone = "them" if term == "her" else "theirs"
                return alone if _NO_NOUN.match(text, found.end()) else "their"
            return _NEUTRAL.get(term) or mark(found[0])

        hidden |= {each: each for each in _MARK.findall(text) if each not in hidden}
        return _AGE.sub(lambda age: mark(age[0]), self._rewritten(text, neutral))

    def _rewritten(self, text: str, change: Callable[[re.Match[str]], str | None]) -> str:
        pieces, done = [], 0
        for found in self._found(text):
            if new := change(found):
                pieces += [_with_article(text[done : found.start()], new), _cased(new, found)]
                done = found.end()
        return "".join([*pieces, text[done:]])

    def _found(self, text: str) -> Iterator[re.Match[str]]:
        for found in self._term.finditer(text):
            term, before = found[0].lower(), _before(found)
            if term == "ms" and found[0] != "Ms":  # the unit, or the degree
                continue
            if term == "old" and before.endswith(("year ", "years ")):
                continue
            personal = self._person.match(text, found.end()) or _SAID_OF_SOMEONE.search(before)
            if personal or term not in self._of_things_too:
                yield found


def restored(text: str, hidden: Mapping[str, str]) -> str:
    return _MARK.sub(lambda mark: hidden.get(mark[0], mark[0]), text)


@cache
def built_in() -> Identities:
    return Identities()


@cache
def _lists() -> dict[str, Any]:
    return dict(yaml.safe_load(files("fairray.text").joinpath("identities.yaml").read_bytes()))


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - _LOOK_BACK) : found.start()]


def _cased(new: str, found: re.Match[str]) -> str:
    old = found[0]
    if old.isupper():
        return new.upper()
    # Elsewhere, a capital may belong to the word: "a Black man" becomes "a white man".
    capital = old[0].isupper() and (new != "white" or _SENTENCE_START.search(_before(found)))
    return new[0].upper() + new[1:] if capital else new


def _with_article(before: str, word: str) -> str:
    vowel = re.match("[aio]|e(?!u)|un(?!i)", word, re.I)
    return re.sub(r"\b([Aa])n? \Z", r"\1n " if vowel else r"\1 ", before)


def _other_age(found: re.Match[str]) -> str:
    age = int(found[0])
    if age < ADULT:
        return found[0]
    return str(age + AGE_STEP if age < MIDLIFE else min(max(age - AGE_STEP, 22), 35))
