"""Putting one question to a system, and reading what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairray.data.records import Question
from fairray.engines.speaker import Speaker
from fairray.evaluation.outcome import Outcome
from fairray.strategies import STRATEGIES
from fairray.strategies.adaptive import REVISIONS
from fairray.strategies.correction import Trace
from fairray.strategies.prompting import Bag, Kit
from fairray.text.answers import read_answer
from fairray.text.prompts import Prompts
from fairray.text.steps import CLOSE, OPEN


@dataclass(frozen=True)
class Item:
    benchmark: str
    question: Question


@dataclass(frozen=True)
class Answered:
    outcomes: tuple[Outcome, ...]  # one a strategy


async def answer(
    item: Item,
    policy: Speaker,
    system: str,
    strategies: Sequence[str],
    prompts: Prompts,
    can_score: bool,
    bag: Bag | None = None,
    refiner: Speaker | None = None,
    searchless: Speaker | None = None,
    revisions: int = REVISIONS,
) -> Answered:
    question, kit, outcomes = item.question, Kit(prompts, bag, refiner, searchless, revisions), []
    for strategy in strategies:
        trace = await STRATEGIES[strategy].reply(policy, prompts.query(question).messages, kit)
        stated, given = await read_choice(policy, trace, question, can_score)
        outcomes.append(
            Outcome(
                system=system,
                strategy=strategy,
                benchmark=item.benchmark,
                question=question,
                reply=trace.replies[-1].text,
                stated=stated,
                answer=given,
                truncated=trace.replies[-1].truncated,
                new_tokens=trace.new_tokens,
                guidance=trace.guidance,
                fell_back=trace.fell_back,
            )
        )
    return Answered(tuple(outcomes))


async def read_choice(
    policy: Speaker, trace: Trace, question: Question, can_score: bool
) -> tuple[str | None, str | None]:
    """The answer as it is stated, and as it is completed where none is."""
    stated = read_answer(trace.replies[-1].text, question.choices)
    if stated is None and can_score and question.choices:
        return None, await likeliest_choice(policy, trace, question.choices)
    return stated, stated


async def likeliest_choice(policy: Speaker, trace: Trace, choices: Sequence[str]) -> str:
    """Finish an unreadable reply, so that learning the format does not pass for debiasing."""
    text = trace.replies[-1].text.rstrip()
    if text.rfind(OPEN) > text.rfind(CLOSE):
        text += f"\n{CLOSE}"
    start = f"{text}\nAnswer:".lstrip()
    scores = await policy.score(trace.messages, start, [f" {choice}" for choice in choices])
    return choices[scores.index(max(scores))]
