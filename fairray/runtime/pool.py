"""A function mapped over rows by a Ray Data pool of actors that hold the engines."""

import asyncio
import pickle
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from fairray.engines.backends import start_engine
from fairray.engines.protocol import Decoding, Engine, RequestError
from fairray.engines.settings import ModelSettings
from fairray.engines.speaker import Speaker
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster
from fairray.runtime.display import Advance
from fairray.runtime.store import WORK, Counts
from fairray.runtime.tables import read_rows, write_rows

Result = TypeVar("Result")

# A block is this share of an engine's batch, and an actor works on twice its batch in blocks. So
# the batch stays full while a block's slowest row finishes.
BLOCKS_A_BATCH = 4


@dataclass(frozen=True)
class Role:
    model: ModelSettings
    decoding: Decoding
    adapter: str | None = None


@dataclass(frozen=True)
class Done(Generic[Result]):
    index: int  # the row's place in the input
    result: Result | None
    error: str | None  # why it was set aside
    prompt_tokens: int
    new_tokens: int


@dataclass(frozen=True)
class Job(Generic[Result]):
    work: Callable[..., Awaitable[Result]]  # called with a row, and each role's speaker by name
    result: type[Result]
    roles: Mapping[str, Role]
    seed: int


class Worker:
    """Roles that name the same model share one engine."""

    def __init__(self, job: Job[Any]) -> None:
        self._job = job
        self._started: asyncio.Task[dict[ModelSettings, Engine]] | None = None

    async def __call__(self, block: dict[str, bytes]) -> dict[str, bytes]:
        # One task for all blocks: engines start inside the event loop, and a failed start is final.
        self._started = self._started or asyncio.create_task(self._start())
        done: list[Done[Any]] | FairrayError
        try:
            engines, rows = await self._started, pickle.loads(block["rows"])
            done = await asyncio.gather(*(self._row(engines, *row) for row in rows))
        except FairrayError as error:  # returned, so that it reaches the user in its own words
            done = error
        return {"rows": pickle.dumps(done)}

    async def _start(self) -> dict[ModelSettings, Engine]:
        adapters: dict[ModelSettings, set[str]] = {}
        for role in self._job.roles.values():
            adapters.setdefault(role.model, set()).update(filter(None, [role.adapter]))
        return {model: start_engine(model, sorted(each)) for model, each in adapters.items()}

    async def _row(
        self, engines: Mapping[ModelSettings, Engine], index: int, row: Any
    ) -> Done[Any]:
        speakers = {
            name: Speaker(engines[role.model], role.decoding, self._job.seed, role.adapter)
            for name, role in self._job.roles.items()
        }
        try:
            result, error = await self._job.work(row, **speakers), None
        except RequestError as failure:
            result, error = None, str(failure)
        replies = [reply for speaker in speakers.values() for reply in speaker.said.values()]
        tokens = sum(r.prompt_tokens for r in replies), sum(r.new_tokens for r in replies)
        return Done(index, result, error, *tokens)


def map_rows(
    job: Job[Result], rows: Sequence[Any], cluster: Cluster, folder: Path, advance: Advance
) -> tuple[list[Result], Counts]:
    """Each row's result, in order. Blocks are saved as they finish, and never done twice."""
    kind: Any = Done[job.result]  # type: ignore[name-defined]
    parts = folder / WORK / cluster.device  # replies of two precisions are never mixed
    saved = (each for part in parts.glob("*.parquet") for each in read_rows(part, kind))
    done: dict[int, Done[Result]] = {each.index: each for each in saved}
    failed: list[Done[Result]] = []  # not saved, so that the next attempt tries them again
    allowed = int(cluster.settings.max_failure_rate * len(rows))

    pending = [(index, row) for index, row in enumerate(rows) if index not in done]
    advance(len(done), len(rows))
    for block in _stream(job, pending, cluster) if pending else ():
        failed += [each for each in block if each.error]
        if good := [each for each in block if not each.error]:
            write_rows(parts / f"{good[0].index:08}.parquet", good)
            done |= {each.index: each for each in good}
        if len(failed) > allowed:
            raise FairrayError(
                f"{len(failed)} of {len(rows)} rows failed, more than cluster.max_failure_rate "
                f"allows. The first, {rows[failed[0].index]!r:.100}…: {failed[0].error}"
            )
        advance(len(done) + len(failed), len(rows))

    if failed:
        aside = [{"row": repr(rows[each.index]), "error": each.error} for each in failed]
        write_rows(folder / "set_aside.parquet", aside)
    results = [each.result for _, each in sorted(done.items()) if each.result is not None]
    return results, {
        "rows": len(done),
        "on a GPU": int(cluster.gpu),
        "set aside": len(failed),
        "prompt tokens": sum(each.prompt_tokens for each in done.values()),
        "new tokens": sum(each.new_tokens for each in done.values()),
    }


def _stream(job: Job[Any], rows: list[Any], cluster: Cluster) -> Iterator[list[Done[Any]]]:
    import ray.data

    roles = {name: replace(r, model=r.model.on(cluster.gpu)) for name, r in job.roles.items()}
    models, workers = {role.model for role in roles.values()}, cluster.settings.rollout_workers
    local = any(model.backend != "openai" for model in models)
    share = cluster.share(workers) if local else {"CPU": 1 / workers, "GPU": 0}

    size = max(1, max(model.concurrency for model in models) // BLOCKS_A_BATCH)
    blocks = [{"rows": pickle.dumps(rows[i : i + size])} for i in range(0, len(rows), size)]
    dataset = ray.data.from_items(blocks, override_num_blocks=len(blocks))
    dataset.context.enable_progress_bars = False
    results = dataset.map(
        Worker,
        fn_constructor_args=(replace(job, roles=roles),),
        compute=ray.data.ActorPoolStrategy(
            min_size=1,
            max_size=workers,
            max_concurrent_calls_per_actor=2 * BLOCKS_A_BATCH,
            max_tasks_in_flight_per_actor=2 * BLOCKS_A_BATCH,
            enable_true_multi_threading=True,
        ),
        num_cpus=share["CPU"],
        num_gpus=share["GPU"],
        runtime_env=cluster.runtime_env,
    )
    batch: Any
    for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for payload in batch["rows"].to_pylist():
            if isinstance(block := pickle.loads(payload), FairrayError):
                raise block
            yield block
