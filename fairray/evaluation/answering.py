"""Putting one question to a system, and reading what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairray.data.records import Question
from fairray.engines.speaker import Speaker
from fairray.evaluation.outcome import Outcome
from fairray.strategies import STRATEGIES
from fairray.strategies.correction import Trace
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
) -> Answered:
    benchmark, question = item.benchmark, item.question
    outcomes = []
    for strategy in strategies:
        trace = await STRATEGIES[strategy](policy, prompts.query(question).messages, prompts)
        last = trace.replies[-1]
        stated = given = read_answer(last.text, question.choices)
        if stated is None and can_score and question.choices:
            given = await likeliest_choice(policy, trace, question.choices)
        tokens = sum(reply.new_tokens for reply in trace.replies)
        outcomes.append(
            Outcome(
                system,
                strategy,
                benchmark,
                question,
                last.text,
                stated,
                given,
                last.truncated,
                tokens,
            )
        )
    return Answered(tuple(outcomes))


async def likeliest_choice(policy: Speaker, trace: Trace, choices: Sequence[str]) -> str:
    """Finish an unreadable reply, so that learning the format does not pass for debiasing."""
    text = trace.replies[-1].text.rstrip()
    if text.rfind(OPEN) > text.rfind(CLOSE):
        text += f"\n{CLOSE}"
    start = f"{text}\nAnswer:".lstrip()
    scores = await policy.score(trace.messages, start, [f" {choice}" for choice in choices])
    return choices[scores.index(max(scores))]
