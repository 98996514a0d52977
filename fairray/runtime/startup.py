"""Joining a Ray cluster, or starting a private one."""

import json
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from fairray.config.registry import plugins_for_workers
from fairray.errors import FairrayError, InputError

# What every worker needs, on any cluster.
WORKER_ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}


def job_environment() -> dict[str, Any]:
    """The runtime environment, where this process is a submitted job's driver."""
    job = json.loads(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}"))
    return dict(job.get("runtime_env", {}))


@contextmanager
def joined(address: str) -> Iterator[None]:
    import ray

    if address.startswith(("http://", "https://", "ray://")):
        raise InputError(
            f"Ray Data and Ray Train can't be driven through {address}. Give the head's "
            "HOST:PORT, or submit the command with `ray job submit`."
        )
    # Ray refuses a variable, or a list of modules, that both the job and its driver set.
    job, (modules, plugins) = job_environment(), plugins_for_workers()
    wanted = WORKER_ENVIRONMENT | plugins
    variables = {key: value for key, value in wanted.items() if key not in job.get("env_vars", {})}
    uploads = {"py_modules": modules} if modules and "py_modules" not in job else {}
    try:
        ray.init(address, runtime_env={"env_vars": variables, **uploads})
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
