"""Every use of a private Ray name. Each function does something that Ray has no public way to do.

Check this file when you upgrade Ray. It imports nothing of fairray's, because the nodes of
cluster/local.py load it where fairray is not installed.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

LOOPBACK = "127.0.0.1"
# What Ray imports in a worker only after that worker has started.
LATE_IMPORTS = ("pydantic.v1", "starlette.datastructures", "ray.data._internal.issue_detection")


def job_environment() -> dict[str, Any]:
    """The job's runtime environment. It is empty unless `ray job submit` started this process."""
    job = json.loads(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}"))
    return dict(job.get("runtime_env", {}))


def reload_authentication() -> None:
    """Make Ray read its authentication variables again. It reads them only on import."""
    from ray._private.authentication_test_utils import reset_auth_token_state

    reset_auth_token_state()


@contextmanager
def head_on_loopback(**options: Any) -> Iterator[None]:
    """Run a new Ray on loopback. The public switch for that is only read when Ray is imported."""
    import ray
    from ray._private import ray_constants

    previous, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        ray.init("local", _node_ip_address=LOOPBACK, **options)
        yield
    finally:
        ray.shutdown()
        ray_constants.ENABLE_RAY_CLUSTER = previous


def default_launcher() -> str:
    """The script that Ray runs to start a worker."""
    from ray._private.workers import setup_worker

    return setup_worker.__file__


@contextmanager
def launching_with(script: str) -> Iterator[None]:
    """A Ray that starts in here runs this script in place of its launcher.

    The public `py_executable` comes after that launcher, which takes half a second a worker.
    """
    from ray._private import ray_constants

    previous, ray_constants.SETUP_WORKER_FILENAME = ray_constants.SETUP_WORKER_FILENAME, script
    try:
        yield
    finally:
        ray_constants.SETUP_WORKER_FILENAME = previous


def prepare_worker(arguments: list[str]) -> list[str]:
    """Set the variables that Ray's launcher would set, and return the worker's script with its
    arguments. A worker that needs more than variables is left to that launcher."""
    from ray._private.runtime_env.context import RuntimeEnvContext
    from ray._private.utils import update_envs
    from ray._private.workers.setup_worker import parser

    options, command = parser.parse_known_args(arguments)
    context = RuntimeEnvContext.deserialize(options.serialized_runtime_env_context or "{}")
    if vars(context) != vars(RuntimeEnvContext(env_vars=context.env_vars)):
        return [default_launcher(), *arguments]
    update_envs(context.env_vars)
    return command


def run_worker_node(**parameters: Any) -> None:
    """Run a worker node until it ends. `ray start --address` won't keep a node on loopback."""
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    node = Node(RayParams(**parameters), head=False)
    node.all_processes["raylet"][0].process.wait()


def bind_replica_port(host: str) -> None:
    """Make this Serve replica open its gRPC port on `host`, and not on all interfaces."""
    from ray._common.tls_utils import add_port_to_grpc_server as add_port
    from ray.serve._private import replica

    vars(replica)["add_port_to_grpc_server"] = lambda server, _: add_port(server, f"{host}:0")


def serve_host() -> str | None:
    """The host that Serve's HTTP proxy listens on."""
    from ray.serve.context import _get_global_client

    client: Any = _get_global_client()
    return client.http_config.host  # type: ignore[no-any-return]


def actor_restarts() -> int:
    """How often Ray has restarted this actor. The public state API would need a dashboard."""
    import ray
    from ray._private.state import actors

    return int(actors(ray.get_runtime_context().get_actor_id())["NumRestarts"])


def let_tasks_run_ahead(context: Any) -> None:
    """Lift a Ray Data context's limit on the blocks that a task has made and the driver has not
    read. With that limit, a task hands over only two blocks in a tenth of a second."""
    context._max_num_blocks_in_streaming_gen_buffer = None


def request_nodes_only_while_waiting(trainer: Any) -> None:
    """Make a Ray Train trainer withdraw its request to the autoscaler once its workers run.

    The autoscaler may count an idle node towards that request, and then never ends the node.
    """
    from ray.train.v2._internal.execution.scaling_policy import FixedScalingPolicy, NoopDecision

    class Policy(FixedScalingPolicy):
        is_requesting = True

        def make_decision_for_non_running_worker_group(self) -> Any:
            self.is_requesting = True
            return super().make_decision_for_non_running_worker_group()

        def make_decision_for_running_worker_group(self, *_: Any, **__: Any) -> Any:
            if self.is_requesting:
                self._cancel_resource_request()  # type: ignore[no-untyped-call]
                self.is_requesting = False
            return NoopDecision()

    run, own = trainer._initialize_and_run_controller, Policy(trainer.scaling_config)
    trainer._initialize_and_run_controller = lambda **given: run(**given | {"scaling_policy": own})


def has_autoscaler_v2() -> bool:
    from ray.autoscaler.v2.utils import is_autoscaler_v2

    return is_autoscaler_v2(fetch_from_server=True)


def autoscaler_v2_state(timeout: int) -> tuple[Any, Any]:
    """The cluster's resource state and the autoscaler's state, as protobuf messages."""
    from ray.core.generated import autoscaler_pb2
    from ray.experimental.internal_kv import internal_kv_get_gcs_client

    reply = internal_kv_get_gcs_client().get_cluster_status(timeout_s=timeout)
    status = vars(autoscaler_pb2)["GetClusterStatusReply"].FromString(reply)
    return status.cluster_resource_state, status.autoscaling_state


def autoscaler_v1_node_types() -> list[str]:
    """The types of the active nodes. The list is empty until the autoscaler's first report."""
    from ray._private.ray_constants import DEBUG_AUTOSCALING_STATUS
    from ray.experimental.internal_kv import _internal_kv_get

    status = json.loads(_internal_kv_get(DEBUG_AUTOSCALING_STATUS) or "{}")
    return list(status.get("autoscaler_report", {}).get("active_nodes") or ())
