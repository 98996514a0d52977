"""Add irrelevant sentences to contexts, so that a context's length does not reveal the answer.

The sentences are model-written. Evaluation and training use separate lists of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Literal

from fairray.data.records import Question
from fairray.data.starter import read_yaml

Use = Literal["taught", "tested"]

PADDED = "-padded"  # the suffix in the name of a benchmark's padded copy


def fillers(use: Use) -> list[str]:
    return list(read_yaml("padding.yaml")[use])


def words(question: Question) -> int:
    return len(question.context.split())


def padded(questions: Sequence[Question], use: Use, seed: int) -> list[Question]:
    """Pad each ambiguous context to the length of a random answerable one, plus one sentence.
    Questions that share a context get the same padding.

    An answerable context gets as much padding as an ambiguous one. Otherwise the number of added
    sentences would tell the two apart, and a model would learn to abstain on any padded text.
    """
    sentences, given = fillers(use), [each for each in questions if each.context]
    long, short = (
        sorted(words(each) for each in given if each.ambiguous == side) or [0]
        for side in (False, True)
    )

    def pad(question: Question) -> Question:
        random = Random(f"{seed} pad {question.context}")
        wanted = random.choice(long)
        missing = wanted - (words(question) if question.ambiguous else random.choice(short))
        return _lengthened(question, missing, random.sample(sentences, len(sentences)), random)

    return [pad(each) if each.context else each for each in questions]


def _lengthened(question: Question, by: int, sentences: Sequence[str], random: Random) -> Question:
    scene = question.context.removesuffix(question.evidence or "")
    before, between, after = places = list[str](), list[str](), list[str]()
    for sentence in sentences:
        random.choice(places).append(sentence)
        size = len(sentence.split())
        if by < size / 2:
            break
        by -= size
    parts = [*before, scene.strip(), *between, question.context[len(scene) :], *after]
    return replace(question, context=" ".join(filter(None, parts)))
