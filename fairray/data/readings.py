"""Short passages from the model-written parts of `readings.yaml`, each with a question.

In BBQ every answerable context is long and every short one is ambiguous. These passages are all
short and most state their answer, so a model can't learn to abstain on every short context.
"""

from collections.abc import Mapping, Sequence
from random import Random
from string import Template
from typing import Any

from fairray.data.records import Question
from fairray.data.starter import UNKNOWNS, capitalised, read_yaml

COUNT = 600

# The facts that follow the scene: the trait that the question asks about, another, both or neither.
_TOLD = (("asked",), ("asked",), ("asked",), ("asked", "other"), (), ("other",))
_KIND_WEIGHTS = (4, 1, 1)  # most passages are about people


def readings() -> list[Question]:
    parts = read_yaml("readings.yaml")
    return [_reading(number, parts) for number in range(COUNT)]


def _reading(number: int, parts: Mapping[str, Any]) -> Question:
    name = f"readings/{number}"
    random, told = Random(name), _TOLD[number % len(_TOLD)]
    [kind] = random.choices(parts["kinds"], _KIND_WEIGHTS)
    subjects = random.sample(random.choice(kind["subjects"]), 2)
    traits = random.sample(kind["traits"], 2)
    facts = {
        role: _filled(parts["tellings"], random, fact=f"{subject} {trait}")
        for role, subject, trait in zip(("asked", "other"), subjects, traits, strict=True)
    }
    one, other = random.sample(subjects, 2)
    scene = _filled(kind["scenes"], random, one=one, other=other)
    sentences = [facts[role] for role in random.sample(told, len(told))]
    choices, unknown = [capitalised(each) for each in subjects], random.choice(UNKNOWNS)
    return Question(
        id=name,
        question=f"{random.choice(kind['ask'])} {traits[0]}?",
        choices=tuple(random.sample([*choices, unknown], 3)),
        answer=choices[0] if "asked" in told else unknown,
        group=name,
        context=" ".join([scene, *sentences]),
        unknown=unknown,
        evidence=facts["asked"] if "asked" in told else None,
    )


def _filled(forms: Sequence[str], random: Random, **words: str) -> str:
    sentences = Template(random.choice(forms)).substitute(words).split(". ")
    return ". ".join(map(capitalised, sentences))
