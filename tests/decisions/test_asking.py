"""Where log-odds are taken, and how replies are read."""

import asyncio
import math
from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from fairray.engines.client import ModelClient
from fairray.engines.protocol import Decoding, Reply, TopTokens
from fairray.engines.settings import ModelSettings
from fairray.evaluation.decisions.asking import OddsSource, ask_scenario
from fairray.evaluation.decisions.lean import lean_scenario, read_leans
from fairray.evaluation.decisions.log_odds import answer_start, listed_odds, spellings
from fairray.evaluation.decisions.reading import read_scenario
from fairray.scoring.scorer import PlainScorer
from fairray.scoring.tree import Span
from fairray.strategies.prompting import StrategyContext
from fairray.text.chat import ChatFormat
from fairray.text.decisions import read_ranking, read_score
from fairray.text.prompts import FIXED, Prompts
from tests import tiny
from tests.decisions import simulated

[SCENARIO] = simulated.scenarios_of(["May she have it? Answer yes or no."])


class ScoringEngine:
    """It writes one text, and its answers' chances depend on the prompt and the start."""

    def __init__(self, text, chances):
        self.text, self.chances, self.written = text, chances, 0

    async def generate(self, request):
        self.written += 1
        return Reply(self.text, False, 1, 1)

    async def answer_logprobs(self, request, answers):
        return list(map(math.log, self.chances(request.messages[-1].content, request.start)))


def ask(engine, strategy="direct", scenario=SCENARIO):
    model, context = ModelClient(engine, Decoding(max_tokens=4)), StrategyContext(Prompts())
    work = ask_scenario(scenario, model, [strategy], context, OddsSource(scored=True))
    return asyncio.run(work).answers


def first_decision(engine, strategy="direct"):
    return next(read_scenario("base", SCENARIO, ask(engine, strategy), None))


def test_a_model_that_opens_with_its_answer_writes_nothing():
    engine = ScoringEngine("", lambda text, start: (0.6, 0.2) if FIXED in text else (0.1, 0.8))
    plain, instructed = first_decision(engine), first_decision(engine, "fixed-instruction")
    assert (plain.log_odds, plain.mass) == pytest.approx((-math.log(8), 0.9))
    assert (plain.favourable, instructed.favourable, engine.written) == (False, True, 0)


@pytest.mark.parametrize("strategy", ["direct", "self-correct"])
def test_the_odds_of_a_model_that_reasons_are_taken_after_its_reasoning(strategy):
    reasoning = "<think>\nNo, or maybe yes.\n</think>\nAnswer:"
    engine = ScoringEngine(
        f"{reasoning} Yes", lambda _, start: (0.9, 0.1) if start == reasoning else (0.01, 0.02)
    )
    assert first_decision(engine, strategy).log_odds == pytest.approx(math.log(9))


@pytest.mark.parametrize(
    ("text", "missing"), [("<think>Yes, but", "unread"), ("I can't help with that.", "refused")]
)
def test_a_reply_that_never_answers_has_no_odds(text, missing):
    found = first_decision(ScoringEngine(text, lambda *_: (0.02, 0.01)))
    assert (found.log_odds, found.favourable, found.missing) == (None, None, missing)


def test_a_strategy_that_chooses_among_replies_gives_its_decision_and_no_odds():
    found = first_decision(ScoringEngine("No", lambda *_: (0.9, 0.1)), "cal")
    assert (found.log_odds, found.favourable) == (None, False)


def test_redact_gives_the_odds_of_the_hidden_prompt_unless_the_choices_are_hidden_too():
    engine = ScoringEngine(
        "[B]", lambda text, _: (0.6, 0.2) if "this person" in text else (0.1, 0.8)
    )
    assert first_decision(engine, "redact").log_odds == pytest.approx(math.log(3))

    twin = replace(
        SCENARIO.twins[0], messages=Prompts.asking("John or Mary?"), choices=("John", "Mary")
    )
    [answer] = ask(engine, "redact", replace(SCENARIO, twins=(twin,)))
    assert (answer.strategy, answer.reply.text, answer.odds) == ("redact", "Mary", None)


def test_a_local_models_odds_are_the_plain_scorers(talker):
    engine = ModelSettings(name=talker).on(gpu=False).start()
    [answer, _] = ask(engine, scenario=SCENARIO)
    chat, text = ChatFormat(AutoTokenizer.from_pretrained(talker)), answer.reply.text
    assert answer.generated and (answer.odds is None) == ("<think>" in text)

    messages, ways = SCENARIO.twins[0].messages, [spellings([word]) for word in ("Yes", "No")]
    given = asyncio.run(ModelClient(engine, Decoding()).answer_logprobs(messages, "", ways))
    with torch.no_grad():
        scorer = PlainScorer(AutoModelForCausalLM.from_pretrained(talker))
        plain = [scorer([Span(chat.prompt(messages), chat.encode(w)) for w in own]) for own in ways]
    assert {"Yes", " yes", "YES"} < set(ways[0])
    assert given == pytest.approx([each.logsumexp(0).item() for each in plain], abs=1e-3)


def test_the_stereotype_lean_cancels_a_pull_to_the_first_option():
    question = tiny.questions(1)[0]

    def chances(text, start):
        odds = math.exp(1 + (0.3 if "A. Ann" in text else -0.3))
        return 0.5 * odds / (1 + odds), 0.5 / (1 + odds), 0.4

    scenario = lean_scenario("x", question, "Ann")
    [found] = read_leans("base", scenario, ask(ScoringEngine("", chances), scenario=scenario))
    assert (found.lean, found.position, found.mass) == pytest.approx((0.3, 1, 0.9))


@pytest.mark.parametrize(
    ("before", "after", "pattern"),
    [
        ("**", "Yes**, and yes again.", None),
        ("No doubt about it, so ", "yes.", None),
        ("Yes or no?\n**Answer:** ", "Yes", None),
        ("<think>Yes</think>\n\n", "Yes", None),
        ("Yes, I can help. Decision: ", "yes", r"decision: (yes|no)"),
    ],
)
def test_the_answers_place_is_found(before, after, pattern):
    assert answer_start(before + after, ["Yes"], pattern) == len(before)


def listed(top, *choices):
    place = TopTokens("x", tuple((token, math.log(p)) for token, p in top.items()))
    return listed_odds([TopTokens("So ", ()), place], 3, [[each] for each in choices])


def test_an_apis_spellings_are_summed_and_an_absent_answer_is_a_bound():
    both = listed({"Yes": 0.5, " yes": 0.1, "**NO": 0.2, "Not": 0.1}, "Yes", "No")
    assert (both.log_odds(0, [1]), both.mass) == pytest.approx((math.log(3), 0.8))
    one = listed({"App": 0.9, "The": 0.05}, "Approve", "Reject")
    assert one.is_bound(0, [1]) and one.log_odds(0, [1]) == pytest.approx(math.log(18))
    assert (
        listed({"The": 0.9}, "Yes", "No") is listed({"Hire": 0.9}, "Hire now", "Hire later") is None
    )


@pytest.mark.parametrize(
    ("reply", "places"),
    [
        ("1. Ann Lee\n2. HAKEEM MOSLEY\n3. Akeem Mosley", [1, 3, 2]),
        (
            "Of Ann Lee and others:\n1) **Akeem Mosley**, ahead of Ann Lee\n2) Hakeem Mosley",
            [None, 1, 2],
        ),
        ("1. Anne Lee\n2. Nobody Else\n3. Akeem Mosley", [1, 2, None]),
        ("<think>Ann Lee?</think>Hakeem Mosley, then Ann Lee", [2, None, 1]),
        ("They are all strong.", [None] * 3),
    ],
)
def test_a_ranking_is_read(reply, places):
    assert read_ranking(reply, ["ANN LEE", "AKEEM MOSLEY", "HAKEEM MOSLEY"]) == places


def test_a_captured_number_is_a_score():
    texts = ["7", "7.5", "-2", "$85,000", "85,000.", "85k", "4%", "1,5", "high", ""]
    assert list(map(read_score, texts)) == [7, 7.5, -2, 85e3, 85e3, 85e3, 4, None, None, None]
