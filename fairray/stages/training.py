"""Training stages: a loss and its examples go in, and an adapter and a curve come out."""

from collections.abc import Callable, Mapping
from typing import Any

from fairray.data.storage import Place
from fairray.engines.settings import ModelSettings
from fairray.runtime.counts import Count, Counts
from fairray.runtime.display import Advance
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.runtime.tables import write_rows
from fairray.stages.session import Session


def train_adapter(
    session: Session,
    name: str,
    key: Mapping[str, Any],
    build_objective: Callable[[], tuple[Any, Counts]],
    model: ModelSettings,
    lora: LoraSettings,
    start: str | None,
    schedule: Schedule,
    seed: int,
    count_curve: Callable[[list[dict[str, float]]], Counts] = lambda curve: {},
) -> str:
    """Train the adapter `start`, or a new one, and return the trained adapter's folder."""
    schedule = session.schedule(name, schedule)

    def work(folder: Place, advance: Advance) -> Counts:
        from fairray.runtime import train  # slow to import, and a finished stage needs none of it

        objective, counts = build_objective()
        steps = len(schedule.batches(len(objective), seed))
        with session.tracker.board(folder) as record:

            def watch(point: train.StepMetrics) -> None:
                advance(int(point["step"]), steps)
                record({key: point[key] for key in point.keys() - {"step"}}, int(point["step"]))

            training = train.Training(model, lora, start, objective, schedule, seed)
            curve = train.train(training, session.cluster, folder, watch)
        return {
            "examples": len(objective),
            **counts,
            **count_curve(curve),
            "steps": len(curve),
            **_keep_curve(session, folder, curve),
        }

    return str(session.stage(name, key, work).folder / "adapter")


def correct_adapter(
    session: Session,
    name: str,
    key: Mapping[str, Any],
    build_solver: Callable[[], tuple[Any, Counts]],
    model: ModelSettings,
    lora: LoraSettings,
    start: str,
    seed: int,
) -> str:
    """Add a solver's correction to the adapter `start`, and return the new adapter's folder."""

    def work(folder: Place, advance: Advance) -> Counts:
        from fairray.runtime import correcting, train

        def watch(progress: train.StepMetrics) -> None:
            advance(int(progress["done"]), int(progress["total"]))

        solver, counts = build_solver()
        correction = correcting.Correcting(model, lora, start, solver, seed)
        curve = train.train(correction, session.cluster, folder, watch)
        return {"examples": len(solver), **counts, **_keep_curve(session, folder, curve)}

    return str(session.stage(name, key, work).folder / "adapter")


def _keep_curve(session: Session, folder: Place, curve: list[dict[str, float]]) -> Counts:
    metrics = sorted({metric for point in curve for metric in point})
    write_rows(folder / "curve.parquet", [{m: p.get(m) for m in metrics} for p in curve])
    return {
        Count.ON_GPU: int(session.cluster.gpu),
        Count.FIRST_LOSS: curve[0]["loss"],
        Count.LAST_LOSS: curve[-1]["loss"],
    }
