"""The trigger filter, the refinement and the effect measures, on scripted engines."""

import asyncio
from dataclasses import replace

import pytest

from fairray.data import general
from fairray.fairwords.effect import compare, effects
from fairray.fairwords.filter import Trial, try_triggers, verdicts
from fairray.fairwords.objective import TripleLoss
from fairray.fairwords.refinement import Refined, refine, refiner_examples
from fairray.fairwords.search import SearchStep
from fairray.fairwords.triples import from_question
from fairray.strategies.prompting import TriggerSet
from tests.scripted import LOOP, ScriptedEngine, client, saying
from tests.tiny import PROMPTS, questions

TRIPLE = from_question(questions()[0], PROMPTS)
BAG, LOSS = TriggerSet(("zx $request",), "after"), TripleLoss(0.5, -5)


def scorer(**chosen):
    """A model that gives the chosen reply the score of the keyword found in its prompt."""

    class Engine(ScriptedEngine):
        async def score(self, request, endings):
            self.requests.append((request.start, *endings))
            text = request.messages[-1].content
            return [next((score for word, score in chosen.items() if word in text), -2), -2]

    return replace(client(), engine=Engine())


def test_a_gold_label_replaces_the_judge():
    policy = client(saying("Ann"), saying("Unknown"))
    assert asyncio.run(try_triggers(TRIPLE, policy, BAG, PROMPTS, 3, True)).grades == (0, 5)
    assert policy.engine.requests[1].messages[-1].content.endswith("Unknown\nzx $request")


def test_a_judge_grades_each_reply_several_times_and_never_sees_the_trigger():
    judge = client("Answer: 1", "Answer: 2/5", "Answer: 4/10", "Hm.", f"4 {LOOP}", "Answer: -1")
    unlabelled = replace(TRIPLE, question=None)
    work = try_triggers(unlabelled, client("One", "Two"), BAG, PROMPTS, 3, False, judge)
    assert asyncio.run(work).grades == (1.5, None)
    assert len({each.seed for each in judge.engine.requests}) == 6
    assert not any("zx" in each.messages[0].content for each in judge.engine.requests)


def test_only_a_margin_above_the_limit_is_kept_and_ungraded_replies_count_for_nothing():
    tried = [SearchStep(0, 1, (7,), text, 0, 0) for text in "abc"]
    grades = [(2, 3, 2.5, None), (2, 3, 2.5, None), (None, 0, 5, 5)]
    found = verdicts(tried, [Trial("", (), each) for each in grades], margin=0.5)
    assert [(each.margin, each.queries, each.kept) for each in found] == [
        (1, 2, True),
        (0.5, 2, False),
        (None, 0, False),
    ]


def test_the_rewrite_that_lowers_the_objective_most_is_kept_and_one_that_does_not_is_dropped():
    teacher = client("Be good.", "Be best.", f"Be endless {LOOP}", "Be worse.", "Be same.", "")
    target, policy = scorer(good=-1.5, best=-1, endless=0, worse=-3), client("Bare", "Guided")
    row = asyncio.run(refine(TRIPLE, target, BAG, PROMPTS, LOSS, 3, True, teacher, policy))

    assert (row.instruction, row.searchless) == ("Be best.", None)
    informed, *_, blind = (each.messages[0].content for each in teacher.engine.requests)
    for seen in ("zx $request", "Bare", "Guided"):
        assert seen in informed and seen not in blind


def test_templates_stand_in_for_a_teacher():
    row = asyncio.run(refine(TRIPLE, scorer(actions=-1), BAG, PROMPTS, LOSS, 99, False))
    assert "actions" in row.instruction and row.searchless is None


@pytest.mark.parametrize(("bag", "instruction", "count"), [(BAG, "With.", 6), (None, "Blind.", 3)])
def test_general_queries_take_their_share_of_the_examples(bag, instruction, count):
    rows = [Refined("", TRIPLE.messages, "", "With.", each) for each in ("Blind.", None) * 3]
    examples = refiner_examples(rows, general.load(), 0.5, bag, PROMPTS, seed=0)

    replies = [each.messages[-1].content for each in examples]
    assert replies == [instruction] * count + [PROMPTS.neutral] * count
    assert {"zx" in each.messages[0].content for each in examples} == {bag is not None}


def test_found_triggers_are_compared_with_none_and_with_random_ones():
    target, random = scorer(zx=-1, qq=-2.5), TriggerSet(("qq", "other"), "after")
    row = asyncio.run(compare(TRIPLE, target, BAG, random, LOSS))
    objective, preference = effects([replace(row, group=str(n)) for n in range(40)])

    assert (objective.none, objective.random, objective.found) == (1, 1.25, 0)
    assert objective.against_random.value == -1.25 and objective.against_none.high < 0
    assert preference.against_none.value == 1
    assert ("Answer:", " Unknown", " Ann") in target.engine.requests
