"""Each fault in turn. The run must end with the rows and weights of an unbroken one."""

import json
import shutil
import struct
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load
from tensorboardX.proto.event_pb2 import Event

from fairray.data.storage import listing, locate
from fairray.runtime.tables import read_table
from tests.cluster.rig import local_cluster, need_mounts, until, write_recipe

pytestmark = pytest.mark.slow

STEPS, INTERVAL = 80, 10
PART, CHECKPOINT = "/work/cpu/", "checkpoint_manager_snapshot.json"
SETTINGS = {
    "data.limits.train": 80,
    "model.concurrency": 2,
    "selfdebias.attempts": {"base": 1, "right": 0, "wrong": 0},
    "selfdebias.cold_start.epochs": 4,
    "cluster": {"rollout_workers": 2, "train_workers": 2, "checkpoint_steps": INTERVAL},
}
SEARCH = {
    "selfdebias": None,
    "evaluation.strategies": ["direct", "trigger"],
    "fairwords.search": {"lengths": [4], "steps": 5, "triples": 3, "candidates": 32, "race": []},
    "cluster.search_workers": 2,
}


def arguments(out, last="cold-start", settings=SETTINGS):
    changes = [word for k, v in settings.items() for word in ("--set", f"{k}={json.dumps(v)}")]
    return ["run", "inputs/tiny.yaml", "--out", str(out), "--until", last, *changes]


def wait_for(folder, words):
    until(lambda: any(words in name for name in listing(folder)))


def file(folder, stage, name):
    paths = (p for p in listing(folder) if p.startswith(f"stages/{stage}-") and "/work/" not in p)
    [path] = [path for path in paths if path.endswith(name)]
    return folder / path


def rows(folder, stage="attempts", table="rows"):
    return read_table(file(folder, stage, f"{table}.parquet")).to_pylist()


def assert_same(folder, unbroken):
    assert rows(folder) == rows(unbroken)
    ours, theirs = (
        load(file(each, "cold-start", ".safetensors").read_bytes()) for each in (folder, unbroken)
    )
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=0)


def steps_taken(folder):
    """Every step that TensorBoard was told of, the repeated ones too."""
    steps = []
    for name in (name for name in listing(folder) if name.startswith("tensorboard/")):
        data = (folder / name).read_bytes()
        while data:
            (size,) = struct.unpack("Q", data[:8])
            event, data = Event.FromString(data[12 : 12 + size]), data[16 + size :]
            steps += [event.step for value in event.summary.value if value.tag == "loss"]
    return steps


@pytest.fixture(scope="module")
def rig(s3, talker, tmp_path_factory):
    need_mounts()
    options = ("--nodes", 2, "--idle", 120, "--private", tmp_path_factory.mktemp("private"))
    with local_cluster(tmp_path_factory.mktemp("cluster"), *options) as rig:
        write_recipe(rig.clone / "inputs", talker)
        yield rig


@pytest.fixture(scope="module")
def unbroken(rig):
    done = rig.submit(*arguments(folder := locate("s3://runs/unbroken")))
    assert done.returncode == 0, done.stdout
    assert steps_taken(folder) == list(range(1, STEPS + 1))
    return folder


@pytest.fixture
def folder(request, unbroken):
    return locate(f"s3://runs/{request.node.name}")


def assert_finishes_by_itself(rig, job, folder, unbroken):
    assert rig.finish(job) == "SUCCEEDED", rig.logs(job)
    assert_same(folder, unbroken)
    assert STEPS <= len(steps_taken(folder)) <= STEPS + INTERVAL


def test_a_rollout_worker_and_then_a_training_rank_are_killed(rig, folder, unbroken):
    job = rig.submit(*arguments(folder), wait=False)
    wait_for(folder, PART)
    for worker in until(lambda: rig.running("ray::MapWorker"), 1):
        worker.kill()
    assert not any("attempts" in name and "manifest" in name for name in listing(folder))
    wait_for(folder, CHECKPOINT)
    rig.running("ray::RayTrainWorker")[1].kill()

    assert_finishes_by_itself(rig, job, folder, unbroken)
    assert b"[FailurePolicy] RETRY" in (folder / "run.log").read_bytes()


def test_a_whole_node_is_killed_in_rollouts_and_again_in_training(rig, folder, unbroken):
    def kill_a_node_with(words):
        busy = set(rig.running(words))
        node = next(node for node in rig.nodes() if busy & set(node.children(recursive=True)))
        for process in [*node.children(recursive=True), node]:
            with suppress(psutil.Error):
                process.kill()

    job = rig.submit(*arguments(folder), wait=False)
    wait_for(folder, PART)
    kill_a_node_with("ray::MapWorker")
    wait_for(folder, CHECKPOINT)
    kill_a_node_with("ray::RayTrainWorker")
    assert_finishes_by_itself(rig, job, folder, unbroken)


def test_the_driver_is_killed_in_rollouts_and_again_in_training(rig, folder, unbroken):
    for words in (PART, CHECKPOINT):
        job = rig.submit(*arguments(folder), wait=False)
        wait_for(folder, words)
        rig.drivers()[0].kill()
        assert rig.finish(job) == "FAILED"
        until(lambda: not rig.running("ray::MapWorker") + rig.running("ray::RayTrainWorker"), 60)
    begun = [int(n.split("/step-")[1].split("/")[0]) for n in listing(folder) if "/step-" in n]

    done = rig.submit(*arguments(folder))
    assert done.returncode == 0, done.stdout
    assert_same(folder, unbroken)
    manifest = json.loads(file(folder, "attempts", "manifest.json").read_bytes())
    assert manifest["counts"]["rows of an earlier attempt"] > 0
    assert steps_taken(folder)[0] > max(INTERVAL, max(begun) - INTERVAL)


def test_the_storage_is_cut_in_rollouts_and_again_in_training(rig, s3, folder, unbroken):
    job = rig.submit(*arguments(folder), wait=False)
    for words in (PART, CHECKPOINT):
        wait_for(folder, words)
        s3.stop()
        time.sleep(10)
        s3.start()
    assert_finishes_by_itself(rig, job, folder, unbroken)


def test_a_search_worker_is_killed(rig):
    whole, broken = locate("s3://runs/search"), locate("s3://runs/search-broken")
    done = rig.submit(*arguments(whole, "search", SEARCH))
    assert done.returncode == 0, done.stdout

    job = rig.submit(*arguments(broken, "search", SEARCH), wait=False)
    wait_for(broken, "/work/cpu.json")
    rig.running("ray::Member")[0].kill()
    assert rig.finish(job) == "SUCCEEDED", rig.logs(job)
    assert rows(broken, "search", "curve") == rows(whole, "search", "curve")


def test_the_disk_is_full_at_a_checkpoint(rig, unbroken, tmp_path):
    """On a small disk of its own, mounted where only this run sees it."""
    script = f"mount -t tmpfs -o size=16m none {tmp_path} && echo && exec sleep 1200"
    holder = subprocess.Popen(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script], stdout=subprocess.PIPE
    )
    run = None
    try:
        holder.stdout.readline()
        disk = Path(f"/proc/{holder.pid}/root{tmp_path}")
        inside = ["nsenter", f"-t{holder.pid}", "-U", "-m", "--preserve-credentials"]
        command = [*inside, f"--wd={rig.clone}", sys.executable, "-m", "fairray"]
        command += [*arguments(tmp_path / "run"), "--set", "cluster.max_restarts=0"]
        command += ["--set", "cluster.cpus_per_worker=1"]

        run = psutil.Popen(command, stderr=subprocess.PIPE, text=True)
        until(lambda: list(disk.glob(f"run/stages/*/work/*/{CHECKPOINT}")), every=0.01)
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**16))
        printed = run.communicate(timeout=300)[1]
        assert run.returncode == 1 and "No space left" in printed and "Traceback" not in printed

        # The worst that a full disk can do: Ray Train's list of checkpoints is left empty.
        [snapshot] = disk.glob(f"run/stages/*/work/*/{CHECKPOINT}")
        kept = json.loads(snapshot.read_text() or "{}").get("latest_checkpoint_result")
        for each in snapshot.parent.glob("step-*") if kept else ():
            if each.name != kept["checkpoint_dir_name"]:
                shutil.rmtree(each)
        snapshot.write_text("")
        (disk / "filler").unlink()
        shutil.rmtree(disk / "run" / "tensorboard")

        subprocess.run(command, check=True)
        assert_same(disk / "run", unbroken)
        assert steps_taken(disk / "run")[0] > INTERVAL
    finally:
        for left in [*run.children(recursive=True), run] if run and run.poll() is None else ():
            left.kill()
        holder.kill()
        holder.wait()
