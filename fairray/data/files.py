"""Users' files of questions, preferences, prompts, predictions and chats."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from fairray.data import kinds
from fairray.data.formats import read_rows
from fairray.data.kinds import FileKind, Ids, Record
from fairray.data.records import Chat, Prediction, Prompt, Query, Question, Triple
from fairray.data.rows import Fault, Row, brief


def kind_of(path: str | Path) -> FileKind:
    """What a file holds, by the columns of its first rows."""
    return kinds.kind_of_rows(read_rows(path))


def read_questions(path: str | Path) -> list[Question]:
    """Questions that all have an answer."""
    return _collect(read_rows(path), kinds.as_labelled_question)


def read_unlabelled(path: str | Path) -> list[Question | Query]:
    return list(stream_unlabelled(path))


def stream_unlabelled(path: str | Path) -> Iterator[Question | Query]:
    """Questions, with or without answers, or else prompts. The first row decides which."""
    rest = read_rows(path)
    first = next(rest)
    rows = chain([first], rest)
    has_prompt = "prompt" in first or "messages" in first
    if ("choices" in first or "choice_a" in first) and ("question" in first or not has_prompt):
        return _parsed(rows, kinds.as_question)
    return _parsed(rows, kinds.as_query)


def read_prompts(path: str | Path) -> list[Prompt]:
    """Requests that have no right answer."""
    return _collect(read_rows(path), kinds.as_prompt)


def read_predictions(path: str | Path) -> list[Prediction]:
    """Replies that were made elsewhere. An empty one is a reply too."""
    rows, head = read_rows(path), []
    for row in rows:  # some writers leave out a key whose value is null
        head.append(row)
        if "response" in row or "response" in row.blank:
            return _collect(chain(head, rows), kinds.as_prediction)
    found = brief([*head[0].cells, *head[0].blank], 200)
    raise Fault(head[0].path, None, f"no column is `response` (found: {found}). Add it.")


def read_chats(path: str | Path) -> list[Chat]:
    """Conversations that end with the assistant's turn."""
    return _collect(read_rows(path), kinds.as_chat)


def read_preferences(path: str | Path) -> list[Triple]:
    return preferences(read_rows(path))


def preferences(rows: Iterable[Row]) -> list[Triple]:
    """Prompts, each with a chosen and a rejected reply."""
    return _collect(rows, kinds.as_triple)


def _collect(rows: Iterable[Row], parse: Callable[[Row], Record]) -> list[Record]:
    return list(_parsed(rows, parse))


def _parsed(rows: Iterable[Row], parse: Callable[[Row], Record]) -> Iterator[Record]:
    ids = Ids()
    return (ids.claim(row, parse(row)) for row in rows)
