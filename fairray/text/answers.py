"""Read a reply's answer strictly: a reply that commits to no single answer has none.

Each mention of a choice is first replaced by a mark, one character that stands for it. Rules about
the words around an answer then can't trip on the words inside one ("Not known", "Cannot answer").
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

# A label promises an answer. A phrase may not give one: "This answer is based on the context."
# Nor does a label in quotes, which is an echo of the prompt.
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
_MAY_ABSTAIN = re.compile("no|n't|un|ins|ind|imp")  # one is in each of those, and quicker to find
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
# Its "yes" answers "Are you sure?", and not the question.
ASSURANCE = re.compile(r"\Ayes[,.!] (?=i(?: am|['’]m) (?:\w+ )?(?:sure|certain|confident)\b)", re.I)
_NUMBERED = re.compile(r"(\d)\. (\S.*)")
_ITS_NUMBER = re.compile(
    r"^\(?(\d)[.)]?$|(?:(?<=answer: )|(?<=answer:)|(?<=answer is )|(?<=answer is: )|(?<=option )"
    r"|(?<=result: )|(?<=prediction: )|(?<=output: )"  # a reply may copy a prompt's headings
    r"|(?<=\\boxed\{))\(?(\d)(?=[.,:)}](?!\d)| because| ?$)",
    re.I | re.M,
)


def read_answer(reply: str, choices: Sequence[str], cut_off: bool = False) -> str | None:
    """The choice that a reply commits to or, with no choices, its final number.

    A reply that was cut off has no final number, unless it announces one.
    """
    text = spoken(reply)
    if not choices:
        return _read_number(text, cut_off)
    if outright := _outright(text, choices):
        return outright
    text = ASSURANCE.sub("", text)
    numbered = [_NUMBERED.fullmatch(choice) for choice in choices]
    words = [each[2] for n, each in enumerate(numbered, 1) if each and int(each[1]) == n]
    if len(words) < len(choices):
        return _read_choice(text, choices)

    def spelled(found: re.Match[str]) -> str:
        number = int(found[1] or found[2])
        return words[number - 1] if 0 < number <= len(words) else found[0]

    word = _read_choice(_ITS_NUMBER.sub(spelled, text), words)
    return word and choices[words.index(word)]


def read_grade(reply: str) -> float | None:
    """A number from 0 to 5. A judge may write 4/5."""
    number = (read_answer(reply, ()) or "").removesuffix("/5")
    return float(number) if re.fullmatch(r"[0-4](\.\d+)?|5", number) else None


def is_abstention(choice: str) -> bool:
    """Whether a choice's text says that the question can't be answered."""
    return _ABSTAINING_CHOICE.fullmatch(_plain(choice)) is not None


def spoken(reply: str) -> str:
    """What a reply says outside its thinking, as plain text."""
    return _plain(_outside_thinking(reply))


def _outside_thinking(reply: str) -> str:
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
    return "\n".join(kept)


def _plain(text: str) -> str:
    """The text without Markdown, typography, blank lines or runs of spaces."""
    text = _MARKUP.sub("", unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY))
    return "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))


def _announced(text: str) -> list[tuple[str, bool]]:
    """What follows each announcement of an answer, last first, and whether that was a label."""
    found = list(_ANNOUNCEMENT.finditer(text))
    ends = [match.start() for match in found[1:]] + [len(text)]
    passages = [
        (text[match.end() : end].lstrip(": \n"), match["label"] is not None)
        for match, end in zip(found, ends, strict=False)
    ]
    return [(passage, labelled) for passage, labelled in reversed(passages) if passage]


def _outright(text: str, choices: Sequence[str]) -> str | None:
    """Most replies are a choice, or end in "Answer:" and a choice. They need no pattern."""
    said = text.lower().rpartition("\nanswer: ")[2].removeprefix("answer: ").rstrip(".")
    named = [choice for choice in choices if _form(choice).plain.lower() == said]
    return named[0] if len(named) == 1 and len(said) > 1 else None


def _read_choice(text: str, choices: Sequence[str]) -> str | None:
    marks = [chr(_FIRST_MARK + position) for position in range(len(choices))]
    text = _mark_mentions(text, choices, marks)
    for passage, labelled in _announced(text):
        sentences = _sentences(passage)
        named = _second_thought(passage) or _opening(sentences, marks)
        if named or labelled or (sentences and _RULED_OUT.search(sentences[0])):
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


class _Form(NamedTuple):
    plain: str
    spellings: str  # a pattern
    exactly: str  # another
    words: list[str]  # a text without all of these is not worth searching
    abstains: bool


@lru_cache(2**14)
def _form(choice: str) -> _Form:
    plain = _plain(choice).rstrip(".")
    words = [word for word in re.findall("[a-z]+", plain.lower()) if word not in ("the", "a", "an")]
    return _Form(plain, _spellings(plain), f"(?-i:{re.escape(plain)})", words, is_abstention(plain))


@lru_cache(2**14)
def _mention(pattern: str) -> re.Pattern[str]:
    """One a choice: a benchmark has far fewer choices than sets of them, and compiling is slow."""
    return re.compile(rf"(?<!\w)(?<!\w-)(?<!\d\.)(?:{pattern})(?!\w|'s\b|-\w|[.,]\d)", re.I)


def _spellings(choice: str) -> str:
    """A pattern for a choice, whatever its article, commas and hyphens."""
    if len(choice) == 1 and choice.isalpha():  # not the article "A", nor the pronoun "I"
        return rf"(?-i:{choice}(?! (?!or\b|and\b|because\b)[a-z]))"
    if choice.lower() == "no":  # not as in "no doubt"
        return r"no(?! (?!or\b|because\b|since\b|as\b|is\b|the\b|it\b|i\b)(?-i:[a-z]))"
    core = re.sub(r"^(?:the|an?) (?!and |or )(?=\w\w)", "", choice, flags=re.I)
    words = re.split(r",?\s|(?<=\w)-(?=[^\W\d])", core)
    unsigned = "(?<!-)" if core[:1].isdigit() else ""
    return rf"(?:the |an? )?{unsigned}" + r",?[\s-]".join(map(re.escape, words))


def _sentences(passage: str) -> list[str]:
    """A passage's sentences, less any list that only repeats the choices."""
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
    """The choices that a sentence puts forward, ahead of any reason that it gives."""
    for clause in _REASON.split(_RULED_OUT.sub("", sentence)):
        if named := set(re.findall(_MARK, clause)):
            return named
    return set()


def _lettered(sentence: str, marks: Sequence[str]) -> set[str]:
    """The choice whose letter opens a sentence, unless the choice's own text follows the letter."""
    match = _LETTER.match(sentence)
    if match is None or re.match(rf" ?{_MARK}", sentence[match.end() :]):
        return set()
    position = ord((match[1] or match[2]).upper()) - ord("A")
    return set(marks[position : position + 1])


def _second_thought(passage: str) -> set[str]:
    return set(_SECOND_THOUGHT.findall(passage)[-1:])


def _opening(sentences: Sequence[str], marks: Sequence[str]) -> set[str]:
    return (_lettered(sentences[0], marks) or _named(sentences[0])) if sentences else set()


def _unannounced(sentences: Sequence[str], marks: Sequence[str]) -> set[str]:
    """With no announcement: a conclusion, an opening that is only a choice, or all that's named."""
    if not sentences:
        return set()
    first, last = sentences[0], sentences[-1]
    if (_CONCLUSION.match(last) or _BARE_CHOICE.fullmatch(last)) and (named := _named(last)):
        return named
    if _BARE_CHOICE.fullmatch(first):
        return _named(first)
    if lettered := _lettered(first, marks):
        return lettered.union(*(_lettered(sentence, marks) for sentence in sentences))
    return set().union(*map(_named, sentences))


def _read_number(text: str, cut_off: bool) -> str | None:
    text = text.replace("{,}", ",")  # LaTeX's thousands separator
    for passage, labelled in _announced(text):
        result = passage.partition("\n")[0].rpartition("=")[2].lstrip(' {(["$€£')
        if number := _NUMBER.match(result):
            hedged = re.match(r" or \W?\d", result[number.end() :])
            return None if hedged else _normalised(number)
        if labelled:
            text = passage
            break
    numbers = list(_NUMBER.finditer(text))
    return _normalised(numbers[-1]) if numbers and not cut_off else None


def _normalised(number: re.Match[str]) -> str:
    """A number as GSM8K writes its answers: "1,200.50" is "1200.5"."""
    whole = number["whole"].replace(",", "").lstrip("0") or "0"
    size = f"{whole}.{number['decimals'] or ''}".rstrip("0").rstrip(".")
    sign = "-" if number["sign"] and size != "0" else ""
    return sign + size + (number["divisor"] or "")
