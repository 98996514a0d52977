"""The cluster as the stages see it: its settings, and what it can hold."""

import os
import signal
import time
from _thread import interrupt_main
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from threading import Event, Thread, current_thread, main_thread
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from fairray.config.settings import Settings
from fairray.errors import FairrayError, InputError
from fairray.runtime.capacity import can_grow_to, fits, live_nodes, summary
from fairray.runtime.placement import Bundle, describe
from fairray.runtime.startup import joined, local_ray

LOOK_EVERY = 2  # seconds between looks at the nodes, while a stage works


class ClusterSettings(Settings):
    """How the work is spread. None of it is in a stage's key."""

    address: str | None = None  # unset: $RAY_ADDRESS, which `ray job submit` sets, or a local Ray
    gpu: bool | None = None  # whether workers take GPUs; unset: if the cluster has any
    cpus_per_worker: int | None = Field(None, ge=1)  # unset: a node's, shared among the workers
    rollout_workers: int = Field(1, ge=1)  # the most that a pool grows to
    train_workers: int = Field(1, ge=1)
    search_workers: int = Field(1, ge=1)
    zero: Literal[1, 2, 3] = 2
    offload: Literal["none", "optimizer", "parameters"] = "none"  # the last moves both
    collectives: Literal["auto", "nccl", "gloo"] = "auto"
    micro_batch_size: int = Field(8, ge=1)  # examples in one forward pass of one worker
    gradient_checkpointing: bool = False
    checkpoint_steps: int = Field(25, ge=1)
    max_restarts: int = Field(2, ge=0)  # of a training stage, or of one worker
    max_failure_rate: float = Field(0.05, ge=0, lt=1)  # of rows set aside in a stage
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

    @cached_property
    def gpu(self) -> bool:
        nodes = self.nodes().values()
        if self.settings.gpu is not None:
            return self.settings.gpu
        if any(node.get("CPU") or node.get("GPU") for node in nodes):
            return any(node.get("GPU") for node in nodes)
        return bool(can_grow_to([Bundle("worker", 1, 1)]))  # a bare head shows nothing itself

    @property
    def device(self) -> str:
        return "gpu" if self.gpu else "cpu"

    @property
    def runtime_env(self) -> dict[str, dict[str, str]]:
        """Ray lets a worker see GPUs that it did not reserve, and torch would take them."""
        return (
            {} if self.gpu else {"env_vars": {"CUDA_VISIBLE_DEVICES": "", "DS_ACCELERATOR": "cpu"}}
        )

    def options(self, bundle: Bundle) -> dict[str, Any]:
        return {"num_cpus": bundle.cpus, "num_gpus": bundle.gpus, "runtime_env": self.runtime_env}

    @property
    def cores(self) -> int:
        """Of the largest node."""
        return int(max(node.get("CPU", 0) for node in self.nodes().values()))

    def cpus(self, workers: int) -> int:
        """Of one worker among so many."""
        share = max(1, self.cores // workers)
        return self.settings.cpus_per_worker or (1 if self.gpu else share)

    @property
    def trainers(self) -> list[Bundle]:
        return self._gang("training worker", self.settings.train_workers)

    @property
    def searchers(self) -> list[Bundle]:
        return self._gang("search worker", self.settings.search_workers)

    def _gang(self, holder: str, workers: int) -> list[Bundle]:
        return [Bundle(holder, self.cpus(workers), int(self.gpu))] * workers

    def require(self, stage: str, bundles: Sequence[Bundle]) -> None:
        """Refuse what can never be met. Where the autoscaler won't say, `holding` has a limit."""
        nodes = list(self.nodes().values())
        if fits(bundles, nodes):
            return
        if self._private:
            lack = f"this machine has {summary(nodes)}. Ask for less, or set cluster.address"
        elif can_grow_to(bundles) is False:
            lack = f"the cluster has {summary(nodes)}, and can't grow to that. Ask for less"
        else:
            return
        raise InputError(f"The stage {stage} needs {describe(bundles)} at once, but {lack}.")

    @contextmanager
    def holding(self, bundles: Sequence[Bundle]) -> Iterator[None]:
        """Ray waits for missing nodes for ever. Inside this, that wait ends with an error."""
        finished, starved = Event(), Event()

        def watch() -> None:
            since = None
            while not finished.wait(LOOK_EVERY):
                if fits(bundles, list(live_nodes().values())):
                    since = None
                elif since is None:
                    since = time.monotonic()
                    self._say(f"Waiting for nodes to hold {describe(bundles)}.")
                elif time.monotonic() - since > 60 * self.settings.wait_minutes:
                    starved.set()
                    interrupt_main(signal.SIGTERM)
                    return

        self.nodes()
        if current_thread() is main_thread():
            Thread(target=watch, daemon=True).start()
        try:
            yield
        except KeyboardInterrupt:
            if not starved.is_set():
                raise
            raise FairrayError(
                f"No nodes came for {describe(bundles)} within cluster.wait_minutes. The cluster "
                f"has {summary(list(live_nodes().values()))}. Give the same command to go on."
            ) from None
        finally:
            finished.set()

    def nodes(self) -> dict[str, dict[str, float]]:
        """The resources of each live node. The first call starts Ray, or joins it."""
        if not self._started:
            # Without a dashboard, which a private Ray has no use for, Train logs this every second.
            skipped = "Failed to query Ray Train Controller"
            os.environ.setdefault("RAY_DEDUP_LOGS_SKIP_REGEX", skipped)
            import ray

            if not ray.is_initialized():
                self._private = self._address in (None, "local")
                start = local_ray() if self._private else joined(str(self._address))
                self._stack.enter_context(start)
            self._stack.enter_context(stoppable())  # Ray has just put in a handler of its own
            self._started = True
        return live_nodes()


@contextmanager
def stoppable() -> Iterator[None]:
    """SIGTERM, which `ray job stop` and Kubernetes send, unwinds the run as Ctrl-C does."""
    with ExitStack() as stack:
        if current_thread() is main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield
