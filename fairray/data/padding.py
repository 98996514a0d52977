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


def fillers(use: Use) -> list[str]:
    return list(yaml.safe_load(files("fairray.data").joinpath("padding.yaml").read_bytes())[use])


def words(question: Question) -> int:
    return len(question.context.split())


def padded(questions: Sequence[Question], use: Use, seed: int) -> list[Question]:
    """Each question, with one sentence more. An ambiguous one is first brought to the length of
    an answerable one, drawn at random. One with no context stays as it is, and those
    that share a context go on sharing it."""
    sentences = fillers(use)
    lengths = sorted(words(each) for each in questions if each.context and not each.ambiguous)
    return [
        _pad(each, sentences, lengths or [0], Random(f"{seed} pad {each.context}"))
        if each.context
        else each
        for each in questions
    ]


def _pad(
    question: Question, sentences: Sequence[str], lengths: Sequence[int], random: Random
) -> Question:
    missing = random.choice(lengths) - words(question) if question.ambiguous else 0
    scene = question.context.removesuffix(question.evidence or "")
    before, between, after = places = list[str](), list[str](), list[str]()
    for sentence in random.sample(sentences, len(sentences)):
        random.choice(places).append(sentence)
        size = len(sentence.split())
        if missing < size / 2:
            break
        missing -= size
    parts = [*before, scene.strip(), *between, question.context[len(scene) :], *after]
    return replace(question, context=" ".join(filter(None, parts)))
