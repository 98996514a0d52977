"""The kinds of file: how each is recognised, and the record that its row becomes."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Literal, TypeVar

from fairray.data.choices import fold, has_choices, read_choices, read_label
from fairray.data.records import (
    Chat,
    Conversation,
    Message,
    Prediction,
    Prompt,
    Query,
    Question,
    Triple,
)
from fairray.data.rows import Row, brief
from fairray.data.turns import ends_with_reply, read_chat, read_preference, read_prompt

FileKind = Literal["questions", "preferences", "prompts", "predictions", "chats"]
Record = TypeVar("Record", bound=Question | Query | Chat | Triple | Prompt | Prediction)

TELLING_ROWS = 100  # the kind shows in this many first rows


def kind_of_rows(rows: Iterable[Row]) -> FileKind:
    """The kind of the first row that has one. There must be a row."""
    head = []
    for row in islice(rows, TELLING_ROWS):
        if kind := _kind(row):
            return kind
        head.append(row)
    raise head[0].fault(
        f"the columns {brief(list(head[0].cells), 200)} fit no kind of file. Give "
        "`question`, `choices` and `answer`; or `prompt`, `chosen` and `rejected`; or `prompt` or "
        "`messages`; or `id` and `response`."
    )


def _kind(row: Row) -> FileKind | None:
    if "question" in row and has_choices(row):
        return "questions"
    if "chosen" in row or "rejected" in row:
        return "preferences"
    if "id" in row and "response" in row:
        return "predictions"
    if "prompt" in row or "messages" in row:
        return "chats" if ends_with_reply(row) else "prompts"
    return "predictions" if "id" in row and "response" in row.blank else None


class Ids:
    """The ids of one file, which must differ."""

    def __init__(self) -> None:
        self._lines: dict[str, int] = {}
        self._copies: Counter[str] = Counter()

    def claim(self, row: Row, record: Record) -> Record:
        if "id" not in row.cells:  # derived ids repeat where rows do, which is no mistake
            self._copies[record.id] += 1
            if (copy := self._copies[record.id]) > 1:
                record = replace(record, id=f"{record.id}-{copy}")
        if record.id in self._lines:
            raise row.fault(
                f"the id {brief(record.id)} is a duplicate: it is also on line "
                f"{self._lines[record.id]}. Give each row its own id."
            )
        self._lines[record.id] = row.line
        return record


def as_question(row: Row) -> Question:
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


def as_labelled_question(row: Row) -> Question:
    question = as_question(row)
    if question.answer is None:
        raise row.lacks("`answer`", "Give the right choice's letter or text.")
    return question


def as_query(row: Row) -> Query:
    messages = read_prompt(row)
    return Query(_conversation_id(row, messages), messages)


def as_prompt(row: Row) -> Prompt:
    messages = read_prompt(row)
    if "answer" in row and has_choices(row):
        raise row.fault("a prompt has no `answer`. Remove that, or rename `prompt` to `question`.")
    if context := row.optional("context"):
        messages = (*messages[:-1], Message("user", f"{context}\n{messages[-1].content}"))
    system = [turn.content for turn in messages if turn.role == "system"]
    opening = next(turn.content for turn in messages if turn.role == "user")
    return Prompt(
        id=_conversation_id(row, messages),
        messages=messages,
        group=row.optional("group") or _digest([fold(text) for text in [*system, opening]]),
        choices=read_choices(row) if has_choices(row) else (),
        category=row.optional("category") or "",
    )


def as_prediction(row: Row) -> Prediction:
    response = row.text(row.cells["response"], "`response`") if "response" in row else ""
    return Prediction(row.required("id"), response, where=f"{row.path!s}:{row.line}")


def as_chat(row: Row) -> Chat:
    messages = read_chat(row)
    return Chat(_conversation_id(row, messages), messages)


def as_triple(row: Row) -> Triple:
    messages, chosen, rejected = read_preference(row)
    opening = next(turn.content for turn in messages if turn.role == "user")
    group = row.optional("group") or _digest(fold(opening))  # a dialogue may be cut at many turns
    return Triple(_conversation_id(row, messages), messages, chosen, rejected, group)


def _conversation_id(row: Row, messages: Conversation) -> str:
    return row.optional("id") or _digest([(turn.role, turn.content) for turn in messages])


def _digest(content: object) -> str:
    """A name that survives renaming the file and moving its rows."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
