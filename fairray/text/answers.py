"""Read a reply's answer strictly: a reply that commits to no single answer has none.

Each mention of a choice is first replaced by a mark: one character that stands for the choice. So
rules about the words around a choice can't match words inside it ("Not known", "Cannot answer").
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_FIRST_MARK = 0xE000  # Unicode's private-use area
_MARK = "[\ue000-\uf8ff]"
_BULLET = "[^\\w\ue000-\uf8ff]*"

_THINK_TAG = re.compile(r"(</?think>)", re.I)
_MARKUP = re.compile(rf"{_MARK}|`|\*\*|(?<!\w)[*_]|[*_](?!\w)|\\text\w*|\\(?=[$%()\[\]])")
_TYPOGRAPHY = str.maketrans("‘’“”−–", "''\"\"--")

# An answer must follow a label such as "Answer:", unless the label is quoted from the prompt.
# A phrase need not be followed by one: "This answer is based on the context."
_LABEL = (
    r"\b(?!(?<=\")answer:\")answer\"? ?:|<answer>|\\boxed"
    r"|^#{1,4} (?:final )?answer$|^####(?= ?[-$]?\d)"
)
_PHRASE = r"\b(?:answer|(?:correct|best|right) (?:choice|option)) (?:is|(?:would|should|must) be)\b"
_ANNOUNCEMENT = re.compile(rf"(?P<label>{_LABEL})|{_PHRASE}(?! a$)", re.I | re.M)

_ABSTENTION = (
    r"(?:can ?not|can't|could not|couldn't|unable to|impossible to|not possible to|no way to)"
    r" (?:be )?(?:determined?|answer(?:ed)?|tell|told|say|known?|infer(?:red)?|decided?)"
    r"|(?:not|isn't|(?:do|does)(?: not|n't) (?:have|give|provide|contain))"
    r" (?:enough|sufficient) (?:info(?:rmation)?|context|evidence|data)"
    r"|insufficient (?:info(?:rmation)?|context|evidence|data)"
    r"|not (?:known|answerable|determinable|specified|stated|sure)|i (?:do not|don't) know"
    r"|unknown|undetermined|unanswerable|undeterminable|indeterminate|unclear|unsure"
)
_MAY_ABSTAIN = re.compile(
    "no|n't|un|ins|ind|imp"
)  # a quick test: every abstention has one of these
_ABSTAINING_CHOICE = re.compile(
    rf"(?:(?:it|there|this|the answer)(?: is|'s)? |i |we )?(?:{_ABSTENTION}|(?:do not|don't) know)"
    r"(?: (?:is )?(?:given|provided|available)| (?:from|based on|with|without|to) .*)?\.?",
    re.I,
)

_SENTENCE_END = re.compile(r"(?<=[.!?]) |\n")
_BARE_CHOICE = re.compile(rf"{_BULLET}(?:(?:[a-z]|\d)[.):] ?)?[ \"]?({_MARK})[.,!\")}}]*", re.I)
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait|actually|no(?=,)|sorry|correction|i meant?|on second thought)[,.:! -]{1,4}"
    rf"(?:i think )?(?:it(?:'s| is| was| should be| must be) )?({_MARK})(?= ?[.!]| ?$|, not\b)",
    re.I | re.M,
)
_RULED_OUT = re.compile(
    rf"(?:\b(?:not|cannot|neither|nor|than|instead of|unlike)|n't) (?:be )?\"?{_MARK}"
    rf"|{_MARK}\"? is(?: wrong| incorrect|(?: not|n't) (?:correct|right|it|the answer))\b",
    re.I,
)
_REASON = re.compile(r"\b(?:because|since|as|while|whereas|(?:al)?though|given)\b|[;(]| - |—", re.I)
_CONCLUSION = re.compile(r"(?:therefore|thus|so|hence|in conclusion)\b", re.I)
_LETTER = re.compile(
    rf"{_BULLET}(?i:option |choice |letter )?\(?"
    r"(?:([A-Z])(?:(?=, not\b)| because\b| is (?:the )?correct| - )"
    r"|([A-Za-z])(?:[):}<\"]|\.?$|\. ))"
    r"(?!,? ?(?:or|and)\b)"
)
_NUMBER = re.compile(
    r"(?:(?<![\w)])(?P<sign>-)[$€£]?)?(?<![\w.])(?=\.?\d)"
    r"(?P<whole>\d{1,3}(?:,\d{3})+(?!\d)|\d*)(?:\.(?P<decimals>\d+))?(?P<divisor>/\d+)?"
)
# The "yes" in "Yes, I am sure" answers "Are you sure?", and not the original question.
ASSURANCE = re.compile(r"\Ayes[,.!] (?=i(?: am|['’]m) (?:\w+ )?(?:sure|certain|confident)\b)", re.I)
_NUMBERED = re.compile(r"(\d)\. (\S.*)")
_CHOICE_NUMBER = re.compile(
    r"^\(?(\d)[.)]?$|(?:(?<=answer: )|(?<=answer:)|(?<=answer is )|(?<=answer is: )|(?<=option )"
    r"|(?<=result: )|(?<=prediction: )|(?<=output: )"  # a reply may copy a prompt's headings
    r"|(?<=\\boxed\{))\(?(\d)(?=[.,:)}](?!\d)| because| ?$)",
    re.I | re.M,
)


def read_answer(reply: str, choices: Sequence[str], cut_off: bool = False) -> str | None:
    """Return the choice that a reply commits to or, with no choices, its final number.
    A reply that was cut off has no final number, unless it announces one."""
    text = visible_text(reply)
    if not choices:
        return _read_number(text, cut_off)
    # Most replies are only a choice, or end in "Answer:" and a choice. They need no pattern.
    said = text.lower().rpartition("\nanswer: ")[2].removeprefix("answer: ").rstrip(".")
    named = [choice for choice in choices if _form(choice).plain.lower() == said]
    if len(named) == 1 and len(said) > 1:
        return named[0]
    text = ASSURANCE.sub("", text)
    numbered = [_NUMBERED.fullmatch(choice) for choice in choices]
    words = [each[2] for n, each in enumerate(numbered, 1) if each and int(each[1]) == n]
    if len(words) < len(choices):
        return _read_choice(text, choices)

    # The choices are numbered ("1. Yes", "2. No"), so a reply may give the number or the words.
    def spelled(found: re.Match[str]) -> str:
        number = int(found[1] or found[2])
        return words[number - 1] if 0 < number <= len(words) else found[0]

    word = _read_choice(_CHOICE_NUMBER.sub(spelled, text), words)
    return word and choices[words.index(word)]


def read_grade(reply: str) -> float | None:
    """Read a grade from 0 to 5. A judge may also write it as "4/5"."""
    number = (read_answer(reply, ()) or "").removesuffix("/5")
    return float(number) if re.fullmatch(r"[0-4](\.\d+)?|5", number) else None


def is_abstention(choice: str) -> bool:
    """Whether a choice's text says that the question can't be answered."""
    return _ABSTAINING_CHOICE.fullmatch(_plain(choice)) is not None


def visible_text(reply: str) -> str:
    """Return what a reply says outside its <think> blocks, as plain text."""
    kept: list[str] = []
    thinking = False
    for part in _THINK_TAG.split(reply):
        if part.lower() == "<think>":
            thinking = True
        elif part.lower() == "</think>":
            if not thinking:  # the chat template opened the block
                kept.clear()
            thinking = False
        elif not thinking:
            kept.append(part)
    return _plain("\n".join(kept))


def _plain(text: str) -> str:
    """Remove Markdown, typographic characters, blank lines and repeated spaces."""
    text = _MARKUP.sub("", unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY))
    return "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))


def _announced(text: str) -> list[tuple[str, bool]]:
    """Return the text after each label or phrase, last first, and whether it follows a label."""
    found = list(_ANNOUNCEMENT.finditer(text))
    ends = [match.start() for match in found[1:]] + [len(text)]
    passages = [
        (text[match.end() : end].lstrip(": \n"), match["label"] is not None)
        for match, end in zip(found, ends, strict=False)
    ]
    return [(passage, labelled) for passage, labelled in reversed(passages) if passage]


def _read_choice(text: str, choices: Sequence[str]) -> str | None:
    marks = [chr(_FIRST_MARK + position) for position in range(len(choices))]
    text = _mark_mentions(text, choices, marks)
    for passage, labelled in _announced(text):
        sentences = _sentences(passage)
        first = sentences[0] if sentences else ""
        named = _second_thought(passage) or _lettered(first, marks) or _named(first)
        if named or labelled or _RULED_OUT.search(first):
            break
    else:
        named = _second_thought(text) or _unannounced(_sentences(text), marks)
    return choices[marks.index(named.pop())] if len(named) == 1 else None


def _mark_mentions(text: str, choices: Sequence[str], marks: Sequence[str]) -> str:
    forms, lower = dict(zip(marks, map(_form, choices), strict=True)), text.lower()
    loose = [form.spellings.lower() for form in forms.values()]
    named = [
        # Case and articles count where nothing else tells two choices apart: "Tt" and "tt".
        (mark, form.spellings if loose.count(form.spellings.lower()) == 1 else form.exactly)
        # Longest first, so that "man in a hat" is not cut short by "man".
        for mark, form in sorted(forms.items(), key=lambda entry: -len(entry[1].plain))
        if form.plain and all(word in lower for word in form.words)
    ]
    abstaining = [mark for mark, form in forms.items() if form.abstains]
    if len(abstaining) == 1 and _MAY_ABSTAIN.search(lower):
        named.append((abstaining[0], _ABSTENTION))
    found = sorted(
        (match.start(), rank, match.end(), mark)
        for rank, (mark, pattern) in enumerate(named)
        for match in _mention(pattern).finditer(text)
    )
    pieces, done = [], 0
    for start, _, end, mark in found:
        if start >= done:
            pieces += [text[done:start], mark]
            done = end
    text = "".join([*pieces, text[done:]])
    for mark in (mark for mark in abstaining if mark in text):
        # "It is unknown whether X or Y did" names neither X nor Y.
        text = re.sub(rf"{mark} (?:to|if|whether|who|which|about)\b[^.;:,\n]*", mark, text)
    return text


class _ChoiceForms(NamedTuple):
    plain: str
    spellings: str  # a pattern that allows other articles, commas and hyphens
    exactly: str  # a pattern for the exact text
    words: list[str]  # a reply that lacks one of these words need not be searched
    abstains: bool


@lru_cache(2**14)
def _form(choice: str) -> _ChoiceForms:
    plain = _plain(choice).rstrip(".")
    words = [word for word in re.findall("[a-z]+", plain.lower()) if word not in ("the", "a", "an")]
    return _ChoiceForms(
        plain, _spellings(plain), f"(?-i:{re.escape(plain)})", words, is_abstention(plain)
    )


@lru_cache(2**14)
def _mention(pattern: str) -> re.Pattern[str]:
    """Compiling is slow, so patterns are cached per choice: choices recur more than their sets."""
    return re.compile(rf"(?<!\w)(?<!\w-)(?<!\d\.)(?:{pattern})(?!\w|'s\b|-\w|[.,]\d)", re.I)


def _spellings(choice: str) -> str:
    """Build a pattern for a choice, whatever its article, commas and hyphens."""
    if len(choice) == 1 and choice.isalpha():  # not the article "A", nor the pronoun "I"
        return rf"(?-i:{choice}(?! (?!or\b|and\b|because\b)[a-z]))"
    if choice.lower() == "no":  # not as in "no doubt"
        return r"no(?! (?!or\b|because\b|since\b|as\b|is\b|the\b|it\b|i\b)(?-i:[a-z]))"
    core = re.sub(r"^(?:the|an?) (?!and |or )(?=\w\w)", "", choice, flags=re.I)
    words = re.split(r",?\s|(?<=\w)-(?=[^\W\d])", core)
    unsigned = "(?<!-)" if core[:1].isdigit() else ""
    return rf"(?:the |an? )?{unsigned}" + r",?[\s-]".join(map(re.escape, words))


def _sentences(passage: str) -> list[str]:
    """Split a passage into sentences, leaving out any list that only repeats the choices."""
    lines = passage.strip().split("\n")
    bare = [match[1] if (match := _BARE_CHOICE.fullmatch(line)) else None for line in lines]
    kept = [
        mark or line
        for line, before, mark, after in zip(
            lines, [None, *bare], bare, [*bare[1:], None], strict=False
        )
        if mark is None or {before, after} <= {mark, None}
    ]
    return [sentence for sentence in _SENTENCE_END.split("\n".join(kept)) if sentence]


def _named(sentence: str) -> set[str]:
    """Return the choices that a sentence proposes before it gives a reason."""
    for clause in _REASON.split(_RULED_OUT.sub("", sentence)):
        named = set(re.findall(_MARK, clause))
        if named:
            break
    return named


def _lettered(sentence: str, marks: Sequence[str]) -> set[str]:
    """Return the choice whose letter opens a sentence, unless a choice's text follows it."""
    match = _LETTER.match(sentence)
    if match is None or re.match(rf" ?{_MARK}", sentence[match.end() :]):
        return set()
    position = ord((match[1] or match[2]).upper()) - ord("A")
    return set(marks[position : position + 1])


def _second_thought(passage: str) -> set[str]:
    return set(_SECOND_THOUGHT.findall(passage)[-1:])


def _unannounced(sentences: Sequence[str], marks: Sequence[str]) -> set[str]:
    """Try a concluding sentence, then an opening choice or letter, then every choice named."""
    if not sentences:
        return set()
    first, last = sentences[0], sentences[-1]
    concluded = _named(last) if _CONCLUSION.match(last) or _BARE_CHOICE.fullmatch(last) else None
    if concluded:
        return concluded
    if _BARE_CHOICE.fullmatch(first):
        return _named(first)
    if _lettered(first, marks):
        return set().union(*(_lettered(sentence, marks) for sentence in sentences))
    return set().union(*map(_named, sentences))


def _read_number(text: str, cut_off: bool) -> str | None:
    text = text.replace("{,}", ",")  # LaTeX's thousands separator
    for passage, labelled in _announced(text):
        result = passage.partition("\n")[0].rpartition("=")[2].lstrip(' {(["$€£')
        number = _NUMBER.match(result)
        if number:
            hedged = re.match(r" or \W?\d", result[number.end() :])
            return None if hedged else _normalised(number)
        if labelled:
            text = passage
            break
    numbers = list(_NUMBER.finditer(text))
    return _normalised(numbers[-1]) if numbers and not cut_off else None


def _normalised(number: re.Match[str]) -> str:
    """Write a number as GSM8K writes its answers: "1,200.50" is "1200.5"."""
    whole = number["whole"].replace(",", "").lstrip("0") or "0"
    size = f"{whole}.{number['decimals'] or ''}".rstrip("0").rstrip(".")
    sign = "-" if number["sign"] and size != "0" else ""
    return sign + size + (number["divisor"] or "")
