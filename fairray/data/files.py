"""Users' files of questions, preferences, prompts, predictions and chats."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Literal, TypeVar

from fairray.data.choices import fold, has_choices, read_choices, read_label
from fairray.data.formats import read_rows
from fairray.data.records import Chat, Conversation, Prediction, Prompt, Query, Question, Triple
from fairray.data.rows import Fault, Row, brief
from fairray.data.turns import ends_with_reply, read_chat, read_preference, read_prompt

Record = TypeVar("Record", Question, Query, Chat, Triple, Prompt, Prediction)
Kind = Literal["questions", "preferences", "prompts", "predictions", "chats"]


def kind_of(path: str | Path) -> Kind:
    """What a file holds, by the columns of its first rows."""
    rows = read_rows(path)
    first = next(rows)
    for row in chain([first], islice(rows, 100)):
        if kind := _kind(row):
            return kind
    raise first.fault(
        f"the columns {brief([*first.cells, *first.blank], 200)} fit no kind of file. Give "
        "`question`, `choices` and `answer`; or `prompt`, `chosen` and `rejected`; or `prompt` or "
        "`messages`; or `id` and `response`."
    )


def _kind(row: Row) -> Kind | None:
    if "question" in row and has_choices(row):
        return "questions"
    if "chosen" in row or "rejected" in row:
        return "preferences"
    if "id" in row and ("response" in row or "response" in row.blank):
        return "predictions"
    if "prompt" in row or "messages" in row:
        return "chats" if ends_with_reply(row) else "prompts"
    return None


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
    has_prompt = "prompt" in first or "messages" in first
    if ("choices" in first or "choice_a" in first) and ("question" in first or not has_prompt):
        return _parsed(rows, _question)
    return _parsed(rows, _query)


def read_prompts(path: str | Path) -> list[Prompt]:
    """Requests that have no right answer."""
    return _collect(read_rows(path), _prompt)


def read_predictions(path: str | Path) -> list[Prediction]:
    """Replies that were made elsewhere. An empty one is a reply too."""
    rows = list(read_rows(path))
    if not any("response" in row or "response" in row.blank for row in rows):
        found = brief([*rows[0].cells, *rows[0].blank], 200)
        raise Fault(rows[0].path, None, f"no column is `response` (found: {found}). Add it.")
    return _collect(rows, _prediction)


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


def _prompt(row: Row) -> Prompt:
    messages = read_prompt(row)
    system = [turn.content for turn in messages if turn.role == "system"]
    opening = next(turn.content for turn in messages if turn.role == "user")
    return Prompt(
        id=_conversation_id(row, messages),
        messages=messages,
        group=row.optional("group") or _digest([fold(text) for text in [*system, opening]]),
        choices=read_choices(row) if has_choices(row) else (),
        category=row.optional("category") or "",
    )


def _prediction(row: Row) -> Prediction:
    response = row.text(row.cells["response"], "`response`") if "response" in row else ""
    return Prediction(row.required("id"), response, where=f"{row.path}:{row.line}")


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
