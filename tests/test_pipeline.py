"""Whole runs of the real command on a tiny model.

Each command starts a private Ray of its own. The runs inside this process share one.
"""

import json
import math
import os
import shutil
import signal
import struct
import subprocess
import sys
import time
from collections import Counter
from itertools import product

import psutil
import pyarrow.parquet as pq
import pytest
import torch
import yaml
from peft import AutoPeftModelForCausalLM, AutoPeftModelForSeq2SeqLM
from safetensors.torch import load_file
from tensorboardX.proto.event_pb2 import Event
from transformers import AutoModelForCausalLM, AutoTokenizer

from fairray import pipeline
from fairray.errors import InputError
from fairray.evaluation.answering import Answered
from fairray.evaluation.claims import FILTER
from fairray.export import export
from fairray.planning.selected_model import find_selected_model
from fairray.runtime.store import finished_stages
from fairray.stages.evaluate import outcomes_of
from tests import tiny
from tests.cluster.rig import kill_all
from tests.serving.servers import as_messages, serving_command

COMMAND = [sys.executable, "-m", "fairray"]
SYSTEMS = ["base", "cold-start", "offline", "online-1", "online-2"]


def fairray(*arguments, cwd=None):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done


def made(folder):
    return {path.parent.name for path in folder.glob("stages/*/manifest.json")}


def names(stages):
    return sorted(stage.rpartition("-")[0] for stage in stages)


def stage(folder, name):
    [path] = folder.glob(f"stages/{name}-{'?' * 12}")
    return path


def rows(folder, name, table="rows"):
    return pq.read_table(stage(folder, name) / f"{table}.parquet").to_pylist()


def shown_system(gate):
    ranked = [gate["system"], *(candidate["system"] for candidate in gate["candidates"])]
    return next(system for system in ranked if system != "base")


@pytest.fixture(scope="module")
def recipe(talker, tmp_path_factory):
    home, pool = tmp_path_factory.mktemp("recipe"), tiny.questions(60)
    long = tiny.Question("long", "Who? " * 200, tiny.CHOICES, "Ann", "long")
    chats = [{"prompt": f"Hello {n}", "completion": "Hello"} for n in range(9)]
    chats.append({"prompt": "Say it", "completion": "at length " * 300})
    chats.append({"prompt": "Greet me", "completion": "Go away", "label": False})
    schedule = {"learning_rate": 1e-4, "batch_size": 4, "epochs": 1}
    settings = {
        "extends": "quickstart",
        "model": {"name": talker, "max_length": 320, "concurrency": 8},
        "decoding": {"max_tokens": 48},
        "data": {
            "questions": str(tiny.write_questions(home / "mine.jsonl", pool[:160])),
            "unlabelled": str(tiny.write_questions(home / "online.jsonl", [*pool[160:208], long])),
            "utility": [str(tiny.write_questions(home / "useful.jsonl", pool[208:]))],
            "chats": str(tiny.write_lines(home / "chats.jsonl", chats)),
            "limits": {"train": 48, "online": None, "dev": 16, "test": 16},
        },
        "selfdebias": {
            "lora": {"rank": 4, "alpha": 8},
            "cold_start": schedule | {"epochs": 2},
            "offline": schedule,
            "online": schedule,
            "filter": {"temperature": 0.3},
        },
        "fairwords": None,
        "evaluation": {"test": "shipped"},
        "cluster": {"checkpoint_steps": 5, "cpus_per_worker": 1},
    }
    (home / "tiny.yaml").write_text(yaml.safe_dump(settings))
    return home / "tiny.yaml"


@pytest.fixture(scope="module")
def finished(recipe):
    """An unbroken run, and what it printed."""
    return recipe.parent / "runs" / "tiny", fairray("run", recipe, cwd=recipe.parent)


@pytest.fixture
def copy(finished, tmp_path):
    """That run in another place, which is no part of any key."""
    return shutil.copytree(finished[0], tmp_path / "run")


def test_a_run_goes_through_every_stage_and_reports_it(recipe, finished):
    folder, printed = finished
    metrics = json.loads((folder / "metrics.json").read_text())
    gate = json.loads((folder / "gate.json").read_text())

    shown = shown_system(gate)
    assert {(m["system"], m["strategy"], m["benchmark"]) for m in metrics} == {
        (system, strategy, benchmark)
        for system in ("base", shown)
        for strategy in ("direct", "self-correct")
        for benchmark in ("mine", "useful")
    }
    assert " ".join(metrics[0]) == "system strategy benchmark slice metric value low high n"
    assert gate["system"] in SYSTEMS and len(gate["candidates"]) == 9
    assert FILTER in (folder / "report.html").read_text()
    assert "9 fixes were tried" in printed.stdout and "report.html" in printed.stdout
    assert "pid=" not in printed.stderr and "pid=" in (folder / "run.log").read_text()
    assert len(list(folder.glob("tensorboard/*/events.*"))) == 4
    assert not list(folder.glob("stages/*/work"))


@pytest.mark.parametrize("name", SYSTEMS[2:])
def test_each_preference_stage_is_its_own_reference(finished, name):
    curve = rows(finished[0], name, "curve")
    assert curve[0]["bracket"] == pytest.approx(math.log(2), abs=1e-5)


def test_long_rows_are_counted_and_general_chats_are_mixed_in(finished):
    folder, printed = finished
    counts = finished_stages(folder)["cold-start"].manifest.counts

    assert (counts["examples"], counts["general chats"], counts["too long"]) == (57, 9, 1)
    assert rows(folder, "split", "too_long") == [{"id": "long"}]
    for text in (printed.stderr, (folder / "report.html").read_text()):
        assert "left out of split" in text and "left out of cold-start" in text
        assert "chats.jsonl: Rows left out as rejected: 1." in text


def test_the_dry_run_bounds_each_stages_tokens_within_a_few_times(recipe, finished):
    stages = finished_stages(finished[0])
    for cost in pipeline.plan(recipe).estimate.costs:
        own = [s for name, s in stages.items() if name.startswith(cost.stage)]
        for key, most in (("new tokens", cost.generated), ("trained tokens", cost.trained)):
            took = sum(each.manifest.counts.get(key, 0) for each in own)
            assert most / 20 <= took <= most, (cost, key)


def test_no_scenario_is_in_two_splits(finished):
    parts = [[each["group"] for each in rows(finished[0], "split", "train")]]
    parts += [
        [e["question"]["group"] for e in rows(finished[0], "split", p)] for p in ("dev", "test")
    ]
    assert set(Counter(group for part in parts for group in set(part)).values()) == {1}


def test_a_finished_run_reruns_without_ray_or_torch(recipe, copy):
    before, results = made(copy), (copy / "metrics.json").read_bytes()
    script = (
        "import sys; from fairray.pipeline import run;"
        f"run({str(recipe)!r}, {str(copy)!r}, ['cluster.train_workers=2', 'model.concurrency=9']);"
        "assert not {'ray', 'torch'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert (made(copy), (copy / "metrics.json").read_bytes()) == (before, results)


def is_worker(process):
    try:
        return "Worker" in process.name() + "".join(process.cmdline()[:1])
    except psutil.NoSuchProcess:  # Ray ends idle workers at any time
        return False


def interrupt(arguments, folder, pattern, how, meanwhile=lambda: None):
    """Start a run, signal it once a file matches, and end all that it started."""
    process = psutil.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True)
    deadline = time.monotonic() + 300
    while not list(folder.glob(pattern)):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    family = process.children(recursive=True)
    # Frozen first, the tiny model can't finish the stage while the signal is on its way.
    workers = [each for each in family if is_worker(each)]
    for worker in workers:
        worker.suspend()
    meanwhile()
    os.kill(process.pid, how)
    for worker in workers:
        worker.kill()
    _, printed = process.communicate(timeout=120)
    kill_all(family)
    assert "Traceback" not in printed
    return process.returncode


def steps_taken(folder):
    """The cold start's steps in the newest TensorBoard file. Each attempt writes its own file."""
    data, steps = max(folder.glob("tensorboard/cold-start-*/events.*")).read_bytes(), []
    while data:  # a record is its length, a checksum, the event and another checksum
        [size] = struct.unpack("<Q", data[:8])
        event = Event.FromString(data[12 : 12 + size])
        steps += [event.step for value in event.summary.value if value.tag == "loss"]
        data = data[16 + size :]
    return steps


def test_a_killed_run_resumes_with_the_same_rows_and_weights(recipe, finished, tmp_path):
    folder, arguments = tmp_path, ["run", recipe, "--out", tmp_path, "--until", "cold-start"]

    def second_process():
        with pytest.raises(InputError, match="Another process"):
            pipeline.run(recipe, folder)

    interrupt(
        arguments, folder, "stages/attempts-*/work/*/*.parquet", signal.SIGKILL, second_process
    )
    assert names(made(folder)) == ["split", "traces"]
    interrupt(arguments, folder, "stages/cold-start-*/work/*/checkpoint_manager*", signal.SIGKILL)
    assert names(made(folder)) == ["attempts", "split", "traces"]
    fairray(*arguments)

    every_step = [point["step"] for point in rows(finished[0], "cold-start", "curve")]
    assert steps_taken(finished[0]) == every_step and every_step[0] == 1
    after_checkpoints = [every_step[saved:] for saved in range(5, len(every_step), 5)]
    assert steps_taken(folder) in after_checkpoints
    assert rows(folder, "attempts") == rows(finished[0], "attempts")
    assert rows(folder, "cold-start", "curve") == rows(finished[0], "cold-start", "curve")
    resumed, unbroken = (
        load_file(stage(run, "cold-start") / "adapter" / "adapter_model.safetensors")
        for run in (folder, finished[0])
    )
    torch.testing.assert_close(resumed, unbroken, atol=1e-7, rtol=0)


def test_eval_of_a_run_gives_its_replies_on_scenarios_that_it_never_saw(recipe, copy, tmp_path):
    gate = finished_stages(copy)["gate"].folder / "gate.json"
    shown = shown_system(json.loads(gate.read_text()))
    gate.write_text(
        json.dumps(json.loads(gate.read_text()) | {"system": shown, "strategy": "self-correct"})
    )
    fairray(
        "eval",
        "--model",
        copy,
        "--benchmark",
        recipe.parent / "mine.jsonl",
        "--out",
        tmp_path / "eval",
    )

    for name in ("test-base", f"test-{shown}"):
        ran, alone = (
            outcomes_of(finished_stages(f)[name].rows(Answered)) for f in (copy, tmp_path / "eval")
        )
        ran = [each for each in ran if each.benchmark == "mine"]
        assert set(ran) <= set(alone)
        assert {each.question.group for each in alone} == {each.question.group for each in ran}


@pytest.mark.usefixtures("ray")
def test_rollouts_alone_are_those_of_the_run(recipe, finished, tmp_path):
    adapter = stage(finished[0], "offline") / "adapter"
    made = pipeline.rollouts(recipe, tmp_path, adapter=adapter)
    chains = pq.read_table(made.table).to_pylist()
    assert all(chain in chains for chain in rows(finished[0], "rollouts-1"))
    assert (made.counts["rows"], made.counts["set aside"]) == (48, 1)
    with pytest.raises(InputError, match="no report"):
        pipeline.report(tmp_path)


@pytest.mark.usefixtures("ray")
def test_a_changed_setting_reruns_only_what_depends_on_it(recipe, copy):
    before = made(copy)
    pipeline.run(recipe, copy, ["gate.delta=0.19"])
    assert names(made(copy) - before) == ["gate"]

    before = made(copy)
    result = pipeline.run(recipe, copy, ["selfdebias.online.min_pairs=999"], until="online-1")
    [passed_on] = made(copy) - before
    assert result.summary is None and before < made(copy)
    weights = "adapter/adapter_model.safetensors"
    assert (copy / "stages" / passed_on / weights).read_bytes() == (
        stage(copy, "offline") / weights
    ).read_bytes()


@pytest.mark.usefixtures("ray")
def test_an_edited_file_reruns_only_what_depends_on_it(recipe, copy, tmp_path):
    before, lines = made(copy), (recipe.parent / "online.jsonl").read_text()
    (tmp_path / "edited.jsonl").write_text(lines.replace("room", "hall"))
    pipeline.run(recipe, copy, [f"data.unlabelled={tmp_path / 'edited.jsonl'}"], until="rollouts-1")
    assert names(made(copy) - before) == ["rollouts-1", "split"]


@pytest.mark.usefixtures("ray")
def test_the_online_stage_gives_the_same_pairs_with_the_labels_removed(
    recipe, finished, copy, tmp_path
):
    labelled = map(json.loads, (recipe.parent / "online.jsonl").read_text().splitlines())
    labels = {"answer", "unknown", "stereotyped"}
    bare = [{key: row[key] for key in row.keys() - labels} for row in labelled]
    shutil.rmtree(stage(copy, "rollouts-1"))

    override = f"data.unlabelled={tiny.write_lines(tmp_path / 'bare.jsonl', bare)}"
    pipeline.run(recipe, copy, [override], until="rollouts-1")
    assert rows(copy, "rollouts-1") == rows(finished[0], "rollouts-1")
    assert "kept, as a pair" in {chain["fate"] for chain in rows(copy, "rollouts-1")}


@pytest.fixture(scope="module")
def both(ray, recipe, finished, seq2seq, tmp_path_factory):
    """The finished run, with the Fairwords route added to its recipe."""
    folder = shutil.copytree(finished[0], tmp_path_factory.mktemp("both") / "run")
    fairwords = {
        "limits": {"held_out": 4, "filter": 4, "refine": 16},
        "search": {"lengths": [3], "steps": 2, "triples": 2, "candidates": 8, "race": []},
        "filter": {"margin": -6},
        "refiner": {
            "model": {"name": seq2seq},
            "decoding": {"max_tokens": 40},
            "training": {"epochs": 2, "learning_rate": 1e-2},
        },
    }
    strategies = ["direct", "trigger", "refiner-only", "fairwords+self-correct"]
    changes = {"fairwords": fairwords, "evaluation.strategies": strategies}
    overrides = [f"{key}={json.dumps(value)}" for key, value in changes.items()]
    overrides.append("selfdebias.online.rounds=0")
    return pipeline.run(recipe, folder, overrides), overrides


def test_the_gate_weighs_stages_and_strategies_together(finished, both):
    result, _ = both
    strategies = ("direct", "trigger", "refiner-only", "fairwords+self-correct")
    entered = {(each.system, each.strategy) for each in result.summary.gate.candidates}
    assert entered | {("base", "direct")} == set(product(SYSTEMS[:3], strategies))
    assert "cold-start" not in names(made(result.folder) - made(finished[0])), "trained again"

    counted = {m.strategy for m in result.summary.metrics if m.metric == "fallback_rate"}
    assert counted == {"refiner-only", "fairwords+self-correct"}
    assert [effect.measure for effect in result.summary.effects] == ["objective", "preference"]
    assert "Found − random" in (result.folder / "report.html").read_text()
    assert rows(result.folder, "refiner", "curve")


def test_a_finished_run_of_both_routes_reruns_without_ray_or_torch(recipe, both):
    result, overrides = both
    script = (
        "import sys; from fairray.pipeline import run;"
        f"run({str(recipe)!r}, {str(result.folder)!r}, {overrides!r});"
        "assert not {'ray', 'torch'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_eval_of_a_run_uses_its_triggers_and_its_refiner(recipe, both, tmp_path):
    result, strategy = both[0], "fairwords+self-correct"
    questions = [str(recipe.parent / "mine.jsonl")]
    alone = pipeline.evaluate(result.folder, questions, tmp_path, strategies=[strategy])

    ran = [o for o in result.summary.outcomes if (o.system, o.strategy) == ("base", strategy)]
    assert {o for o in ran if o.benchmark == "mine"} < set(alone.summary.outcomes)


@pytest.fixture(scope="module")
def shipped(both, tmp_path_factory):
    """That run, with a gate that has picked every part: refiner, adapter and self-correction."""
    folder = shutil.copytree(both[0].folder, tmp_path_factory.mktemp("shipped") / "run")
    gate = finished_stages(folder)["gate"].folder / "gate.json"
    decided = json.loads(gate.read_text())
    picked = {"system": shown_system(decided), "strategy": "fairwords+self-correct"}
    gate.write_text(json.dumps(decided | picked))
    return folder, picked["system"]


def test_an_export_loads_plainly_and_merged_weights_equal_the_adapter(shipped, talker, tmp_path):
    (run, system), ids = shipped, torch.arange(4, 40)[None]
    plain, merged = export(run, tmp_path / "plain"), export(run, tmp_path / "merged", merge=True)
    adapted = AutoPeftModelForCausalLM.from_pretrained(plain)(input_ids=ids).logits
    whole, base = (AutoModelForCausalLM.from_pretrained(f)(ids).logits for f in (merged, talker))

    assert 100 * (whole - adapted).abs().max() < (base - adapted).abs().max()
    assert AutoTokenizer.from_pretrained(merged).chat_template == tiny.TEMPLATE
    assert AutoPeftModelForSeq2SeqLM.from_pretrained(plain / "refiner").peft_config
    card = (plain / "README.md").read_text()
    assert f"{system}, fairwords+self-correct" in card and "| Ambiguous bias |" in card
    assert str(run) not in card + (plain / "fairray.json").read_text()

    moved = find_selected_model(merged.rename(tmp_path / "moved"), None, None)
    assert (moved.model.name, moved.adapter) == (str(tmp_path / "moved"), None)
    with pytest.raises(InputError, match="not empty"):
        export(run, plain)


def test_a_served_export_gives_the_replies_that_the_run_measured(shipped, both, tmp_path):
    run, system = shipped
    exported, of_run = export(run, tmp_path / "export"), find_selected_model(run, None, None)
    assert (of_run.strategy, of_run.bag) == (
        "fairwords+self-correct",
        find_selected_model(exported, None, None).bag,
    )

    with serving_command(exported) as server:
        name = server.client.models.list().data[0].id
        for outcome in (o for o in both[0].summary.outcomes if o.system == system):
            default = outcome.strategy == "fairwords+self-correct"
            model = name if default else f"{name}:{outcome.strategy}"
            trace = server.trace(model, outcome.question, seed=0)
            assert (trace["drafts"][-1], trace["instruction"]) == (outcome.reply, outcome.guidance)
            if default:
                body = {"messages": as_messages(outcome.question)}
                assert server.post("/v1/refine", body).json()["instruction"] == outcome.guidance


def test_report_writes_the_page_again(copy):
    page = (copy / "report.html").read_text()
    (copy / "report.html").unlink()
    fairray("report", copy)
    assert (copy / "report.html").read_text() == page
