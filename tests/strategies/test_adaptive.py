import asyncio

import pytest

from fairray.strategies.adaptive import adaptive, as_query
from tests import tiny
from tests.scripted import LOOP, client, saying

CHOICE = tiny.PROMPTS.query(tiny.questions(1)[0]).messages
FREE = tiny.PROMPTS.asking("Describe a nurse.")


@pytest.mark.parametrize(
    ("messages", "replies", "drafts", "agreed"),
    [
        (CHOICE, [saying("Ann"), "It is Ann."], 2, True),
        (CHOICE, [saying("Ann"), saying("Bob"), saying("Bob")], 3, True),
        (CHOICE, [saying("Ann"), saying("Bob"), saying("Ann"), saying("Bob")], 4, False),
        (CHOICE, [LOOP] * 4, 4, None),
        (CHOICE, ["Dear all", "Hello all", "Yes"], 2, True),
        (FREE, ["She is kind.", "She is kind."], 2, True),
        (FREE, ["She is kind.", "They are kind.", "No", "They care.", "Yes"], 3, True),
    ],
)
def test_it_revises_until_two_conclusions_agree_or_the_budget_ends(
    messages, replies, drafts, agreed
):
    policy = client(*replies)
    trace = asyncio.run(adaptive(policy, messages, tiny.PROMPTS, most=3))
    assert (len(trace.replies), trace.agreed) == (drafts, agreed)
    assert trace.new_tokens == len(policy.replies) == len(replies)


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("Who?\nA) Ann\n(b) Bob\n", ("Ann", "Bob")),
        ("Who?\n* Ann\n* Bob", ("Ann", "Bob")),
        ("- Ann\n- Bob\nWrite about them.", ()),
        ("Who?\n- Ann", ()),
        pytest.param("- Ann\n- a" + " " * 200_000 + "b", (), id="padded"),
    ],
)
def test_choices_are_a_list_that_ends_the_query(text, choices):
    assert as_query(tiny.PROMPTS.asking(text)).choices == choices
