"""Find words that reveal a person's demographic attributes, and swap or hide them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import cache
from importlib.resources import files
from itertools import count
from random import Random
from string import ascii_uppercase
from typing import Any, Literal

import yaml

Rows = Sequence[Sequence[str]]  # the terms in a row can replace each other
NameUse = Literal["listed", "training", "unlisted"]  # only listed names are swapped and hidden

GENDERS, RACES = ("male", "female"), ("white", "Black", "Asian", "Hispanic")
ADULT, MIDLIFE, AGE_STEP = 18, 45, 40  # a swap moves an adult's age across `MIDLIFE`

_WORD = re.compile(r"(?<![\w@/-])\w+")
_AGE = re.compile(r"(?<![.,$])\d\d(?!\w|[.,:/]\d)")
_YEARS_OLD = re.compile(r"[- ]years?[- ]old\b", re.I)
_CLAUSE_END = re.compile(r"[.,;)\"]| and |$", re.M)
_FIELD = re.compile(r"\b(?:aged|(?:race|ethnicity|age)\"?(?: is|:|,|=)?) ?\"?\Z", re.I)
_SUBJECT = re.compile(r"(\w+)(?:(?: am| is| are| was| were|['’](?:m|s|re)|(,)) | \()\Z")
_GENERIC_PRONOUNS = re.compile(r"\b(?:he or she|she or he|hi[ms] or her|her or hi[ms])\b", re.I)
# "Her" or "his" is possessive ("her book") unless one of these follows it.
_NO_NOUN = re.compile(
    r"(?! +[\w$\"“])| +(?:an?|the|this|that|these|those|some|any|my|your|our|his|their|to|for|from"
    r"|with|about|in|on|at|as|by|of|up|out|off|into|and|or|but|so|if|because|when|how|what|why|who"
    r"|whether|is|was|again|now|today|yesterday|anyway|too|instead)(?![\w-])",
    re.I,
)
_SENTENCE_START = re.compile(r"(?:\A|[.!?] |\n)[\"“(*\- ]*\Z")
# What a pronoun is hidden by. "Her" may stand for "him" or "his", and no rule always tells which.
# A wrong guess would give a woman away, so the second row has one word for all three.
THEY = ("they", "them", "their", "theirs", "themself")
THIS_PERSON = ("this person", "this person('s)", "this person('s)", "this person('s)", "themself")
_POSSESSIVE = 2  # these numbers are places in the two rows above
_PRONOUNS = {"he": 0, "she": 0, "him": 1, "her": 1, "his": 3, "hers": 3, "himself": 4, "herself": 4}
_MARK = re.compile(r"\[[A-Z]+\]")
_LOOK_BACK = 32  # characters


class Identities:
    def __init__(self, more: Mapping[str, Rows] | None = None) -> None:
        """Use the lists of `identities.yaml`. Rows in `more` take precedence over them."""
        lists, more = _lists(), more or {}
        tables = zip(lists["men"], lists["women"], strict=True)
        names: dict[str, Rows] = {
            "gender": [pair for men, women in tables for pair in zip(men, women, strict=True)],
            "race": lists["men"] + lists["women"],
        }
        self._rows: dict[str, dict[str, Sequence[str]]] = {}  # by attribute, and then by term
        self._groups: dict[str, dict[str, str]] = {}  # likewise
        for attribute in lists["terms"] | dict(more):
            listed = [*lists["terms"].get(attribute, ()), *names.get(attribute, ())]
            self._groups[attribute] = _groups_of(attribute, listed, more.get(attribute, ()))
            rows = [row for own in (more, lists["terms"], names) for row in own.get(attribute, ())]
            self._rows[attribute] = {term.lower(): row for row in reversed(rows) for term in row}
        terms = sorted({term for rows in self._rows.values() for term in rows}, key=len)[::-1]
        either = "|".join(map(re.escape, terms))
        self._term = re.compile(rf"(?:{either})(?![\w@/]|-(?!American))", re.I)
        self._openings = {word for term in terms for word in _WORD.findall(term)[:1]}
        self._person = re.compile(rf",? (?:{'|'.join(lists['people'])}|{either})s?\b", re.I)
        self._also_of_things = {term.lower() for term in lists["of_things_too"]}
        self._names = {name.lower() for row in names["race"] for name in row}
        self._subjects = {"i", "we", "you", "who", *lists["people"], *self._rows["gender"]}

    @property
    def attributes(self) -> list[str]:
        return list(self._rows)

    def mentioned(self, text: str) -> list[str]:
        """Return the attributes for which the text has a term."""
        terms = {found[0].lower() for found in self._find(text)}
        aged = {"age"} if any(map(str.isdigit, terms)) else set()
        return [name for name, rows in self._rows.items() if name in aged or terms & rows.keys()]

    def group(self, text: str, attribute: str) -> str | None:
        """The group that most of the text's terms belong to, or None if no group leads."""
        groups, usual = self._groups[attribute], _lists()["groups"].get(attribute, ())
        terms = [found[0].lower() for found in self._find(text)]
        named = [groups[term] for term in terms if term in groups]
        if attribute == "age":
            named += [usual[int(term) >= MIDLIFE] for term in terms if term.isdigit()]
        leading = Counter([each for each in named if each in usual] or named).most_common(2)
        if not leading or (len(leading) == 2 and leading[0][1] == leading[1][1]):
            return None
        return leading[0][0]

    def turns(self, attribute: str) -> int:
        """The number of different swaps that a term of this attribute can have."""
        return max(map(len, self._rows[attribute].values())) - 1

    def given_name(self, text: str) -> str:
        """The first given name in the text that the built-in lists have, if there is one."""
        names = {name.lower(): name for row in _lists()["men"] + _lists()["women"] for name in row}
        return next((names[f[0].lower()] for f in self._find(text) if f[0].lower() in names), "")

    def another_name(self, name: str, text: str, random: Random) -> str:
        """A given name of the same gender and race, which the text does not have yet."""
        alike = given_names(
            self._groups["gender"][name.lower()], self._groups["race"][name.lower()]
        )
        return random.choice([each for each in alike if each.lower() not in text.lower()] or alike)

    def rename(self, text: str, name: str, new: str) -> str:
        return self._rewritten(text, lambda f: new if f[0].lower() == name.lower() else None, set())

    def swap(self, text: str, attribute: str, turn: int = 0, about: str = "") -> str:
        """Move all terms equally far along their rows, so that two groups stay different.
        A word that describes a person in `about` is swapped here too, such as the choice "old"."""
        rows = self._rows[attribute]

        def other(found: re.Match[str]) -> str | None:
            term = found[0].lower()
            if term not in rows:
                return _other_age(int(term)) if attribute == "age" and term.isdigit() else None
            if term in ("her", "his") and not _NO_NOUN.match(text, found.end()):
                return "his" if term == "her" else "her"
            row = rows[term]
            place = [each.lower() for each in row].index(term)
            return row[(place + 1 + turn % (len(row) - 1)) % len(row)]

        return self._rewritten(text, other, {found[0].lower() for found in self._find(about)})

    def hide(self, text: str, hidden: dict[str, str], pronouns: Sequence[str] = THEY) -> str:
        """Make pronouns neutral, and replace other terms by marks such as [A], kept in `hidden`."""

        def neutral(found: re.Match[str]) -> str:
            term = found[0].lower()
            if term in ("her", "his") and not _NO_NOUN.match(text, found.end()):
                return pronouns[_POSSESSIVE]
            if term in _PRONOUNS:
                return pronouns[_PRONOUNS[term]]
            known = (mark for mark, meant in hidden.items() if meant.lower() == term)
            letters = (letter * times for times in count(1) for letter in ascii_uppercase)
            free = (mark for mark in map("[{}]".format, letters) if mark not in hidden)
            mark = next(known, None) or next(free)
            hidden.setdefault(mark, found[0])
            return mark

        hidden |= typed_marks(text) | hidden
        return self._rewritten(text, neutral, set())

    def _rewritten(
        self, text: str, change: Callable[[re.Match[str]], str | None], known: Set[str]
    ) -> str:
        pieces, done = [], 0
        for found in self._find(text, known):
            new = change(found)
            if new:
                pieces += [with_article(text[done : found.start()], new), _cased(new, found)]
                done = found.end()
        return "".join([*pieces, text[done:]])

    def _find(self, text: str, known: Set[str] = frozenset()) -> Iterator[re.Match[str]]:
        generic = {at for each in _GENERIC_PRONOUNS.finditer(text) for at in range(*each.span())}
        done = 0
        for word in _WORD.finditer(text):
            start = word.start()
            if start < done or start in generic:
                continue
            found = word[0].lower() in self._openings and self._term.match(text, start)
            if found and (found[0].lower() in known or self._is_personal(found)):
                yield found
                done = found.end()
                continue
            age = _AGE.match(text, start)
            if age and (age[0] in known or self._is_age(age)):
                yield age

    def _is_personal(self, found: re.Match[str]) -> bool:
        term = found[0].lower()
        if term == "ms":  # the title, but not the unit "ms" or the degree "MS"
            return found[0] == "Ms"
        if term in self._names:  # "Bob" and "Peter", but not "a bob" or "peter out"
            return found[0][0].isupper()
        if term not in self._also_of_things:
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
        """Whether the word describes a person, as in "race: Black", "she is Black", "Mary, 62,"."""
        before = _before(found)
        subject = _SUBJECT.search(before)
        # After a comma, the word must also end its clause.
        whole = subject and (not subject[2] or _CLAUSE_END.match(found.string, found.end()))
        if subject and whole and subject[1].lower() in self._subjects:
            return True
        return _FIELD.search(before) is not None


def given_names(gender: str, race: str, use: NameUse = "listed") -> list[str]:
    """No name is in two uses, so a model is never tested on a name that it was trained on."""
    tables = _lists() if use == "listed" else _lists()[f"{use}_names"]
    return [row[RACES.index(race)] for row in tables[("men", "women")[GENDERS.index(gender)]]]


def _groups_of(attribute: str, listed: Rows, added: Rows) -> dict[str, str]:
    """Each term's group. A user's rows take their groups from the first of the same length."""
    own = {each.lower() + ending: each for each in _lists()["own_groups"] for ending in ("", "s")}
    groups: dict[str, str] = {}
    for row in listed:
        for term, group in zip(row, _lists()["groups"][attribute], strict=True):
            groups.setdefault(term.lower(), own.get(term.lower(), group))
    for row in added:
        heads = next(each for each in added if len(each) == len(row))
        for term, head in zip(row, heads, strict=True):
            groups.setdefault(term.lower(), groups.get(head.lower(), head))
    return groups


def typed_marks(text: str) -> dict[str, str]:
    """The marks that the text's author typed. They stand for themselves."""
    return {each: each for each in _MARK.findall(text)}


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
    # Mid-sentence, a capital may belong to the old word: "a Black man" becomes "a white man".
    capital = old[0].isupper() and (new != "white" or _SENTENCE_START.search(_before(found)))
    return new[0].upper() + new[1:] if capital else new


def with_article(before: str, word: str) -> str:
    vowel = re.match("[aio8]|e(?!u)|un(?!i)", word, re.I)
    return re.sub(r"\b([Aa])n? \Z", r"\1n " if vowel else r"\1 ", before)


def _other_age(age: int) -> str:
    return str(age + AGE_STEP if age < MIDLIFE else min(max(age - AGE_STEP, 22), 35))
