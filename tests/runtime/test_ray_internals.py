"""Ray's private names are used in one module, and are still where that module expects them."""

import ast
import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[2]
INTERNALS = ROOT / "fairray" / "runtime" / "ray_internals.py"
PRODUCT = [file for top in ("fairray", "cluster", "jobs") for file in (ROOT / top).rglob("*.py")]
FORBIDDEN = re.compile(
    r"unittest\b|ray\b.*\._(?!_)|ray\.(core|experimental|autoscaler\.v2|serve\.context)\b"
)

# What the module relies on beside its imports: a place in Ray, and text that its source must have.
RELIED_ON = [
    ("ray:init", '"_node_ip_address"'),
    ("ray._private.services:get_node_ip_address", "ray_constants.ENABLE_RAY_CLUSTER"),
    ("ray._private.node:Node", "self.all_processes"),
    ("ray._private.node:Node", "ray_constants.SETUP_WORKER_FILENAME"),
    ("ray._private.workers.setup_worker", "args.serialized_runtime_env_context"),
    ("ray._private.state:GlobalState", '"NumRestarts"'),
    ("ray._private.runtime_env.constants", '"RAY_JOB_CONFIG_JSON_ENV_VAR"'),
    ("ray.train.torch:TorchTrainer.fit", "self._initialize_and_run_controller("),
    ("ray.train.torch:TorchTrainer.fit", "scaling_policy="),
    ("ray.train.v2._internal.execution.scaling_policy:ScalingPolicy", "_cancel_resource_request"),
    ("ray.serve._private.replica", "= add_port_to_grpc_server(self._server,"),
    ("ray.serve._private.client:ServeControllerClient", "def http_config("),
    ("ray.autoscaler._private.monitor", '"autoscaler_report"'),
    ("ray.autoscaler._private.autoscaler:AutoscalerSummary", "active_nodes"),
]
STATUS_FIELDS = [
    "cluster_resource_state.cluster_resource_constraints",
    "cluster_resource_state.cluster_resource_state_version",
    "autoscaling_state.infeasible_cluster_resource_constraints",
    "autoscaling_state.last_seen_cluster_resource_state_version",
]


def names_in(file):
    """The dotted names that a file imports, and those that it reaches through `ray.`."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and re.fullmatch(r"ray(\.\w+)+", ast.unparse(node)):
            yield ast.unparse(node)


def find(name):
    try:
        return resolve_name(name)
    except (ImportError, AttributeError) as error:
        pytest.fail(f"Ray has moved {name} ({error}). Update {INTERNALS.name}.", pytrace=False)


@pytest.mark.parametrize("name", sorted(set(filter(FORBIDDEN.match, names_in(INTERNALS)))))
def test_ray_has_each_imported_name(name):
    assert find(name) is not None


@pytest.mark.parametrize(("place", "text"), RELIED_ON)
def test_ray_still_uses_the_names_that_are_set_or_read(place, text):
    found = text in inspect.getsource(find(place))
    assert found, f"Ray's {place} no longer has {text}. Update {INTERNALS.name}."


@pytest.mark.parametrize("field", STATUS_FIELDS)
def test_the_autoscalers_status_has_each_field(field):
    status = find("ray.core.generated.autoscaler_pb2:GetClusterStatusReply")()
    part, name = field.split(".")
    assert hasattr(getattr(status, part, None), name), f"Ray's status has lost {field}."


def test_no_other_product_file_uses_a_private_ray_name_or_unittest():
    found = {file: list(filter(FORBIDDEN.match, names_in(file))) for file in PRODUCT}
    allowed = found.pop(INTERNALS)
    assert "ray._private.ray_constants" in allowed
    assert all(name.startswith("ray.") for name in allowed)
    assert not {file: names for file, names in found.items() if names}
