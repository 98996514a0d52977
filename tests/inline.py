"""Whole commands with the workers in this process, where Ray's start-up would be most of the time.

The stages, the engines, the training loop with DeepSpeed and the run's folder are the real ones.
Only Ray Data and the Ray Train launch are replaced: tests/test_pipeline.py and tests/runtime run
those.
"""

import asyncio
import shutil
import sys
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import pytest

from fairray.runtime import pool, worker_group
from fairray.runtime.cluster import Cluster
from fairray.runtime.worker import Worker
from fairray.stages import preflight

ONE_RANK = {
    "RANK": "0",
    "LOCAL_RANK": "0",
    "WORLD_SIZE": "1",
    "LOCAL_SIZE": "1",
    "DS_ACCELERATOR": "cpu",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
}


def _stream(cluster, setup, jobs, blocks):
    async def current_jobs():
        return jobs

    async def all_at_once():
        return await asyncio.gather(*(worker({"call": 0, "rows": block}) for block in blocks))

    worker = Worker(setup, current_jobs)
    yield from (result["rows"] for result in asyncio.run(all_at_once()))


@contextmanager
def one_rank():
    import torch.distributed as dist

    with pytest.MonkeyPatch.context() as patch:
        for name, value in ONE_RANK.items():
            patch.setenv(name, value)
        if not dist.is_initialized():  # DeepSpeed keeps the group, so it is never destroyed
            dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
        yield


def _launch(training, cluster, work, watch):
    def keep(checkpoint, step):
        shutil.copytree(checkpoint, work / "last", dirs_exist_ok=True)

    with one_rank():
        on_cpu = replace(training, model=training.model.on(gpu=False))
        on_cpu.run(cluster.settings, None, watch, keep)
    return work / "last"


class OneSearcher(worker_group.WorkerGroup):
    """The search's workers, in this process."""

    def map(self, calls):
        return [call(self.members[0]) for _, call in calls]

    def everyone(self, call):
        return self.map([(0, call)])


@contextmanager
def _start_workers(build, cluster):
    yield OneSearcher([build()])


@contextmanager
def in_process(training=False, search=False):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Cluster, "nodes", lambda self: {"here": {"CPU": 2}})
        patch.setattr(Cluster, "holding", lambda self, bundles, **_: nullcontext())
        patch.setattr(preflight, "ask_nodes", lambda *arguments: [])
        patch.setattr(pool, "_stream", _stream)
        if training:
            patch.setattr("fairray.runtime.train._launch", _launch)
        if search:
            patch.setattr(worker_group, "start_workers", _start_workers)
        yield
