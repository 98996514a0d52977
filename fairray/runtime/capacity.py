"""The resources that a cluster has, and those that its autoscaler could add."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from fairray.runtime import ray_internals
from fairray.runtime.placement import Bundle

Node = Mapping[str, float]

AUTOSCALER_TIMEOUT = 30  # seconds. The autoscaler updates its state every five


def live_nodes() -> dict[str, dict[str, float]]:
    import ray

    return {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}


def fits(bundles: Sequence[Bundle], nodes: Sequence[Node]) -> bool:
    """Whether the nodes could hold all the bundles if nothing else were running."""
    free = [Counter(node) for node in sorted(nodes, key=lambda node: node.get("GPU", 0))]
    for bundle in sorted(bundles, key=lambda each: (each.gpus, each.cpus), reverse=True):
        wanted = Counter(bundle.resources)
        node = next((each for each in free if each >= wanted), None)
        if node is None:
            return False
        node.subtract(wanted)
    return True


def summary(nodes: Sequence[Node]) -> str:
    shapes = Counter(f"{node.get('CPU', 0):g} CPU, {node.get('GPU', 0):g} GPU" for node in nodes)
    return " and ".join(f"{count} × node ({shape})" for shape, count in shapes.items())


def can_grow_to(bundles: Sequence[Bundle]) -> bool | None:
    """Whether the autoscaler could add nodes for the bundles. None if it does not say."""
    if ray_internals.has_autoscaler_v2():
        return _ask_autoscaler(bundles)
    return False if _is_fixed() else None


def _ask_autoscaler(bundles: Sequence[Bundle]) -> bool | None:
    """A driver can't see the node types, so request the bundles and withdraw the request once the
    autoscaler has judged it. Nodes that start meanwhile serve the first stage, or stop when idle.
    """
    from ray.autoscaler.sdk import request_resources

    wanted = [bundle.resources for bundle in bundles if bundle.resources]
    state = partial(ray_internals.autoscaler_v2_state, AUTOSCALER_TIMEOUT)

    def has_our_request(constraints: Any) -> bool:
        return any(sum(r.count for r in c.resource_requests) == len(wanted) for c in constraints)

    deadline, requested_at = time.monotonic() + AUTOSCALER_TIMEOUT, None
    try:
        while time.monotonic() < deadline:
            cluster, autoscaler = state()
            if requested_at is None or not has_our_request(cluster.cluster_resource_constraints):
                request_resources(bundles=wanted)  # again, if Ray Data has replaced the request
                requested_at = state()[0].cluster_resource_state_version
            elif autoscaler.last_seen_cluster_resource_state_version > requested_at:
                return not has_our_request(autoscaler.infeasible_cluster_resource_constraints)
            time.sleep(0.2)
        return None
    finally:
        request_resources(bundles=[])


def _is_fixed() -> bool:
    """A cluster that was started by hand reports each node as a type of its own."""
    deadline = time.monotonic() + AUTOSCALER_TIMEOUT
    while time.monotonic() < deadline:
        types = ray_internals.autoscaler_v1_node_types()
        if types:
            return any(f"node_{node}" in types for node in live_nodes())
        time.sleep(1)
    return False
