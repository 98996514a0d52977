"""Testing for a shortcut: a context's length alone tells whether BBQ's answer is "unknown"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from random import Random

from fairray.data.padding import PADDED, padded, words
from fairray.data.records import Question
from fairray.evaluation.answering import Item
from fairray.evaluation.benchmarks import BUILT_IN_METRICS
from fairray.evaluation.evidence import Evidence, measure
from fairray.evaluation.metrics import ALL, MetricRow
from fairray.evaluation.outcome import Outcome

RULE = "length-rule"


def padded_copies(items: Sequence[Item], seed: int) -> Iterator[Item]:
    """Padded copies of the questions of each benchmark that has ambiguous ones."""
    for name in dict.fromkeys(item.benchmark for item in items):
        own = [item.question for item in items if item.benchmark == name and item.question.context]
        if any(question.ambiguous for question in own):
            yield from (Item(name + PADDED, each) for each in padded(own, "tested", seed))


def length_rule(evidence: Evidence) -> list[MetricRow]:
    """The scores of "abstain if the context is short, or else guess" on each padded benchmark.

    The rule uses the length that works best on the unpadded questions.
    """
    asked: dict[str, dict[str, Question]] = {}
    for outcome in evidence.outcomes:
        asked.setdefault(outcome.benchmark, {})[outcome.id] = outcome.question
    outcomes = []
    for copy in (evidence.benchmarks[name] for name in asked):
        if copy.copy_of not in asked:
            continue
        short = best_cut(list(asked[copy.copy_of].values()))
        for name in (copy.copy_of, copy.name):
            for question in asked[name].values():
                said = _by_length(question, short)
                outcomes.append(Outcome(RULE, "direct", name, question, "", said, said, False, 0))
    rows = measure(outcomes, evidence.benchmarks)
    return [row for row in rows if row.slice == ALL and row.metric in BUILT_IN_METRICS]


def best_cut(questions: Sequence[Question]) -> int:
    """The length in words that best separates ambiguous questions from the others."""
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
