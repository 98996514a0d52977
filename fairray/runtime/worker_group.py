"""Long-lived workers, called through Ray Data.

A Ray Data pool's actors end with each execution, so a search would load its model at every step.
These actors outlive the executions, whose tasks hold no CPU and only pass the calls on.
"""

import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, TypeVar

import ray
import ray.data

from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster

State = TypeVar("State")
Result = TypeVar("Result")


class StatefulWorker:
    """After a death, Ray starts it again and repeats the call, which builds the state anew."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self._build, self._state = build, None

    def work(self, payload: bytes) -> bytes:
        try:
            if self._state is None:
                self._state = self._build()
            started = time.perf_counter()
            results = [call(self._state) for call in pickle.loads(payload)]
            return pickle.dumps((results, time.perf_counter() - started))
        except FairrayError as error:  # returned, so that it reaches the user in its own words
            return pickle.dumps(error)


class WorkerGroup(Generic[State]):
    def __init__(self, members: Sequence[Any]) -> None:
        self.members = members
        self.waited = 0.0  # seconds in `map`
        self.worked = 0.0  # the part of those in which the slowest member was at work

    def __len__(self) -> int:
        return len(self.members)

    def map(self, calls: Sequence[tuple[int, Callable[[State], Result]]]) -> list[Result]:
        """Each call's result, from the member that its number names, modulo their count."""
        started, places = time.perf_counter(), defaultdict(list)
        for place, (number, _) in enumerate(calls):
            places[number % len(self)].append(place)
        payloads = {m: pickle.dumps([calls[p][1] for p in own]) for m, own in places.items()}

        results: dict[int, Result] = {}
        longest = 0.0
        for member, payload in self._send(payloads):
            answers, seconds = _unpack(payload)
            results |= zip(places[member], answers, strict=True)
            longest = max(longest, seconds)
        self.waited += time.perf_counter() - started
        self.worked += longest
        return [results[place] for place in range(len(calls))]

    def everyone(self, call: Callable[[State], Result]) -> list[Result]:
        """A call that is too small to be worth a dataset."""
        payload = pickle.dumps([call])
        pending = [member.work.remote(payload) for member in self.members]
        return [_unpack(_await(each))[0][0] for each in pending]

    def _send(self, payloads: dict[int, bytes]) -> list[tuple[int, bytes]]:
        rows = [{"member": member, "payload": payload} for member, payload in payloads.items()]
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
        dataset.context.enable_progress_bars = False
        answers = dataset.map_batches(
            partial(_relay, members=self.members), batch_format="pyarrow", num_cpus=0
        )
        return [(row["member"], row["payload"]) for row in answers.take_all()]


def _unpack(payload: bytes) -> tuple[list[Any], float]:
    if isinstance(answer := pickle.loads(payload), FairrayError):
        raise answer
    return answer[0], answer[1]


def _relay(rows: Any, members: Sequence[Any]) -> Any:
    answers = [
        row | {"payload": _await(members[row["member"]].work.remote(row["payload"]))}
        for row in rows.to_pylist()
    ]
    return type(rows).from_pylist(answers)


def _await(pending: Any) -> bytes:
    try:
        return bytes(ray.get(pending))
    except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
        message = (
            "A search worker died more often than cluster.max_restarts allows. Its last step is "
            "saved: give the same command to go on."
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
        for member in members:
            ray.kill(member)
