"""Engines with resources of their own, behind the protocol of any other engine."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import ray
from ray.util.placement_group import placement_group, remove_placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from fairray.engines.protocol import Engine, LoadedEngine, Reply, Request
from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster
from fairray.runtime.placement import Placement
from fairray.runtime.worker import die_with


class Replica:
    def __init__(self, model: ModelSettings, adapters: Sequence[str]) -> None:
        self._model, self._adapters = model, adapters
        self._engine: LoadedEngine | None = None

    async def call(self, method: str | None = None, *arguments: Any) -> Any:
        """With no method, it only starts the engine."""
        self._engine = self._engine or self._model.start(self._adapters)
        try:
            return method and await getattr(self._engine, method)(*arguments)
        except Exception:
            await die_with([self._engine])
            raise


class RemoteEngine:
    def __init__(self, name: str, replicas: Sequence[Any]) -> None:
        self._name, self._replicas = name, replicas

    async def generate(self, request: Request) -> Reply:
        reply: Reply = await self._call("generate", request)
        return reply

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]:
        return list(await self._call("score", request, endings))

    async def _call(self, method: str, request: Request, *more: Any) -> Any:
        # A row's rounds all begin alike, so they go to the replica that has that prefix cached.
        asked = next((turn for turn in request.messages if turn.role == "user"), None)
        replica = self._replicas[hash(asked) % len(self._replicas)]
        with _in_own_words(self._name):
            return await replica.call.remote(method, request, *more)


@contextmanager
def _in_own_words(name: str) -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        raise error.cause from None
    except ray.exceptions.RayActorError:
        raise FairrayError(
            f"The engine of {name} died more often than cluster.max_restarts allows. "
            "Give the same command to go on."
        ) from None


@contextmanager
def engines_apart(
    layout: Placement, cluster: Cluster, cpus: int
) -> Iterator[dict[ModelSettings, Engine]]:
    """A placement group keeps their GPUs, also while one restarts, from a pool that wants more."""
    if not layout.apart:
        yield {}
        return
    actor: Any = ray.remote(Replica)
    models = [model for model, count in layout.apart.items() for _ in range(count)]
    group = placement_group([layout.engine(model, cpus).resources for model in models])
    replicas = defaultdict(list)
    for index, model in enumerate(models):
        placed = actor.options(
            **cluster.options(layout.engine(model, cpus)),
            scheduling_strategy=PlacementGroupSchedulingStrategy(group, index),
            max_restarts=cluster.settings.max_restarts,
            max_task_retries=-1,
            max_concurrency=2**16,  # the engine has a limit of its own
        )
        replicas[model].append(placed.remote(model, layout.adapters(model)))
    try:
        starting = {model: [each.call.remote() for each in own] for model, own in replicas.items()}
        for model, calls in starting.items():
            with _in_own_words(model.name):
                ray.get(calls)
        yield {model: RemoteEngine(model.name, own) for model, own in replicas.items()}
    finally:
        remove_placement_group(group)
