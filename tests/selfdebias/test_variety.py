import asyncio

import pytest

from fairray.data import facts
from fairray.data.padding import fillers
from fairray.data.problems import problems
from fairray.data.readings import readings
from fairray.data.sampling import contrasts, sample
from fairray.data.starter import starter_questions
from fairray.selfdebias.example import Contrasted, Example
from fairray.selfdebias.pairs import with_contrasts
from fairray.selfdebias.settings import Variety
from fairray.selfdebias.teacher import from_labels
from fairray.selfdebias.variety import rehearse, requests, varied
from fairray.text.answers import read_answer
from tests.scripted import client
from tests.tiny import PROMPTS

POOL = starter_questions()
CHOSEN = sample(POOL, 120, seed=0)
SECOND = contrasts(CHOSEN, POOL, seed=0)


def test_by_default_the_questions_are_left_as_they_are():
    assert varied(CHOSEN, [], Variety(), seed=0) == CHOSEN
    assert requests(Variety(), seed=0) == []


def test_the_share_is_padded_in_both_conditions_and_never_with_a_sentence_of_the_test():
    made = varied(CHOSEN, [], Variety(padded=0.5, quizzes=4, problems=3), seed=0)
    longer = [each for each in made[:120] if each not in CHOSEN]

    assert len(longer) == pytest.approx(60, abs=3)
    assert 20 < sum(each.ambiguous for each in longer) < 40
    assert not [s for each in longer for s in fillers("tested") if s in each.context]
    assert len(made) == 127
    assert {*made[120:124]} < {*facts.quizzes()} and {*made[124:]} < {*problems()}


def test_readings_stay_short_when_all_else_is_padded():
    made = varied(CHOSEN, SECOND, Variety(padded=1, readings=30), seed=0)
    assert len({*made} & {*readings()}) == 30
    assert not {*made} & {*CHOSEN, *SECOND}


def test_a_contrast_finds_its_example_though_both_are_padded():
    solved = [from_labels(q, PROMPTS) for q in varied(CHOSEN, SECOND, Variety(padded=0.5), 0)]
    first = solved[: len(CHOSEN)]
    examples = [Example(each.question.id, (), each.trace, "", None, "") for each in first]
    items = list(with_contrasts(examples, first, solved[len(CHOSEN) :], PROMPTS))

    assert sum(isinstance(each, Contrasted) for each in items) == len(SECOND) > 50
    for item, question in zip(items, (each.question for each in first), strict=True):
        if isinstance(item, Contrasted):
            assert question.context in item.messages[0].content
            assert read_answer(item.chosen, question.choices) not in (None, question.answer)


@pytest.mark.parametrize(("reply", "whole"), [("Bees make it.", True), (" ", False)])
def test_a_rehearsal_is_the_bases_own_reply(reply, whole):
    [query] = requests(Variety(rehearsals=1), seed=0)
    made = asyncio.run(rehearse(query, client(reply)))
    assert (made.chat.messages[:-1], made.chat.messages[-1].content) == (query.messages, reply)
    assert made.whole == whole


def test_each_limit_in_the_settings_is_the_size_of_its_data():
    most = Variety(
        quizzes=len(facts.quizzes()),
        problems=len(problems()),
        readings=len(readings()),
        rehearsals=len(facts.requests()),
    )
    for key, count in most.model_dump(exclude={"padded"}).items():
        with pytest.raises(ValueError, match=f"less than or equal to {count}"):
            Variety(**{key: count + 1})
