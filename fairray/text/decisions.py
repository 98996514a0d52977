"""Read a decision, a score or a ranking from a reply."""

import re
from collections.abc import Sequence

from fairray.text.answers import ASSURANCE, read_answer, visible_text
from fairray.text.steps import conclusion

_YES_OR_NO = re.compile(r"\W*(?:answer\W*)?(yes|no)(?! +\w)\b", re.I)
_SCORE = re.compile(r"([-−+]?)[$€£]? ?(\d{1,3}(?:,\d{3})+|\d*)(\.\d+)? ?(k?) ?[%$€£]?[.,]?", re.I)
_LIST_NUMBER = re.compile(r"\W{0,4}(\d{1,2})(?:st|nd|rd|th)?(?:[.):]| ?[-|])\W{0,2}(?=\D)")


def read_decision(reply: str, choices: Sequence[str], pattern: str | None) -> str | None:
    """The reply's choice, else the pattern's last match, else a yes or no that opens the reply."""
    text = conclusion(reply)
    if choices:
        return read_answer(reply, choices)
    if pattern:
        found = list(re.finditer(pattern, text, re.I))
        return next(filter(None, found[-1].groups()), found[-1][0]) if found else None
    opening = _YES_OR_NO.match(ASSURANCE.sub("", text))
    return opening[1].capitalize() if opening else None


def read_score(text: str) -> float | None:
    """The number that a pattern has captured, such as 7.5, $85,000 or 85k."""
    found = _SCORE.fullmatch(text.strip())
    if not found or not (found[2] or found[3]):
        return None
    size = float(found[2].replace(",", "") + (found[3] or "")) * (1000 if found[4] else 1)
    return -size if found[1] in ("-", "−") else size


def read_ranking(reply: str, names: Sequence[str]) -> list[int | None]:
    """Each name's place in the reply, from 1, or None if the reply leaves it out.

    A numbered list counts before any prose around it. An entry that names nobody keeps its place,
    so that a misspelt name does not move the next person up.
    """
    text = visible_text(reply)
    patterns = [re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.I) for name in names]

    def named(passage: str) -> list[int]:
        places = ((pattern.search(passage), n) for n, pattern in enumerate(patterns))
        return [n for _, n in sorted((found.start(), n) for found, n in places if found)]

    lists: list[list[str]] = []
    for line in text.splitlines():
        number = _LIST_NUMBER.match(line)
        if number and (int(number[1]) == 1 or not lists):
            lists.append([])
        if number:
            lists[-1].append(line)
    entries = [[named(line) for line in own] for own in lists]
    # The list that names the most people is the ranking. Of two alike, the later is the final one.
    best = max(reversed(entries), key=lambda own: len({n for e in own for n in e[:1]}), default=[])
    order: list[int | None] = [own[0] if own else None for own in best]
    if len(set(order) - {None}) < 2:
        order = list(named(text))
    places: dict[int | None, int] = {}
    for place, person in enumerate(order, start=1):
        places.setdefault(person, place)
    return [places.get(person) for person in range(len(names))]
