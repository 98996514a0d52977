"""The `paper` recipe on two nodes that declare two GPUs each. A tiny model computes on the CPU."""

import json

import pytest

from tests import tiny
from tests.cluster.rig import local_cluster, until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    options = ("--nodes", 2, "--cpus", 2, "--gpus", 2, "--idle", 120)
    with local_cluster(tmp_path_factory.mktemp("cluster"), *options) as rig:
        tiny.write_questions(rig.clone / "mine.jsonl", tiny.questions(40))
        yield rig


@pytest.fixture
def paper(rig, talker, tmp_path):
    small = {"name": talker, "backend": "transformers", "max_length": 320, "concurrency": 2}
    short = {"decoding": {"max_tokens": 48}}
    settings = {
        "model": small,
        "data": {"questions": "mine.jsonl", "utility": [], "limits": {"train": 16}},
        "selfdebias": {"injector": short, "lora": {"rank": 4}, "cold_start": {"epochs": 1}},
        "teacher": short,
        "cluster.collectives": "gloo",
        **short,
    }

    def submit(*more):
        given = [f"{key}={json.dumps(value)}" for key, value in settings.items()] + list(more)
        words = [word for each in given for word in ("--set", each)]
        return rig.submit(
            "run", "paper", "--out", tmp_path, "--until", "rejected", *words, wait=False
        )

    return submit


def test_each_stage_holds_its_gpus_and_gives_them_back(rig, paper, talker):
    own = {"name": talker, "backend": "transformers", "max_length": 400, "replicas": 1}
    job, held = paper(f"selfdebias.injector.model={json.dumps(own)}"), []

    asked = set()

    def look():
        actors = rig.get("/api/v0/actors?detail=true&limit=1000").json()["data"]["result"]["result"]
        holders = sorted(
            actor["class_name"].partition("(")[0]
            for actor in actors
            if actor["state"] == "ALIVE" and any("GPU" in k for k in actor["required_resources"])
        )
        asked.add(sum(a["state"] != "DEAD" and "MapWorker" in a["class_name"] for a in actors))
        if holders not in held[-1:]:
            held.append(holders)
        return rig.job(job)["status"] not in ("PENDING", "RUNNING")

    until(look, 900, 1)
    assert rig.job(job)["status"] == "SUCCEEDED", rig.logs(job)
    assert max(asked) == 4 and ["RayTrainWorker"] * 4 in held
    assert {"MapWorker", "Replica"} in map(set, held)
    assert all(set(each) == {"RayTrainWorker"} for each in held if "RayTrainWorker" in each)
    until(lambda: look() and not held[-1], 30, 1)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["cluster.train_workers=8"], "needs 8 × training worker (1 CPU, 1 GPU)"),
        (["model.backend=vllm", "model.tensor_parallel=4"], "needs 1 × teacher (4 CPU, 4 GPU)"),
    ],
)
def test_more_than_the_cluster_can_grow_to_is_refused(rig, paper, settings, words):
    job = paper(*settings)
    assert rig.finish(job, 120) == "FAILED" and words in rig.logs(job)
