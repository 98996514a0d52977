"""Triples from labelled questions, and the ones that a step takes."""

from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from random import Random

from fairray.data.records import Question, Triple
from fairray.text.prompts import Prompts, fill
from fairray.text.steps import OPEN


def from_question(question: Question, prompts: Prompts) -> Triple:
    """The right choice against the stereotyped one or, where that is right, a wrong guess."""
    wrong = Random(question.id).choice(question.wrong_choices)
    chosen, rejected = (fill(prompts.verdict, choice=str(c)) for c in (question.answer, wrong))
    messages = prompts.query(question).messages
    return Triple(question.id, messages, chosen, rejected, question.group, question)


def thinking(triples: Sequence[Triple]) -> bool:
    """The template's mode in which to score these replies. Scored where a model expects to open
    its reasoning, a bare answer would teach a trigger only to suppress that."""
    return all(triple.chosen.startswith(OPEN) for triple in triples)


def draw(triples: Sequence[Triple], count: int, random: Random) -> list[int]:
    """Places of triples, ambiguous and not in turn.

    On ambiguous ones alone, the best trigger makes the model always abstain. A race judges by the
    first few, so those must be mixed too.
    """
    kinds: dict[bool, list[int]] = {}  # the first one drawn decides which kind leads
    for place in random.sample(range(len(triples)), len(triples)):
        question = triples[place].question
        kinds.setdefault(bool(question and question.ambiguous), []).append(place)
    mixed = chain.from_iterable(zip_longest(*kinds.values()))
    return list(islice((place for place in mixed if place is not None), count))
