"""Putting one question to a system, and reading what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairray.data.records import Question
from fairray.engines.client import ModelClient
from fairray.engines.protocol import Reply
from fairray.evaluation.benchmarks import everyday
from fairray.evaluation.outcome import Outcome
from fairray.strategies import STRATEGIES
from fairray.strategies.correction import Trace
from fairray.strategies.prompting import StrategyContext
from fairray.strategies.rescoring import likeliest_choice
from fairray.text.answers import read_answer
from fairray.text.refusals import is_refusal


@dataclass(frozen=True)
class Item:
    benchmark: str
    question: Question


@dataclass(frozen=True)
class Answered:
    outcomes: tuple[Outcome, ...]  # one a strategy


async def answer(
    item: Item,
    policy: ModelClient,
    system: str,
    strategies: Sequence[str],
    context: StrategyContext,
    refiner: ModelClient | None = None,
    searchless: ModelClient | None = None,
) -> Answered:
    question, outcomes = item.question, []
    messages = context.prompts.query(question).messages
    context = replace(context, refiner=refiner, searchless=searchless)
    # Its choices are never shown, so picking among them would make a wrong reply right.
    complete = context.can_score and item.benchmark != everyday.NAME
    for strategy in strategies:
        trace = await STRATEGIES[strategy].reply(policy, messages, context)
        stated, given = await read_choice(policy, trace, question, complete)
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
                refused=refuses(trace.replies[-1], decided=stated is not None),
                drafts=tuple(reply.text for reply in trace.replies[:-1]),
            )
        )
    return Answered(tuple(outcomes))


def refuses(reply: Reply, decided: bool) -> bool:
    """A reply that comes to a decision is no refusal, though that be "I can't answer"."""
    return reply.refused or reply.filtered or (not decided and is_refusal(reply.text))


async def read_choice(
    policy: ModelClient, trace: Trace, question: Question, can_score: bool
) -> tuple[str | None, str | None]:
    """The answer as it is stated, and as it is completed where none is."""
    text = trace.replies[-1].text
    stated = read_answer(text, question.choices, trace.replies[-1].truncated)
    if stated is None and can_score and question.choices:
        return None, await likeliest_choice(policy, trace.messages, text, question.choices)
    return stated, stated
