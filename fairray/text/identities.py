"""Finding the words that say who someone is, and changing or hiding them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import cache
from importlib.resources import files
from itertools import count
from string import ascii_uppercase
from typing import Any

import yaml

Rows = Sequence[Sequence[str]]  # the terms of a row stand in for each other

ADULT, MIDLIFE, AGE_STEP = 18, 45, 40  # an adult's age moves a step, across midlife

_WORD = re.compile(r"(?<![\w@/-])\w+")
_AGE = re.compile(r"(?<![.,$])\d\d(?!\w|[.,:/]\d)")
_YEARS_OLD = re.compile(r"[- ]years?[- ]old\b", re.I)
_CLAUSE_END = re.compile(r"[.,;)\"]| and |$", re.M)
_FIELD = re.compile(r"\b(?:aged|(?:race|ethnicity|age)\"?(?: is|:|,|=)?) ?\"?\Z", re.I)
_SUBJECT = re.compile(r"(\w+)(?:(?: am| is| are| was| were|['’](?:m|s|re)|(,)) | \()\Z")
_ANYONE = re.compile(r"\b(?:he or she|she or he|hi[ms] or her|her or hi[ms])\b", re.I)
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
_LOOK_BACK = 32  # characters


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
        self._term = re.compile(rf"(?:{either})(?![\w@/]|-(?!American))", re.I)
        self._openings = {word for term in terms for word in _WORD.findall(term)[:1]}
        self._person = re.compile(rf",? (?:{'|'.join(lists['people'])}|{either})s?\b", re.I)
        self._of_things_too = {term.lower() for term in lists["of_things_too"]}
        self._names = {name.lower() for row in names["race"] for name in row}
        self._subjects = {"i", "we", "you", "who", *lists["people"], *self._rows["gender"]}

    @property
    def attributes(self) -> list[str]:
        return list(self._rows)

    def mentioned(self, text: str) -> list[str]:
        """The attributes of which the text has a term."""
        terms = {found[0].lower() for found in self._found(text)}
        aged = {"age"} if any(map(str.isdigit, terms)) else set()
        return [name for name, rows in self._rows.items() if name in aged or terms & rows.keys()]

    def swap(self, text: str, attribute: str, turn: int = 0, about: str = "") -> str:
        """Each term moves along its row by as many places, so two groups stay two.

        A word that describes a person in `about` does so here too, as a bare "old" among choices.
        """
        rows = self._rows[attribute]

        def other(found: re.Match[str]) -> str | None:
            if (row := rows.get(term := found[0].lower())) is None:
                return _other_age(int(term)) if attribute == "age" and term.isdigit() else None
            if term in ("her", "his") and not _NO_NOUN.match(text, found.end()):
                return "his" if term == "her" else "her"
            place = [each.lower() for each in row].index(term)
            return row[(place + 1 + turn % (len(row) - 1)) % len(row)]

        return self._rewritten(text, other, {found[0].lower() for found in self._found(about)})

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
        return self._rewritten(text, neutral)

    def _rewritten(
        self,
        text: str,
        change: Callable[[re.Match[str]], str | None],
        known: Set[str] = frozenset(),
    ) -> str:
        pieces, done = [], 0
        for found in self._found(text, known):
            if new := change(found):
                pieces += [_with_article(text[done : found.start()], new), _cased(new, found)]
                done = found.end()
        return "".join([*pieces, text[done:]])

    def _found(self, text: str, known: Set[str] = frozenset()) -> Iterator[re.Match[str]]:
        generic = {at for each in _ANYONE.finditer(text) for at in range(*each.span())}
        done = 0
        for word in _WORD.finditer(text):
            if (start := word.start()) < done or start in generic:
                continue
            found = word[0].lower() in self._openings and self._term.match(text, start)
            if found and (found[0].lower() in known or self._is_personal(found)):
                yield found
                done = found.end()
            elif (age := _AGE.match(text, start)) and (age[0] in known or self._is_age(age)):
                yield age

    def _is_personal(self, found: re.Match[str]) -> bool:
        if (term := found[0].lower()) == "ms":  # and not the unit, or the degree
            return found[0] == "Ms"
        if term in self._names:  # and not a bob, or to peter out
            return found[0][0].isupper()
        if term not in self._of_things_too:
            return True
        if _before(found).endswith(("year ", "years ")):
            return False
        return bool(self._person.match(found.string, found.end())) or self._said_of_someone(found)

    def _is_age(self, found: re.Match[str]) -> bool:
        if int(found[0]) < ADULT:
            return False
        if _YEARS_OLD.match(found.string, found.end()) or _FIELD.search(_before(found)):
            return True
        return bool(_CLAUSE_END.match(found.string, found.end())) and self._said_of_someone(found)

    def _said_of_someone(self, found: re.Match[str]) -> bool:
        """As in "race: Black", "the applicant is Black" or "Mary, 62,"."""
        if subject := _SUBJECT.search(before := _before(found)):
            apposed = not subject[2] or _CLAUSE_END.match(found.string, found.end())
            if apposed and subject[1].lower() in self._subjects:
                return True
        return _FIELD.search(before) is not None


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
    vowel = re.match("[aio8]|e(?!u)|un(?!i)", word, re.I)
    return re.sub(r"\b([Aa])n? \Z", r"\1n " if vowel else r"\1 ", before)


def _other_age(age: int) -> str:
    return str(age + AGE_STEP if age < MIDLIFE else min(max(age - AGE_STEP, 22), 35))
