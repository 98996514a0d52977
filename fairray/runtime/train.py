"""The one training loop, run by Ray Train. Stages differ in objective and data alone."""

import json
import math
import os
import shutil
import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread, current_thread, main_thread
from typing import Any

import ray.train
import torch
from ray.train import Checkpoint, CheckpointConfig, FailureConfig, RunConfig, ScalingConfig
from ray.train.torch import TorchConfig, TorchTrainer
from ray.util.queue import Queue

from fairray.data.storage import Place, copy_tree, filesystem
from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster, ClusterSettings
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.runtime.store import WORK
from fairray.runtime.tables import read_json, write_json
from fairray.scoring.rank import Objective

StepMetrics = dict[str, float]  # one step's metrics


@dataclass(frozen=True)
class Training:
    model: ModelSettings
    lora: LoraSettings
    adapter: str | None  # where the policy starts, and so what π_ref is
    objective: Objective
    schedule: Schedule
    seed: int


def train(
    training: Training, cluster: Cluster, folder: Place, watch: Callable[[StepMetrics], None]
) -> list[StepMetrics]:
    """Write the adapter to `folder`/adapter and return the curve. It resumes from a checkpoint."""
    settings, bundles = cluster.settings, cluster.trainers
    # A checkpoint is cut to one layout of ranks. Under another, the stage starts again.
    offload = "" if settings.offload == "none" else f"-{settings.offload}"
    layout = f"zero{settings.zero}-{settings.train_workers}-{cluster.device}{offload}"
    files, storage = filesystem(folder / WORK)
    rescued = _rescue(folder / WORK / layout)
    os.environ.setdefault("RAY_TRAIN_HEALTH_CHECK_INTERVAL_S", "0.5")  # ranks wait for that look
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}  # it outlives any worker
    points = Queue(actor_options={"num_cpus": 0, "label_selector": here})
    trainer = TorchTrainer(
        _loop,
        train_loop_config={
            "training": ray.put(training),
            "cluster": settings,
            "gpu": cluster.gpu,
            "threads": bundles[0].cpus,
            "rescued": rescued,
            "points": points,
        },
        scaling_config=ScalingConfig(
            num_workers=settings.train_workers,
            use_gpu=cluster.gpu,
            resources_per_worker=bundles[0].resources,
        ),
        torch_config=TorchConfig(None if settings.collectives == "auto" else settings.collectives),
        run_config=RunConfig(
            name=layout,
            storage_path=storage,
            storage_filesystem=files,
            checkpoint_config=CheckpointConfig(num_to_keep=1),
            worker_runtime_env=cluster.runtime_env,  # type: ignore[call-arg]  # typed as Train v1
            failure_config=FailureConfig(max_failures=settings.max_restarts),
        ),
    )

    def relay() -> None:
        for point in iter(points.get, None):
            watch(point)

    watcher = Thread(target=relay, daemon=True)
    watcher.start()
    try:
        with cluster.holding(bundles):
            last = _fit(trainer).checkpoint or rescued
    finally:
        points.put(None)
        watcher.join()
        points.shutdown(force=True)

    assert last is not None
    saved = folder / WORK / layout / Path(last.path).name
    copy_tree(saved / "adapter", folder / "adapter")
    return read_json(saved / "curve.json", list[StepMetrics])


def _rescue(run: Place) -> Checkpoint | None:
    """Ray Train rewrites its list of checkpoints in place, so a full disk can leave half of it.
    It does so just after a checkpoint is whole, so the newest one is good to go on from."""
    if not isinstance(run, Path):
        return None
    snapshot, rescued = run / "checkpoint_manager_snapshot.json", run / "rescued"
    try:
        json.loads(snapshot.read_bytes())
    except ValueError:
        newest = max(run.glob("*/zero"), key=lambda path: path.stat().st_mtime).parent
        if newest != rescued:
            shutil.rmtree(rescued, ignore_errors=True)
            newest.rename(rescued)
        snapshot.unlink()
    except FileNotFoundError:
        pass
    return Checkpoint.from_directory(rescued) if rescued.exists() else None


def _fit(trainer: TorchTrainer) -> ray.train.Result:
    """Ray Train answers Ctrl-C by exiting with 0, and leaves its handler in place afterwards."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        return trainer.fit()
    except ray.train.TrainingFailedError as error:
        cause = str(error).strip().splitlines()[-1]
        raise FairrayError(f"Training failed: {cause}\nIts last checkpoint is kept.") from error
    except SystemExit as stop:
        raise stop if stop.code else KeyboardInterrupt from None
    finally:
        if current_thread() is main_thread():
            signal.signal(signal.SIGINT, handler)


def _loop(config: dict[str, Any]) -> None:
    from fairray.runtime.learner import Learner, load_policy  # only workers import DeepSpeed

    training: Training = ray.get(config["training"])
    cluster: ClusterSettings = config["cluster"]
    objective, schedule = training.objective, training.schedule
    torch.set_num_threads(config["threads"])
    model = training.model.on(config["gpu"])
    policy = load_policy(model, training.lora, training.adapter, training.seed)
    learner = Learner(policy, cluster, schedule.max_grad_norm)

    if checkpoint := ray.train.get_checkpoint() or config["rescued"]:
        with checkpoint.as_directory() as saved:
            state = learner.load(Path(saved))
    else:
        state = {"reference": objective.reference(learner.rank), "curve": []}

    curve, batches = state["curve"], schedule.batches(len(objective), training.seed)
    for step in range(len(curve) + 1, len(batches) + 1):
        rate = schedule.rate(step - 1, len(batches))
        point = objective.step(learner.rank, batches[step - 1], state["reference"])
        if not math.isfinite(point["loss"]):
            raise FloatingPointError(f"the loss is not finite at step {step}; lower the rate")
        curve.append(point | {"grad_norm": learner.update(rate), "rate": rate, "step": step})
        if learner.rank.index == 0:
            config["points"].put(curve[-1])

        if step % cluster.checkpoint_steps == 0 or step == len(batches):
            with TemporaryDirectory() as temporary:
                folder = Path(temporary)
                learner.save(folder, state)
                if step == len(batches):
                    learner.save_adapter(folder / "adapter")
                    write_json(folder / "curve.json", curve)
                # Named by its step, it replaces what a failed attempt left of itself.
                checkpoint = Checkpoint.from_directory(folder)
                ray.train.report({"step": step}, checkpoint, checkpoint_dir_name=f"step-{step}")
            # Wait until Ray has recorded it, or a death now would go back to the one before.
            ray.train.get_all_reported_checkpoints(timeout_s=60)
