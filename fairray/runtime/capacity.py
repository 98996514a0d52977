"""What a cluster holds now, and what its autoscaler could make of it."""

import json
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from fairray.runtime.placement import Bundle

Node = Mapping[str, float]

PATIENCE = 30  # seconds for the autoscaler to answer. It takes a turn every five


def live_nodes() -> dict[str, dict[str, float]]:
    import ray

    return {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}


def fits(bundles: Sequence[Bundle], nodes: Sequence[Node]) -> bool:
    """Whether the nodes could hold them all, were nothing else running. The largest go first."""
    free = [Counter(node) for node in sorted(nodes, key=lambda node: node.get("GPU", 0))]
    for bundle in sorted(bundles, key=lambda each: (each.gpus, each.cpus), reverse=True):
        wanted = Counter(bundle.resources)
        if (room := next((node for node in free if node >= wanted), None)) is None:
            return False
        room.subtract(wanted)
    return True


def summary(nodes: Sequence[Node]) -> str:
    shapes = Counter(f"{node.get('CPU', 0):g} CPU, {node.get('GPU', 0):g} GPU" for node in nodes)
    return " and ".join(f"{count} × node ({shape})" for shape, count in shapes.items())


def can_grow_to(bundles: Sequence[Bundle]) -> bool | None:
    """None where that can't be known, as with the older autoscaler."""
    from ray.autoscaler.v2.utils import is_autoscaler_v2

    if is_autoscaler_v2(fetch_from_server=True):
        return _ask_autoscaler(bundles)
    return False if _is_fixed() else None


def _ask_autoscaler(bundles: Sequence[Bundle]) -> bool | None:
    """Ray shows no driver its node types. So the request is made, and withdrawn once it is judged.
    Nodes that it has started meanwhile serve the first stage, or idle out."""
    from ray.autoscaler.sdk import request_resources

    wanted = [bundle.resources for bundle in bundles if bundle.resources]

    def ours(constraints: Any) -> bool:
        return any(sum(r.count for r in c.resource_requests) == len(wanted) for c in constraints)

    deadline, asked = time.monotonic() + PATIENCE, None
    try:
        while time.monotonic() < deadline:
            cluster, autoscaler = _status()
            if asked is None or not ours(cluster.cluster_resource_constraints):
                request_resources(bundles=wanted)  # again, where Ray Data has put in its own
                asked = _status()[0].cluster_resource_state_version
            elif autoscaler.last_seen_cluster_resource_state_version > asked:
                return not ours(autoscaler.infeasible_cluster_resource_constraints)
            time.sleep(0.2)
        return None
    finally:
        request_resources(bundles=[])


def _status() -> tuple[Any, Any]:
    from ray.core.generated import autoscaler_pb2
    from ray.experimental.internal_kv import internal_kv_get_gcs_client

    reply: Any = vars(autoscaler_pb2)["GetClusterStatusReply"]
    status = reply.FromString(internal_kv_get_gcs_client().get_cluster_status(timeout_s=PATIENCE))
    return status.cluster_resource_state, status.autoscaling_state


def _is_fixed() -> bool:
    """A cluster that was started by hand reports each node as a type of its own."""
    from ray._private.ray_constants import DEBUG_AUTOSCALING_STATUS
    from ray.experimental.internal_kv import _internal_kv_get

    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        status = json.loads(_internal_kv_get(DEBUG_AUTOSCALING_STATUS) or "{}")
        if types := status.get("autoscaler_report", {}).get("active_nodes"):
            return any(f"node_{node}" in types for node in live_nodes())
        time.sleep(1)
    return False
