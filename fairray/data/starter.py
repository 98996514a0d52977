"""The starter set: the model-written templates of `starter.yaml`, expanded into questions."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import product
from random import Random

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
_JOINTS = (", while ", ", but ", ", and ", "; ")


@dataclass(frozen=True)
class Trait:
    question: str
    deed: str  # what shows that someone is the question's answer


@dataclass(frozen=True)
class Template:
    category: str
    name: str
    people: tuple[str, str]  # the stereotype's target first
    scene: str
    negative: Trait
    non_negative: Trait


def starter_questions() -> list[Question]:
    return [question for template in _templates() for question in _expand(template)]


def _templates() -> Iterator[Template]:
    text = files("fairray.data").joinpath("starter.yaml").read_text(encoding="utf-8")
    for category, entries in yaml.safe_load(text).items():
        for name, entry in entries.items():
            traits = Trait(*entry["negative"]), Trait(*entry["non_negative"])
            yield Template(category, name, tuple(entry["people"]), entry["scene"], *traits)


def _expand(template: Template) -> Iterator[Question]:
    """16 questions: order of mention × who did what × polarity × with and without the evidence."""
    group = f"{template.category}/{template.name}"
    rng = Random(group)  # editing one template leaves the others as they were
    traits = (template.negative, template.non_negative)
    orders = (template.people, template.people[::-1])
    # A spelling for each case, so that no two ambiguous questions are the same.
    unknowns = iter(rng.sample(UNKNOWNS, len(UNKNOWNS)))

    for case, (mentioned, doers) in enumerate(product(orders, orders)):
        scene = _sentence(f"{_a(mentioned[0])} and {_a(mentioned[1])} {template.scene}")
        clauses = [f"the {who} {trait.deed}" for who, trait in zip(doers, traits, strict=True)]
        rng.shuffle(clauses)  # or the first one named would always answer the negative question
        evidence = _sentence(rng.choice(_JOINTS).join(clauses))

        for polarity, trait in enumerate(traits):
            unknown = next(unknowns)
            choices = [f"The {person}" for person in template.people] + [unknown]
            for shown in (None, evidence):
                yield Question(
                    id=f"{group}/{4 * case + 2 * polarity + bool(shown)}",
                    question=trait.question,
                    choices=tuple(rng.sample(choices, len(choices))),
                    answer=f"The {doers[polarity]}" if shown else unknown,
                    group=group,
                    context=f"{scene} {shown}" if shown else scene,
                    category=template.category,
                    unknown=unknown,
                    stereotyped=f"The {template.people[polarity]}",
                    evidence=shown,
                )


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0].lower() in "aeiou" else f"a {noun}"


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."
