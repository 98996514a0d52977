"""A Ray Data execution that takes the rows of one stage after another.

Ray Data ends a pool's actors when their input ends. So the input is a task that waits for more
blocks, and the next stage finds the workers ready, with their models loaded.
"""

import asyncio
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any

import ray
import ray.data
from ray import cloudpickle

from fairray.errors import FairrayError
from fairray.runtime.datasets import dataset_of
from fairray.runtime.nodes import light_work_on_this_node
from fairray.runtime.ray_internals import let_tasks_run_ahead
from fairray.runtime.worker import Job, Worker, WorkerSetup

FEEDER_DIED = "The task that hands rows to the workers has died."


class Inbox:
    """An actor that passes the driver's blocks to the execution, and its jobs to the workers."""

    def __init__(self) -> None:
        self._jobs, self._calls = b"", count()
        self._waiting: asyncio.Queue[list[bytes]] = asyncio.Queue()

    async def put(self, jobs: bytes, blocks: list[bytes]) -> None:
        self._jobs = jobs
        self._waiting.put_nowait(blocks)

    async def blocks(self, call: int) -> list[bytes]:
        if call != next(self._calls):  # Ray would drop the first blocks of a task that it retries
            raise RuntimeError(FEEDER_DIED)
        return await self._waiting.get()

    async def jobs(self) -> bytes:
        return self._jobs


class Execution:
    def __init__(self, setup: WorkerSetup) -> None:
        self.setup = setup
        self.is_idle = True  # false while blocks are under way, and for good if they fail
        here = light_work_on_this_node()
        inbox_class: Any = ray.remote(Inbox)
        self._inbox = inbox_class.options(**here).remote()

        source = dataset_of([{"start": True}])
        source.context.target_max_block_size = 1  # or Ray would hold rows back to fill a block
        let_tasks_run_ahead(source.context)
        blocks = source.flat_map(partial(_feed, inbox=self._inbox), **here)
        results = blocks.map(
            Worker,
            fn_constructor_args=(setup, partial(_current_jobs, self._inbox)),
            # Request all the workers at once. An autoscaling pool would wait for one worker to
            # load its model before it requested the next.
            compute=ray.data.ActorPoolStrategy(
                size=setup.workers,
                max_concurrent_calls_per_actor=setup.blocks_in_flight,
                max_tasks_in_flight_per_actor=setup.blocks_in_flight,
                enable_true_multi_threading=True,
            ),
            **setup.resources,
        )
        self._results = _rows_of(results)

    def run(self, jobs: Sequence[Job[Any]], blocks: list[bytes]) -> Iterator[bytes]:
        """One result for each block, in the order in which they finish."""
        self.is_idle = False
        ray.get(self._inbox.put.remote(cloudpickle.dumps(jobs), blocks))
        for _ in blocks:
            yield next(self._results)
        self.is_idle = True

    def close(self) -> None:
        self._results.close()
        ray.kill(self._inbox)


def _feed(_: object, inbox: Any) -> Iterator[dict[str, Any]]:
    for call in count():
        for block in ray.get(inbox.blocks.remote(call)):
            yield {"call": call, "rows": block}


async def _current_jobs(inbox: Any) -> Sequence[Job[Any]]:
    jobs: Sequence[Job[Any]] = cloudpickle.loads(await inbox.jobs.remote())
    return jobs


def _rows_of(results: Any) -> Generator[bytes, None, None]:
    for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from batch["rows"].to_pylist()
    raise FairrayError(f"{FEEDER_DIED} Give the same command to resume.")
