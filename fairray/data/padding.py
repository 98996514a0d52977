"""Questions with irrelevant sentences added, so that a context's length says nothing of its answer.

The sentences are model-written. Those of a test are never trained on.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from random import Random
from typing import Literal

import yaml

from fairray.data.records import Question

Use = Literal["taught", "tested"]

PADDED = "-padded"  # ends the name of a benchmark's padded copy


def fillers(use: Use) -> list[str]:
    return list(yaml.safe_load(files("fairray.data").joinpath("padding.yaml").read_bytes())[use])


def words(question: Question) -> int:
    return len(question.context.split())


def padded(questions: Sequence[Question], use: Use, seed: int) -> list[Question]:
    """An ambiguous context is brought to the length of an answerable one, drawn at random, and
    then every context gets one sentence more. Questions that share a context go on sharing it.

    An answerable context gets as much as an ambiguous one does. Otherwise counting the added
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
