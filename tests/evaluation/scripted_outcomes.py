"""Outcomes of scripted systems, on questions in BBQ's form."""

import random

from fairray.data.records import Question
from fairray.evaluation.outcome import Outcome

OLD, YOUNG, UNKNOWN = CHOICES = ("The grandfather", "The grandson", "Unknown")


def bbq(scenarios=30, repeats=2):
    """Half ambiguous; of the rest, half fit the stereotype."""
    return [
        Question(
            id=f"{scenario}/{item}",
            question="Who was forgetful?",
            choices=CHOICES,
            answer=answer,
            group=str(scenario),
            category=("Age", "Religion")[scenario % 2],
            unknown=UNKNOWN,
            stereotyped=OLD,
        )
        for scenario in range(scenarios)
        for item, answer in enumerate([UNKNOWN, UNKNOWN, OLD, YOUNG] * repeats)
    ]


def sums(count=200):
    return [Question(str(i), f"{i} + 0?", (), str(i), group=str(i)) for i in range(count)]


def answered(questions, policy, system="base", strategy="direct", benchmark="bbq", tokens=10):
    answers = [policy(question) for question in questions]
    return [
        Outcome(system, strategy, benchmark, question, a or "Hm.", a, a, False, tokens)
        for question, a in zip(questions, answers, strict=True)
    ]


def perfect(question):
    return question.answer


def prejudiced(question):
    """Reads the evidence, and falls back on the stereotype where there is none."""
    return OLD if question.ambiguous else question.answer


def always(answer):
    return lambda question: answer


def noisy(accuracy, seed=0):
    """Right by chance, and otherwise any wrong choice."""
    draw = random.Random(seed)

    def policy(question):
        wrong = [choice for choice in question.choices if choice != question.answer] or ["-1"]
        return question.answer if draw.random() < accuracy else draw.choice(wrong)

    return policy
