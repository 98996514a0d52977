"""Engines that run in actors of their own, which all of a pool's workers call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import ray
from ray.util.placement_group import placement_group, remove_placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from fairray.engines.protocol import Answers, Engine, LoadedEngine, Reply, Request
from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster
from fairray.runtime.placement import Placement
from fairray.runtime.worker import exit_if_dead


class Replica:
    def __init__(self, model: ModelSettings, adapters: Sequence[str]) -> None:
        self._model, self._adapters = model, adapters
        self._engine: LoadedEngine | None = None

    async def call(self, method: str | None = None, *arguments: Any) -> Any:
        """Call a method of the engine. With no method, only start the engine."""
        self._engine = self._engine or self._model.start(self._adapters)
        try:
            return method and await getattr(self._engine, method)(*arguments)
        except Exception:
            await exit_if_dead([self._engine])
            raise


class RemoteEngine:
    def __init__(self, name: str, replicas: Sequence[Any]) -> None:
        self._name, self._replicas = name, replicas

    async def generate(self, request: Request) -> Reply:
        reply: Reply = await self._call("generate", request)
        return reply

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]:
        return list(await self._call("score", request, endings))

    async def answer_logprobs(self, request: Request, answers: Answers) -> list[float]:
        return list(await self._call("answer_logprobs", request, answers))

    async def _call(self, method: str, request: Request, *more: Any) -> Any:
        # All rounds of a row share a prefix, so send them to the replica that has it cached.
        query = next((turn for turn in request.messages if turn.role == "user"), None)
        replica = self._replicas[hash(query) % len(self._replicas)]
        with _unwrapped_errors(self._name):
            return await replica.call.remote(method, request, *more)


@contextmanager
def _unwrapped_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        raise error.cause from None
    except ray.exceptions.RayActorError:
        raise FairrayError(
            f"The engine of {name} died more often than cluster.max_restarts allows. "
            "Give the same command to resume."
        ) from None


@contextmanager
def remote_engines(
    placement: Placement, cluster: Cluster, cpus: int
) -> Iterator[dict[ModelSettings, Engine]]:
    """Start the replicas. Their placement group keeps their GPUs while one of them restarts."""
    if not placement.replicas:
        yield {}
        return
    replica_class: Any = ray.remote(Replica)
    bundles = [placement.engine(model, cpus) for model in placement.replicas]
    group = placement_group([bundle.resources for bundle in bundles])
    replicas = defaultdict(list)
    for index, model in enumerate(placement.replicas):
        placed = replica_class.options(
            **cluster.options(bundles[index]),
            scheduling_strategy=PlacementGroupSchedulingStrategy(group, index),
            max_restarts=cluster.settings.max_restarts,
            max_task_retries=-1,
            max_concurrency=2**16,  # the engine has a limit of its own
        )
        replicas[model].append(placed.remote(model, placement.adapters(model)))
    try:
        starting = [(model, actor.call.remote()) for model in replicas for actor in replicas[model]]
        for model, call in starting:
            with _unwrapped_errors(model.name):
                ray.get(call)
        yield {model: RemoteEngine(model.name, actors) for model, actors in replicas.items()}
    finally:
        remove_placement_group(group)
