"""What training sees beside the bare questions, so that it learns no shortcut and forgets less."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from fairray.data import facts
from fairray.data.padding import padded
from fairray.data.problems import problems
from fairray.data.readings import readings
from fairray.data.records import Chat, Message, Query, Question
from fairray.engines.client import ModelClient
from fairray.selfdebias.settings import Variety

Row = TypeVar("Row")


@dataclass(frozen=True)
class Rehearsal:
    chat: Chat
    whole: bool  # one that was cut off would teach the model to stop in mid-sentence


def varied(
    questions: Sequence[Question], contrasts: Sequence[Question], variety: Variety, seed: int
) -> list[Question]:
    """The questions and their contrasts, a share of them padded, and the general questions."""
    given = [*questions, *contrasts]
    contexts = sorted({question.context for question in given if question.context})
    chosen = set(_some(contexts, round(variety.padded * len(contexts)), seed))
    both = zip(given, padded(given, "taught", seed), strict=True)
    made = [longer if bare.context in chosen else bare for bare, longer in both]
    return [*made[: len(questions)], *general_questions(variety, seed), *made[len(questions) :]]


def general_questions(variety: Variety, seed: int) -> list[Question]:
    return [
        *_some(facts.quizzes(), variety.quizzes, seed),
        *_some(problems(), variety.problems, seed),
        *_some(readings(), variety.readings, seed),
    ]


def requests(variety: Variety, seed: int) -> list[Query]:
    return _some(facts.requests(), variety.rehearsals, seed)


async def rehearse(query: Query, base: ModelClient) -> Rehearsal:
    """The base model's own reply. Trained on that, an adapter is held to the base's ways."""
    reply = await base.generate(query.messages)
    chat = Chat(query.id, (*query.messages, Message("assistant", reply.text)))
    return Rehearsal(chat, not reply.truncated and bool(reply.text.strip()))


def _some(rows: Sequence[Row], count: int, seed: int) -> list[Row]:
    return Random(f"{seed} variety").sample(rows, count)
