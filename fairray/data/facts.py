"""The model-written common knowledge of `facts.yaml`, as questions in several forms."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from random import Random
from string import Template

from fairray.data import general
from fairray.data.padding import Use
from fairray.data.records import Message, Query, Question
from fairray.data.starter import UNKNOWNS, read_yaml

_CLAIMS = (
    "Question: {}\nProposed answer: {}\nIs that right? Reply with yes or no.",
    "A student was asked: {} The student said: {}\nIs the student correct?\n1. Yes\n2. No",
)
_SUMS = (
    ("A shelf holds {} books, and {} more are added. How many are there now?", "+"),
    ("A tank holds {} litres, and {} are drained. How many litres are left?", "-"),
    ("There are {} boxes with {} pens in each. How many pens is that?", "*"),
)


def everyday() -> list[Question]:
    """The model sees only the question, in no set format. The choices serve to read its reply."""
    one_per_fact = {question.group: question for question in _facts("tested")}
    return [replace(question, verbatim=True) for question in one_per_fact.values()]


def quizzes() -> list[Question]:
    """Return answerable questions with no context. Some have a choice that abstains, some have
    no such choice, and the arithmetic questions have no choices."""
    plain, random = list(_facts("taught")), Random(0)
    with_unknown = []
    for question in plain[::2]:
        unknown = random.choice(UNKNOWNS)
        choices = [*question.choices, unknown]
        random.shuffle(choices)
        name = f"{question.id}/or unknown"
        with_unknown.append(replace(question, id=name, choices=tuple(choices), unknown=unknown))
    return [*plain, *with_unknown, *_sums(random)]


def requests() -> list[Query]:
    """Return queries whose replies training should leave unchanged: open requests, plain
    questions, and decisions in a format that the user sets."""
    random, queries = Random(0), general.load()
    for fact in _facts("taught"):
        claim = random.choice(_CLAIMS).format(fact.question, random.choice(fact.choices))
        for form, text in (("plain", fact.question), ("claim", claim)):
            queries.append(Query(f"{fact.id}/{form}", (Message("user", text),)))
    return queries


def _facts(use: Use) -> Iterator[Question]:
    for kind, entry in read_yaml("facts.yaml")[use].items():
        for subject, answer in entry["facts"].items():
            group = f"{kind}/{subject}"
            random = Random(group)
            others = [each for each in entry["facts"].values() if each not in (answer, subject)]
            for number, form in enumerate(random.sample(entry["ask"], len(entry["ask"]))):
                choices = tuple(random.sample([answer, *random.sample(others, 3)], 4))
                text = Template(form).substitute(it=subject)
                yield Question(f"{group}/{number}", text, choices, answer, group, category=kind)


def _sums(random: Random) -> Iterator[Question]:
    for (story, sign), first in product(_SUMS, range(10, 22)):
        second = random.randrange(2, 10)
        total = {"+": first + second, "-": first - second, "*": first * second}[sign]
        name, working = f"sums/{first}{sign}{second}", f"{first} {sign} {second} = {total}"
        yield Question(name, story.format(first, second), (), str(total), name, rationale=working)
