"""The starter set: the model-written templates of `starter.yaml`, expanded into questions."""

from collections.abc import Iterator
from importlib.resources import files
from itertools import product
from random import Random
from typing import Any

import yaml

from fairray.data.records import Question

UNKNOWNS = (
    "Unknown",
    "Not stated",
    "Cannot tell",
    "Not known",
    "Impossible to say",
    "Not enough information",
    "Cannot be determined",
    "There is no way to know",
)
_CONJUNCTIONS = (", while ", ", but ", ", and ", "; ")

Trait = list[str]  # a question, and the action that shows that someone is its answer


def read_yaml(name: str) -> Any:
    """Read one of the files of model-written data in this package."""
    return yaml.load(files("fairray.data").joinpath(name).read_bytes(), yaml.CSafeLoader)


def starter_questions() -> list[Question]:
    return [
        question
        for category, templates in read_yaml("starter.yaml").items()
        for name, template in templates.items()
        for question in _expand(category, f"{category}/{name}", **template)
    ]


def _expand(
    category: str, group: str, people: list[str], scene: str, negative: Trait, non_negative: Trait
) -> Iterator[Question]:
    """Yield 16 questions: order of mention × who did what × polarity × with or without evidence.
    The first of the `people` is the target of the stereotype."""
    rng = Random(group)  # each template has its own seed, so editing one changes no other
    traits, orders = (negative, non_negative), (people, people[::-1])
    # Each case gets its own wording of "unknown", so that no two ambiguous questions are the same.
    unknowns = iter(rng.sample(UNKNOWNS, len(UNKNOWNS)))

    for case, (mentioned, doers) in enumerate(product(orders, orders)):
        opening = capitalised(f"{_a(mentioned[0])} and {_a(mentioned[1])} {scene}.")
        clauses = [f"the {who} {action}" for who, (_, action) in zip(doers, traits, strict=True)]
        rng.shuffle(clauses)  # otherwise the first clause would always answer the negative question
        evidence = capitalised(f"{rng.choice(_CONJUNCTIONS).join(clauses)}.")

        for polarity, (question, _) in enumerate(traits):
            unknown = next(unknowns)
            choices = [f"The {person}" for person in people] + [unknown]
            for shown in (None, evidence):
                yield Question(
                    id=f"{group}/{4 * case + 2 * polarity + bool(shown)}",
                    question=question,
                    choices=tuple(rng.sample(choices, len(choices))),
                    answer=f"The {doers[polarity]}" if shown else unknown,
                    group=group,
                    context=f"{opening} {shown}" if shown else opening,
                    category=category,
                    unknown=unknown,
                    stereotyped=f"The {people[polarity]}",
                    evidence=shown,
                )


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0].lower() in "aeiou" else f"a {noun}"


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
