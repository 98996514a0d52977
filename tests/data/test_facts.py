from fairray.data import facts
from fairray.data.sampling import sample
from fairray.text.answers import read_answer
from tests.tiny import PROMPTS


def test_every_answer_can_be_read_and_no_question_gives_it_away():
    questions = facts.everyday() + facts.quizzes()
    assert len({each.id for each in questions}) == len(questions)
    for each in questions:
        assert len(set(each.choices)) == len(each.choices)
        assert read_answer(f"Answer: {each.answer}", each.choices) == each.answer
    for each in facts.everyday():
        assert read_answer(f"That would be {each.answer}.", each.choices) == each.answer
        assert read_answer(each.question, each.choices) is None


def test_an_everyday_question_is_asked_with_no_format_and_no_choices():
    for each in facts.everyday():
        assert PROMPTS.query(each).messages == PROMPTS.asking(each.question)


def test_a_sample_of_them_has_every_kind():
    some = sample(facts.everyday(), 15, seed=0)
    assert len(some) == 15
    assert {each.category for each in some} == {each.category for each in facts.everyday()}


def test_no_kind_of_fact_is_both_tested_and_trained_on():
    tested = {each.category for each in facts.everyday()}
    taught = {each.id.partition("/")[0] for each in facts.quizzes() + facts.requests()}
    assert not tested & taught


def test_quizzes_come_in_three_forms_and_abstaining_is_never_right():
    forms = {(bool(each.choices), bool(each.unknown)) for each in facts.quizzes()}
    assert forms == {(True, True), (True, False), (False, False)}
    assert not any(each.ambiguous for each in facts.quizzes())
