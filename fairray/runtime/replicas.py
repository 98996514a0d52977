"""Engines with resources of their own, behind the protocol of any other engine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import ray

from fairray.engines.backends import start_engine
from fairray.engines.protocol import Engine, Reply, Request
from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster
from fairray.runtime.placement import Layout


class Replica:
    def __init__(self, model: ModelSettings, adapters: Sequence[str]) -> None:
        self._model, self._adapters = model, adapters
        self._engine: Engine | None = None

    async def call(self, method: str | None = None, *arguments: Any) -> Any:
        """With no method, it only starts the engine."""
        self._engine = self._engine or start_engine(self._model, self._adapters)
        return method and await getattr(self._engine, method)(*arguments)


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
    layout: Layout, cluster: Cluster, cpus: int
) -> Iterator[dict[ModelSettings, Engine]]:
    """They are running before this yields: a pool that came first could take all the GPUs."""
    actor: Any = ray.remote(Replica)
    replicas = {
        model: [
            actor.options(
                **cluster.options(layout.engine(model, cpus)),
                max_restarts=cluster.settings.max_restarts,
                max_task_retries=-1,
                max_concurrency=2**16,  # the engine has a limit of its own
            ).remote(model, layout.adapters(model))
            for _ in range(count)
        ]
        for model, count in layout.apart.items()
    }
    try:
        starting = {model: [each.call.remote() for each in own] for model, own in replicas.items()}
        for model, calls in starting.items():
            with _in_own_words(model.name):
                ray.get(calls)
        yield {model: RemoteEngine(model.name, own) for model, own in replicas.items()}
    finally:
        for replica in (replica for own in replicas.values() for replica in own):
            ray.kill(replica)
