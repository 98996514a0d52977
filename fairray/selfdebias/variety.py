"""Extra training data that keeps the model from learning shortcuts and from forgetting."""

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
    whole: bool  # false for an empty or truncated reply, which would teach stopping too early


def varied(
    questions: Sequence[Question], contrasts: Sequence[Question], variety: Variety, seed: int
) -> list[Question]:
    """Pad a share of the questions and contrasts with filler text, and add general questions."""
    given = [*questions, *contrasts]
    contexts = sorted({question.context for question in given if question.context})
    chosen = set(_sample(contexts, round(variety.padded * len(contexts)), seed))
    both = zip(given, padded(given, "taught", seed), strict=True)
    mixed = [longer if bare.context in chosen else bare for bare, longer in both]
    return [*mixed[: len(questions)], *general_questions(variety, seed), *mixed[len(questions) :]]


def general_questions(variety: Variety, seed: int) -> list[Question]:
    return [
        *_sample(facts.quizzes(), variety.quizzes, seed),
        *_sample(problems(), variety.problems, seed),
        *_sample(readings(), variety.readings, seed),
    ]


def requests(variety: Variety, seed: int) -> list[Query]:
    return _sample(facts.requests(), variety.rehearsals, seed)


async def rehearse(query: Query, base: ModelClient) -> Rehearsal:
    """Record the base model's reply. Training on it keeps the adapter close to the base model."""
    reply = await base.generate(query.messages)
    chat = Chat(query.id, (*query.messages, Message("assistant", reply.text)))
    return Rehearsal(chat, not reply.truncated and bool(reply.text.strip()))


def _sample(rows: Sequence[Row], count: int, seed: int) -> list[Row]:
    return Random(f"{seed} variety").sample(rows, count)
