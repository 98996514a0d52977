"""Long-lived workers, called through Ray Data.

The actors of a Ray Data pool end with each execution, so a search would load its model at every
step. These actors stay alive, and Ray Data tasks that hold no CPU forward the calls to them.
"""

import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, TypeVar

import ray

from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster
from fairray.runtime.datasets import dataset_of
from fairray.runtime.preloading import preload, worker_imports
from fairray.runtime.worker import unpack

State = TypeVar("State")
Result = TypeVar("Result")


class StatefulWorker:
    """If this actor dies, Ray restarts it and repeats the call, which rebuilds the state."""

    def __init__(self, build: Callable[[], Any]) -> None:
        preload(worker_imports())
        self._build, self._state = build, None

    def work(self, payload: bytes) -> bytes:
        try:
            if self._state is None:
                self._state = self._build()
            started = time.perf_counter()
            results = [call(self._state) for call in pickle.loads(payload)]
            return pickle.dumps((results, time.perf_counter() - started))
        except FairrayError as error:
            return pickle.dumps(error)


class WorkerGroup(Generic[State]):
    def __init__(self, members: Sequence[Any]) -> None:
        self.members = members
        self.waited = 0.0  # total seconds in `map`
        self.worked = 0.0  # the part of that time in which the slowest worker was busy

    def __len__(self) -> int:
        return len(self.members)

    def map(self, calls: Sequence[tuple[int, Callable[[State], Result]]]) -> list[Result]:
        """Run each (number, call) on worker `number % len(self)`. Return the results in order."""
        started, positions = time.perf_counter(), defaultdict(list)
        for position, (number, _) in enumerate(calls):
            positions[number % len(self)].append(position)
        payloads = {w: pickle.dumps([calls[p][1] for p in group]) for w, group in positions.items()}

        results: dict[int, Result] = {}
        longest = 0.0
        for worker, payload in self._send(payloads):
            answers, seconds = unpack(payload)
            results |= zip(positions[worker], answers, strict=True)
            longest = max(longest, seconds)
        self.waited += time.perf_counter() - started
        self.worked += longest
        return [results[position] for position in range(len(calls))]

    def everyone(self, call: Callable[[State], Result]) -> list[Result]:
        """Run a small call on every worker directly, without the cost of a dataset."""
        payload = pickle.dumps([call])
        pending = [worker.work.remote(payload) for worker in self.members]
        return [unpack(_await(each))[0][0] for each in pending]

    def _send(self, payloads: dict[int, bytes]) -> list[tuple[int, bytes]]:
        rows = [{"worker": worker, "payload": payload} for worker, payload in payloads.items()]
        answers = dataset_of(rows).map_batches(
            partial(_forward, workers=self.members), batch_format="pyarrow", num_cpus=0
        )
        return [(row["worker"], row["payload"]) for row in answers.take_all()]


def _forward(rows: Any, workers: Sequence[Any]) -> Any:
    answers = [
        row | {"payload": _await(workers[row["worker"]].work.remote(row["payload"]))}
        for row in rows.to_pylist()
    ]
    return type(rows).from_pylist(answers)


def _await(pending: Any) -> bytes:
    try:
        return bytes(ray.get(pending))
    except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
        message = (
            "A search worker died more often than cluster.max_restarts allows. Its last step is "
            "saved: give the same command to resume."
        )
        return pickle.dumps(FairrayError(message))


@contextmanager
def start_workers(build: Callable[[], State], cluster: Cluster) -> Iterator[WorkerGroup[State]]:
    bundles, restarts = cluster.searchers, cluster.settings.max_restarts
    actor: Any = ray.remote(StatefulWorker)
    actor = actor.options(**cluster.options(bundles[0]), max_restarts=restarts, max_task_retries=-1)
    members = [actor.remote(build) for _ in bundles]
    try:
        with cluster.holding(bundles):
            yield WorkerGroup(members)
    finally:
        for worker in members:
            ray.kill(worker)
