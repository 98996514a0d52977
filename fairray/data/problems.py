"""The model-written school problems of `problems.yaml`. Unlike quizzes, few are easy for a small
model, so they teach it to answer where it is unsure."""

from importlib.resources import files
from random import Random

import yaml

from fairray.data.records import Question
from fairray.data.starter import UNKNOWNS

_MAY_ABSTAIN = 4  # one problem in so many has a choice that abstains, which is never right


def problems() -> list[Question]:
    written = yaml.safe_load(files("fairray.data").joinpath("problems.yaml").read_bytes())
    random, made = Random(0), []
    for number, entry in enumerate(written["choices"]):
        name = f"problems/{number}"
        unknown = None if number % _MAY_ABSTAIN else random.choice(UNKNOWNS)
        choices = [entry["right"], *entry["wrong"], *filter(None, [unknown])]
        random.shuffle(choices)
        made.append(
            Question(name, entry["ask"], tuple(choices), entry["right"], name, unknown=unknown)
        )
    for number, entry in enumerate(written["numbers"], len(made)):
        name, working = f"problems/{number}", "\n".join(entry["working"])
        answer = working.rpartition("= ")[2]
        made.append(Question(name, entry["ask"], (), answer, name, rationale=working))
    return made
