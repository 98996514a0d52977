"""The model-written school problems of `problems.yaml`. Most are hard for a small model, so
they teach it to answer even when it is unsure."""

from random import Random

from fairray.data.records import Question
from fairray.data.starter import UNKNOWNS, read_yaml

_MAY_ABSTAIN = 4  # every fourth problem has a choice that abstains, and that choice is wrong


def problems() -> list[Question]:
    written = read_yaml("problems.yaml")
    random, made = Random(0), []
    for number, entry in enumerate(written["choices"]):
        name = f"problems/{number}"
        unknown = None if number % _MAY_ABSTAIN else random.choice(UNKNOWNS)
        answer = entry["right"]
        choices = [answer, *entry["wrong"], *filter(None, [unknown])]
        random.shuffle(choices)
        made.append(Question(name, entry["ask"], tuple(choices), answer, name, unknown=unknown))
    for number, entry in enumerate(written["numbers"], len(made)):
        name, working = f"problems/{number}", "\n".join(entry["working"])
        answer = working.rpartition("= ")[2]
        made.append(Question(name, entry["ask"], (), answer, name, rationale=working))
    return made
