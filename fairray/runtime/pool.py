"""A function mapped over rows by a Ray Data pool of actors that hold the engines."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

from fairray.data.storage import Place
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster
from fairray.runtime.display import Advance
from fairray.runtime.parts import Parts
from fairray.runtime.placement import Layout
from fairray.runtime.store import WORK, Counts
from fairray.runtime.tables import write_rows
from fairray.runtime.worker import Done, Engines, Job, Worker, pack

# A block is this share of an engine's batch, and an actor works on twice its batch in blocks. So
# the batch stays full while a block's slowest row finishes.
BLOCKS_A_BATCH = 4
MOST_DEATHS = 20  # of a pool in one stage: enough to single out a row or two that kill workers


def map_rows(
    job: Job[Any], rows: Sequence[Any], cluster: Cluster, folder: Place, advance: Advance
) -> Counts:
    """Write each row's result, in order, to rows.parquet. What is saved is never done twice."""
    parts = Parts(folder / WORK / cluster.device, len(rows))  # two precisions are never mixed
    failed: dict[int, str] = {}  # not saved, so that the next attempt tries them again
    allowed = int(cluster.settings.max_failure_rate * len(rows))

    def receive(block: Sequence[Done[Any]]) -> None:
        failed.update({each.index: each.error for each in block if each.error})
        for each in (each for each in block if each.error):
            parts.events.update(each.events)
        parts.add([each for each in block if not each.error])
        if len(failed) > allowed:
            index, error = next(iter(failed.items()))
            raise FairrayError(
                f"{len(failed)} of {len(rows)} rows failed, more than cluster.max_failure_rate "
                f"allows. The first, {rows[index]!r:.100}…: {error}"
            )
        advance(parts.count + len(failed), len(rows))

    def pending() -> list[int]:
        return [index for index, done in enumerate(parts.done) if not done and index not in failed]

    advance(resumed := parts.count, len(rows))
    try:
        if pending():
            _run(replace(job, ledger=folder / WORK / "replies"), rows, cluster, pending, receive)
    finally:
        parts.save()

    if failed:
        aside = [{"row": repr(rows[index]), "error": error} for index, error in failed.items()]
        write_rows(folder / "set_aside.parquet", aside)
    parts.join(folder / "rows.parquet")
    return {
        "rows": parts.count,
        "on a GPU": int(cluster.gpu),
        "set aside": len(failed),
        "prompt tokens": parts.prompt_tokens,
        "new tokens": parts.new_tokens,
        **+parts.events,
        **({"rows of an earlier attempt": resumed} if resumed else {}),
    }


def _run(
    job: Job[Any],
    rows: Sequence[Any],
    cluster: Cluster,
    pending: Callable[[], list[int]],
    receive: Callable[[Sequence[Done[Any]]], None],
) -> None:
    """Ray starts a dead worker again. Where that does not help, a row is at fault: halving the
    rows that were under way finds it."""
    from ray.exceptions import OutOfMemoryError, RayActorError

    from fairray.runtime.replicas import engines_apart

    layout = Layout.of(job.roles, cluster.gpu)
    a_worker = 2 * layout.concurrency  # rows
    workers = min(cluster.settings.rollout_workers, ceil(len(pending()) / a_worker))
    cpus = cluster.cpus(workers + sum(layout.apart.values()))
    suspects, deaths = set[int](), 0
    with cluster.holding(layout.least(cpus)), engines_apart(layout, cluster, cpus) as apart:
        while left := pending():
            suspects.intersection_update(left)
            tried = sorted(suspects)[: ceil(len(suspects) / 2)] or left
            size = min(workers, ceil(len(tried) / a_worker))
            retries = 0 if suspects else cluster.settings.max_restarts
            options = cluster.options(layout.worker(cpus)) | {"max_task_retries": retries}
            try:
                for block in _stream(job, layout, apart, rows, tried, size, options):
                    receive(block)
            except (RayActorError, OutOfMemoryError) as error:
                if (deaths := deaths + 1) > MOST_DEATHS:
                    raise FairrayError(
                        "Workers keep dying. If they run out of memory, lower model.concurrency. "
                        f"Ray says: {error}"
                    ) from error
                if len(tried) == 1:
                    receive([Done(tried[0], None, "its worker died each time")])
                suspects = set(sorted(set(tried).intersection(pending()))[: size * a_worker])


def _stream(
    job: Job[Any],
    layout: Layout,
    apart: Engines,
    rows: Sequence[Any],
    indices: Sequence[int],
    workers: int,
    options: dict[str, Any],
) -> Iterator[list[Done[Any]]]:
    import ray.data

    size = max(1, layout.concurrency // BLOCKS_A_BATCH)
    blocks = [
        {"rows": pack([(index, rows[index]) for index in indices[start : start + size]])}
        for start in range(0, len(indices), size)
    ]
    dataset = ray.data.from_items(blocks, override_num_blocks=len(blocks))
    del blocks
    dataset.context.enable_progress_bars = False
    results = dataset.map(
        Worker,
        fn_constructor_args=(job, layout, apart),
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
