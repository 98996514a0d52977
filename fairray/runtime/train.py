"""The one training loop, run by Ray Train. Stages differ in objective and data alone."""

import math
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
from ray.train.torch import TorchTrainer
from ray.util.queue import Queue

from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster, ClusterSettings
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.runtime.store import WORK
from fairray.runtime.tables import read_json, write_json
from fairray.scoring.rank import Objective

Point = dict[str, float]  # one step's metrics


@dataclass(frozen=True)
class Training:
    model: ModelSettings
    lora: LoraSettings
    adapter: str | None  # where the policy starts, and so what π_ref is
    objective: Objective
    schedule: Schedule
    seed: int


def train(
    training: Training, cluster: Cluster, folder: Path, watch: Callable[[Point], None]
) -> list[Point]:
    """Write the adapter to `folder`/adapter and return the curve. It resumes from a checkpoint."""
    settings, share = cluster.settings, cluster.share(cluster.settings.train_workers)
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}  # it outlives any worker
    points = Queue(actor_options={"num_cpus": 0, "label_selector": here})
    trainer = TorchTrainer(
        _loop,
        train_loop_config={
            "training": ray.put(training),
            "cluster": settings,
            "gpu": cluster.gpu,
            "threads": int(share["CPU"]),
            "points": points,
        },
        scaling_config=ScalingConfig(
            num_workers=settings.train_workers,
            use_gpu=cluster.gpu,
            resources_per_worker={kind: amount for kind, amount in share.items() if amount},
        ),
        run_config=RunConfig(
            # A checkpoint is cut to one layout of ranks. Under another, the stage starts again.
            name=f"zero{settings.zero}-{settings.train_workers}-{cluster.device}",
            storage_path=str(folder / WORK),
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
        result = _fit(trainer)
    finally:
        points.put(None)
        watcher.join()
        points.shutdown(force=True)

    assert result.checkpoint is not None
    with result.checkpoint.as_directory() as last:
        shutil.copytree(Path(last, "adapter"), folder / "adapter", dirs_exist_ok=True)
        return read_json(Path(last, "curve.json"), list[Point])


def _fit(trainer: TorchTrainer) -> ray.train.Result:
    """Ray Train answers Ctrl-C by exiting with 0, and leaves its handler in place afterwards."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        return trainer.fit()
    except ray.train.TrainingFailedError as error:
        raise FairrayError(f"Training failed: {str(error).strip().splitlines()[-1]}") from error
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

    if checkpoint := ray.train.get_checkpoint():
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
                ray.train.report({"step": step}, Checkpoint.from_directory(folder))
