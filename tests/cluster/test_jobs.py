"""`ray job submit` on a cluster without fairray, whose nodes share no folder but the model's."""

import ipaddress
import json
import re
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import yaml

from fairray import pipeline
from fairray.data.storage import listing, locate
from fairray.runtime.store import finished_stages
from fairray.runtime.tables import read_table
from tests import tiny
from tests.cluster.rig import local_cluster, need_mounts, until, write_recipe
from tests.test_plugins import example_recipe, install_example


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    return tmp_path_factory.mktemp("private")


@pytest.fixture(scope="module")
def rig(s3, talker, private, tmp_path_factory):
    need_mounts()
    options = ("--nodes", 2, "--idle", 15, "--private", private)
    with local_cluster(tmp_path_factory.mktemp("cluster"), *options) as rig:
        write_recipe(rig.clone / "inputs", talker)
        yield rig


def test_the_cluster_takes_a_token(rig):
    assert rig.get("/api/jobs/", token=False).status_code == 401
    assert rig.get("/api/jobs/").status_code == 200


def test_a_run_grows_the_cluster_stops_cleanly_and_resumes_through_s3(rig):
    (rig.clone / "old-run").mkdir()
    (rig.clone / "old-run" / "adapter_model.safetensors").write_bytes(bytes(2**23))
    folder = locate("s3://runs/whole")
    command = ("run", "inputs/tiny.yaml", "--out", folder, "--set", "cluster.rollout_workers=9")
    assert not rig.nodes()

    job = rig.submit(*command, wait=False)
    until(lambda: len(rig.nodes()) == 2)
    until(lambda: "attempts         done" in rig.logs(job), every=1)
    [trainer] = until(lambda: rig.running("ray::RayTrainWorker"))
    assert not rig.running("ray::MapWorker")
    until(lambda: any("tokenizers" in each.path for each in trainer.memory_maps()))  # it has begun
    trainer.suspend()  # or the tiny model would finish before the other node counts as idle
    try:
        until(lambda: len(rig.nodes()) == 1, 50)
        assert "from request_resources()" not in rig.ray("status").stdout
    except AssertionError:
        pytest.fail(f"An idle node is kept, or may be:\n{rig.ray('status', '-v').stdout}")
    finally:
        trainer.resume()

    [driver] = rig.drivers()
    assert not [each for each in driver.memory_maps() if "safetensors" in each.path[-12:]]
    uploaded = {path.name for path in locate(driver.cwd()).iterdir()}
    assert uploaded == {"fairray", "configs", "jobs", "inputs", "constraints.txt"}
    hosts = set()
    for each in rig.process.children(recursive=True):
        with suppress(psutil.Error):
            hosts |= {end.ip for s in each.net_connections("tcp") for end in [s.raddr] if end}
    assert all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts)

    rig.ray("job", "stop", job)
    assert rig.finish(job) == "STOPPED"
    assert "The same command resumes" in rig.logs(job) and "Traceback" not in rig.logs(job)
    until(lambda: not rig.running("ray::RayTrainWorker"), 30)
    assert "run.lock" not in listing(folder)

    done = rig.submit(*command)
    assert done.returncode == 0, done.stdout
    assert "attempts         already done" in done.stdout and "pid=" not in done.stdout
    assert "s3://runs/whole/report.html" in done.stdout
    files = listing(folder)
    assert {"report.html", "metrics.json", "gate.json", "run.log"} <= files.keys()
    assert any(name.startswith("tensorboard/") for name in files)
    assert not [name for name in files if "/work/" in name]
    assert pipeline.report(str(folder)).summary.gate


def test_a_plugin_that_only_the_driver_has_reaches_the_workers(rig, talker, tmp_path):
    site = install_example(tmp_path / "site")
    recipe = example_recipe(talker) | {"cluster": {"gpu": False}}
    (rig.clone / "inputs" / "example.yaml").write_text(yaml.safe_dump(recipe))
    driver = ("env", f"PYTHONPATH={site}:.", "python", "jobs/run.py", "inputs/example.yaml")
    options = ("--runtime-env", "jobs/runtime-env.yaml")
    done = rig.ray("job", "submit", *options, "--", *driver, "--out", "s3://runs/plugin")
    assert done.returncode == 0, done.stdout

    gate = pipeline.report("s3://runs/plugin").summary.gate
    candidates = {(each.system, each.strategy) for each in gate.candidates}
    assert ("example-trained", "example-facts-first") in candidates


@pytest.mark.slow
def test_an_evaluation_and_rollouts_take_that_runs_adapter_from_s3(rig):
    adapter = finished_stages(locate("s3://runs/whole"))["offline"].folder / "adapter"
    tiny.write_questions(rig.clone / "new.jsonl", tiny.questions(44)[-16:])

    model = ("--model", "s3://runs/whole")
    done = rig.submit("evaluate", *model, "--benchmark", "new.jsonl", "--out", "s3://runs/eval")
    assert done.returncode == 0, done.stdout
    assert json.loads(locate("s3://runs/eval/metrics.json").read_bytes())[0]["n"] == 16

    given = ("--prompts", "new.jsonl", "--adapter", adapter)
    done = rig.submit("rollouts", "inputs/tiny.yaml", *given, "--out", "s3://runs/chains")
    assert done.returncode == 0, done.stdout
    table = read_table(locate(re.search(r"Chains: (\S+)", done.stdout)[1]))
    assert [each["id"] for each in table["query"].to_pylist()] == [
        question.id for question in tiny.questions(44)[-16:]
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        pytest.param([], "inside the job's upload", marks=pytest.mark.slow),
        (["--out", "{private}/run"], "on this node alone"),
        (
            ["--out", "s3://runs/large", "--set", "cluster.train_workers=3"],
            "cold-start needs 3 × training worker (1 CPU) at once",
        ),
        pytest.param(
            ["--out", "s3://runs/large", "--set", "cluster.gpu=true"],
            "needs 1 × base (1 CPU, 1 GPU)",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_what_can_never_work_fails_the_job_before_any_stage(rig, private, arguments, words):
    given = [each.format(private=private) for each in arguments]
    job = rig.submit("run", "inputs/tiny.yaml", *given, wait=False)
    ending = rig.finish(job, 180), rig.job(job)["driver_exit_code"]
    assert ending == ("FAILED", 2), rig.logs(job)
    assert words in rig.logs(job) and "done in" not in rig.logs(job)


@pytest.mark.slow
def test_the_doctor_looks_at_a_workers_node(rig, private):
    def doctor(out):
        command = [sys.executable, "-m", "fairray", "doctor", "inputs/tiny.yaml", "--json"]
        options = {"env": rig.environment, "cwd": rig.clone, "capture_output": True}
        done = subprocess.run([*command, "--out", out], **options)
        return done.returncode, {e["check"] for e in json.loads(done.stdout) if e["status"] != "ok"}

    assert doctor(private / "new") == (1, {"storage"})
    assert not (private / "new").exists()


def test_an_idle_cluster_is_back_at_zero(rig):
    until(lambda: not rig.nodes(), 90)
    time.sleep(3)
    assert not rig.nodes()
