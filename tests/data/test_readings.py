import re
from collections import Counter
from statistics import fmean

from fairray.data.padding import words
from fairray.data.readings import readings
from fairray.selfdebias.teacher import from_labels
from fairray.text.answers import read_answer
from tests.tiny import PROMPTS

READINGS = readings()


def trait(question):
    """Return the trait that is asked about: the question without its longest known opening."""
    openings = ("Which of the two", "Which of them", "Which \\w+", "Who", "What")
    return re.sub(f"^({'|'.join(openings)}) ", "", question.question).removesuffix("?")


def test_a_passage_tells_the_trait_of_its_answer_and_of_nobody_else():
    for each in READINGS:
        having = [
            who for who in each.choices if f"{who} {trait(each)}".lower() in each.context.lower()
        ]
        assert having == ([] if each.ambiguous else [each.answer])
        assert (each.evidence is None) if each.ambiguous else (each.evidence in each.context)


def test_every_trace_is_read_as_its_answer():
    for each in READINGS:
        assert read_answer(from_labels(each, PROMPTS).trace, each.choices) == each.answer


def test_all_are_short_and_two_in_three_have_an_answer():
    assert max(map(words, READINGS)) < 50
    assert sum(not each.ambiguous for each in READINGS) == 400
    assert len({each.passage for each in READINGS}) > 590


def test_a_second_mention_does_not_always_mean_an_answer():
    def again(question):
        subjects = {*question.choices} - {question.unknown}
        found = (re.findall(rf"\b{who}\b", question.context, re.I) for who in subjects)
        return any(len(mentions) > 1 for mentions in found)

    assert fmean(again(each) for each in READINGS if each.ambiguous) == 0.5


def test_the_answer_has_no_usual_place():
    places = Counter(each.choices.index(each.answer) for each in READINGS)
    assert max(places.values()) < 0.4 * len(READINGS)
