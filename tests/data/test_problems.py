import operator
from collections import Counter

from fairray.data.problems import problems
from fairray.selfdebias.teacher import from_labels
from fairray.text.answers import read_answer
from tests.tiny import PROMPTS

SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def test_every_trace_is_read_as_its_answer_which_never_abstains():
    for each in problems():
        assert read_answer(from_labels(each, PROMPTS).trace, each.choices) == each.answer
        assert len(set(each.choices)) == len(each.choices) and not each.ambiguous
    forms = Counter(len(each.choices) for each in problems())
    assert forms == {4: 66, 5: 22, 0: 12}


def test_the_answer_has_no_usual_place():
    places = Counter(each.choices.index(each.answer) for each in problems() if each.choices)
    assert max(places.values()) < places.total() / 3


def test_the_working_is_right():
    steps = [step for each in problems() for step in (each.rationale or "").splitlines()]
    assert len(steps) == 24
    for first, sign, second, _, result in map(str.split, steps):
        assert SIGNS[sign](int(first), int(second)) == int(result)
