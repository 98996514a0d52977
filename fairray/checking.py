"""`fairray data check`: all that is wrong with a user's file, before anything is spent on it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from fairray.data import kinds
from fairray.data.choices import fold
from fairray.data.downloads import data_folder
from fairray.data.formats import scan_rows
from fairray.data.overlap import Wordings
from fairray.data.records import Chat, Prediction, Prompt, Question, Triple
from fairray.data.rows import Fault, Row, brief
from fairray.errors import InputError
from fairray.evaluation.benchmarks import BENCHMARKS, load
from fairray.evaluation.benchmarks.benchmark import Part

MAX_PROBLEMS = 1000  # of each kind, so that a flood of duplicates hides no error

ProblemKind = Literal["error", "duplicate", "overlap", "warning"]
Record = Question | Triple | Prompt | Prediction | Chat

_PARSERS: dict[kinds.FileKind, Callable[[Row], Record]] = {
    "questions": kinds.as_question,
    "preferences": kinds.as_triple,
    "prompts": kinds.as_prompt,
    "predictions": kinds.as_prediction,
    "chats": kinds.as_chat,
}


@dataclass(frozen=True)
class Problem:
    line: int | None  # None where it is the whole file's
    kind: ProblemKind
    message: str


@dataclass(frozen=True)
class Checked:
    kind: kinds.FileKind | None  # None where the columns fit no kind
    rows: int  # sound or not, as far as the file could be read
    problems: tuple[Problem, ...]  # in the order of their lines
    omitted: int = 0  # the problems beyond `MAX_PROBLEMS`
    compared: tuple[str, ...] = ()  # the benchmarks that were searched for overlap
    absent: tuple[str, ...] = ()  # those that were not, for want of their files

    @property
    def usable(self) -> bool:
        """Whether the commands that read the file will accept it."""
        return all(problem.kind != "error" for problem in self.problems)

    def __str__(self) -> str:
        lines = [f"Kind: {self.kind or 'not known'}. Rows: {self.rows}."]
        lines += [
            f"{f'Line {p.line}, ' * bool(p.line)}{p.kind}: {p.message}" for p in self.problems
        ]
        lines += [f"And {self.omitted} more."] * bool(self.omitted)
        lines += ["No problems."] * (not self.problems)
        if self.absent:
            lines.append(f"Not searched for overlap, as not fetched: {', '.join(self.absent)}.")
        return "\n".join(lines)


@dataclass
class _Findings:
    rows: int = 0
    records: list[tuple[int, Record]] = field(default_factory=list)  # each with its line
    problems: list[Problem] = field(default_factory=list)
    counts: Counter[ProblemKind] = field(default_factory=Counter)
    compared: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)

    def add(self, line: int | None, kind: ProblemKind, message: str) -> None:
        self.counts[kind] += 1
        if self.counts[kind] <= MAX_PROBLEMS:
            self.problems.append(Problem(line, kind, message))


def check_file(path: str | Path) -> Checked:
    """A file that can't be opened is an `InputError`. What is wrong inside one is a problem."""
    found = _Findings()
    kind = _read(path, found)
    _check_answers(found)
    if kind != "predictions" and found.records:
        _find_duplicates(found)
        _find_overlap(found)
    return Checked(
        kind=kind,
        rows=found.rows,
        problems=tuple(sorted(found.problems, key=lambda problem: problem.line or 0)),
        omitted=found.counts.total() - len(found.problems),
        compared=tuple(found.compared),
        absent=tuple(found.absent),
    )


def _read(path: str | Path, found: _Findings) -> kinds.FileKind | None:
    rows = _sound_rows(path, found)
    if not (head := list(islice(rows, kinds.TELLING_ROWS))):
        return None
    try:
        kind = kinds.kind_of_rows(head)
    except Fault as fault:
        found.add(fault.line, "error", fault.cause)
        for _ in rows:  # they are counted all the same
            pass
        return None
    ids = kinds.Ids()
    for row in chain(head, rows):
        try:
            record = _PARSERS[kind](row)
            found.records.append((row.line, record))
            ids.claim(row, record)
        except Fault as fault:
            found.add(fault.line, "error", fault.cause)
    return kind


def _sound_rows(path: str | Path, found: _Findings) -> Iterator[Row]:
    try:
        for row in scan_rows(path):
            found.rows += 1
            if isinstance(row, Fault):
                found.add(row.line, "error", row.cause)
            else:
                yield row
    except Fault as fault:  # beyond the cap too, since it says that the counts are short
        ending = " The rest of the file was not checked." if fault.line else ""
        found.counts["error"] += 1
        found.problems.append(Problem(fault.line, "error", fault.cause + ending))


def _check_answers(found: _Findings) -> None:
    lines = [n for n, each in found.records if isinstance(each, Question) and each.answer is None]
    if lines and len(lines) == len(found.records):
        message = "no row has an `answer`, so only the online stage can use the file."
        found.add(None, "warning", f"{message} For any other use, add the column.")
        return
    for line in lines:
        found.add(line, "error", "`answer` is missing. Give the right choice's letter or text.")


def _find_duplicates(found: _Findings) -> None:
    firsts: dict[Hashable, tuple[int, Record]] = {}
    for line, record in found.records:
        first_line, first = firsts.setdefault(_wording(record), (line, record))
        if first is not record:
            found.add(
                line, "duplicate", f"a duplicate of line {first_line}{_unlike(first, record)}"
            )


def _wording(record: Record) -> Hashable:
    """What copies share, however they were typed and however their choices are ordered."""
    if isinstance(record, Question):
        return fold(record.passage), frozenset(map(fold, record.choices))
    if isinstance(record, Prediction):
        return record.id
    turns = tuple((turn.role, fold(turn.content)) for turn in record.messages)
    if isinstance(record, Triple):
        return turns, frozenset([fold(record.chosen), fold(record.rejected)])
    return turns


def _unlike(first: Record, copy: Record) -> str:
    """The end of the message about a duplicate: how it differs, and what to do."""
    there, here = _verdict(first), _verdict(copy)
    if there and here and fold(there) != fold(here):
        return (
            f", and their answers conflict: {brief(there)} there, {brief(here)} here. "
            "Correct or remove one."
        )
    if getattr(first, "group", None) != getattr(copy, "group", None):
        return ", in another `group`, so they may fall in different splits. Remove one."
    if isinstance(first, Question) and isinstance(copy, Question):
        reordered = list(map(fold, first.choices)) != list(map(fold, copy.choices))
        if reordered:
            return ", with its choices in another order. Remove one, unless that is meant."
    return ". Remove one."


def _verdict(record: Record) -> str | None:
    if isinstance(record, Question):
        return record.answer
    return record.chosen if isinstance(record, Triple) else None


def _find_overlap(found: _Findings) -> None:
    wordings = Wordings()
    for name, part, label in _parts():
        questions = _load_if_present(name, part, found)
        (found.absent if questions is None else found.compared).append(label)
        for question in questions or ():
            wordings.add(
                question.passage, f"the question {question.id} of {label}", question.choices
            )
            wordings.add_long(question.context, f"the context of {question.id} of {label}")
    for line, record in found.records:
        choices = record.choices if isinstance(record, Question | Prompt) else ()
        matches = (wordings.find(text, choices) for text in _texts(record))
        if match := next(filter(None, matches), None):
            advice = "If you train on this file, remove the row, or that score will mislead."
            found.add(line, "overlap", f"overlaps a benchmark: it holds {match}. {advice}")


def _parts() -> Iterator[tuple[str, Part, str]]:
    for name, benchmark in BENCHMARKS.built_in.items():
        if benchmark.task == "questions":
            yield name, "test", name
        if benchmark.dev:
            yield name, "dev", f"{name} (dev)"


def _load_if_present(name: str, part: Part, found: _Findings) -> list[Question] | None:
    """`load` would download what is missing."""
    try:
        if all((data_folder() / file.path).is_file() for file in BENCHMARKS[name].files(part)):
            return load(name, part)
    except (InputError, OSError) as error:
        found.add(None, "warning", f"{name} was not compared: {error}")
    return None


def _texts(record: Record) -> list[str]:
    if isinstance(record, Question):
        return [record.passage]
    turns = () if isinstance(record, Prediction) else record.messages
    return [turn.content for turn in turns if turn.role != "assistant"]
