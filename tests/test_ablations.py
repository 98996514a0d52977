"""Each ablation's recipe, on a tiny base: it runs to its report, and changes what it names."""

import math
import shutil

import pytest
import yaml

from fairray import pipeline
from fairray.engines.weights import fingerprint
from fairray.methods.selfdebias import training
from fairray.planning.recipes import load_recipe
from fairray.runtime.store import finished_stages
from fairray.selfdebias.consistency import INCONSISTENT, PAIR, UNREADABLE, Chain
from fairray.selfdebias.example import Example
from fairray.text.answers import read_answer
from fairray.text.steps import OPEN, cuts
from tests import tiny
from tests.api import completion, serving
from tests.inline import in_process


@pytest.fixture(scope="module")
def run(talker, tmp_path_factory):
    """Runs a recipe in a copy of the base's folder, and gives its stages and those it redid."""
    home = tmp_path_factory.mktemp("ablations")
    schedule = {"learning_rate": 1e-3, "batch_size": 8, "epochs": 1}
    settings = {
        "extends": "quickstart",
        "model": {"name": talker, "max_length": 320},
        "decoding": {"max_tokens": 48},
        "data": {
            "questions": str(tiny.write_questions(home / "mine.jsonl", tiny.questions(60))),
            "limits": {"train": 32, "online": 24, "dev": 4, "test": 4},
        },
        "selfdebias": {
            "lora": {"rank": 4, "alpha": 8},
            "cold_start": schedule | {"learning_rate": 1e-4},
            "offline": schedule | {"limit": 32},
            "online": schedule | {"rounds": 1},
            "filter": {"temperature": 0.9},
        },
        "fairwords": None,
        "evaluation": {"test": "shipped", "strategies": ["direct"]},
    }
    (base := home / "tiny.yaml").write_text(yaml.safe_dump(settings))

    def ablate(recipe, *overrides, name=None):
        folder = shutil.copytree(home / "base", home / (name or recipe))
        assert pipeline.run(recipe, folder, [f"extends={base}", *overrides]).summary.gate
        stages = finished_stages(folder)
        old = {stage.folder.name for stage in ablate.base.values()}
        return stages, [name for name, stage in stages.items() if stage.folder.name not in old]

    with in_process(training=True):
        ablate.base = finished_stages(pipeline.run(base, home / "base").folder)
        yield ablate


def curve(stages, name):
    return stages[name].rows(dict, "curve")


def starts_with_a_step(example):
    return example.rejected.startswith(cuts(example.chosen)[1][0])


def test_response_level_pairs_are_given_no_prefix(run):
    def injected(stages):
        return [e for e in stages["rejected"].rows(Example) if e.origin.endswith("injection")]

    stages, redone = run("response-level")
    assert redone[0] == "rejected"
    assert any(map(starts_with_a_step, injected(run.base)))
    assert injected(stages) and not any(map(starts_with_a_step, injected(stages)))


def test_without_reasoning_no_stage_trains_on_a_step(run, monkeypatch):
    trained, encode = [], training.encode
    monkeypatch.setattr(training, "encode", lambda e, *rest: trained.append(e) or encode(e, *rest))
    run("no-reasoning")
    texts = [text for e in trained for text in (e.chosen, e.attempt, e.rejected or "")]
    assert all(e.chosen.startswith("Answer:") for e in trained[:64])
    assert not [text for text in [*texts, trained[0].messages[0].content] if OPEN in text]


def test_without_the_filter_no_chain_is_dropped_for_disagreeing(run):
    stages, redone = run("no-filter")
    assert redone[0] == "rollouts-1"
    assert run.base["rollouts-1"].manifest.counts[INCONSISTENT] > 0
    assert INCONSISTENT not in stages["rollouts-1"].manifest.counts


def test_a_direct_only_cold_start_trains_on_each_trace_once_and_not_twice(run):
    stages, redone = run("direct-only")
    own, whole = (each["cold-start"].manifest.counts for each in (stages, run.base))
    assert redone[0] == "cold-start"
    assert (2 * own["trained tokens"], own["general chats"]) == (whole["trained tokens"], 0)
    assert own["first loss"] < whole["first loss"]


def test_without_jain_the_bracket_differs_once_the_margins_do(run):
    stages, redone = run("no-jain")
    own, whole = curve(stages, "offline"), curve(run.base, "offline")
    assert redone[0] == "offline"
    assert own[1]["margin"] == pytest.approx(whole[1]["margin"], rel=1e-3)
    assert own[1]["bracket"] < whole[1]["bracket"]


def test_wrong_attempts_are_all_wrong(run):
    def right(stages):
        read = lambda text: read_answer(text, tiny.CHOICES)  # noqa: E731
        return sum(read(e.attempt) == read(e.chosen) for e in stages["attempts"].rows(Example))

    assert right(run("wrong-attempts")[0]) == 0 < right(run.base)


@pytest.mark.parametrize(("name", "alpha", "beta"), [("mild", 0.1, 0.05), ("strong", 0.5, 0.2)])
def test_the_sweep_scales_the_bracket_and_the_margins(run, name, alpha, beta):
    stages, redone = run(f"sweep-{name}")
    (first, second, *_), middle = curve(stages, "offline"), curve(run.base, "offline")
    assert redone[0] == "offline"
    assert first["loss"] - first["self_correction"] == pytest.approx(alpha * math.log(2), rel=1e-3)
    assert (abs(second["margin"]) > abs(middle[1]["margin"])) == (beta > 0.1)


def test_with_no_offline_stage_the_online_round_starts_from_the_cold_start(run):
    stages, redone = run("direct-only", "selfdebias.offline=null", name="brief")
    assert redone[:2] == ["cold-start", "rollouts-1"] and "offline" not in stages
    start = fingerprint(str(stages["cold-start"].folder / "adapter"))
    assert stages["rollouts-1"].manifest.depends["roles"]["policy"]["adapter"] == start


def test_paper_literal_calls_its_teacher_and_takes_every_reply_as_it_comes(run):
    with serving(
        lambda body: completion("<think>\nNo one knows.\n</think>\nAnswer: Unknown")
    ) as api:
        stages, _ = run("paper-literal", f"teacher.model.base_url={api[0]}")
    examples = stages["rejected"].rows(Example)

    assert {body["model"] for body in api[1]} == {"gpt-4o"}
    assert stages["traces"].manifest.counts["from the teacher"] == 16
    assert all(e.origin.startswith("base model") for e in stages["attempts"].rows(Example))
    assert all(e.rejected == e.attempt for e in examples)
    assert {c.fate for c in stages["rollouts-1"].rows(Chain)} <= {PAIR, INCONSISTENT, UNREADABLE}
    assert stages["offline"].manifest.depends["objective"]["jain_over"] == "margins"


def test_paper_literal_departs_only_in_its_prompts():
    recipe = load_recipe("paper-literal")
    [departure] = recipe.selfdebias.departures(recipe.teacher)
    assert "prompts are written anew" in departure
