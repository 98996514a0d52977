"""Asking the nodes what they can see. It imports little, so that they answer quickly."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from fairray.runtime.cluster import Cluster
    from fairray.runtime.placement import Bundle

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class NodeFacts:
    versions: dict[str, str]
    gpus: tuple[tuple[str, int], ...]  # those that torch can use: the name, and bytes of memory
    declared_gpus: int
    unset: tuple[str, ...]  # of the variables asked about


def ask_nodes(
    cluster: "Cluster", worker: "Bundle", question: Callable[[], Answer], here: bool = False
) -> list[Answer]:
    """The answers of all other nodes. If none could hold this worker, one is started to answer."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as On

    from fairray.runtime.capacity import fits

    nodes, own = cluster.nodes(), ray.get_runtime_context().get_node_id()
    task = ray.remote(lambda: question())
    asked = [
        task.options(num_cpus=0, scheduling_strategy=On(node, soft=True)).remote()
        for node, resources in nodes.items()
        if (node != own or here) and fits([worker], [resources])
    ]
    if not fits([worker], list(nodes.values())):
        asked.append(task.options(**cluster.options(worker)).remote())
    with cluster.holding([worker]):
        return list(ray.get(asked))


def missing(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if not Path(path).exists()]


def node_facts(variables: Sequence[str]) -> NodeFacts:
    import ray
    import torch

    here = ray.get_runtime_context().get_node_id()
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
