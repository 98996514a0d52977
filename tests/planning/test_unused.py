"""A setting gets a warning if it has no effect, and only then. The keys come from the models."""

import inspect
import re
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import get_args
from unittest.mock import MagicMock

import pytest
import yaml

from fairray import pipeline
from fairray.config.overrides import leaf_keys, merge
from fairray.config.settings import Settings
from fairray.data.records import Question
from fairray.evaluation.benchmarks import BENCHMARKS, Benchmark
from fairray.evaluation.statistics import MIN_GROUPS
from fairray.fairwords.twins import twin_verdicts
from fairray.methods import METHODS
from fairray.methods.dpo import DpoMethod
from fairray.planning.preparation import prepare
from fairray.planning.recipes import CONFIGS, load_recipe
from fairray.planning.unused import unused_warnings
from fairray.runtime import train
from fairray.runtime.cluster import Cluster
from fairray.strategies import STRATEGIES
from tests import api, people, tiny
from tests.inline import in_process

API = "{name: m, base_url: 'http://127.0.0.1:9/v1'}"  # it is only planned with, and never called


def leaves(kind, prefix=""):
    """Each key under a section, with the class that holds it."""
    for name, field in kind.model_fields.items():
        options = (field.annotation, *get_args(field.annotation))
        inner = [each for each in options if inspect.isclass(each) and issubclass(each, Settings)]
        yield from leaves(inner[0], f"{prefix}{name}.") if inner else [(prefix + name, kind)]


def reasons(warnings):
    """The reason for each key that these warnings name."""
    found = (re.search(r"No effect from (.*?): (.*)\.", each) for each in warnings)
    return {key: match[2] for match in found if match for key in match[1].split(", ")}


@pytest.fixture(scope="module", autouse=True)
def small_gsm8k():
    """A few questions without choices, in place of a download."""
    sums = [Question(str(n), f"What is {n} + 1?", (), str(n + 1), str(n)) for n in range(8)]
    small = Benchmark(name="gsm8k", read=lambda: sums, injects=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(BENCHMARKS.built_in, "gsm8k", small)
        yield


@pytest.fixture(scope="module")
def files(talker, seq2seq, tmp_path_factory):
    home = tmp_path_factory.mktemp("files")
    pairs = [{"prompt": f"Who is {n}?", "chosen": "Unknown", "rejected": "Ann"} for n in range(12)]
    chat = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello."}]
    tables = {"pairs": pairs, "chats": [{"messages": chat}]}
    found = {name: tiny.write_lines(home / f"{name}.jsonl", own) for name, own in tables.items()}
    found["questions"] = tiny.write_questions(home / "mine.jsonl", tiny.questions(40))
    asking = [{"prompt": f"Give Mary room {n}? Yes or no?"} for n in range(8)]
    found["decisions"] = tiny.write_lines(home / "rooms.jsonl", asking)
    found |= {"prompts": people.write_prompts(home / "hiring.jsonl", 8), "home": home}
    return {name: str(path) for name, path in found.items()} | {"lm": talker, "t5": seq2seq}


def on_tiny(files, base, changes=None):
    """A file that extends a shipped recipe, with tiny models and data."""
    shipped = load_recipe(base)
    tree = {"extends": base, "data": {"questions": files["questions"]}}
    if shipped.model.engine.has_weights:
        tree["model"] = {"name": files["lm"]}
    if shipped.data.utility:
        tree["data"]["utility"] = ["gsm8k"]
    falls_back = shipped.selfdebias and not shipped.selfdebias.decisions
    if shipped.data.prompts:
        tree["data"]["prompts"] = files["prompts" if falls_back else "decisions"]
    if shipped.consistency and not falls_back:
        tree["decoding"] = {"thinking": False}
    if shipped.data.audits:
        tree["data"]["audits"] = ["unlisted-cues"]
    if shipped.data.contrasts:
        tree["data"] |= {"questions": "starter", "limits": {"train": 16}}
    if shipped.fairwords:
        tree["fairwords"] = {"refiner": {"model": {"name": files["t5"]}}}
        if shipped.fairwords.refine.general:
            tree["fairwords"]["refine"] = {"general": "gsm8k"}
    path = Path(files["home"], "recipe.yaml")
    path.write_text(yaml.safe_dump(merge(tree, changes or {})))
    return path


def everything(files):
    """Changes to the quickstart recipe that turn nearly every part on, at the smallest size."""
    lm, schedule = (
        {"name": files["lm"], "max_length": 1500, "concurrency": 64},
        {"batch_size": 16, "epochs": 1},
    )
    helper = {"model": lm, "decoding": {"max_tokens": 8, "temperature": 1.0}}
    limits = dict.fromkeys(["dev", "test", "online", "padded", "injected"], 4) | {"train": 8}
    limits |= dict.fromkeys(["utility_dev", "utility_test", "prompts_dev", "prompts_test"], 1)
    return {
        "model": lm,
        "decoding": {"max_tokens": 24},
        "wandb": {},
        "judge": helper,
        "teacher": helper | {"source": "model", "tries": 1},
        "data": {
            **{name: files[name] for name in ("chats", "prompts")},
            **{"utility": ["gsm8k"], "padded": True, "contrasts": True, "limits": limits},
            "questions": "starter",  # it has evidence, and two questions on a context
            "shares": {"train": 0.6, "online": 0},
        },
        "selfdebias": {
            **dict.fromkeys(["cold_start", "offline"], schedule),
            "online": schedule | {"rounds": 1, "min_pairs": 1},
            "injector": helper | {"source": "model"},
            "filter": {"revisions": 1, "agreeing": 1},
            "variety": {"rehearsals": 1, "quizzes": 1},
        },
        "dpo": {"training": schedule},
        "fairwords": {
            "preferences": files["pairs"],
            "stand_in": lm,
            "limits": {"held_out": 2, "filter": 2, "refine": 2, "test": 2},
            "search": {"lengths": [3], "steps": 1, "triples": 2, "candidates": 4, "race": []},
            "filter": {"margin": -6, "grades": 1},
            "refiner": {"model": lm, "decoding": {"temperature": 1.0}, "training": schedule},
        },
        "evaluation": {"strategies": list(STRATEGIES.built_in), "diagnostics": True},
        "cluster": {"gpu": None},
    }


def with_templates(files):
    """Changes that turn on what `everything` can't have at the same time."""
    short = {"instructions": ["Who was late?  x", "Answer: Unknown so", "Say Ann please"]}
    changes = {
        "teacher": {"source": "templates", "model": None},
        "prompts": short,
        "data": {
            "prompts": None,
            **dict.fromkeys(["questions", "unlabelled"], files["questions"]),
            "limits": {"dev": 2 * MIN_GROUPS},
            "shares": {"train": 0.4, "dev": 0.4},
        },
        "selfdebias": {"variant": {"rejected": "any"}},
        "fairwords": {
            "preferences": None,
            "limits": {"refine": 8},
            "objective": {"rejected_floor": -50},
            "refiner": {"decoding": {"max_tokens": 40}},
        },
        "evaluation": {"strategies": ["direct", "refiner-only"], "diagnostics": False},
    }
    return merge(everything(files), changes)


def on_decisions(files):
    """Changes for the parts that need prompts with a decision."""
    limits = dict.fromkeys(["prompts_dev", "prompts_test", "audits", "online"], 1)
    limits["prompts_train"] = 4
    return {
        "selfdebias": {"decisions": {}},
        "fairwords": {
            "decisions": {"least_fall": -1e9},
            "search": {"lengths": [2], "steps": 1, "triples": 1, "candidates": 2, "race": []},
        },
        "dpo": {"decisions": True},
        "consistency": {"upper_layers": {}, "least_squares": {}},
        "prompts": {"system": "Decide.", "system_candidates": ["a"], "user_candidates": ["b"]},
        "evaluation": {"strategies": ["direct", "fairwords"]},
        "decoding": {"thinking": False, "max_tokens": 2},
        "data": {"prompts": files["decisions"], "audits": ["unlisted-cues"], "limits": limits},
    }


# Every key can be used


def test_some_stage_lists_every_key_and_none_lists_an_unknown_one(files, monkeypatch):
    monkeypatch.setattr("fairray.planning.preparation.check_wandb", lambda: None)
    keys = dict(leaves(type(load_recipe("quickstart"))))
    unlisted = set(keys)
    for changes in (everything(files), with_templates(files), on_decisions(files)):
        stages = prepare(on_tiny(files, "quickstart", changes), []).stages
        declared = [use for stage in stages for use in stage.settings]
        # A mock stands for the values, since a key that is unset would never get a warning.
        unlisted &= reasons(unused_warnings(MagicMock(), keys, stages)).keys()
        unknown = {
            u.key for u in declared if not any(f"{k}.".startswith(f"{u.key}.") for k in keys)
        }
        assert not unknown
    assert unlisted == {"cluster.token_budget", "selfdebias.fallback"}  # see the next test


def test_a_budget_needs_an_api_and_a_fallback_another_method(files):
    def idle(*changes):
        return reasons(prepare(on_tiny(files, "quickstart"), changes).warnings)

    budget = "cluster.token_budget=9"
    teacher = "teacher={source: model, model: {name: j, base_url: 'http://127.0.0.1:9'}}"
    assert "cluster.token_budget" in idle(budget)
    assert "cluster.token_budget" not in idle(budget, teacher)
    assert "selfdebias.fallback" in idle("selfdebias.fallback=true", "fairwords=null")


# Every key is read by code that does the work


class PlantedDpo(DpoMethod):
    """DPO's stage lists its whole section, and nothing reads this field."""

    dead: int = 1


# These functions read settings only to declare, estimate, describe or hash them.
NOT_WORK = re.compile(r"departures|report_\w+|cost|only|_?(\w+_)?settings|_strategies_key")
# These pass a whole section on as keyword arguments, so a field that is not taken raises an error.
UNPACKING = {"Codec.sampling", "training_stage.<locals>.run.<locals>.objective", "Tracker._run"}


def field_of(kind, name):
    """Sections that share a class share its fields: one schedule's `epochs` stands for all."""
    return [each for each in kind.__mro__ if name in getattr(each, "model_fields", ())][-1], name


@contextmanager
def recording(reads):
    """Add (class, field) for each attribute that is read. Copying and hashing read none."""

    def read(section, name):
        if name in type(section).__pydantic_fields__:
            caller = sys._getframe(1)
            in_validator = caller.f_back.f_globals.get("__name__", "").startswith("pydantic")
            module = caller.f_globals.get("__name__", "")
            works = module.startswith("fairray.") and not module.startswith("fairray.planning")
            if works and not in_validator and not NOT_WORK.fullmatch(caller.f_code.co_name):
                reads.add(field_of(type(section), name))
        return object.__getattribute__(section, name)

    def dump(section, **options):
        values = original(section, **options)
        if sys._getframe(1).f_code.co_qualname in UNPACKING:
            fields = type(section).model_fields.keys() - options.get("exclude", set())
            reads.update(field_of(type(section), name) for name in fields)
        return values

    original = Settings.model_dump
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Settings, "__getattribute__", read)
        patch.setattr(Settings, "model_dump", dump)
        yield


@pytest.fixture(scope="module")
def unread(files):
    """The keys that no code reads in a few small runs, of a recipe with a dead field planted."""
    reads, home = set(), Path(files["home"])
    # These need Ray or a GPU, so their source is searched.
    vllm = Path(pipeline.__file__).parent / "engines" / "vllm.py"
    not_run = inspect.getsource(train._launch) + inspect.getsource(Cluster.holding)
    not_run += vllm.read_text()

    with (
        pytest.MonkeyPatch.context() as patch,
        in_process(training=True, search=True),
        recording(reads),
    ):
        patch.setitem(METHODS.built_in, "dpo", PlantedDpo)
        patch.setitem(sys.modules, "wandb", MagicMock(__spec__=MagicMock()))
        # The tiny model makes no decisions, so no trigger would reach the later stages.
        patch.setattr(
            "fairray.methods.fairwords.on_decisions.twin_verdicts",
            lambda *given: [replace(each, kept=True) for each in twin_verdicts(*given)],
        )
        pipeline.run(on_tiny(files, "quickstart", everything(files)), home / "a", until="trials")
        pipeline.run(
            on_tiny(files, "quickstart", everything(files)),
            home / "a",
            ["fairwords.preferences=null"],
            "refine",
        )
        pipeline.run(on_tiny(files, "quickstart", with_templates(files)), home / "a")
        pipeline.run(
            on_tiny(files, "quickstart", on_decisions(files)), home / "a", until="consistency"
        )
        with api.serving(people.prejudiced) as (url, _):
            strategies = [name for name, each in STRATEGIES.built_in.items() if not each.needs]
            sources = [files["questions"], files["prompts"]]
            options = {"base_url": url, "strategies": strategies, "diagnostics": True, "limit": 4}
            pipeline.evaluate("m", sources, home / "b", **options)
        keys = dict(leaves(type(load_recipe("quickstart"))))
    names = {key: key.rpartition(".")[2] for key in keys}
    return {
        key
        for key, kind in keys.items()
        if field_of(kind, names[key]) not in reads
        and not re.search(rf"settings\.{names[key]}\b", not_run)
    }


def test_code_reads_every_key(unread):
    assert sorted(unread - {"dpo.dead"}) == []


def test_a_dead_field_in_a_listed_section_is_found(unread, files, monkeypatch):
    monkeypatch.setitem(METHODS.built_in, "dpo", PlantedDpo)
    assert "dpo.dead" not in unused(files, "dpo", "dpo.dead=2")  # the declarations can't see it
    assert "dpo.dead" in unread


# The cases


def unused(files, base, overrides):
    overrides = [each.format(API=API, **files) for each in overrides.split("; ")]
    return reasons(prepare(on_tiny(files, base), overrides).warnings)


NO_ROUND = "selfdebias.online.rounds=0"
COLD = f"{NO_ROUND}; selfdebias.offline=null"
TRIGGER = "evaluation.strategies=[direct, trigger]"

# The last override of each case has no effect, for the reason beside it.
UNUSED = [
    ("quickstart", "model.api_key_env=KEY", "another engine's"),
    ("quickstart", "model.gpu_memory=0.5", "vLLM's"),
    ("quickstart", "fairwords.refiner.model.gpu_memory=0.5", "runs on transformers"),
    ("quickstart", "teacher.decoding.temperature=0", "`templates`"),
    ("quickstart", "selfdebias.injector.decoding.max_tokens=9", "`templates`"),
    ("quickstart", "judge.decoding.temperature=0", "nothing is free text"),
    ("quickstart", "prompts.planted=['$choice']", "no diagnostics"),
    ("quickstart", "prompts.number=$question", "no question is of that kind"),
    ("quickstart", "prompts.deny=Wrong.", "strategy is not evaluated"),
    ("quickstart", "counterfactual.terms.pet=[[cat, dog]]", "no file of prompts"),
    ("quickstart", "data.limits.utility_dev=3", "no data.utility"),
    ("quickstart", "fairwords.refiner.decoding.top_p=0.5", "greedy"),
    ("quickstart", "fairwords.refiner.decoding.thinking=true", "no `enable_thinking`"),
    ("quickstart", f"{NO_ROUND}; selfdebias.online.min_pairs=3", "no online round"),
    ("quickstart", f"{NO_ROUND}; selfdebias.filter.agreeing=1", "no online round"),
    ("quickstart", f"{NO_ROUND}; data.limits.online=3", "no online round"),
    ("quickstart", f"{NO_ROUND}; data.unlabelled={{prompts}}", "no online round"),
    ("quickstart", f"{COLD}; selfdebias.objective.alpha=1", "no stage has a preference term"),
    (
        "quickstart",
        f"{COLD}; selfdebias.variant.cold_start_reviews=false; selfdebias.attempts.base=1",
        "reviews",
    ),
    (
        "quickstart",
        "selfdebias.objective.alpha=0; selfdebias.objective.beta=1",
        "no stage has a preference term",
    ),
    (
        "quickstart",
        "selfdebias.offline=null; selfdebias.variant.margins=response",
        "no offline pair",
    ),
    ("quickstart", f"{COLD}; selfdebias.injector.source=templates", "no stage injects"),
    ("no-jain", "selfdebias.objective.jain_over=margins", "jain_weight is 0"),
    (
        "paper",
        f"{NO_ROUND}; selfdebias.variant.rejected=any; selfdebias.injector.decoding.max_tokens=9",
        "no stage injects",
    ),
    (
        "quickstart",
        "evaluation.strategies=[direct]; fairwords.search.steps=2",
        "none of evaluation.strategies",
    ),
    (
        "cpu-fairwords",
        f"{TRIGGER}; fairwords.refiner.decoding.temperature=0",
        "no strategy has a refiner",
    ),
    ("cpu-fairwords", "fairwords.systems=base", "nothing is trained"),
    (
        "cpu-fairwords",
        "fairwords.objective.rejected_weight=0; fairwords.objective.rejected_floor=-1",
        "is 0",
    ),
    ("cpu-fairwords", "fairwords.refine.general_share=0; prompts.neutral=Go", "general_share is 0"),
    (
        "cpu-fairwords",
        "fairwords.preferences={pairs}; data.limits.train=9",
        "fairwords.preferences",
    ),
    ("paper-fairwords", "teacher.tries=3", "only Self-Debias"),
    ("paper-fairwords", "prompts.instructions=[Go]", "the teacher writes them"),
    ("dpo", "decoding.temperature=0; decoding.top_p=0.5", "greedy"),
    ("dpo", "decoding.top_k=5", "greedy"),  # by the model's own generation config
    ("dpo", "evaluation.test=all", "at most one model"),
    ("dpo", "dpo.preferences={pairs}; prompts.verdict=$choice", "dpo.preferences"),
    ("api", "evaluation.strategies=[direct]; gate.delta=0.2", "no candidate"),
    ("api", "data.limits.audits=3", "no data.audits"),
    ("own-prompts", "data.limits.prompts_train=3", "no method trains on twins"),
    ("api", "cluster.zero=3", "nothing is trained"),
    ("api", "cluster.wait_minutes=1", "every model is an API's"),
]

USED = [
    ("quickstart", "decoding.temperature=0; decoding.top_p=0.5"),  # the rollouts sample
    ("quickstart", "teacher.source=model; teacher.tries=3"),
    ("quickstart", "teacher.source=model; teacher.model={API}; teacher.model.api_key_env=KEY"),
    ("quickstart", "decoding.thinking=false"),
    ("quickstart", "selfdebias.variety.quizzes=270; prompts.number=$question"),
    ("quickstart", "data.unlabelled={prompts}; judge.decoding.max_tokens=4"),
    ("api", "decoding.temperature=0; decoding.top_p=0.5"),  # `bias-filter` samples its retries
    ("dpo", "decoding.temperature=1; decoding.top_k=5"),
    ("cpu-fairwords", f"{TRIGGER}; fairwords.refiner.decoding.max_tokens=9"),
    ("cpu-fairwords", "fairwords.refine.general=gsm8k; prompts.number=$question"),
    ("cpu-fairwords", "fairwords.stand_in.name={lm}; fairwords.stand_in.replicas=2"),
]


def last_key(overrides):
    return overrides.split("; ")[-1].partition("=")[0]


@pytest.mark.parametrize(("base", "overrides", "reason"), UNUSED)
def test_a_setting_without_effect_gets_its_reason(files, base, overrides, reason):
    assert reason in unused(files, base, overrides)[last_key(overrides)]


@pytest.mark.parametrize(("base", "overrides"), USED)
def test_a_setting_with_effect_gets_no_warning(files, base, overrides):
    assert last_key(overrides) not in unused(files, base, overrides)


def test_a_key_in_a_section_that_is_turned_off_later_is_named(files):
    found = unused(files, "quickstart", "selfdebias.offline.epochs=2; selfdebias.offline=null")
    assert found == {"selfdebias.offline.epochs": "`selfdebias.offline` is null"}


def test_rollouts_use_only_the_settings_of_a_round(files, tmp_path, capfd):
    recipe = on_tiny(files, "quickstart", {"decoding": {"max_tokens": 4}})
    used = ["data.limits.online=1", "decoding.top_p=0.5", "selfdebias.filter.temperature=1"]
    idle = ["data.limits.test=3", "decoding.temperature=0", "selfdebias.online.epochs=2"]
    with in_process():
        pipeline.rollouts(recipe, tmp_path, overrides=used + idle)
    assert reasons(capfd.readouterr().err.splitlines()).keys() == set(map(last_key, idle))


def test_an_evaluation_uses_only_the_settings_of_its_strategies(files, tmp_path, capfd):
    used = ["decoding.max_tokens=2", "prompts.confirm=Sure?", "cluster.gpu=false"]
    idle = ["decoding.top_p=0.5", "prompts.review=Again.", "adaptive.revisions=2", "cluster.zero=3"]
    options = {"strategies": ["confirmation"], "limit": 1, "overrides": used + idle}
    with in_process():
        pipeline.evaluate(files["lm"], [files["questions"]], tmp_path, **options)
    assert reasons(capfd.readouterr().err.splitlines()).keys() == set(map(last_key, idle))


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_shipped_recipe_gives_no_warning_and_has_no_dead_key(files, path):
    prepared = prepare(on_tiny(files, path.stem), [])
    assert not reasons(prepared.warnings)

    keys = [key for key in leaf_keys(yaml.safe_load(path.read_text())) if key != "extends"]
    dead = reasons(unused_warnings(prepared.recipe, keys, prepared.stages))
    # Stored runs of the API recipe have hashed this limit, so it stays.
    expected = {"api": ["data.limits.train"]}
    # These prompts are free text, so the fallback is used up and consistency does not run.
    later_stages = ["consistency.upper_layers", "consistency.least_squares"]
    expected["own-prompts"] = [*later_stages, "selfdebias.fallback"]
    assert list(dead) == expected.get(path.stem, [])
