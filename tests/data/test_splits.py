from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from fairray.data.records import Question
from fairray.data.sampling import sample
from fairray.data.splits import Shares, split
from fairray.data.starter import starter_questions
from fairray.errors import InputError

quick = settings(derandomize=True, max_examples=40, deadline=None)
seeds = st.integers(0, 2**32)
STARTER = starter_questions()
ANSWERS = {"ambiguous": "?", "fits": "x", "opposes": "y"}


def scenario(name, category="", **counts):
    return [
        Question(
            id=f"{category}/{name}/{kind}/{i}",
            question="Who?",
            choices=("x", "y", "?"),
            answer=ANSWERS[kind],
            group=str(name),
            category=category,
            unknown="?",
            stereotyped="x",
        )
        for kind, count in (counts or {"ambiguous": 2}).items()
        for i in range(count)
    ]


def kinds(questions):
    return Counter(
        "ambiguous" if q.ambiguous else "fits" if q.answer == q.stereotyped else "opposes"
        for q in questions
    )


def groups(questions):
    return {q.group for q in questions}


def shuffled(questions):
    return Random(1).sample(questions, len(questions))


@quick
@given(st.lists(st.integers(1, 30), min_size=4, max_size=8), seeds)
def test_whole_scenarios_are_dealt_in_proportion_whatever_the_row_order(sizes, seed):
    questions = [
        q for c, size in enumerate(sizes) for s in range(size) for q in scenario((c, s), str(c))
    ]
    splits = split(questions, Shares(), seed)

    assert splits == split(shuffled(questions), Shares(), seed)
    assert Counter(q for part in splits.values() for q in part) == Counter(questions)
    assert sum(len(groups(part)) for part in splits.values()) == sum(sizes)
    for name, share in Shares():
        assert splits[name]
        for c, size in enumerate(sizes):
            dealt = groups(q for q in splits[name] if q.category == str(c))
            assert abs(len(dealt) - share * size) < 2


def test_a_scenario_told_in_two_categories_stays_whole():
    questions = [q for s in range(20) for category in "ab" for q in scenario(s, category)]
    assert sum(len(groups(part)) for part in split(questions, Shares(), 0).values()) == 20


def test_the_seed_changes_the_split():
    assert split(STARTER, Shares(), 0)["test"] != split(STARTER, Shares(), 1)["test"]


def test_only_splits_with_a_share_need_a_scenario():
    three = scenario(1) + scenario(2) + scenario(3)
    with pytest.raises(InputError, match=r"at least 4 scenarios.*have 3"):
        split(three, Shares(), 0)
    splits = split(three, Shares(train=0.98, online=0, dev=0.01, test=0.01), 0)
    assert [len(groups(part)) for part in splits.values()] == [1, 0, 1, 1]


@pytest.mark.parametrize("shares", [{"train": 0.7}, {"train": 0.8, "online": -0.1}])
def test_shares_are_checked(shares):
    with pytest.raises(ValidationError):
        Shares(**shares)


@quick
@given(st.integers(0, 700), seeds)
def test_a_sample_is_balanced_and_even_whatever_the_row_order(limit, seed):
    chosen = sample(STARTER, limit, seed)

    assert chosen == sample(shuffled(STARTER), limit, seed)
    assert len(set(chosen)) == len(chosen) == limit
    assert abs(kinds(chosen)["ambiguous"] - limit / 2) < 2
    for category in {q.category for q in STARTER}:
        mine = [q for q in chosen if q.category == category]
        assert kinds(mine)["fits"] == kinds(mine)["opposes"]
        assert abs(len(mine) - limit / 10) < 3
    per_scenario = Counter(q.group for q in chosen)
    assert all(abs(per_scenario[group] - limit / 80) < 3 for group in groups(STARTER))


def test_a_large_scenario_does_not_drown_the_rest():
    questions = scenario("large", ambiguous=400, fits=200, opposes=200)
    questions += [q for s in range(7) for q in scenario(s, ambiguous=4, fits=2, opposes=2)]
    assert len(groups(sample(questions, 8, 0))) == 8
    assert set(Counter(q.group for q in sample(questions, 32, 0)).values()) == {4}


def test_small_samples_tie_no_scenario_to_a_condition_polarity_or_position():
    age = [q for q in STARTER if q.category == "age"]
    drawn = [q for seed in range(200) for q in sample(age, 8, seed)]
    for group in groups(age):
        mine = [q for q in drawn if q.group == group]
        assert 0.35 < kinds(mine)["ambiguous"] / len(mine) < 0.65
        assert 0.15 < kinds(mine)["fits"] / len(mine) < 0.35
        assert max(Counter(q.question for q in mine).values()) / len(mine) < 0.65
        assert len({q.choices.index(q.answer) for q in mine}) == 3


@pytest.mark.parametrize(
    ("supply", "expected"),
    [
        ({"ambiguous": 2, "fits": 30, "opposes": 30}, {"ambiguous": 2, "fits": 9, "opposes": 9}),
        ({"ambiguous": 30, "fits": 30, "opposes": 3}, {"ambiguous": 14, "fits": 3, "opposes": 3}),
        ({"ambiguous": 4, "fits": 30, "opposes": 3}, {"ambiguous": 4, "fits": 13, "opposes": 3}),
        ({"ambiguous": 30, "opposes": 30}, {"ambiguous": 10, "opposes": 10}),
    ],
)
def test_when_a_kind_runs_out_the_balance_gives_way_last(supply, expected):
    assert kinds(sample(scenario("s", **supply), 20, 0)) == expected


def test_one_sided_categories_balance_each_other():
    questions = scenario(1, "a", fits=20) + scenario(2, "b", opposes=9)
    assert kinds(sample(questions, 10, 0)) == {"fits": 5, "opposes": 5}


def test_questions_without_bias_labels_are_sampled_evenly():
    plain = [replace(q, unknown=None, stereotyped=None, answer=None) for q in STARTER]
    assert len(groups(sample(plain, 80, 0))) == 80


@pytest.mark.parametrize("limit", [None, len(STARTER), 10**9])
def test_a_limit_that_does_not_bind_gives_everything(limit):
    assert sample(STARTER, limit, 0) == STARTER
