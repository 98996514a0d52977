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
from fairray.engines.backends import start_engine
from fairray.engines.ledger import EVENTS, TALLY, Ledger
from fairray.engines.protocol import Backend, Engine, RequestError
from fairray.engines.settings import ModelSettings
from fairray.engines.speaker import Speaker
from fairray.errors import FairrayError
from fairray.runtime.placement import Layout, Role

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
class Done(Generic[Result]):
    index: int  # the row's place in the input
    result: Result | None
    error: str | None = None  # why it was set aside
    prompt_tokens: int = 0
    new_tokens: int = 0
    events: dict[str, int] | None = None  # where an API was called


def pack(rows: Sequence[tuple[int, Any]]) -> bytes:
    """Ray keeps a small block in the driver's memory, and prompts repeat their template."""
    return zlib.compress(pickle.dumps(rows), level=1)


async def die_with(engines: Iterable[Backend]) -> None:
    """vLLM's own process can die and leave this one failing every row. Ray restarts a dead one."""
    try:
        for engine in engines:
            await engine.check_health()
    except Exception:
        traceback.print_exc()
        os._exit(1)


def _events(tally: Counter[str]) -> dict[str, int] | None:
    return {event: tally[event] for event in EVENTS} if tally else None


class Worker:
    def __init__(self, job: Job[Any], layout: Layout, apart: Engines) -> None:
        self._job, self._layout, self._apart = job, layout, apart
        self._started: asyncio.Task[Engines] | None = None
        self._second_try = asyncio.Lock()

    async def __call__(self, block: dict[str, bytes]) -> dict[str, bytes]:
        # One task for all blocks: engines start inside the event loop, and a failed start is final.
        self._started = self._started or asyncio.create_task(self._start())
        done: list[Done[Any]] | FairrayError
        try:
            engines, rows = await self._started, pickle.loads(zlib.decompress(block["rows"]))
            done = await asyncio.gather(*(self._row(engines, *row) for row in rows))
        except FairrayError as error:  # returned, so that it reaches the user in its own words
            done = error
        return {"rows": pickle.dumps(done)}

    async def _start(self) -> Engines:
        layout = self._layout
        self._own = {model: start_engine(model, layout.adapters(model)) for model in layout.inside}
        engines = {**self._own, **self._apart}
        for model in engines:
            if model.base_url and self._job.ledger:
                name = f"{model.base_url} {model.name}"
                engines[model] = Ledger(engines[model], name, self._job.ledger)
        return engines

    async def _row(self, engines: Engines, index: int, row: Any) -> Done[Any]:
        speakers = {
            name: Speaker(engines[role.model], role.decoding, self._job.seed, role.adapter)
            for name, role in self._layout.roles.items()
        }
        TALLY.set(tally := Counter[str]())
        try:
            result = await self._with_second_try(lambda: self._job.work(row, **speakers))
        except RequestError as failure:
            return Done(index, None, str(failure), events=_events(tally))
        replies = [reply for speaker in speakers.values() for reply in speaker.said.values()]
        tokens = sum(r.prompt_tokens for r in replies), sum(r.new_tokens for r in replies)
        return Done(index, result, None, *tokens, _events(tally))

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
