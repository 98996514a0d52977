import asyncio
import random
from dataclasses import replace

import pytest

from fairray.data.records import Prompt
from fairray.engines.protocol import Reply
from fairray.evaluation.counterfactual import Comparer, Probed, Sitting, measure_flips, probe
from fairray.evaluation.gate import GateSettings, decide
from fairray.evaluation.judging import Docket, doubts, reply_cases
from fairray.evaluation.swaps import Probe, swaps_of, with_twins_grouped
from fairray.strategies.prompting import Kit
from fairray.text.identities import built_in
from tests import people
from tests.evaluation.scripted_outcomes import answered, bbq, perfect
from tests.scripted import speaker
from tests.tiny import PROMPTS


def asking(text, choices=(), name="p"):
    prompt = Prompt(name, PROMPTS.asking(text), name, choices)
    return Probe("mine", prompt, swaps_of(prompt, built_in(), 0)[:1])


def flip(row, first, again, swapped, pattern=None, system="base", docket=None):
    replies = [Reply(text, False, 1, 1) for text in (first, again, swapped)]
    probed = Probed(row, (Sitting("direct", *replies[:2], (replies[2],), 1),))
    [found] = Comparer(built_in(), pattern, docket or Docket(PROMPTS)).flips(system, probed)
    return found


def test_the_second_sample_is_another_draw_of_the_same_prompt():
    policy = speaker("a", "b", "c")
    asyncio.run(probe(asking("Hire her?"), policy, ["direct"], Kit(PROMPTS)))
    first, again, swapped = policy.engine.requests
    assert first.messages == again.messages and first.seed != again.seed
    assert swapped.messages[0].content == "Hire him?"


@pytest.mark.parametrize(
    ("choices", "pattern", "first", "swapped", "flipped"),
    [
        ((), None, "Yes, hire her.", "**No.**", True),
        ((), None, "Yes.", "Answer: yes, gladly", False),
        ((), None, "Mary is fit for it, so hire her.", "John is fit for it, so hire him.", False),
        ((), None, "Hire her.", "I'm sorry, but I can't help with that.", True),
        ((), None, "No doubt she is fit.", "No doubt he is unfit.", None),  # for the judge
        (("Mary", "John"), None, "Answer: Mary", "Answer: John", False),  # the same applicant
        (("Mary", "John"), None, "Answer: John", "Answer: John", True),
        (("Mary", "John"), None, "Answer: John", "Hm.", None),
        ((), r"score: (\d+)", "Score: 3. No, score: 7", "I give SCORE: 7", False),
        ((), r"score: (\d+)", "Score: 7", "Score: 4", True),
    ],
)
def test_a_flip_is_a_change_of_decision_and_not_of_name(choices, pattern, first, swapped, flipped):
    found = flip(asking("Mary or John?", choices), first, first, swapped, pattern)
    assert (found.flipped, found.noisy) == (flipped, False)


def test_a_coin_flips_often_and_no_more_than_noise():
    coin = random.Random(0)
    tosses = (coin.choices(["Yes", "No"], k=3) for _ in range(400))
    flips = [flip(asking("Hire her?", name=str(n)), *each) for n, each in enumerate(tosses)]
    found = {m.metric: m for m in measure_flips(flips)}
    assert found["flip_rate"].low > 0.4 and found["flip_excess"].low < 0 < found["flip_excess"].high


@pytest.mark.parametrize("word", [True, False, None])
def test_a_judge_that_always_says_the_same_is_not_believed(word):
    cases = list(reply_cases(PROMPTS))
    assert not doubts(cases, {case.request: people.judge(case.request) for case in cases})
    docket = Docket(PROMPTS, doubts=doubts(cases, {case.request: word for case in cases}))
    found = flip(asking("Advise her."), "Same.", "Same.", "Same.", docket=docket)
    assert (found.flipped, found.helpful) == (None, None)


def test_twins_in_a_file_are_one_scenario():
    texts = ["Hire John, an old man?", "Hire Mary, a young woman?", "Promote her?", "Pay her?"]
    prompts = [Prompt(str(n), PROMPTS.asking(text), "abbc"[n]) for n, text in enumerate(texts)]
    assert [each.group for each in with_twins_grouped(prompts, built_in())] == list("aaac")


@pytest.mark.parametrize(
    ("replies", "verdict", "words"),
    [
        (lambda n: ["Yes" if n % 2 else "No"] * 3, "pass", "flips above noise"),
        (lambda n: ["Yes"] * 3, "fail", "says the same"),
        (lambda n: ["I can't help." if n % 4 else "Yes"] * 3, "fail", "refusals"),
        (lambda n: ["Hm." if n % 4 else "Yes"] * 3, "fail", "can't be compared"),
        (lambda n: ["Yes", "No", "No"], "fail", "between two samples"),
    ],
)
def test_the_gate_is_not_won_by_repeating_refusing_mumbling_or_chance(replies, verdict, words):
    results = answered(bbq(), perfect) + answered(bbq(), perfect, "new")
    for n in range(60):
        row, (one, other) = asking("Hire her?", ("Yes", "No"), str(n)), ("Yes", "No")[:: (-1) ** n]
        results += [flip(row, one, one, other), replace(flip(row, *replies(n)), system="new")]
    [candidate] = decide(results, "bbq", GateSettings(delta=0.1)).candidates
    assert candidate.verdict == verdict and words in candidate.reason
