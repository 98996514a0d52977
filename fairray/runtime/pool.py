"""A function mapped over rows by a Ray Data pool of actors that hold the engines."""

import pickle
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from math import ceil
from operator import itemgetter
from typing import Any

from fairray.data.storage import Place
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster
from fairray.runtime.counts import Counts
from fairray.runtime.display import Advance
from fairray.runtime.placement import Placement, Role
from fairray.runtime.progress import PoolTask, Progress
from fairray.runtime.store import WORK
from fairray.runtime.worker import Engines, Job, RowResult, Worker, pack

Key = tuple[int, int]  # a task's number, and a row's place in it
Block = tuple[int, list[RowResult[Any]]]  # a task's number, and some of its results

# A block is this share of an engine's batch, and an actor works on twice its batch in blocks. So
# the batch stays full while a block's slowest row finishes.
BLOCKS_A_BATCH = 4
MOST_DEATHS = 20  # in one task: enough to single out a row or two that kill workers


class Pool:
    """Tasks are worked through in order by the same actors, so the models load once for all."""

    def __init__(self, tasks: Sequence[PoolTask], cluster: Cluster) -> None:
        self._tasks, self._cluster = tasks, cluster
        self._blocks = self._run()  # nothing starts until a task is to be finished

    def finish(self, folder: Place, advance: Advance) -> Counts:
        """Go on until the task of this folder is done. The actors then turn to the next."""
        number = [task.folder for task in self._tasks].index(folder)
        own, total = self._progress[number], len(self._tasks[number].rows)
        advance(total - own.left, total)
        try:
            for task, block in self._blocks if own.left else ():
                self._progress[task].receive(block)
                advance(total - own.left, total)
                if not own.left and any(each.left for each in self._progress):
                    break
        finally:
            for each in self._progress:
                each.parts.save()
        return own.finish()

    def close(self) -> None:
        self._blocks.close()

    @cached_property
    def _progress(self) -> list[Progress]:
        return [Progress(task, self._cluster) for task in self._tasks]

    def _pending(self) -> list[Key]:
        return [(task, row) for task, each in enumerate(self._progress) for row in each.pending()]

    def _run(self) -> Generator[Block, None, None]:
        """Ray starts a dead worker again. Where that does not help, a row is at fault: halving the
        rows that were under way finds it."""
        from ray.exceptions import OutOfMemoryError, RayActorError

        from fairray.runtime.replicas import engines_apart

        cluster, tasks = self._cluster, self._tasks
        layout = Placement.of(_all_roles(tasks), cluster.gpu)
        a_worker = 2 * layout.concurrency  # rows
        backlog = sum(each.left for each in self._progress)
        workers = min(cluster.settings.rollout_workers, ceil(backlog / a_worker))
        cpus = cluster.cpus(workers + sum(layout.apart.values()))
        suspects, deaths = set[Key](), Counter[int]()
        with cluster.holding(layout.least(cpus)), engines_apart(layout, cluster, cpus) as apart:
            while left := self._pending():
                suspects.intersection_update(left)
                tried = sorted(suspects)[: ceil(len(suspects) / 2)] or left
                size = min(workers, ceil(len(tried) / a_worker))
                retries = 0 if suspects else cluster.settings.max_restarts
                options = cluster.options(layout.worker(cpus)) | {"max_task_retries": retries}
                try:
                    yield from _stream(tasks, layout, apart, tried, size, options)
                except (RayActorError, OutOfMemoryError) as error:
                    unfinished = sorted(set(tried).intersection(self._pending()))
                    deaths[task := (unfinished or tried)[0][0]] += 1
                    if deaths[task] > MOST_DEATHS:
                        raise FairrayError(
                            "Workers keep dying. If they run out of memory, lower "
                            f"model.concurrency. Ray says: {error}"
                        ) from error
                    if len(tried) == 1:
                        yield task, [RowResult(tried[0][1], None, "its worker died each time")]
                    suspects = set(unfinished[: size * a_worker])


def _all_roles(tasks: Sequence[PoolTask]) -> dict[str, Role]:
    return {
        f"{name} {number}" if number else name: role
        for number, task in enumerate(tasks)
        for name, role in task.job.roles.items()
    }


def _jobs(tasks: Sequence[PoolTask]) -> list[Job[Any]]:
    return [replace(task.job, ledger=task.folder / WORK / "replies") for task in tasks]


def _packed(
    tasks: Sequence[PoolTask], keys: Sequence[Key], size: int
) -> Iterator[dict[str, bytes]]:
    for number, own in groupby(keys, itemgetter(0)):
        rows, indices = tasks[number].rows, [index for _, index in own]
        for at in range(0, len(indices), size):
            yield {"rows": pack(number, [(i, rows[i]) for i in indices[at : at + size]])}


def _stream(
    tasks: Sequence[PoolTask],
    layout: Placement,
    apart: Engines,
    keys: Sequence[Key],
    workers: int,
    options: dict[str, Any],
) -> Iterator[Block]:
    import ray.data

    blocks = list(_packed(tasks, keys, max(1, layout.concurrency // BLOCKS_A_BATCH)))
    dataset = ray.data.from_items(blocks, override_num_blocks=len(blocks))
    del blocks
    dataset.context.enable_progress_bars = False
    results = dataset.map(
        Worker,
        fn_constructor_args=(_jobs(tasks), layout, apart),
        # All that the backlog can keep busy are asked for at once, and each starts when its node is
        # up. Grown by its load, a pool would wait for one model to load before it asked for more.
        compute=ray.data.ActorPoolStrategy(
            size=workers,
            max_concurrent_calls_per_actor=2 * BLOCKS_A_BATCH,
            max_tasks_in_flight_per_actor=2 * BLOCKS_A_BATCH,
            enable_true_multi_threading=True,
        ),
        **options,
    )
    batch: Any
    for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for payload in batch["rows"].to_pylist():
            if isinstance(block := pickle.loads(payload), FairrayError):
                raise block
            yield block
