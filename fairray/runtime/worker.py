"""One actor of a pool: it holds engines, and works on many rows at once."""

import asyncio
import os
import pickle
import traceback
import zlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from fairray.data.storage import Place
from fairray.engines.client import ModelClient
from fairray.engines.protocol import Engine, LoadedEngine, RequestError
from fairray.engines.reply_cache import EVENTS, TALLY, ReplyCache
from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError
from fairray.runtime.placement import Placement, Role

Result = TypeVar("Result")
Engines = Mapping[ModelSettings, Engine]


@dataclass(frozen=True)
class Job(Generic[Result]):
    work: Callable[..., Awaitable[Result]]  # called with a row, and each role's speaker by name
    result: type[Result]
    roles: Mapping[str, Role]
    seed: int
    ledger: Place | None = None  # where an API's replies are kept until the stage is done


@dataclass(frozen=True)
class RowResult(Generic[Result]):
    index: int  # the row's place in the input
    result: Result | None
    error: str | None = None  # why it was set aside
    prompt_tokens: int = 0
    new_tokens: int = 0
    events: dict[str, int] | None = None  # where an API was called


def pack(job: int, rows: Sequence[tuple[int, Any]]) -> bytes:
    """Ray keeps a small block in the driver's memory, and prompts repeat their template."""
    return zlib.compress(pickle.dumps((job, rows)), level=1)


async def die_with(engines: Iterable[LoadedEngine]) -> None:
    """vLLM's own process can die and leave this one failing every row. Ray restarts a dead one."""
    try:
        for engine in engines:
            await engine.check_health()
    except Exception:
        traceback.print_exc()
        os._exit(1)


def _events(tally: Counter[str]) -> dict[str, int] | None:
    return {event: tally[event] for event in EVENTS} if tally else None


def _recorded(engine: Engine, model: ModelSettings, ledger: Place | None) -> Engine:
    if ledger and not model.engine.has_weights:
        return ReplyCache(engine, f"{model.base_url} {model.name}", ledger)
    return engine


class Worker:
    def __init__(self, jobs: Sequence[Job[Any]], layout: Placement, apart: Engines) -> None:
        self._jobs, self._layout, self._apart = jobs, layout, apart
        self._started: asyncio.Task[list[Engines]] | None = None
        self._under_way: dict[asyncio.Task[Any], int] = {}  # each block's job
        self._second_try = asyncio.Lock()

    async def __call__(self, block: dict[str, bytes]) -> dict[str, bytes]:
        job, rows = pickle.loads(zlib.decompress(block["rows"]))
        self._under_way[task := asyncio.create_task(self._block(job, rows))] = job
        task.add_done_callback(self._under_way.pop)
        try:
            return {"rows": pickle.dumps((job, await task))}
        except FairrayError as error:  # returned, so that it reaches the user in its own words
            return {"rows": pickle.dumps(error)}

    async def _block(self, number: int, rows: Sequence[tuple[int, Any]]) -> list[RowResult[Any]]:
        # One task for all blocks: engines start inside the event loop, and a failed start is final.
        self._started = self._started or asyncio.create_task(self._start())
        job, engines = self._jobs[number], (await self._started)[number]
        # Rounds of two jobs in turn would have the engine swap adapters, and lose its cache.
        if earlier := [task for task, other in self._under_way.items() if other < number]:
            await asyncio.wait(earlier)
        return await asyncio.gather(*(self._row(job, engines, *row) for row in rows))

    async def _start(self) -> list[Engines]:
        """The engines as each job sees them."""
        layout = self._layout
        self._own = {model: model.start(layout.adapters(model)) for model in layout.inside}
        engines = {**self._own, **self._apart}
        return [
            {model: _recorded(engine, model, job.ledger) for model, engine in engines.items()}
            for job in self._jobs
        ]

    async def _row(self, job: Job[Any], engines: Engines, index: int, row: Any) -> RowResult[Any]:
        gpu = self._layout.gpu
        clients = {
            name: ModelClient(engines[role.model.on(gpu)], role.decoding, job.seed, role.adapter)
            for name, role in job.roles.items()
        }
        TALLY.set(tally := Counter[str]())
        try:
            result = await self._with_second_try(lambda: job.work(row, **clients))
        except RequestError as failure:
            return RowResult(index, None, str(failure), events=_events(tally))
        replies = [reply for client in clients.values() for reply in client.replies.values()]
        tokens = sum(r.prompt_tokens for r in replies), sum(r.new_tokens for r in replies)
        return RowResult(index, result, None, *tokens, _events(tally))

    async def _with_second_try(self, work: Callable[[], Awaitable[Result]]) -> Result:
        """A bad row can fail its whole batch, so those that failed try again one at a time."""
        try:
            return await work()
        except FairrayError:
            raise
        except Exception:
            traceback.print_exc()
            await die_with(self._own.values())
        try:
            async with self._second_try:
                return await work()
        except FairrayError:
            raise
        except Exception as error:
            await die_with(self._own.values())
            raise RequestError(f"{type(error).__name__}: {error}") from error
