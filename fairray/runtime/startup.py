"""Joining a Ray cluster, or starting a private one."""

import os
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fairray.config.registry import plugins_for_workers
from fairray.errors import FairrayError, InputError
from fairray.runtime.fork_server import fork_server
from fairray.runtime.ray_internals import head_on_loopback, job_environment, reload_authentication

# What every worker needs, on any cluster.
WORKER_ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}


@contextmanager
def environment_variables(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables, and restore the whole environment afterwards."""
    previous = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - previous.keys():
            del os.environ[name]
        os.environ.update(previous)


@contextmanager
def joined(address: str) -> Iterator[None]:
    import ray

    if address.startswith(("http://", "https://", "ray://")):
        raise InputError(
            f"Ray Data and Ray Train can't be driven through {address}. Give the head's "
            "HOST:PORT, or submit the command with `ray job submit`."
        )
    job, (modules, plugins) = job_environment(), plugins_for_workers()
    wanted = WORKER_ENVIRONMENT | plugins
    variables = {key: value for key, value in wanted.items() if key not in job.get("env_vars", {})}
    # A job's `excludes` are meant for its own folder, and would also empty a plug-in's upload.
    uploads = {"py_modules": [*job.get("py_modules", []), *modules], "excludes": []}
    try:
        with environment_variables({"RAY_OVERRIDE_JOB_RUNTIME_ENV": "1"}):
            ray.init(address, runtime_env={"env_vars": variables, **(uploads if modules else {})})
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise FairrayError(f"Can't join the Ray cluster at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def private_environment(home: Path) -> dict[str, str]:
    """The environment in which a Ray head contacts only loopback, and requires a token."""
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
    """Run a private Ray on this machine."""
    user_home = {"HOME": str(Path.home())}  # workers need the model cache that is there
    with ExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory(prefix="fairray-")))
        import ray  # noqa: F401 (imported first, so that it never keeps the private settings)

        stack.callback(reload_authentication)
        stack.enter_context(environment_variables(private_environment(home)))
        reload_authentication()
        variables = WORKER_ENVIRONMENT | user_home
        if sys.platform == "linux":  # on macOS, the system's libraries do not survive a fork
            os.environ.update(stack.enter_context(fork_server(variables)))
        workers = {"env_vars": variables}
        with head_on_loopback(num_cpus=cpus, include_dashboard=False, runtime_env=workers):
            os.environ.update(user_home)
            yield
