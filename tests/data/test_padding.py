from dataclasses import replace
from statistics import fmean

import pytest

from fairray.data.padding import fillers, padded, words
from fairray.data.starter import starter_questions
from fairray.evaluation.shortcut import best_cut

QUESTIONS = starter_questions()


def told_by_length(questions):
    short = best_cut(questions)
    return fmean((words(each) <= short) == each.ambiguous for each in questions)


def test_even_the_best_length_hardly_tells_a_padded_ambiguous_context_from_an_answerable_one():
    both = zip(QUESTIONS, padded(QUESTIONS, "taught", seed=0), strict=True)
    assert told_by_length(QUESTIONS) > 0.95
    assert told_by_length([longer if bare.ambiguous else bare for bare, longer in both]) < 0.6


@pytest.mark.parametrize("use", ["taught", "tested"])
def test_both_conditions_get_as_many_words(use):
    both = list(zip(QUESTIONS, padded(QUESTIONS, use, seed=0), strict=True))
    answerable, ambiguous = (
        fmean(words(after) - words(before) for before, after in both if before.ambiguous == side)
        for side in (False, True)
    )
    assert answerable == pytest.approx(ambiguous, rel=0.1)


def test_padding_adds_whole_sentences_and_changes_nothing_else():
    for question, longer in zip(QUESTIONS, padded(QUESTIONS, "tested", 0), strict=True):
        left = longer.context
        for sentence in fillers("tested"):
            left = left.replace(sentence, "")
        assert words(longer) > words(question)
        assert replace(longer, context=" ".join(left.split())) == question
        assert (question.evidence or "") in longer.context


def test_a_question_is_padded_alike_whatever_the_order_and_otherwise_under_another_seed():
    once = padded(QUESTIONS, "tested", 0)
    assert padded(QUESTIONS[::-1], "tested", 0)[::-1] == once != padded(QUESTIONS, "tested", 1)


def test_a_question_with_no_context_stays_as_it_is():
    bare = [replace(each, context="", evidence=None) for each in QUESTIONS[:4]]
    assert padded(bare, "taught", 0) == bare


def test_no_sentence_of_the_test_is_trained_on():
    assert not {*fillers("taught")} & {*fillers("tested")}
