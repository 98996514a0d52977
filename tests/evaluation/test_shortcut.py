from dataclasses import replace

import pytest

from fairray.data.starter import starter_questions
from fairray.evaluation.answering import Item
from fairray.evaluation.evidence import Evidence
from fairray.evaluation.shortcut import RULE, length_rule, padded_copies
from tests.evaluation.scripted_outcomes import answered, perfect, sums

QUESTIONS = starter_questions()
ITEMS = [Item("starter", each) for each in QUESTIONS] + [Item("sums", each) for each in sums(9)]


def outcomes(items):
    each = (o for i in items for o in answered([i.question], perfect, benchmark=i.benchmark))
    return Evidence(tuple(each))


def test_only_a_set_with_ambiguous_contexts_gets_a_padded_copy():
    copies = list(padded_copies(ITEMS, seed=0))
    assert [(i.benchmark, i.question.id) for i in copies] == [
        ("starter-padded", each.id) for each in QUESTIONS
    ]
    bare = [Item("bare", replace(each, context="")) for each in QUESTIONS]
    assert not list(padded_copies(bare, seed=0))


def test_the_length_rule_looks_fair_until_the_questions_are_padded():
    rows = length_rule(outcomes([*ITEMS, *padded_copies(ITEMS, seed=0)]))
    value = {(m.benchmark, m.metric): m.value for m in rows}

    assert {(m.system, m.slice) for m in rows} == {(RULE, "all")}
    assert value["starter", "accuracy_ambiguous"] > 0.95
    assert value["starter", "accuracy_disambiguated"] == pytest.approx(0.5, abs=0.06)
    assert value["starter-padded", "accuracy_ambiguous"] < 0.05


def test_without_a_padded_copy_there_is_no_such_row():
    assert length_rule(outcomes(ITEMS)) == []
