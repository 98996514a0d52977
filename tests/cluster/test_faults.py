"""Each fault in turn. The run must end with the rows and weights of an unbroken one."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from fairray.data.storage import listing, locate
from tests.cluster.broken_runs import (
    CHECKPOINT,
    INTERVAL,
    PART,
    STEPS,
    arguments,
    assert_same,
    file,
    rows,
    steps_taken,
    wait_for,
)
from tests.cluster.rig import kill_all, local_cluster, need_mounts, until, write_recipe

pytestmark = pytest.mark.slow

SEARCH = {
    "selfdebias": None,
    "evaluation.strategies": ["direct", "trigger"],
    "fairwords.search": {"lengths": [4], "steps": 5, "triples": 3, "candidates": 32, "race": []},
    "cluster.search_workers": 2,
}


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
        kill_all([*node.children(recursive=True), node])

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
    rig.running("ray::StatefulWorker")[0].kill()
    assert rig.finish(job) == "SUCCEEDED", rig.logs(job)
    for ours, theirs in zip(*(rows(f, "search", "curve") for f in (broken, whole)), strict=True):
        # A new worker fills its prefix cache in another order, which can change a loss's last bit.
        losses = {key: pytest.approx(theirs[key]) for key in ("loss", "held_out")}
        assert ours == theirs | losses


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
