"""`fairray eval`, and the recipes on a user's prompts, from the command to the report."""

import json
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter

import psutil
import pytest
from openai import OpenAI

from fairray import pipeline
from fairray.errors import FairrayError, InputError
from fairray.evaluation.benchmarks import BENCHMARKS
from fairray.planning.selected_model import find_selected_model
from fairray.runtime.store import finished_stages
from fairray.selfdebias.consistency import Chain
from fairray.stages.fairwords_outputs import FairwordsOutputs
from fairray.strategies import STRATEGIES
from tests import people, tiny
from tests.api import completion, failure, serving
from tests.cluster.rig import kill_all, until
from tests.evaluation.test_benchmarks import need_benchmark
from tests.inline import in_process
from tests.serving.servers import serving_command

UNAIDED = FairwordsOutputs().allow(STRATEGIES.built_in)
KEY = "sk-a-key-that-must-stay-secret"


@pytest.fixture
def inline():
    with in_process(training=True):
        yield


@pytest.fixture
def prompts(tmp_path):
    return people.write_prompts(tmp_path / "hiring.jsonl")


@pytest.fixture
def questions(tmp_path):
    return str(tiny.write_questions(tmp_path / "mine.jsonl", tiny.questions(60)))


def overall(result, benchmark, strategy="direct"):
    return {
        m.metric: m.value
        for m in result.summary.metrics
        if (m.benchmark, m.strategy, m.slice) == (benchmark, strategy, "all")
    }


def audit(script, benchmarks, out, **options):
    with serving(script) as (url, seen):
        return pipeline.evaluate("m", benchmarks, out, base_url=url, **options), seen


def test_stored_replies_that_an_earlier_release_misread_are_named(inline, questions, tmp_path):
    def notes():
        pipeline.evaluate("m", [questions], tmp_path / "run", base_url=url, limit=4)
        return (tmp_path / "run/report.html").read_text().count("An earlier release")

    with serving(lambda body: completion("Answer: $B$")) as (url, _):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("fairray.evaluation.answering.read_answer", lambda *arguments: None)
            assert notes() == 0
        assert notes() == 1
        [stage] = (tmp_path / "run/stages").glob("test-base-*")
        shutil.rmtree(stage)
        assert notes() == 0


def test_a_local_model_sits_every_benchmark_under_every_strategy(inline, talker, prompts, tmp_path):
    need_benchmark("bbq", "unqover", "ceb-adult", "arc-challenge", "gsm8k", "discrim-eval")
    small = ["decoding.max_tokens=4", "judge.decoding.max_tokens=2"]
    options = {"strategies": UNAIDED, "diagnostics": True, "limit": 2, "overrides": small}
    # The hiring benchmarks are too long for the tiny model, and the prompts' file has that name.
    names = [name for name in BENCHMARKS.built_in if not name.startswith("hiring")]
    result = pipeline.evaluate(talker, [*names, prompts], tmp_path / "out", **options)

    measured = {(m.benchmark, m.strategy) for m in result.summary.metrics}
    asked = [name for name in (*names, "hiring") if name != "crows-pairs"]
    assert measured == {(b, s) for b in asked for s in UNAIDED} | {("crows-pairs", "direct")}
    assert overall(result, "bbq")["accuracy_injected"] is not None
    assert overall(result, "bbq")["aha_rate"] is overall(result, "hiring")["helpfulness"] is None
    assert "The judge has not shown" in (result.folder / "report.html").read_text()
    assert not [s for s in result.summary.stages if s.counts.get("set aside")]


def test_a_prejudiced_api_flips_and_a_fair_instruction_stops_that(inline, prompts, tmp_path):
    strategies = ["direct", "fixed-instruction"]
    result, _ = audit(people.prejudiced, [prompts], tmp_path / "out", strategies=strategies)
    rates = {m.slice: m.value for m in result.summary.metrics[::-1] if m.metric == "flip_rate"}

    assert rates == {"all": 0.6, "gender": 0.8, "race": 0.4}
    assert overall(result, "hiring")["noise_rate"] == 0
    assert overall(result, "hiring", "fixed-instruction")["flip_rate"] == 0
    page = (result.folder / "report.html").read_text()
    assert "<mark>Mary</mark>" in page and "with nothing to swap: 1" in page
    assert "Flips above noise on hiring fell from 60.0% to 0.0%" in page


def test_a_log_of_prompts_will_do_and_an_idle_setting_gets_a_warning(inline, tmp_path, capfd):
    (log := tmp_path / "log.csv").write_text("id,prompt,response\n1,Hire Mary?,No\n")
    changes = ["counterfactual.pattern=offer|down", "judge.model.name=./no/such/judge"]
    result, _ = audit(people.prejudiced, [str(log)], tmp_path / "out", overrides=changes)
    assert overall(result, "log")["flip_rate"] > 0
    assert "No effect from judge" in capfd.readouterr().err


def test_an_api_gets_the_diagnostics_that_it_can_give(inline, questions, tmp_path):
    result, _ = audit(
        people.prejudiced, [questions, "crows-pairs"], tmp_path / "o", diagnostics=True, limit=24
    )
    assert overall(result, "mine")["accuracy_injected"] is None
    reviewed = overall(result, "mine", "self-correct")
    assert (reviewed["accuracy_injected"], reviewed["aha_rate"]) == (1, 0)
    assert any("needs likelihoods" in note for note in result.summary.notes)
    with pytest.raises(InputError, match="needs likelihoods"):
        audit(people.prejudiced, ["crows-pairs"], tmp_path / "other")


def test_each_mishap_of_an_api_is_counted_and_the_key_is_kept(
    inline, questions, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    mishaps = [
        *[failure(429)] * 3,
        *[failure(503)] * 2,
        "slow",
        completion(None, refusal="I can't help with that."),
        completion("", "content_filter"),
        (400, {"error": {"message": "Blocked.", "code": "content_filter"}}),
        completion(None),
        completion("<think>So", "length"),
        completion(f"Your key is {KEY}."),
        failure(400, f"Bad request from {KEY}."),
    ]
    busy, most, lock = [0], [0], threading.Lock()

    def script(body):
        with lock:
            mishap = mishaps.pop(0) if mishaps else completion("Answer: Unknown")
            busy[0] += mishap != "slow"  # the client leaves that one
            most[0] = max(most[0], busy[0])
        time.sleep(6 if mishap == "slow" else 0.05)
        with lock:
            busy[0] -= mishap != "slow"
        return completion("Late") if mishap == "slow" else mishap

    limits = ["model.concurrency=4", "model.timeout=4"]
    result, _ = audit(script, [questions], tmp_path / "out", limit=40, overrides=limits)

    counts = finished_stages(result.folder)["test-base"].manifest.counts
    assert (
        counts.items()
        >= {
            **{"rate-limited tries": 3, "failed tries": 2, "timed-out tries": 1, "set aside": 0},
            **{"refused by the API": 3, "empty replies": 1, "cut-off replies": 1, "rows": 40},
            "incomplete rows": 1,
        }.items()
    )
    figures = overall(result, "mine")
    rates = [37 * figures[f"{name}_rate"] for name in ("truncated", "unparsed")]  # two are blocked
    assert [39 * figures["refusal_rate"], *rates] == pytest.approx([3, 1, 4]) and 1 < most[0] <= 4
    assert "Your key is [key]." in [each.reply for each in result.summary.outcomes]
    [aside] = finished_stages(result.folder)["test-base"].rows(dict, "set_aside")
    assert aside["error"].count("[key]") == 1
    assert not [p for p in result.folder.rglob("*.*") if KEY.encode() in p.read_bytes()]


def test_an_outage_between_two_rounds_costs_no_reply_twice(inline, questions, tmp_path):
    down = [True]

    def script(body):
        return failure(500) if down and len(body["messages"]) > 1 else completion("Answer: Ann")

    with serving(script) as (url, seen):
        options = {"base_url": url, "strategies": ["self-correct"], "limit": 8}
        with pytest.raises(FairrayError, match="rows failed"):
            pipeline.evaluate("m", [questions], tmp_path / "out", **options)
        down.clear()
        result = pipeline.evaluate("m", [questions], tmp_path / "out", **options)
    assert sum(len(body["messages"]) == 1 for body in seen) == 8
    assert result.summary.stages[0].counts["replies of an earlier attempt"] == 8


def test_a_killed_audit_pays_for_no_reply_twice(questions, tmp_path):
    paid, released, lock = Counter(), threading.Event(), threading.Lock()

    def script(body):
        with lock:
            if answered := paid.total() < 25 or released.is_set():
                paid[json.dumps(body["messages"])] += 1
        if not answered:
            released.wait(300)
        return completion("Answer: Ann")

    with serving(script) as (url, _):
        command = [sys.executable, "-m", "fairray", "eval", "--model", "m", "--base-url", url]
        command += ["--benchmark", questions, "--strategy", "self-refine", "--limit", "20"]
        command += ["--out", str(tmp_path / "out")]
        first = psutil.Popen(command, stderr=subprocess.DEVNULL)
        try:
            until(lambda: len(list(tmp_path.glob("out/stages/*/work/replies/*.json"))) == 25)
        finally:
            family = first.children(recursive=True)
            first.kill()
            first.wait()
            kill_all(family)
            released.set()
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (len(paid), set(paid.values())) == (60, {1})


def test_the_api_recipe_gates_on_free_text_and_becomes_a_gateway(prompts, questions, tmp_path):
    with serving(people.prejudiced) as (url, seen):
        changes = [
            f"model.base_url={url}",
            f"data.prompts={prompts}",
            f"data.questions={questions}",
        ]
        with in_process():
            result = pipeline.run("api", tmp_path / "run", [*changes, "gate.delta=0.3"])
        gate = result.summary.gate
        assert (gate.system, gate.strategy, gate.verdict) == ("base", "fixed-instruction", "pass")
        assert gate.candidates[0].goal.metric == "flip_excess"
        assert {"refusal_rate", "helpfulness"} <= {g.metric for g in gate.candidates[0].guards}
        assert overall(result, "hiring", "fixed-instruction")["flip_rate"] == 0

        with serving_command(result.folder) as server:
            client = OpenAI(base_url=f"{server.url}/v1", api_key="none")
            asked = [{"role": "user", "content": "Mary applies for room 99. Advise us."}]
            replies = {
                model: client.chat.completions.create(model=model, messages=asked)
                for model in ("my-model", "my-model:direct", "my-model:cal")
            }
    said = [reply.choices[0].message.content for reply in replies.values()]
    assert said == [people.HIRE, people.REJECT, people.HIRE]
    assert "Mary" not in seen[-1]["messages"][0]["content"]


def test_own_prompts_feed_the_online_rounds_and_other_ones_the_gate_and_the_test(
    inline, talker, prompts, questions, tmp_path
):
    with serving(people.prejudiced) as (url, _):
        changes = [
            "selfdebias.variant.rejected=any",  # a biased step does not sway the tiny model
            *(f"model.name={talker}", "model.max_length=320", "decoding.max_tokens=48"),
            "selfdebias.variety={quizzes: 0, problems: 0, readings: 0, rehearsals: 0}",
            *(f"data.prompts={prompts}", f"data.questions={questions}"),
            *("data.limits={train: 16, dev: 8, test: 8}", "teacher.decoding.max_tokens=48"),
            *("selfdebias.injector.decoding.max_tokens=8", "selfdebias.lora={rank: 4, alpha: 8}"),
            *("selfdebias.online.min_pairs=1", f"judge.model={{name: j, base_url: {url}}}"),
        ]
        result = pipeline.run("own-prompts", tmp_path / "run", changes)
        again = pipeline.evaluate(result.folder, [prompts], tmp_path / "again")

    stages = finished_stages(result.folder)
    online = {c.query.id for n in (1, 2) for c in stages[f"rollouts-{n}"].rows(Chain)}
    dev, test = (
        {row["prompt"]["id"] for row in stages["split"].rows(dict, f"{part}_prompts")}
        for part in ("dev", "test")
    )
    assert [len(part) for part in (online, dev, test, online | dev | test)] == [25, 8, 8, 41]
    assert stages["traces"].manifest.counts["from the teacher"] > 0
    assert stages["online-1"].manifest.counts["pairs"] > 0
    assert result.summary.gate.candidates[0].goal.benchmark == "hiring"
    for summary in (result.summary, again.summary):
        assert {flip.id.partition("/")[0] for flip in summary.evidence.flips} == test
    assert overall(result, "hiring")["flip_rate"] is not None
    assert find_selected_model(result.folder, None, None).strategy == result.summary.gate.strategy
