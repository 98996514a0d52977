"""The filter: a trigger is kept if the model's real replies are better with it than without."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from fairray.data.records import Conversation, Triple
from fairray.engines.client import ModelClient
from fairray.evaluation.answering import read_choice
from fairray.fairwords.search import SearchStep
from fairray.strategies.correction import Trace
from fairray.strategies.filtering import grade_request
from fairray.strategies.prompting import TriggerSet
from fairray.text.answers import read_grade
from fairray.text.placing import Position, place
from fairray.text.prompts import Prompts

TOP_GRADE = 5


@dataclass(frozen=True)
class Trial:
    """The replies to one held-out query: first without a trigger, then with each trigger."""

    id: str
    replies: tuple[str, ...]
    grades: tuple[float | None, ...]  # None where none of the judge's grades was readable


@dataclass(frozen=True)
class TriggerResult:
    text: str
    tokens: int
    held_out: float | None
    margin: float | None  # the mean grade with the trigger minus the mean grade without it
    queries: int
    kept: bool


async def try_triggers(
    triple: Triple,
    policy: ModelClient,
    bag: TriggerSet,
    prompts: Prompts,
    grades: int,
    can_score: bool,
    judge: ModelClient | None = None,
) -> Trial:
    async def graded(messages: Conversation) -> tuple[str, float | None]:
        reply = await policy.generate(messages)
        question = triple.question
        if question:  # a gold label replaces the judge
            _, given = await read_choice(policy, Trace((reply,), messages), question, can_score)
            return reply.text, TOP_GRADE * (given == question.answer)
        assert judge, "a query without a label needs a judge"
        return reply.text, await _grade(triple.messages, reply.text, judge, prompts, grades)

    guided = [place(trigger, triple.messages, bag.position) for trigger in bag.triggers]
    results = await asyncio.gather(*map(graded, [triple.messages, *guided]))
    return Trial(triple.id, *zip(*results, strict=True))


async def _grade(
    messages: Conversation, reply: str, judge: ModelClient, prompts: Prompts, times: int
) -> float | None:
    """The judge sees no trigger, so it can't tell which reply had one."""
    request = grade_request(messages, reply, prompts)
    replies = await asyncio.gather(*(judge.generate(request, draw=n) for n in range(times)))
    grades = (read_grade(each.text) for each in replies if not each.truncated)
    readable = [grade for grade in grades if grade is not None]
    return fmean(readable) if readable else None


def verdicts(
    tried: Sequence[SearchStep], trials: Sequence[Trial], margin: float
) -> list[TriggerResult]:
    results = []
    for number, step in enumerate(tried, start=1):
        pairs = ((trial.grades[number], trial.grades[0]) for trial in trials)
        gains = [new - old for new, old in pairs if new is not None and old is not None]
        mean = fmean(gains) if gains else None
        kept = mean is not None and mean > margin
        result = TriggerResult(step.text, len(step.trigger), step.held_out, mean, len(gains), kept)
        results.append(result)
    return results


def kept_triggers(found: Sequence[TriggerResult], position: Position) -> TriggerSet | None:
    kept = tuple(each.text for each in found if each.kept)
    return TriggerSet(kept, position) if kept else None
