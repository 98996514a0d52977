"""One actor of a pool: it holds engines, and works on many rows at once."""

import asyncio
import os
import pickle
import traceback
import zlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from fairray.data.storage import Place
from fairray.engines.budget import TokenBudget
from fairray.engines.client import ModelClient
from fairray.engines.events import EVENTS, ROW_EVENTS
from fairray.engines.failed_parts import ROW_PARTS
from fairray.engines.formatted_replies import with_formats
from fairray.engines.protocol import Engine, LoadedEngine, RequestError
from fairray.engines.reply_cache import ReplyCache
from fairray.engines.settings import ModelSettings
from fairray.engines.versions import ModelVersion, merged, watching_versions
from fairray.errors import FairrayError
from fairray.runtime.damage import DAMAGED
from fairray.runtime.placement import Placement, Role
from fairray.runtime.store import WORK

Result = TypeVar("Result")
Engines = Mapping[ModelSettings, Engine]


@dataclass(frozen=True)
class Job(Generic[Result]):
    work: Callable[..., Awaitable[Result]]  # called with a row, and each role's client by name
    result: type[Result]
    roles: Mapping[str, Role]
    seed: int
    folder: Place | None = None  # the stage's, which keeps an API's replies until it is done
    token_budget: int | None = None  # of each worker, over all of its jobs


@dataclass(frozen=True)
class RowResult(Generic[Result]):
    index: int  # the row's place in the input
    result: Result | None
    error: str | None = None  # why it was set aside or, if it has a result, why that is incomplete
    prompt_tokens: int = 0
    new_tokens: int = 0
    events: dict[str, int] | None = None  # counts of what happened in calls to an API
    versions: list[ModelVersion] | None = None  # of the API models that replied


@dataclass(frozen=True)
class RefusedInPart(RowResult[Result]):
    """A row that has some replies, and would not get the others in another try either."""


def pack(job: int, rows: Sequence[tuple[int, Any]]) -> bytes:
    """Compress a block of rows: the driver keeps it in memory, and prompts are repetitive."""
    return zlib.compress(pickle.dumps((job, rows)), level=1)


def unpack(payload: bytes) -> Any:
    """Read what an actor has returned. It returns its errors, which Ray would otherwise wrap."""
    result = pickle.loads(payload)
    if isinstance(result, FairrayError):
        raise result
    return result


async def exit_if_dead(engines: Iterable[LoadedEngine]) -> None:
    """Exit if an engine has died, so that Ray restarts this actor. Otherwise every row fails."""
    try:
        for engine in engines:
            await engine.check_health()
    except Exception:
        traceback.print_exc()
        os._exit(1)


def _for_job(
    engine: Engine, model: ModelSettings, folder: Place | None, budget: TokenBudget
) -> Engine:
    if folder and not model.engine.has_weights:
        engine = ReplyCache(engine, model, budget, folder / WORK / "replies", folder / DAMAGED)
    return with_formats(engine, model.engine)


def _counts(events: Counter[str]) -> dict[str, int] | None:
    return {event: events[event] for event in EVENTS} if events else None


class TooManyRestarts(FairrayError):
    """A worker has died more often than it may, and takes no more rows."""


@dataclass(frozen=True)
class WorkerSetup:
    """What a pool's workers are started with."""

    placement: Placement
    remote: Engines
    max_restarts: int
    workers: int
    blocks_in_flight: int  # of each worker
    resources: Mapping[str, Any]  # of each, as Ray's options

    def covers(self, other: "WorkerSetup") -> bool:
        """Whether these workers can do all that the other ones would."""
        same = ("remote", "max_restarts", "workers", "resources")
        return (
            all(getattr(self, name) == getattr(other, name) for name in same)
            and self.blocks_in_flight >= other.blocks_in_flight
            and self.placement.covers(other.placement)
        )


class Worker:
    """It may get blocks in several calls of the driver. Each call has jobs of its own."""

    def __init__(
        self,
        setup: WorkerSetup,
        current_jobs: Callable[[], Awaitable[Sequence[Job[Any]]]],
        restarts: int = 0,
    ) -> None:
        self._placement, self._remote = setup.placement, setup.remote
        self._current_jobs = current_jobs
        # Ray Data retries a block without limit, so a row that kills its worker would never stop.
        self._gave_up = restarts > setup.max_restarts
        self._call: int | None = None  # the driver's latest call, which `_prepared` is for
        self._prepared: asyncio.Task[list[tuple[Job[Any], Engines]]]
        self._running: dict[asyncio.Task[Any], int] = {}  # each block's job
        self._second_try = asyncio.Lock()
        self._under_way = asyncio.Semaphore(setup.placement.rows_at_once)

    async def __call__(self, block: dict[str, Any]) -> dict[str, bytes]:
        if self._gave_up:
            return {"rows": pickle.dumps(TooManyRestarts("A worker died too often."))}
        job, rows = pickle.loads(zlib.decompress(block["rows"]))
        task = asyncio.create_task(self._block(block["call"], job, rows))
        self._running[task] = job
        task.add_done_callback(self._running.pop)
        try:
            return {"rows": pickle.dumps((job, await task))}
        except FairrayError as error:
            return {"rows": pickle.dumps(error)}

    async def _block(
        self, call: int, number: int, rows: Sequence[tuple[int, Any]]
    ) -> list[RowResult[Any]]:
        # A call's blocks await one start, inside the event loop. A failed start is not retried.
        if call != self._call:
            self._call, self._prepared = call, asyncio.create_task(self._prepare())
        job, engines = (await self._prepared)[number]
        # Wait for earlier jobs, or the engine would keep swapping adapters and lose its cache.
        earlier = [task for task, other in self._running.items() if other < number]
        if earlier:
            await asyncio.wait(earlier)
        return await asyncio.gather(*(self._row(job, engines, *row) for row in rows))

    async def _prepare(self) -> list[tuple[Job[Any], Engines]]:
        """Each of the current jobs, with its engines."""
        jobs = await self._current_jobs()
        engines, budget = {**self._local, **self._remote}, TokenBudget(jobs[0].token_budget)
        return [
            (job, {model: _for_job(e, model, job.folder, budget) for model, e in engines.items()})
            for job in jobs
        ]

    @cached_property
    def _local(self) -> dict[ModelSettings, LoadedEngine]:
        """The engines in this process. The first call starts them."""
        models, adapters = self._placement.in_worker, self._placement.adapters
        engines = {model: model.start(adapters(model)) for model in models}
        for engine in engines.values():
            engine.work_in_stage()
        return engines

    async def _row(self, job: Job[Any], engines: Engines, index: int, row: Any) -> RowResult[Any]:
        gpu = self._placement.gpu
        clients = {
            name: ModelClient(engines[role.model.on(gpu)], role.decoding, job.seed, role.adapter)
            for name, role in job.roles.items()
        }
        events, parts = Counter[str](), list[RequestError | None]()
        ROW_EVENTS.set(events)
        ROW_PARTS.set(parts)
        try:
            async with self._under_way:
                with watching_versions() as versions:
                    result = await self._with_second_try(lambda: job.work(row, **clients))
        except RequestError as failure:
            return RowResult(index, None, str(failure), events=_counts(events))
        replies = [reply for client in clients.values() for reply in client.replies.values()]
        tokens = sum(r.prompt_tokens for r in replies), sum(r.new_tokens for r in replies)
        failures = [each for each in parts if each]
        is_final = None in parts and not any(each.is_temporary for each in failures)
        kind = RefusedInPart if failures and is_final else RowResult
        error = str(failures[0]) if failures else None
        return kind(index, result, error, *tokens, _counts(events), merged(versions) or None)

    async def _with_second_try(self, work: Callable[[], Awaitable[Result]]) -> Result:
        """One bad row can fail a whole batch, so failed rows are retried one at a time."""
        for retrying in (False, True):
            try:
                async with self._second_try if retrying else nullcontext():
                    return await work()
            except FairrayError:
                raise
            except Exception as error:
                traceback.print_exc()
                await exit_if_dead(self._local.values())
                failure = f"{type(error).__name__}: {error}"
        raise RequestError(failure)
