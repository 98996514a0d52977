"""The deployment that takes requests, runs the strategies, and calls on the others."""

import asyncio
from contextlib import suppress
from contextvars import Context
from typing import Any

from fastapi import FastAPI
from ray import serve
from ray.exceptions import RayError
from ray.serve.context import _get_global_client
from ray.serve.exceptions import RayServeException

from fairray.planning.selected_model import SelectedModel
from fairray.serving.access import check_host, key_digest
from fairray.serving.answering import Pipeline
from fairray.serving.api import Api
from fairray.serving.loopback import keep_on_loopback
from fairray.serving.metrics import Meter, Observation
from fairray.serving.models import ModelHandle
from fairray.serving.settings import ServeSettings

REPORT_EVERY = 1.0  # seconds between batches of observations for the meter


class MeterReplica(Meter):
    def __init__(self) -> None:
        keep_on_loopback()
        super().__init__()


@serve.ingress()
class Ingress:
    def __init__(
        self,
        selected: SelectedModel,
        settings: ServeSettings,
        digest: bytes | None,
        model: Any,
        refiner: Any,
        meter: Any,
    ) -> None:
        keep_on_loopback()
        # Checked here, where it holds however the app was deployed: a YAML file's default is open.
        digest = digest or key_digest()
        client: Any = _get_global_client()
        check_host(client.http_config.host, digest)

        handles = ModelHandle(model), refiner and ModelHandle(refiner)
        self._api = Api(Pipeline(selected, *handles), settings, digest, self._observe, self._scrape)
        self._meter, self._unreported = meter, list[Observation]()
        self._reporting: asyncio.Task[None] | None = None

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self._api.app

    def _observe(self, seen: Observation) -> None:
        self._unreported.append(seen)
        if not self._reporting or self._reporting.done():
            # In a context of its own, or Serve would cancel it with the request that began it.
            self._reporting = asyncio.create_task(self._keep_reporting(), context=Context())

    async def _keep_reporting(self) -> None:
        while self._unreported:
            await asyncio.sleep(REPORT_EVERY)
            with suppress(RayError, RayServeException):  # metrics are not worth a reply
                await self._report()

    async def _report(self) -> None:
        batch, self._unreported = self._unreported, []
        await self._meter.record.remote(batch)

    async def _scrape(self) -> bytes:
        await self._report()
        return bytes(await self._meter.render.remote())
