"""The training loop, and its launch with Ray Train. Stages differ only in objective and data."""

import json
import math
import os
import shutil
import signal
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread, current_thread, main_thread

import ray.train
import torch
from ray.train import Checkpoint, CheckpointConfig, FailureConfig, RunConfig, ScalingConfig
from ray.train.torch import TorchConfig, TorchTrainer
from ray.util.queue import Queue

from fairray.data.storage import Place, copy_tree, filesystem
from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster, ClusterSettings
from fairray.runtime.correcting import Correcting
from fairray.runtime.nodes import light_work_on_this_node
from fairray.runtime.preloading import preload, worker_imports
from fairray.runtime.ray_internals import request_nodes_only_while_waiting
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.runtime.store import WORK
from fairray.runtime.tables import read_json, write_json
from fairray.scoring.rank import Objective

StepMetrics = dict[str, float]

# DeepSpeed imports Muon, and with it torch's compiler, when it sets up any optimiser.
TRAINING_IMPORTS = (
    __name__,
    "fairray.runtime.learner",
    "deepspeed.runtime.zero.muon.original_muon",
)


@dataclass(frozen=True)
class Training:
    model: ModelSettings
    lora: LoraSettings
    adapter: str | None  # the adapter that training starts from, which usually defines π_ref
    objective: Objective
    schedule: Schedule
    seed: int

    def run(
        self,
        settings: ClusterSettings,
        resume_from: AbstractContextManager[str] | None,  # gives a checkpoint's local folder
        watch: Callable[[StepMetrics], None],
        keep_checkpoint: Callable[[Path, int], None],
    ) -> None:
        """Train on one rank. The last step's checkpoint also holds the adapter and the curve."""
        from fairray.runtime.learner import start_learner  # only workers import DeepSpeed

        objective, schedule = self.objective, self.schedule
        learner = start_learner(
            self.model, self.lora, self.adapter, self.seed, settings, schedule.max_grad_norm
        )
        if resume_from:
            with resume_from as saved:
                state = learner.load(Path(saved))
        else:
            with learner.as_base_model() if self.lora.adds_layers else nullcontext():
                state = {"reference": objective.reference(learner.rank), "curve": []}

        curve, batches = state["curve"], schedule.batches(len(objective), self.seed)
        for step in range(len(curve) + 1, len(batches) + 1):
            rate = schedule.rate(step - 1, len(batches))
            metrics = objective.step(learner.rank, batches[step - 1], state["reference"])
            if not math.isfinite(metrics["loss"]):
                raise FloatingPointError(f"the loss is not finite at step {step}; lower the rate")
            curve.append(metrics | {"grad_norm": learner.update(rate), "rate": rate, "step": step})
            if learner.rank.index == 0:
                watch(curve[-1])

            if step % settings.checkpoint_steps == 0 or step == len(batches):
                with TemporaryDirectory() as temporary:
                    folder = Path(temporary)
                    learner.save(folder, state)
                    if step == len(batches):
                        learner.save_adapter(folder / "adapter")
                        write_json(folder / "curve.json", curve)
                    keep_checkpoint(folder, step)


Work = Training | Correcting


def train(
    training: Work, cluster: Cluster, folder: Place, watch: Callable[[StepMetrics], None]
) -> list[StepMetrics]:
    """Write the adapter to `folder`/adapter and return the curve. It resumes from a checkpoint."""
    saved = _launch(training, cluster, folder / WORK, watch)
    copy_tree(saved / "adapter", folder / "adapter")
    return read_json(saved / "curve.json", list[StepMetrics])


def _launch(
    training: Work, cluster: Cluster, work: Place, watch: Callable[[StepMetrics], None]
) -> Place:
    """Run the work on every rank, and return the folder of the last checkpoint."""
    settings, bundles = cluster.settings, cluster.trainers
    # A checkpoint only fits the ranks that wrote it. With other settings, training starts again.
    offload = "" if settings.offload == "none" else f"-{settings.offload}"
    run_name = f"zero{settings.zero}-{settings.train_workers}-{cluster.device}{offload}"
    files, storage = filesystem(work)
    rescued = _recover_checkpoint(work / run_name)
    os.environ.setdefault("RAY_TRAIN_HEALTH_CHECK_INTERVAL_S", "0.2")  # each report waits for it
    # Ray puts this watcher on a random node, where it keeps an idle GPU node from ending.
    os.environ.setdefault("RAY_TRAIN_ENABLE_PREEMPTION_WATCHER", "0")
    metrics_queue = Queue(actor_options=light_work_on_this_node())
    stored = ray.put(replace(training, model=training.model.on(cluster.gpu)))
    environment = cluster.runtime_env(bundles[0], TRAINING_IMPORTS)
    trainer = TorchTrainer(
        lambda: _run_rank(stored, settings, bundles[0].cpus, rescued, metrics_queue),
        scaling_config=ScalingConfig(
            num_workers=settings.train_workers,
            use_gpu=cluster.gpu,
            resources_per_worker=bundles[0].resources,
        ),
        torch_config=TorchConfig(None if settings.collectives == "auto" else settings.collectives),
        run_config=RunConfig(
            name=run_name,
            storage_path=storage,
            storage_filesystem=files,
            checkpoint_config=CheckpointConfig(num_to_keep=1),
            worker_runtime_env=environment,  # type: ignore[call-arg]  # typed as Train v1
            failure_config=FailureConfig(max_failures=settings.max_restarts),
        ),
    )
    request_nodes_only_while_waiting(trainer)

    def forward_metrics() -> None:
        for metrics in iter(metrics_queue.get, None):
            watch(metrics)

    watcher = Thread(target=forward_metrics, daemon=True)
    watcher.start()
    try:
        with cluster.holding(bundles):
            last = _fit(trainer).checkpoint or rescued
    finally:
        metrics_queue.put(None)
        watcher.join()
        metrics_queue.shutdown(force=True)

    assert last is not None
    return work / run_name / Path(last.path).name


def _recover_checkpoint(run: Place) -> Checkpoint | None:
    """Ray Train rewrites its list of checkpoints in place, so a full disk can corrupt the list.
    It does that just after it has saved a checkpoint, so the newest one is safe to resume from."""
    if not isinstance(run, Path):
        return None
    snapshot, rescued = run / "checkpoint_manager_snapshot.json", run / "rescued"
    try:
        json.loads(snapshot.read_bytes())
    except ValueError:
        saved = [*run.glob("*/zero"), *run.glob("*/adapter")]
        newest = max(saved, key=lambda path: path.stat().st_mtime).parent
        if newest != rescued:
            shutil.rmtree(rescued, ignore_errors=True)
            newest.rename(rescued)
        snapshot.unlink()
    except FileNotFoundError:
        pass
    return Checkpoint.from_directory(rescued) if rescued.exists() else None


def _fit(trainer: TorchTrainer) -> ray.train.Result:
    """Undo how Ray Train handles Ctrl-C: it exits with 0, and leaves its handler installed."""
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


def _run_rank(
    stored: "ray.ObjectRef[Work]",
    settings: ClusterSettings,
    threads: int,
    rescued: Checkpoint | None,
    metrics_queue: Queue,
) -> None:
    preload(worker_imports())
    torch.set_num_threads(threads)
    checkpoint = ray.train.get_checkpoint() or rescued
    resume_from = checkpoint.as_directory() if checkpoint else None
    ray.get(stored).run(settings, resume_from, metrics_queue.put, _report)


def _report(folder: Path, step: int) -> None:
    # The step is in the name, so the checkpoint replaces any part that a failed attempt left.
    checkpoint = Checkpoint.from_directory(folder)
    ray.train.report({"step": step}, checkpoint, checkpoint_dir_name=f"step-{step}")
    # Wait until Ray has recorded it, or a failure now would resume from the previous checkpoint.
    ray.train.get_all_reported_checkpoints(timeout_s=60)
