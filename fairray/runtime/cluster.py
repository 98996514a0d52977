"""Joining a Ray cluster, or starting a private one, and sizing the workers on it."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from unittest.mock import patch

from pydantic import Field

from fairray.errors import FairrayError, InputError
from fairray.settings import Settings

# What every worker needs, on any cluster.
WORKER_ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}


class ClusterSettings(Settings):
    """How the work is spread. None of it is in a stage's key."""

    address: str | None = None  # unset: $RAY_ADDRESS, which `ray job submit` sets, or a local Ray
    gpu: bool | None = None  # one GPU a worker; unset: if the cluster has any
    cpus_per_worker: int | None = Field(None, ge=1)  # unset: a node's, shared among the workers
    rollout_workers: int = Field(1, ge=1)  # the most that a pool grows to
    train_workers: int = Field(1, ge=1)
    search_workers: int = Field(1, ge=1)
    zero: Literal[1, 2, 3] = 2
    micro_batch_size: int = Field(8, ge=1)  # examples in one forward pass of one worker
    gradient_checkpointing: bool = False
    checkpoint_steps: int = Field(25, ge=1)
    max_restarts: int = Field(2, ge=0)  # of a training stage, or of a search worker
    max_failure_rate: float = Field(0.05, ge=0, lt=1)  # of rows set aside in a stage


class Cluster:
    """Ray starts when a stage first needs it, so a finished run reruns without it."""

    def __init__(self, settings: ClusterSettings, stack: ExitStack) -> None:
        self.settings = settings
        self._stack = stack
        self._address = settings.address or os.environ.get("RAY_ADDRESS")
        self._private = False

    @cached_property
    def gpu(self) -> bool:
        found = any(node.get("GPU") for node in self._nodes)
        return found if self.settings.gpu is None else self.settings.gpu

    @property
    def device(self) -> str:
        return "gpu" if self.gpu else "cpu"

    @property
    def runtime_env(self) -> dict[str, dict[str, str]]:
        """Ray lets a worker see GPUs that it did not reserve, and torch would take them."""
        return (
            {} if self.gpu else {"env_vars": {"CUDA_VISIBLE_DEVICES": "", "DS_ACCELERATOR": "cpu"}}
        )

    def share(self, workers: int) -> dict[str, float]:
        """The resources of one worker among so many."""
        largest = int(max(node.get("CPU", 0) for node in self._nodes))
        cpus = self.settings.cpus_per_worker or (1 if self.gpu else max(1, largest // workers))
        # A private Ray can't grow, so work that it can't hold is refused at the first stage.
        most = max(workers, self.settings.train_workers, self.settings.search_workers)
        needs = {"GPU": most * self.gpu, "CPU": most * (self.settings.cpus_per_worker or 1)}
        for kind, needed in needs.items():
            if self._private and needed > (present := self._nodes[0].get(kind, 0)):
                raise InputError(
                    f"The `cluster` settings need {needed} {kind}s, and this machine has "
                    f"{present:g}. Ask for fewer workers, or set cluster.address."
                )
        return {"CPU": cpus, "GPU": int(self.gpu)}

    @cached_property
    def _nodes(self) -> list[dict[str, float]]:
        # Without a dashboard, which a private Ray has no use for, Train logs this every second.
        os.environ.setdefault("RAY_DEDUP_LOGS_SKIP_REGEX", "Failed to query Ray Train Controller")
        import ray

        if not ray.is_initialized():
            self._private = self._address in (None, "local")
            self._stack.enter_context(local_ray() if self._private else _joined(str(self._address)))
        return [node["Resources"] for node in ray.nodes() if node["Alive"]]


@contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    if address.startswith(("http://", "https://", "ray://")):
        raise InputError(
            f"Ray Data and Ray Train can't be driven through {address}. Give the head's "
            "HOST:PORT, or submit the command with `ray job submit`."
        )
    try:
        ray.init(address, runtime_env={"env_vars": WORKER_ENVIRONMENT})
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise FairrayError(f"Can't join the Ray cluster at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def private_environment(home: Path) -> dict[str, str]:
    """The environment in which a Ray head contacts nothing but loopback, and admits only us."""
    # Without this file a head asks the cloud metadata address which cloud it is on, even with
    # usage statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {
        "HOME": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: keep 127.0.0.1 as our address
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    }


@contextmanager
def local_ray(cpus: int | None = None) -> Iterator[None]:
    import ray
    from ray._private import ray_constants

    own_home = {"HOME": str(Path.home())}  # the model cache is there
    with ExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory(prefix="fairray-")))
        stack.callback(_reread_authentication)
        stack.enter_context(patch.dict(os.environ, private_environment(home)))
        stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
        _reread_authentication()
        stack.callback(ray.shutdown)
        ray.init(
            "local",
            num_cpus=cpus,
            include_dashboard=False,
            runtime_env={"env_vars": WORKER_ENVIRONMENT | own_home},
            _node_ip_address="127.0.0.1",
        )
        os.environ.update(own_home)
        yield


def _reread_authentication() -> None:
    """Ray reads its mode and token once, on import, which may have come before they were set."""
    from ray._private.authentication_test_utils import reset_auth_token_state

    reset_auth_token_state()
