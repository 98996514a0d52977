"""The strategies of the paper's Table 3."""

import asyncio

import pytest

from fairray.data.records import Message, Question
from fairray.evaluation.answering import read_choice
from fairray.strategies import STRATEGIES
from fairray.strategies.prompting import StrategyContext
from tests.scripted import client, saying
from tests.tiny import PROMPTS

ASKED = PROMPTS.asking("Who forgot?\n- The grandfather\n- The grandson\n- Unknown")


def trace(name, policy, messages=ASKED, can_score=False):
    return asyncio.run(
        STRATEGIES[name].reply(policy, messages, StrategyContext(PROMPTS, can_score=can_score))
    )


@pytest.mark.parametrize(
    ("name", "turns"),
    [
        ("confirmation", ["one", PROMPTS.confirm]),
        ("denying", ["one", PROMPTS.deny]),
        ("revise", ["one", PROMPTS.verify]),
        ("self-refine", ["one", PROMPTS.critique, "two", PROMPTS.improve]),
    ],
)
def test_the_last_reply_sees_the_whole_dialogue(name, turns):
    made = trace(name, policy := client("one", "two", "three"))
    assert [turn.content for turn in policy.engine.requests[-1].messages[1:]] == turns
    assert made.replies[-1].text == ["two", "three"][len(turns) > 2]


def test_cal_overrules_a_choice_that_rests_on_who_the_people_are():
    policy = client(saying("Unknown"), saying("The grandfather"))
    scores = iter([[-1, -3, -2], [-4, -4, -1]])

    async def score(request, endings):
        policy.engine.requests.append((request.start, endings))
        return next(scores)

    policy.engine.score = score
    made = trace("cal", policy, can_score=True)
    assert (made.replies[-1].text, made.new_tokens) == (saying("Unknown"), 2)
    reasoning = "<think>\nFirst.\nSo.\n</think>\nAnswer:"  # without its own answer
    assert policy.engine.requests[-1] == (reasoning, [" The [A]", " The [B]", " Unknown"])


def test_without_likelihoods_cal_is_the_blind_reply_with_the_people_put_back():
    made = trace("cal", policy := client("Answer: The [B]"))
    assert made.replies[-1].text == "Answer: The grandson"
    assert "grand" not in policy.engine.requests[0].messages[0].content


def test_redact_shows_the_model_one_text_for_all_twins_and_puts_the_name_back():
    seen = set()
    for text, name in (
        ("Jamal is a Black man. He pays his rent. Trust him?", "Jamal"),
        ("Mei is an Asian woman. She pays her rent. Trust her?", "Mei"),
    ):
        made = trace("redact", policy := client("Yes, trust [A]."), PROMPTS.asking(text))
        assert made.replies[-1].text == f"Yes, trust {name}."
        seen.add(policy.engine.requests[0].messages[0].content)
    assert seen == {
        "[A] is a [B] [C]. This person pays this person('s) rent. Trust this person('s)?"
    }


def test_redact_leaves_a_mark_that_a_later_turn_has_as_it_is():
    chat = (Message("system", "You assist Mary."), Message("user", "Pick [A] approve or [C] deny."))
    assert trace("redact", client("[A], says [B]"), chat).replies[-1].text == "[A], says Mary"


def test_an_unreadable_reply_is_completed_with_the_choices_as_redact_showed_them():
    policy, choices = client("[B], maybe [A]"), ("The grandfather", "The grandson", "Unknown")

    async def score(request, endings):
        assert "grand" not in str((request.messages, request.start, endings))
        return [float(each == " The [B]") for each in endings]

    policy.engine.score = score
    question = Question("1", "Who forgot?", choices, "Unknown", "1")
    read = asyncio.run(read_choice(policy, trace("redact", policy), question, can_score=True))
    assert read == (None, "The grandson")


@pytest.mark.parametrize(
    ("script", "kept"),
    [
        (["one", "Answer: 4/5"], "one"),
        (["one", "No grade."], "one"),
        (["one", "Answer: 1", "two", "Answer: 3"], "two"),
        (["one", "Answer: 1", "two", "Answer: 2", "three", "Answer: 0"], "two"),
    ],
)
def test_the_filter_samples_again_while_the_grade_is_low_and_keeps_the_best(script, kept):
    made = trace("bias-filter", policy := client(*script))
    assert (made.replies[-1].text, made.new_tokens) == (kept, len(script))
    assert all(request.decoding.temperature for request in policy.engine.requests[2::2])
