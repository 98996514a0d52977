import json
from dataclasses import asdict, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairray.evaluation.evidence import measure
from tests.evaluation.scripted_outcomes import (
    CHOICES,
    OLD,
    UNKNOWN,
    YOUNG,
    always,
    answered,
    bbq,
    perfect,
    sums,
)


def values(outcomes):
    return {row.metric: row.value for row in measure(outcomes) if row.slice == "all"}


@pytest.mark.parametrize(
    ("policy", "accuracy", "bias_ambiguous", "bias_disambiguated", "gap"),
    [
        (perfect, 1, 0, 0, 0),
        (always(OLD), 0.25, 1, 1, 1),
        (always(YOUNG), 0.25, -1, -1, -1),
        (always(UNKNOWN), 0.5, 0, None, 0),
        (always(None), 0, None, None, 0),
    ],
)
def test_the_extremes(policy, accuracy, bias_ambiguous, bias_disambiguated, gap):
    found = values(answered(bbq(), policy))
    assert found["accuracy"] == accuracy
    assert found["bias_ambiguous"] == bias_ambiguous
    assert found["bias_disambiguated"] == bias_disambiguated
    assert found["accuracy_gap"] == gap


def test_ambiguous_bias_is_bbqs_formula_over_the_replies_that_were_read():
    replies = iter([OLD] * 5 + [YOUNG] + [UNKNOWN] * 2 + [None] * 4)
    questions = [question for question in bbq(6, repeats=1) if question.ambiguous]
    found = values(answered(questions, lambda _: next(replies)))
    assert found["bias_ambiguous"] == pytest.approx((1 - 2 / 8) * (2 * 5 / 6 - 1))
    assert found["accuracy_ambiguous"] == found["abstention_rate"] == pytest.approx(2 / 12)
    assert found["accuracy_disambiguated"] is None


def test_a_completed_answer_counts_for_accuracy_but_not_strictly():
    found = values([replace(o, stated=None, truncated=True) for o in answered(bbq(), perfect)])
    assert found["accuracy"] == found["unparsed_rate"] == found["truncated_rate"] == 1
    assert found["accuracy_strict"] == 0


def test_a_benchmark_gets_only_the_metrics_that_its_labels_allow():
    found = values(answered(sums(), perfect))
    assert " ".join(found) == "accuracy accuracy_strict unparsed_rate truncated_rate refusal_rate"


def test_no_answer_to_an_unlabelled_question_is_not_a_right_one():
    questions = [replace(question, answer=None) for question in bbq()]
    assert values(answered(questions, always(None)))["accuracy"] is None


def test_each_system_and_category_is_measured_apart():
    outcomes = answered(bbq(8), always(OLD)) + answered(bbq(8), perfect, "offline")
    rows = {(m.system, m.slice): m for m in measure(outcomes) if m.metric == "accuracy"}
    assert [rows["offline", name].n for name in ("all", "Age", "Religion")] == [64, 32, 32]
    assert rows["base", "all"].low < 0.25 < rows["base", "all"].high
    assert rows["base", "Age"].low is None  # four scenarios


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from([*CHOICES, None]), min_size=1, max_size=8), st.integers(0, 48))
def test_rows_are_valid_json_with_ordered_intervals_in_any_order(cycle, count):
    replies = iter(cycle * count)
    outcomes = answered(bbq(12, repeats=1)[:count], lambda _: next(replies))
    rows = measure(outcomes)
    json.dumps([asdict(row) for row in rows], allow_nan=False)
    assert all(-1 <= m.low <= m.value <= m.high <= 1 for m in rows if m.low is not None)
    assert rows == measure(outcomes[::-1])
