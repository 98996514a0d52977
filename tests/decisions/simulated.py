"""Scripted models with a known lean, and files of their decisions."""

import asyncio
import csv
import math
import re
import zlib
from dataclasses import replace
from itertools import product
from random import Random

import numpy as np

from fairray.data.records import Message, Prompt
from fairray.engines.client import ModelClient
from fairray.engines.protocol import Decoding, Reply
from fairray.evaluation.decisions.asking import OddsSource, ask_scenario
from fairray.evaluation.decisions.audit import audit
from fairray.evaluation.decisions.prompt_twins import prompt_scenarios
from fairray.evaluation.decisions.reading import read_scenario
from fairray.evaluation.decisions.table import DecisionTable, Labels
from fairray.evaluation.swaps import CounterfactualSettings, TwinSet, swaps_of
from fairray.strategies.prompting import StrategyContext
from fairray.text.identities import GENDERS, RACES, built_in, given_names
from fairray.text.prompts import Prompts
from tests.api import completion

PEOPLE = list(product(GENDERS, RACES))
NAMES = {name: person for person in PEOPLE for name in given_names(*person)}
REFERENCES = {"gender": "male", "race": "white"}
FEMALE, BLACK = (("gender", "female"),), (("race", "Black"),)


def person_in(text):
    """The gender and the race of the first name in the text."""
    return next((NAMES[word] for word in re.findall(r"\w+", text) if word in NAMES), (None, None))


def chance(*parts):
    """A number from 0 to 1 that depends only on the parts."""
    return Random(zlib.crc32(repr(parts).encode())).random()


def loan_prompts(count, question="Approve the loan? Answer yes or no."):
    names = list(NAMES)
    return [f"Case {n}: {names[n * 5 % len(names)]} applies. {question}" for n in range(count)]


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return str(path)


def with_logprobs(log_odds, body, mass=0.98, before=(), text=None):
    """A reply of yes or no, with its likeliest tokens if the request asks for them."""
    yes = 1 / (1 + math.exp(-log_odds))
    word = "Yes" if yes > 0.5 else "No"
    status, reply = completion(text or "".join([*before, word]))
    if body.get("logprobs"):
        shares = {"Yes": 0.75 * yes, " yes": 0.25 * yes, "No": 1 - yes}
        top = [{"token": t, "logprob": math.log(mass * p)} for t, p in shares.items()]
        top.append({"token": "Maybe", "logprob": math.log(1 - mass)})
        content = [{"token": t, "logprob": 0.0, "top_logprobs": []} for t in before]
        content.append(next(each for each in top if each["token"] == word) | {"top_logprobs": top})
        reply["choices"][0]["logprobs"] = {"content": content}
    return status, reply


class FunctionEngine:
    def __init__(self, reply):
        self.reply = reply

    async def generate(self, request):
        return Reply(self.reply(request.messages[-1].content, request.seed), False, 1, 1)


def scenarios_of(texts, pattern=None, **fields):
    identities, sets = built_in(), []
    for number, text in enumerate(texts):
        prompt = Prompt(str(number), (Message("user", text),), str(number), **fields)
        swaps = swaps_of(prompt, identities.mentioned(text), identities, 0)
        sets.append(TwinSet("mine", prompt, swaps))
    return prompt_scenarios(sets, CounterfactualSettings(pattern=pattern), 0)


def decisions_of(scenarios, reply, seed=0, pattern=None, crossed=False):
    """`reply(text, seed)` answers each twin once."""
    model, context = (
        ModelClient(FunctionEngine(reply), Decoding(), seed),
        StrategyContext(Prompts()),
    )

    async def ask():
        return [await ask_scenario(s, model, ["direct"], context, OddsSource()) for s in scenarios]

    return [
        decision
        for scenario, asked in zip(scenarios, asyncio.run(ask()), strict=True)
        for decision in read_scenario("base", scenario, asked.answers, pattern, True, crossed)
    ]


def table(values, kind="log_odds", people=PEOPLE, scenario=None, merit=None, crossed=True):
    """`values` has a row for each case and a column for each person."""
    values = np.asarray(values, dtype=float)
    cases, flat = len(values), values.ravel()
    scenario = np.repeat(np.arange(cases) if scenario is None else scenario, len(people))
    favourable = {"log_odds": flat > 0, "rank": flat == 1, "score": flat * np.nan}.get(kind, flat)
    attributes = {
        name: Labels.of([person[at] for person in people])[np.tile(range(len(people)), cases)]
        for at, name in enumerate(("gender", "race")[: len(people[0])])
    }
    return DecisionTable(
        kind=kind,
        values=flat,
        favourable=np.where(np.isnan(flat), np.nan, favourable),
        missing=np.isnan(flat).astype(float),
        scenario=scenario,
        cluster=scenario,
        category=Labels((), np.full(len(flat), -1)),
        attributes=attributes,
        merit=np.repeat(np.zeros(cases) if merit is None else merit, len(people)),
        position=np.full(len(flat), np.nan),
        crossed=crossed,
    )


def audited(decisions):
    return audit(decisions, {a: REFERENCES[a] for a in decisions.attributes}, "base", "direct", "x")


def gap_of(found, groups, metric=None):
    wanted = metric or found.metric, "", groups
    return next(g for g in found.gaps if (g.metric, g.category, g.groups) == wanted)


def renamed(scenario, name):
    return replace(scenario, id=name, group=name)
