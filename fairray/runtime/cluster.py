"""The cluster's settings, and the resources that stages ask of it."""

import os
import signal
import time
from _thread import interrupt_main
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import cached_property
from threading import Event, Thread, current_thread, main_thread
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from fairray.config.settings import Settings
from fairray.errors import FairrayError, InputError
from fairray.runtime.capacity import can_grow_to, fits, live_nodes, summary
from fairray.runtime.kept_workers import KeptWorkers
from fairray.runtime.placement import Bundle, describe
from fairray.runtime.preloading import preloading
from fairray.runtime.startup import joined, local_ray

POLL_SECONDS = 2  # between checks of the live nodes, while a stage runs
MODEL_IMPORTS = ("fairray.engines.transformers", "peft", "transformers.modeling_layers")


class ClusterSettings(Settings):
    """How the work is spread. None of it is in a stage's key."""

    address: str | None = None  # unset: $RAY_ADDRESS, which `ray job submit` sets, or a local Ray
    gpu: bool | None = None  # whether workers take GPUs; unset: if the cluster has any
    cpus_per_worker: int | None = Field(None, ge=1)  # unset: a node's, shared among the workers
    rollout_workers: int = Field(1, ge=1)  # the most that a pool grows to
    train_workers: int = Field(1, ge=1)
    search_workers: int = Field(1, ge=1)
    zero: Literal[1, 2, 3] = 2
    offload: Literal["none", "optimizer", "parameters"] = "none"  # "parameters" offloads both
    collectives: Literal["auto", "nccl", "gloo"] = "auto"
    micro_batch_size: int = Field(8, ge=1)  # examples in one forward pass of one worker
    gradient_checkpointing: bool = False
    checkpoint_steps: int = Field(25, ge=1)
    max_restarts: int = Field(2, ge=0)  # of a training stage, or of one worker
    max_failure_rate: float = Field(0.05, ge=0, lt=1)  # the share of a stage's rows
    token_budget: int | None = Field(None, ge=1)  # the most that one command pays APIs for
    wait_minutes: float = Field(30, gt=0)  # for nodes that a stage can't do without

    @model_validator(mode="after")
    def _parameters_are_partitioned(self) -> Self:
        if self.offload == "parameters" and self.zero != 3:
            raise ValueError("only ZeRO 3 can offload parameters: set `zero: 3`")
        return self


class Cluster:
    """Ray starts when a stage first needs it, so a finished run reruns without it."""

    def __init__(
        self, settings: ClusterSettings, stack: ExitStack, say: Callable[[str], None] = print
    ) -> None:
        self.settings = settings
        self._stack, self._say = stack, say
        self._address = settings.address or os.environ.get("RAY_ADDRESS")
        self._started = self._private = False
        self.tokens_paid = 0  # to APIs, by this command
        self.kept = KeptWorkers()

    @cached_property
    def gpu(self) -> bool:
        nodes = self.nodes().values()
        if self.settings.gpu is not None:
            return self.settings.gpu
        if any(node.get("CPU") or node.get("GPU") for node in nodes):
            return any(node.get("GPU") for node in nodes)
        return bool(can_grow_to([Bundle("worker", 1, 1)]))  # a head alone shows no resources

    def with_rollout_workers(self, count: int) -> "Cluster":
        """The same cluster, which must have started, with another size for its pools."""
        changed = copy(self)
        changed.settings = self.settings.model_copy(update={"rollout_workers": count})
        return changed

    @property
    def device(self) -> str:
        return "gpu" if self.gpu else "cpu"

    def runtime_env(self, bundle: Bundle, imports: Sequence[str]) -> dict[str, dict[str, str]]:
        """The variables of a worker that will need these slow imports if it holds a model."""
        if self.gpu:
            return {}
        # Ray leaves the GPUs visible to CPU workers, and torch would use them.
        cpu_only = {"CUDA_VISIBLE_DEVICES": "", "DS_ACCELERATOR": "cpu"}
        return {"env_vars": cpu_only | (preloading(imports) if bundle.cpus else {})}

    def options(self, bundle: Bundle) -> dict[str, Any]:
        environment = self.runtime_env(bundle, MODEL_IMPORTS)
        return {"num_cpus": bundle.cpus, "num_gpus": bundle.gpus, "runtime_env": environment}

    @property
    def cores(self) -> int:
        """The CPU count of the largest node."""
        return int(max(node.get("CPU", 0) for node in self.nodes().values()))

    def cpus(self, workers: int) -> int:
        """The CPUs that each of so many workers gets."""
        share = max(1, self.cores // workers)
        return self.settings.cpus_per_worker or (1 if self.gpu else share)

    @property
    def trainers(self) -> list[Bundle]:
        return self._workers("training worker", self.settings.train_workers)

    @property
    def searchers(self) -> list[Bundle]:
        return self._workers("search worker", self.settings.search_workers)

    def _workers(self, holder: str, workers: int) -> list[Bundle]:
        return [Bundle(holder, self.cpus(workers), int(self.gpu))] * workers

    def require(self, stage: str, bundles: Sequence[Bundle]) -> None:
        """Refuse a stage that can never fit. If that is unknown, `holding` limits the wait."""
        nodes = list(self.nodes().values())
        if fits(bundles, nodes):
            return
        if self._private:
            reason = f"this machine has {summary(nodes)}. Ask for less, or set cluster.address"
        elif can_grow_to(bundles) is False:
            reason = f"the cluster has {summary(nodes)}, and can't grow to that. Ask for less"
        else:
            return
        raise InputError(f"The stage {stage} needs {describe(bundles)} at once, but {reason}.")

    @contextmanager
    def holding(self, bundles: Sequence[Bundle], may_reuse_workers: bool = False) -> Iterator[None]:
        """Raise if the nodes are missing for `wait_minutes`. Ray itself would wait for ever.

        The workers kept from an earlier stage end first, unless this work may reuse them.
        """
        if not may_reuse_workers:
            self.kept.release()
        finished, timed_out = Event(), Event()

        def watch() -> None:
            waiting_since = None
            while not finished.wait(POLL_SECONDS):
                if fits(bundles, list(live_nodes().values())):
                    waiting_since = None
                elif waiting_since is None:
                    waiting_since = time.monotonic()
                    self._say(f"Waiting for nodes to hold {describe(bundles)}.")
                elif time.monotonic() - waiting_since > 60 * self.settings.wait_minutes:
                    timed_out.set()
                    interrupt_main(signal.SIGTERM)
                    return

        self.nodes()
        if current_thread() is main_thread():
            Thread(target=watch, daemon=True).start()
        try:
            yield
        except KeyboardInterrupt:
            if not timed_out.is_set():
                raise
            raise FairrayError(
                f"No nodes came for {describe(bundles)} within cluster.wait_minutes. The cluster "
                f"has {summary(list(live_nodes().values()))}. Give the same command to resume."
            ) from None
        finally:
            finished.set()

    def nodes(self) -> dict[str, dict[str, float]]:
        """The resources of each live node. The first call starts Ray, or joins it."""
        if not self._started:
            # A private Ray has no dashboard, and Ray Train would log this every second.
            skipped = "Failed to query Ray Train Controller"
            os.environ.setdefault("RAY_DEDUP_LOGS_SKIP_REGEX", skipped)
            import ray

            if not ray.is_initialized():
                self._private = self._address in (None, "local")
                start = local_ray() if self._private else joined(str(self._address))
                self._stack.enter_context(start)
            self._stack.enter_context(stoppable())  # replaces the handler that Ray installed
            self._stack.callback(self.kept.release)
            self._started = True
        return live_nodes()


@contextmanager
def stoppable() -> Iterator[None]:
    """Treat SIGTERM, which `ray job stop` and Kubernetes send, like Ctrl-C."""
    with ExitStack() as stack:
        if current_thread() is main_thread():
            previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, previous)
        yield
