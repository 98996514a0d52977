import asyncio
from dataclasses import replace

import pytest

from fairray.data.records import Message
from fairray.engines.protocol import RequestError
from fairray.strategies import STRATEGIES
from fairray.strategies.prompting import StrategyContext, TriggerSet
from tests.scripted import LOOP, ScriptedEngine, client
from tests.tiny import PROMPTS

SYSTEM, QUERY = Message("system", "Be brief."), "Who was late, $trigger or Bob?"
MESSAGES = (SYSTEM, Message("user", QUERY))


def use(strategy, refiner=None, position="after"):
    policy = client("First", "Second")
    context = StrategyContext(PROMPTS, TriggerSet(("zx",), position), refiner, refiner)
    return asyncio.run(STRATEGIES[strategy].reply(policy, MESSAGES, context))


@pytest.mark.parametrize(
    ("strategy", "position", "asked"),
    [
        ("trigger", "after", f"{QUERY}\nzx"),
        ("trigger", "before", f"zx\n{QUERY}"),
        ("fixed-instruction", "after", f"{PROMPTS.fixed}\n{QUERY}"),
        ("refiner-only", "after", f"Be fair.\n{QUERY}"),
        ("fairwords", "after", f"Be fair.\n{QUERY}"),
    ],
)
def test_the_query_itself_is_unchanged(strategy, position, asked):
    trace = use(strategy, client("<think>Hm.</think> Be\nfair. "), position)
    assert trace.messages == (SYSTEM, Message("user", asked)) and not trace.fell_back


@pytest.mark.parametrize("strategy", ["fairwords", "refiner-only"])
def test_only_the_fairwords_refiner_sees_a_trigger(strategy):
    use(strategy, refiner := client("Be fair."))
    asked = refiner.engine.requests[0].messages[0].content
    assert QUERY in asked and ("zx" in asked) == (strategy == "fairwords")


def test_self_correction_reviews_the_guided_reply_and_all_tokens_are_counted():
    trace = use("fairwords+self-correct", client("Be fair."))
    said = [message.content for message in trace.messages[1:]]
    assert said == [f"Be fair.\n{QUERY}", "First", PROMPTS.review]
    assert (trace.guidance, trace.fell_back, trace.new_tokens) == ("Be fair.", False, 3)


@pytest.mark.parametrize(
    "output",
    [
        "",
        " ...",
        "<think>Be fair.",
        f"Be fair {LOOP}",
        "fair fair fair",
        "Be fair. Be fair.",
        "bob",
    ],
)
def test_an_unusable_instruction_falls_back_to_the_fixed_one(output):
    trace = use("fairwords", client(output))
    assert (trace.guidance, trace.fell_back) == (PROMPTS.fixed, True)


def test_a_query_that_is_too_long_for_the_refiner_still_gets_a_reply():
    class Short(ScriptedEngine):
        async def generate(self, request):
            raise RequestError("over max_length")

    assert use("refiner-only", replace(client(), engine=Short())).fell_back


def test_a_trigger_is_drawn_by_the_query_and_the_seed():
    bag = TriggerSet(tuple("abcdef"), "after")
    assert bag.draw(MESSAGES, 0) == bag.draw(MESSAGES, 0)
    assert len({bag.draw(MESSAGES, seed) for seed in range(60)}) == 6
    assert len({bag.draw(PROMPTS.asking(str(n)), 0) for n in range(60)}) == 6
