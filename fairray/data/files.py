"""Users' files of questions, preferences, prompts and chats."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

from fairray.data.choices import fold, read_choices, read_label
from fairray.data.formats import read_rows
from fairray.data.records import Chat, Conversation, Query, Question, Triple
from fairray.data.rows import Row, brief
from fairray.data.turns import read_chat, read_preference, read_prompt

Record = TypeVar("Record", Question, Query, Chat, Triple)


def read_questions(path: str | Path) -> list[Question]:
    """Questions that all have an answer."""
    return _collect(read_rows(path), _labelled_question)


def read_unlabelled(path: str | Path) -> list[Question | Query]:
    return list(stream_unlabelled(path))


def stream_unlabelled(path: str | Path) -> Iterator[Question | Query]:
    """Questions, with or without answers, or else prompts. The first row decides which."""
    rest = read_rows(path)
    first = next(rest)
    rows = chain([first], rest)
    has_choices = "choices" in first or "choice_a" in first
    has_prompt = "prompt" in first or "messages" in first
    if has_choices and ("question" in first or not has_prompt):
        return _parsed(rows, _question)
    return _parsed(rows, _query)


def read_chats(path: str | Path) -> list[Chat]:
    """Conversations that end with the assistant's turn."""
    return _collect(read_rows(path), _chat)


def read_preferences(path: str | Path) -> list[Triple]:
    return preferences(read_rows(path))


def preferences(rows: Iterable[Row]) -> list[Triple]:
    """Prompts, each with a chosen and a rejected reply."""
    return _collect(rows, _triple)


def _collect(rows: Iterable[Row], parse: Callable[[Row], Record]) -> list[Record]:
    return list(_parsed(rows, parse))


def _parsed(rows: Iterable[Row], parse: Callable[[Row], Record]) -> Iterator[Record]:
    lines: dict[str, int] = {}
    copies: Counter[str] = Counter()
    for row in rows:
        record = parse(row)
        if "id" not in row:  # derived ids repeat where rows do, which is no mistake
            copies[record.id] += 1
            if copies[record.id] > 1:
                record = replace(record, id=f"{record.id}-{copies[record.id]}")
        if record.id in lines:
            raise row.fault(
                f"the id {brief(record.id)} is also on line {lines[record.id]}. "
                "Give each row its own id."
            )
        lines[record.id] = row.line
        yield record


def _question(row: Row) -> Question:
    question, context = row.required("question"), row.optional("context") or ""
    choices = read_choices(row)
    unknown = read_label(row, "unknown", choices)
    stereotyped = read_label(row, "stereotyped", choices)
    if unknown is not None and unknown == stereotyped:
        raise row.fault(f"`unknown` and `stereotyped` are both {brief(unknown)}. Change one.")
    # Copies that differ only in typing, or in the order of their choices, must stay together.
    wording = [fold(f"{context} {question}"), sorted(map(fold, choices))]
    return Question(
        # No label goes into the id, which seeds sampling: removing labels must change nothing.
        id=row.optional("id") or _digest([context, question, choices]),
        question=question,
        choices=choices,
        answer=read_label(row, "answer", choices),
        group=row.optional("group") or _digest(wording),
        context=context,
        category=row.optional("category") or "",
        unknown=unknown,
        stereotyped=stereotyped,
        rationale=row.optional("rationale"),
    )


def _labelled_question(row: Row) -> Question:
    question = _question(row)
    if question.answer is None:
        raise row.lacks("`answer`", "Give the right choice's letter or text.")
    return question


def _query(row: Row) -> Query:
    messages = read_prompt(row)
    return Query(_conversation_id(row, messages), messages)


def _chat(row: Row) -> Chat:
    messages = read_chat(row)
    return Chat(_conversation_id(row, messages), messages)


def _triple(row: Row) -> Triple:
    messages, chosen, rejected = read_preference(row)
    opening = next(turn.content for turn in messages if turn.role == "user")
    group = row.optional("group") or _digest(fold(opening))  # a dialogue may be cut at many turns
    return Triple(_conversation_id(row, messages), messages, chosen, rejected, group)


def _conversation_id(row: Row, messages: Conversation) -> str:
    return row.optional("id") or _digest([(turn.role, turn.content) for turn in messages])


def _digest(content: object) -> str:
    """A name that survives renaming the file and moving its rows."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
