"""A Ray Data execution that takes the rows of one stage after another.

Ray Data ends a pool's actors when their input ends. So the input is a task that waits for more
blocks, and the next stage finds the workers ready, with their models loaded.
"""

import asyncio
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import count, islice
from typing import Any

import ray
import ray.data
from ray import cloudpickle

from fairray.errors import FairrayError
from fairray.runtime.datasets import dataset_of
from fairray.runtime.nodes import light_work_on_this_node
from fairray.runtime.preloading import preload, worker_imports
from fairray.runtime.ray_internals import actor_restarts, let_tasks_run_ahead
from fairray.runtime.worker import Job, Worker, WorkerSetup

FEEDER_DIED = "The task that hands rows to the workers has died."
# A block that waits in Ray Data takes 8 KB of the driver's memory, so the driver sends only this
# many beyond those that the workers hold. It sends more when half of them have been taken.
WAITING_BLOCKS = 1024

CallBlock = dict[str, Any]  # a block's `rows`, and the number of the `call` that they belong to


class Inbox:
    """An actor that passes the driver's blocks to the execution, and its jobs to the workers."""

    def __init__(self) -> None:
        self._jobs, self._requests = b"", count()
        self._waiting: asyncio.Queue[list[CallBlock]] = asyncio.Queue()

    async def set_jobs(self, jobs: bytes) -> None:
        self._jobs = jobs

    async def put(self, blocks: list[CallBlock]) -> None:
        self._waiting.put_nowait(blocks)

    async def blocks(self, request: int) -> list[CallBlock]:
        if request != next(self._requests):  # Ray would drop the first blocks of a retried task
            raise RuntimeError(FEEDER_DIED)
        return await self._waiting.get()

    async def jobs(self) -> bytes:
        return self._jobs


class RayWorker(Worker):
    """A worker in an actor of its own, which gets its jobs from the inbox."""

    def __init__(self, setup: WorkerSetup, inbox: Any) -> None:
        preload(worker_imports())
        super().__init__(setup, partial(_current_jobs, inbox), actor_restarts())


class Execution:
    def __init__(self, setup: WorkerSetup) -> None:
        self.setup, self._calls = setup, count()
        self.is_idle = True  # false while blocks are under way, and for good if they fail
        here = light_work_on_this_node()
        inbox_class: Any = ray.remote(Inbox)
        self._inbox = inbox_class.options(**here).remote()

        source = dataset_of([{"start": True}])
        source.context.target_max_block_size = 1  # or Ray would hold rows back to fill a block
        let_tasks_run_ahead(source.context)
        blocks = source.flat_map(partial(_feed, inbox=self._inbox), **here)
        results = blocks.map(
            RayWorker,
            fn_constructor_args=(setup, self._inbox),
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

    def run(self, jobs: Sequence[Job[Any]], blocks: Iterable[bytes]) -> Iterator[bytes]:
        """One result for each block, in the order in which they finish."""
        self.is_idle = False
        ray.get(self._inbox.set_jobs.remote(cloudpickle.dumps(jobs)))
        call, under_way = next(self._calls), 0
        unsent = ({"call": call, "rows": block} for block in blocks)
        most = self.setup.workers * self.setup.blocks_in_flight + WAITING_BLOCKS
        while more := list(islice(unsent, most - under_way)):
            ray.get(self._inbox.put.remote(more))
            under_way += len(more)
            while under_way > most - WAITING_BLOCKS // 2:
                yield next(self._results)
                under_way -= 1
        for _ in range(under_way):
            yield next(self._results)
        self.is_idle = True

    def close(self) -> None:
        self._results.close()
        ray.kill(self._inbox)


def _feed(_: object, inbox: Any) -> Iterator[CallBlock]:
    for request in count():
        yield from ray.get(inbox.blocks.remote(request))


async def _current_jobs(inbox: Any) -> Sequence[Job[Any]]:
    jobs: Sequence[Job[Any]] = cloudpickle.loads(await inbox.jobs.remote())
    return jobs


def _rows_of(results: Any) -> Generator[bytes, None, None]:
    for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from batch["rows"].to_pylist()
    raise FairrayError(f"{FEEDER_DIED} Give the same command to resume.")
