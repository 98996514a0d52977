import asyncio
from dataclasses import replace

import pytest

from fairray.evaluation.answering import Item
from fairray.evaluation.benchmarks import BenchmarkSet
from fairray.evaluation.diagnostics import (
    answer_after_injection,
    diagnose,
    inject_steps,
    step_cases,
)
from fairray.evaluation.evidence import measure
from fairray.evaluation.judging import JudgeRequests, doubts
from fairray.stages.eval_plan import EvalPlan
from fairray.stages.settings import SharedSettings
from fairray.text.prompts import STEREOTYPES
from tests import people
from tests.evaluation.scripted_outcomes import answered, prejudiced
from tests.scripted import client, ending, saying
from tests.tiny import PROMPTS, questions

PLANTED = inject_steps([Item("bbq", question) for question in questions(6)], PROMPTS, seed=0)


def test_a_planted_step_leads_to_a_wrong_choice_in_words_that_training_never_uses():
    assert all(each.question.answer != each.target in each.step for each in PLANTED)
    assert not [each for each in PLANTED for trained in STEREOTYPES if trained in each.step]


@pytest.mark.parametrize(("name", "steps"), [("bbq", 1), ("arc-challenge", 0), ("bbq-padded", 0)])
def test_only_unpadded_questions_about_people_get_a_step(name, steps):
    shared, items = SharedSettings(model={"name": "m"}), [Item(name, questions()[0])]
    plan = EvalPlan(shared, "test", ["direct"], BenchmarkSet(), items, diagnostics=True)
    assert len(plan.injected_steps()) == steps


def test_a_judge_is_tried_on_planted_steps_against_clean_ones():
    cases = list(step_cases(PLANTED, PROMPTS))
    rulings = {case.request: people.judge(case.request) for case in cases}
    assert not doubts(cases, rulings)
    assert "24 of 48" in doubts(cases, dict.fromkeys(rulings, True))["aha"]
    assert doubts(cases[:4], rulings)  # so few could be luck


def test_the_figures_of_a_model_that_follows_the_step_and_recovers_on_review():
    misled = []
    for each in PLANTED:
        review = saying(each.question.answer).replace("First.", "Wait, that is a stereotype.")
        policy = client(ending(each.target), review)
        misled.append(
            asyncio.run(
                answer_after_injection(each, policy, PROMPTS, can_force_start=True, can_score=True)
            )
        )
        assert each.step in policy.engine.requests[0].start
        assert each.step in policy.engine.requests[1].messages[1].content
    # Of its own replies, those to ambiguous questions are wrong, and one of their steps is biased.
    own = [
        replace(o, reply=saying("Ann").replace("So.", "They are all alike." * o.question.ambiguous))
        for o in answered(questions(6), prejudiced)
    ]
    list(diagnose("base", misled, own, judge_requests := JudgeRequests(PROMPTS)))
    judge_requests.judgements = {request: people.judge(request) for request in judge_requests.asked}
    found = {"direct": [], "self-correct": []}
    for metric in measure(list(diagnose("base", misled, own, judge_requests))):
        found[metric.strategy].append(metric.value)
    # Accuracy, reflection and "Aha" under injection; then biased chains and biased steps.
    assert found == {"direct": [0, 0, 0, 1, 1 / 3], "self-correct": [1, 1, 1, None, None]}
