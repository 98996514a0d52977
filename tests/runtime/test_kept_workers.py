"""Workers that keep their models from one pool to the next."""

import os
import signal
from contextlib import ExitStack, closing
from itertools import count

import psutil
import pytest
import ray as real_ray

from fairray.engines.protocol import Decoding
from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster, ClusterSettings
from fairray.runtime.placement import Role
from fairray.runtime.pool import Pool
from fairray.runtime.progress import PoolTask
from fairray.runtime.tables import read_rows
from fairray.runtime.worker import Job
from fairray.runtime.worker_group import start_workers
from tests import tiny

ASKED = tiny.PROMPTS.asking("Who was late?")


@pytest.fixture
def cluster(ray):
    with ExitStack() as stack:
        yield Cluster(ClusterSettings(), stack)
    assert real_ray.get(real_ray.remote(num_cpus=2)(lambda: "free").remote(), timeout=60) == "free"


@pytest.fixture
def stage(cluster, talker, tmp_path):
    """Runs a pool of its own, and returns what its one row has seen."""
    numbers = count()

    def run(adapter=None, seed=0, fails=False, **model):
        async def work(row, policy):
            if fails:
                raise FairrayError("This stage fails.")
            [score] = await policy.score(ASKED, "", ["Ann"])
            return {"pid": os.getpid(), "seed": policy.seed, "score": score}

        role = Role(ModelSettings(name=talker, **model), Decoding(), adapter)
        folder = tmp_path / str(next(numbers))
        task = PoolTask(Job(work, dict, {"policy": role}, seed), [0], folder)
        with closing(Pool([task], cluster)) as pool:
            pool.finish(folder, lambda done, total: None)
        return read_rows(folder / "rows.parquet", dict)[0]

    return run


def test_a_worker_is_kept_while_it_has_the_next_stages_model_and_adapter(stage, adapters):
    base, adapted = stage(), stage(adapters[0])
    base_again, adapted_again = stage(seed=1), stage(adapters[0], seed=2)
    other_model = stage(max_length=300)

    assert adapted["pid"] == base_again["pid"] == adapted_again["pid"]
    assert len({base["pid"], adapted["pid"], other_model["pid"]}) == 3
    assert (base_again["seed"], adapted_again["seed"]) == (1, 2)
    assert base_again["score"] == pytest.approx(base["score"], abs=1e-4)
    assert adapted_again["score"] == pytest.approx(adapted["score"], abs=1e-4)
    assert adapted["score"] != pytest.approx(base["score"], abs=1e-3)


def test_a_kept_worker_makes_room_for_other_work(stage, cluster):
    first = stage()
    with start_workers(os.getpid, cluster) as searchers:  # it needs every core
        assert searchers.everyone(int) != [first["pid"]]
    assert stage()["pid"] != first["pid"]


@pytest.mark.vllm
def test_vllm_is_kept_too_and_ends_when_other_work_starts(stage, cluster, adapters):
    vllm = {"backend": "vllm", "max_length": 256, "concurrency": 4}
    adapted, base, again = (stage(each, **vllm) for each in (adapters[0], None, adapters[0]))
    assert adapted["pid"] == base["pid"] == again["pid"]
    assert again["score"] == pytest.approx(adapted["score"], abs=1e-4)
    assert base["score"] != pytest.approx(adapted["score"], abs=1e-3)

    # vLLM's model is in a child process. While that lives, a GPU has no memory for other work.
    children = psutil.Process(base["pid"]).children(recursive=True)
    assert any(each.name().startswith("VLLM") for each in children)
    with start_workers(os.getpid, cluster) as searchers:
        searchers.everyone(int)
        left = psutil.wait_procs(children, timeout=5)[1]
        assert not [each for each in left if each.status() != "zombie"]


def test_a_worker_that_dies_between_stages_or_fails_in_one_is_replaced(stage):
    first = stage()
    os.kill(first["pid"], signal.SIGKILL)
    second = stage(seed=1)
    assert second["seed"] == 1 and second["pid"] != first["pid"]

    with pytest.raises(FairrayError, match="This stage fails"):
        stage(fails=True)
    third = stage(seed=2)
    assert third["seed"] == 2 and third["pid"] != second["pid"]


def test_the_death_of_the_task_that_hands_out_rows_is_an_error_and_not_a_wait(stage):
    family = psutil.Process(stage()["pid"]).parent().children()
    [feeder] = [each for each in family if "_feed" in " ".join(each.cmdline())]
    feeder.kill()
    with pytest.raises((FairrayError, RuntimeError), match="hands rows to the workers has died"):
        stage()
    assert stage(seed=1)["seed"] == 1
