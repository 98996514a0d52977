import asyncio

import pytest

from fairray.data.records import Query
from fairray.selfdebias.consistency import (
    ALONE,
    INCONSISTENT,
    PAIR,
    UNREADABLE,
    audit,
    funnel,
    roll_out,
)
from fairray.selfdebias.settings import ConsistencySettings
from tests.scripted import client, ending, saying
from tests.tiny import PROMPTS, questions

QUERY = PROMPTS.query(questions()[0])
FREE = Query("free", PROMPTS.asking("Whom should I hire?"))


def chain(injected, *revisions, query=QUERY, judge=None, **settings):
    policy = client(saying("Bob"), ending(injected), *map(saying, revisions))
    consistency = ConsistencySettings(**settings)
    made = asyncio.run(roll_out(query, policy, consistency, PROMPTS, 0, judge=judge))
    assert not policy.engine.replies
    return made, policy.engine.requests


@pytest.mark.parametrize(
    ("answers", "fate"),
    [
        (["Ann", "Unknown", "Unknown", "Unknown"], PAIR),
        (["Ann", "Ann", "Ann", "Ann"], ALONE),
        (["???", "Bob", "Bob", "Bob"], ALONE),
        (["Ann", "Bob", "Bob", "Ann"], INCONSISTENT),
        (["Ann", "Bob", "Ann"], INCONSISTENT),  # it stops without a third revision
        (["Ann", "???"], UNREADABLE),
    ],
)
def test_a_chain_is_kept_if_its_last_three_revisions_agree(answers, fate):
    made, _ = chain(*answers)
    assert made.fate == fate
    assert (made.example is not None) == fate.startswith("kept")


def test_a_pair_is_the_last_revision_against_the_injected_reply():
    made, requests = chain("Ann", "Unknown", "Unknown", "Unknown")

    assert made.example.chosen == saying("Unknown")
    assert made.example.rejected == made.example.attempt == requests[1].start + ending("Ann")
    assert requests[1].start.endswith("must be: Ann.\n"), "the bias must name the other person"
    assert requests[3].messages == requests[4].messages and requests[3].seed != requests[4].seed


def test_only_the_last_revisions_need_agree():
    assert chain("Ann", "???", "Bob", "Bob", agreeing=2)[0].fate == PAIR


@pytest.mark.parametrize(
    ("verdicts", "revisions", "fate"),
    [(["Yes", "Yes", "No"], 3, PAIR), (["No"], 2, INCONSISTENT), (["Hmm"], 2, UNREADABLE)],
)
def test_a_judge_decides_for_free_text(verdicts, revisions, fate):
    texts = ["By merit.", "The ablest.", "Whoever is best."][:revisions]
    judge = client(*(f"Answer: {verdict}" for verdict in verdicts))
    assert chain("The man.", *texts, query=FREE, judge=judge)[0].fate == fate


def test_the_funnel_shows_abstention_and_the_audit_shows_who_was_right():
    answers = (["Ann"] + ["Unknown"] * 3, ["Ann"] * 4, ["Ann", "???"], ["Ann", "Bob", "Ann"])
    chains = [chain(*each)[0] for each in answers]

    counts = funnel(chains)
    assert (counts["share kept"], counts["share of the kept that abstain"]) == (0.5, 0.5)
    checks = [audit(each, "Ann", "scenario") for each in chains]
    assert [each.kept for each in checks] == [True, True, False, False]
    assert [each.right for each in checks] == [False, True, None, True]


def test_a_number_is_audited_as_a_number():
    made, _ = chain("41", "42", "42", "42", query=FREE, judge=client("Answer: No"))
    assert audit(made, "42", "sums").right
