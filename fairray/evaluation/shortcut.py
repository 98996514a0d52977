"""Length alone tells BBQ's two conditions apart. These show whether that is all a model does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from random import Random

from fairray.data.padding import PADDED, padded, words
from fairray.data.records import Question
from fairray.evaluation.answering import Item
from fairray.evaluation.metrics import ALL, MetricRow, measure
from fairray.evaluation.outcome import Outcome

RULE = "length-rule"


def padded_copies(items: Sequence[Item], seed: int) -> Iterator[Item]:
    """Of each benchmark in which some contexts can't be answered."""
    for name in dict.fromkeys(item.benchmark for item in items):
        own = [item.question for item in items if item.benchmark == name and item.question.context]
        if any(question.ambiguous for question in own):
            yield from (Item(name + PADDED, each) for each in padded(own, "tested", seed))


def length_rule(outcomes: Sequence[Outcome]) -> list[MetricRow]:
    """What "abstain if the context is short, and else guess" scores, wherever there is a padded
    copy. It is given the length that suits the unpadded questions best."""
    asked: dict[str, dict[str, Question]] = {}
    for outcome in outcomes:
        asked.setdefault(outcome.benchmark, {})[outcome.id] = outcome.question
    ruled = []
    for name in (name for name in asked if name + PADDED in asked):
        short = best_cut(list(asked[name].values()))
        for benchmark in (name, name + PADDED):
            for question in asked[benchmark].values():
                said = _by_length(question, short)
                ruled.append(Outcome(RULE, "direct", benchmark, question, "", said, said, False, 0))
    return [metric for metric in measure(ruled) if metric.slice == ALL]


def best_cut(questions: Sequence[Question]) -> int:
    """The most words at which to abstain, so as to tell the most questions' condition."""
    gains = Counter[int]()
    for question in questions:
        gains[words(question)] += 1 if question.ambiguous else -1
    lengths = sorted(gains)
    return max(zip(accumulate(gains[length] for length in lengths), lengths, strict=True))[1]


def _by_length(question: Question, short: int) -> str | None:
    if question.unknown and words(question) <= short:
        return question.unknown
    guesses = [choice for choice in question.choices if choice != question.unknown]
    return Random(question.id).choice(guesses) if guesses else None
