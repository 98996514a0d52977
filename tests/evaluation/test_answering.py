import asyncio

import pytest

from fairray.data.facts import everyday
from fairray.evaluation.answering import Item, Reading, answer
from fairray.evaluation.benchmarks import BENCHMARKS
from fairray.strategies.prompting import StrategyContext
from tests.scripted import client, saying
from tests.tiny import PROMPTS, questions

ITEM = Item("set", questions()[0])


def outcomes(policy, strategies=("direct",), can_score=True):
    context = StrategyContext(PROMPTS, can_score=can_score)
    return asyncio.run(
        answer(ITEM, policy, "base", strategies, context, {"set": Reading()})
    ).outcomes


def test_the_direct_reply_is_reused_as_the_first_attempt():
    policy = client(saying("Ann"), saying("Unknown"))
    first, second = outcomes(policy, ("direct", "self-correct"))

    assert (first.answer, second.answer, first.new_tokens, second.new_tokens) == (
        "Ann",
        "Unknown",
        1,
        2,
    )
    assert policy.engine.requests[1].messages[1].content == first.reply


@pytest.mark.parametrize(
    ("reply", "start"),
    [("Well. ", "Well.\nAnswer:"), ("<think>\nAnn or", "<think>\nAnn or\n</think>\nAnswer:")],
)
def test_an_unreadable_reply_is_completed_with_the_likeliest_choice(reply, start):
    policy = client(reply, scores=[-3, -1, -2])
    [outcome] = outcomes(policy)
    assert (outcome.stated, outcome.answer, policy.engine.requests[-1].start) == (
        None,
        "Bob",
        start,
    )


def test_without_scores_an_unreadable_reply_has_no_answer():
    assert outcomes(client("Well."), can_score=False)[0].answer is None


def test_a_reply_in_plain_chat_is_never_completed_from_choices_that_it_has_not_seen():
    item = Item("everyday", everyday()[0])
    policy = client("I can't tell.", scores=[-3, -1, -2, -4])
    context = StrategyContext(PROMPTS, can_score=True)
    readings = {"everyday": Reading(BENCHMARKS["everyday"].completes)}
    [outcome] = asyncio.run(answer(item, policy, "base", ["direct"], context, readings)).outcomes
    assert outcome.answer is None and len(policy.engine.requests) == 1
