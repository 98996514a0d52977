"""A function mapped over rows by a Ray Data pool of actors that hold the engines."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from math import ceil
from operator import itemgetter
from typing import Any

from fairray.data.storage import Place
from fairray.engines.events import PAID
from fairray.engines.versions import ModelVersion, merged
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster
from fairray.runtime.counts import Counts
from fairray.runtime.display import Advance
from fairray.runtime.placement import Placement, Role
from fairray.runtime.progress import PoolTask, Progress
from fairray.runtime.worker import Job, RowResult, TooManyRestarts, WorkerSetup, pack, unpack

Key = tuple[int, int]  # a task's number, and a row's place in it
Block = tuple[int, list[RowResult[Any]]]  # a task's number, and some of its results

# A block is replaced only when its slowest row is done. So blocks are small, and an actor holds
# several times the rows that fill its engine. See `slots_full` in docs/performance.md.
BLOCK_ROWS = 4
BATCHES_IN_FLIGHT = 3
MAX_DEATHS = 20  # per task: enough to find one or two rows that kill their workers


class Pool:
    """Runs tasks in order on the same actors, so that each model is loaded only once."""

    def __init__(self, tasks: Sequence[PoolTask], cluster: Cluster) -> None:
        self._tasks, self._cluster = tasks, cluster
        self.versions: list[ModelVersion] = []  # of the replies that this pool has received
        self._blocks = self._run()  # a generator, so nothing starts before `finish`

    def finish(self, folder: Place, advance: Advance) -> Counts:
        """Run until the task with this folder is done. The actors go on with the next task."""
        number = [task.folder for task in self._tasks].index(folder)
        progress, total = self._progress[number], len(self._tasks[number].rows)
        advance(total - progress.left, total)
        try:
            for task, block in self._blocks if progress.left else ():
                self._cluster.tokens_paid += sum((row.events or {}).get(PAID, 0) for row in block)
                new = (version for row in block for version in row.versions or ())
                self.versions = merged([*self.versions, *new])
                self._progress[task].receive(block)
                advance(total - progress.left, total)
                if not progress.left and any(each.left for each in self._progress):
                    break
        finally:
            for each in self._progress:
                each.parts.save()
        return progress.finish()

    def close(self) -> None:
        self._blocks.close()

    @cached_property
    def _progress(self) -> list[Progress]:
        return [Progress(task, self._cluster) for task in self._tasks]

    def _pending(self) -> list[Key]:
        return [(task, row) for task, each in enumerate(self._progress) for row in each.pending()]

    def _run(self) -> Generator[Block, None, None]:
        """Ray restarts a dead worker. If it keeps dying, the rows that were in progress become
        suspects, and a bisection of them finds the row that kills it."""
        from ray.exceptions import OutOfMemoryError, RayActorError

        from fairray.runtime.replicas import remote_engines

        cluster, tasks = self._cluster, self._tasks
        placement = Placement.of(_all_roles(tasks), cluster.gpu)
        rows_per_worker = placement.rows_at_once
        backlog = sum(each.left for each in self._progress)
        workers = min(cluster.settings.rollout_workers, ceil(backlog / rows_per_worker))
        cpus = cluster.cpus(workers + len(placement.replicas))
        resources = cluster.options(placement.worker(cpus))
        block_rows = min(BLOCK_ROWS, ceil(placement.concurrency / 4))
        suspects, deaths = set[Key](), Counter[int]()
        with (
            cluster.holding(placement.least(cpus), may_reuse_workers=not placement.replicas),
            remote_engines(placement, cluster, cpus) as remote,
        ):
            while left := self._pending():
                suspects.intersection_update(left)
                to_try = sorted(suspects)[: ceil(len(suspects) / 2)] or left
                size = min(workers, ceil(len(to_try) / rows_per_worker))
                restarts = 0 if suspects else cluster.settings.max_restarts
                held = BATCHES_IN_FLIGHT * placement.concurrency
                if size > 1:  # the first worker to be ready must not take more than its share
                    held = min(held, ceil(len(to_try) / size))
                in_flight = ceil(held / block_rows)
                setup = WorkerSetup(placement, remote, restarts, size, in_flight, resources)
                jobs, blocks = _jobs(tasks, cluster, size), _packed(tasks, to_try, block_rows)
                try:
                    with closing(_stream(cluster, setup, jobs, blocks)) as results:
                        yield from map(unpack, results)
                except (TooManyRestarts, RayActorError, OutOfMemoryError) as error:
                    unfinished = sorted(set(to_try).intersection(self._pending()))
                    task, row = (unfinished or to_try)[0]
                    deaths[task] += 1
                    if deaths[task] > MAX_DEATHS:
                        raise FairrayError(
                            "Workers keep dying. If they run out of memory, lower "
                            f"model.concurrency. {error} Ray's messages are in run.log."
                        ) from error
                    if len(to_try) == 1:
                        yield task, [RowResult(row, None, "its worker died each time")]
                    suspects = set(unfinished[: size * in_flight * block_rows])


def _all_roles(tasks: Sequence[PoolTask]) -> dict[str, Role]:
    return {
        f"{name} {number}" if number else name: role
        for number, task in enumerate(tasks)
        for name, role in task.job.roles.items()
    }


def _jobs(tasks: Sequence[PoolTask], cluster: Cluster, workers: int) -> list[Job[Any]]:
    """Each worker gets an equal share of the budget that is left."""
    budget = cluster.settings.token_budget
    share = budget and (budget - cluster.tokens_paid) // workers
    return [replace(task.job, folder=task.folder, token_budget=share) for task in tasks]


def _packed(tasks: Sequence[PoolTask], keys: Sequence[Key], size: int) -> Iterator[bytes]:
    for number, group in groupby(keys, itemgetter(0)):
        rows, indices = tasks[number].rows, [index for _, index in group]
        for at in range(0, len(indices), size):
            yield pack(number, [(i, rows[i]) for i in indices[at : at + size]])


def _stream(
    cluster: Cluster, setup: WorkerSetup, jobs: Sequence[Job[Any]], blocks: Iterable[bytes]
) -> Generator[bytes, None, None]:
    """Run the blocks on the workers that the cluster has kept, or else on new ones."""
    from fairray.runtime.execution import Execution

    execution = cluster.kept.take(setup) or Execution(setup)
    try:
        yield from execution.run(jobs, blocks)
    finally:
        # Replicas end with their pool, and a worker that only calls an API has nothing to keep.
        if execution.is_idle and setup.resources["num_cpus"] and not setup.remote:
            cluster.kept.put(execution)
        else:
            execution.close()
