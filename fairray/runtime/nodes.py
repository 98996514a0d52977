"""Running a check on each node. This module imports little, so that nodes answer quickly."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from fairray.runtime.cluster import Cluster
    from fairray.runtime.placement import Bundle

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class NodeFacts:
    versions: dict[str, str]
    gpus: tuple[tuple[str, int], ...]  # those that torch can use: the name, and bytes of memory
    declared_gpus: int
    unset: tuple[str, ...]  # the required environment variables that the node lacks


def this_node() -> str:
    import ray

    return str(ray.get_runtime_context().get_node_id())


def light_work_on_this_node() -> dict[str, Any]:
    """Ray's options for a task or an actor that holds no CPU, and runs on this node."""
    return {"num_cpus": 0, "label_selector": {"ray.io/node-id": this_node()}}


def ask_nodes(
    cluster: "Cluster", worker: "Bundle", question: Callable[[], Answer], here: bool = False
) -> list[Answer]:
    """Ask each node that could hold `worker`, and this node only if `here` is set.

    If there is no such node, the autoscaler is made to start one.
    """
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as On

    from fairray.runtime.capacity import fits

    suitable = [node for node, resources in cluster.nodes().items() if fits([worker], [resources])]
    driver, task = this_node(), ray.remote(lambda: (this_node(), question()))
    asked = [
        task.options(num_cpus=0, scheduling_strategy=On(node, soft=True)).remote()
        for node in suitable
        if node != driver or here
    ]
    with cluster.holding([worker]):
        # If a node has just left, Ray runs its task on another node. Drop such answers.
        answers = {node: answer for node, answer in ray.get(asked) if node in suitable}
        if not answers and driver not in suitable:
            answers = dict([ray.get(task.options(**cluster.options(worker)).remote())])
    return list(answers.values())


def missing(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if not Path(path).exists()]


def node_facts(variables: Sequence[str]) -> NodeFacts:
    import ray
    import torch

    here = this_node()
    declared = next(n["Resources"].get("GPU", 0) for n in ray.nodes() if n["NodeID"] == here)
    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    return NodeFacts(
        versions=installed(),
        gpus=tuple((card.name, card.total_memory) for card in cards),
        declared_gpus=int(declared),
        unset=tuple(name for name in variables if not os.environ.get(name)),
    )


def installed() -> dict[str, str]:
    return {each.name.lower(): each.version for each in reversed(list(distributions()))}
