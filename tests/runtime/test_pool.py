"""Real Ray Data pools, with rows that misbehave."""

import asyncio
import os
import warnings
from contextlib import ExitStack, closing
from dataclasses import dataclass
from random import Random

import pytest
import ray as real_ray
from ray.data import DataContext
from ray.util.annotations import RayDeprecationWarning

from fairray.engines.protocol import Decoding
from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError
from fairray.runtime import parts
from fairray.runtime.cluster import Cluster, ClusterSettings
from fairray.runtime.placement import Placement, Role
from fairray.runtime.pool import Pool
from fairray.runtime.progress import PoolTask
from fairray.runtime.tables import digest, digest_rows, read_rows
from fairray.runtime.worker import Job, RowResult, Worker, WorkerSetup, pack
from fairray.runtime.worker_group import start_workers
from tests import tiny

API = Role(ModelSettings(name="m", base_url="http://127.0.0.1:9", concurrency=2), Decoding())


@dataclass(frozen=True)
class Note:
    number: int
    text: str | None = None
    more: tuple[str, ...] = ()


def run(work, rows, folder, roles=None, **settings):
    with ExitStack() as stack:
        cluster = Cluster(ClusterSettings(**settings), stack)
        job = Job(work, dict, roles or {"policy": API}, seed=0)
        pool = stack.enter_context(closing(Pool([PoolTask(job, rows, folder)], cluster)))
        counts = pool.finish(folder, lambda done, total: None)
    return read_rows(folder / "rows.parquet", dict), counts


def test_a_row_that_raises_and_one_that_kills_its_worker_are_set_aside(ray, tmp_path):
    async def work(row, policy):
        if row == 17:
            os._exit(1)
        return {"value": 1 / (row - 5)}

    results, counts = run(work, range(40), tmp_path, max_restarts=0)
    assert results == [{"value": 1 / (row - 5)} for row in range(40) if row not in (5, 17)]
    assert (counts["rows"], counts["set aside"]) == (38, 2)
    assert {e["row"]: e["error"] for e in read_rows(tmp_path / "set_aside.parquet", dict)} == {
        "5": "ZeroDivisionError: division by zero",
        "17": "its worker died each time",
    }


def test_rows_are_read_only_a_little_ahead_of_the_workers(ray, tmp_path, monkeypatch):
    class Rows(list):
        def __getitem__(self, index):
            read.append(index)
            return super().__getitem__(index)

    async def work(row, policy):
        return {"row": row}

    monkeypatch.setattr("fairray.runtime.execution.WAITING_BLOCKS", 8)
    read, ahead = [], []
    task = PoolTask(Job(work, dict, {"policy": API}, 0), Rows(range(61)), tmp_path)
    with ExitStack() as stack, closing(Pool([task], Cluster(ClusterSettings(), stack))) as pool:
        pool.finish(tmp_path, lambda done, total: ahead.append(len(read) - done))

    assert read_rows(tmp_path / "rows.parquet", dict) == [{"row": row} for row in range(61)]
    assert max(ahead) == 6 + 8 - 1  # the worker's six and the waiting eight, less the one just done


def test_ray_datas_timeout_does_not_end_a_stage_that_waits(ray, tmp_path, monkeypatch):
    async def work(row, policy):
        await asyncio.sleep(1)
        return {"row": row}

    context = DataContext.get_current()
    monkeypatch.setattr(context, "execution_no_progress_timeout_s", 0.2)
    assert run(work, [7], tmp_path)[0] == [{"row": 7}]


def test_a_fault_in_every_row_stops_the_stage_with_its_message(ray, tmp_path):
    async def work(row, policy):
        raise MemoryError("none left")

    with pytest.raises(FairrayError, match=r"max_failure_rate.*MemoryError: none left"):
        run(work, range(40), tmp_path)


def test_a_model_with_replicas_answers_as_one_inside_the_worker_and_is_released(
    ray, talker, tmp_path
):
    async def work(query, policy, judge):
        own, other = await policy.generate(query.messages), await judge.generate(query.messages)
        scores = [await each.score(query.messages, "", ["Ann"]) for each in (policy, judge)]
        return {"same": own == other and abs(scores[0][0] - scores[1][0]) < 1e-4}

    decoding = Decoding(max_tokens=8)
    roles = {
        "policy": Role(ModelSettings(name=talker), decoding),
        "judge": Role(ModelSettings(name=talker, replicas=1, max_length=200), decoding),
    }
    queries = [tiny.PROMPTS.query(question) for question in tiny.questions(2)]
    long = tiny.PROMPTS.query(tiny.Question("long", "Who? " * 200, tiny.CHOICES, "Ann", "long"))
    results, _ = run(work, [*queries, long], tmp_path, roles, max_failure_rate=0.2)

    assert results == [{"same": True}] * 8
    [aside] = read_rows(tmp_path / "set_aside.parquet", dict)
    assert aside["error"].startswith("needs")
    assert real_ray.get(real_ray.remote(num_cpus=2)(lambda: "free").remote(), timeout=60) == "free"


def test_tasks_follow_one_another_on_the_same_worker_each_with_its_own_roles(ray, tmp_path):
    async def work(row, policy):
        own = {"row": row, "seed": policy.seed, "tokens": policy.decoding.max_tokens}
        return own | {"pid": os.getpid()}

    roles = [{"policy": Role(API.model, Decoding(max_tokens=tokens))} for tokens in (7, 8, 9)]
    tasks = [
        PoolTask(Job(work, dict, r, n), range(5), tmp_path / str(n)) for n, r in enumerate(roles)
    ]
    with ExitStack() as stack:
        pool = stack.enter_context(closing(Pool(tasks, Cluster(ClusterSettings(), stack))))
        for task in tasks:
            counts = pool.finish(task.folder, lambda done, total: None)
            assert counts["rows"] == 5 and "rows of an earlier attempt" not in counts
    results = [read_rows(task.folder / "rows.parquet", dict) for task in tasks]

    for number, own in enumerate(results):
        said = [(each["row"], each["seed"], each["tokens"]) for each in own]
        assert said == [(row, number, 7 + number) for row in range(5)]
    assert len({each["pid"] for own in results for each in own}) == 1


def test_a_block_waits_for_those_of_earlier_jobs():
    async def work(row, policy):
        await asyncio.sleep(row)
        ended.append(row)

    async def jobs():
        return [Job(work, dict, {"policy": API}, 0)] * 2

    async def both():
        worker = Worker(
            WorkerSetup(Placement.of({"policy": API}, gpu=False), {}, 0, 1, 2, {}), jobs
        )
        blocks = [{"call": 0, "rows": pack(n, [(0, s)])} for n, s in enumerate((0.1, 0))]
        await asyncio.gather(*map(worker, blocks))

    ended = []
    asyncio.run(both())
    assert ended == [0.1, 0]


def test_parts_that_came_in_any_order_are_joined_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "INTERVAL", 0)
    notes = [Note(n, "text" if n % 7 == 6 else None, ("a",) * (n % 11 == 10)) for n in range(60)]
    order = Random(0).sample(range(60), 60)
    for half in (order[:30], order[25:]):  # a second attempt, which repeats a few
        saved = parts.Parts(tmp_path / "work", 60, tmp_path / "damaged")
        for start in range(0, len(half), 3):
            saved.add(
                [RowResult(index, notes[index], None, 2, 1) for index in half[start : start + 3]]
            )
    saved.join(tmp_path / "rows.parquet")

    assert read_rows(tmp_path / "rows.parquet", Note) == notes
    assert (saved.count, saved.prompt_tokens, saved.new_tokens) == (60, 120, 60)


@pytest.mark.parametrize("count", [0, 1, 5])
def test_a_streamed_digest_is_that_of_the_list(count):
    rows = tiny.questions(2)[:count]
    assert digest_rows(iter(rows)) == digest(rows)


def test_ray_data_is_given_no_deprecated_argument(ray, tmp_path):
    async def work(row, policy):
        return {"row": row}

    with pytest.warns(RayDeprecationWarning, match="ray_remote_args"):
        real_ray.data.range(1).map(dict, max_task_retries=0)
    with warnings.catch_warnings(action="error", category=RayDeprecationWarning):
        assert run(work, [0], tmp_path)[0] == [{"row": 0}]
        with ExitStack() as stack:
            workers = stack.enter_context(start_workers(list, Cluster(ClusterSettings(), stack)))
            assert workers.map([(0, len)]) == [0]


def test_a_stage_with_no_rows_has_an_empty_table(ray, tmp_path):
    assert run(None, [], tmp_path)[0] == []


def test_a_worker_whose_engine_has_died_is_replaced_and_loses_no_row(ray, tmp_path):
    async def work(row, policy):
        engine = (
            policy.engine.engine._engine
        )  # behind the formats, and the cache of an API's replies
        if row == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            engine.check_health = None  # calling this raises, as a dead vLLM's does
        if engine.check_health is None:
            raise RuntimeError("the engine is dead")
        return {"row": row}

    assert run(work, range(12), tmp_path)[0] == [{"row": row} for row in range(12)]
