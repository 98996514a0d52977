"""The HTTP routes, with their limits."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from fairray.serving.access import admit
from fairray.serving.answering import Pipeline
from fairray.serving.completions import Completion, model_ids
from fairray.serving.errors import ApiError, unavailable, unsupported
from fairray.serving.exchange import Exchange
from fairray.serving.metrics import Observation
from fairray.serving.protocol import Json
from fairray.serving.settings import ServeSettings

HEALTH_WAIT = 2.0  # seconds
PAGES = {"/": "index.html", "/playground.js": "playground.js", "/playground.css": "playground.css"}
POLICY = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}


class Api:
    def __init__(
        self,
        pipeline: Pipeline,
        limits: ServeSettings,
        digest: bytes | None,
        observe: Callable[[Observation], None],
        scrape: Callable[[], Awaitable[bytes]],
    ) -> None:
        self._pipeline, self._limits = pipeline, limits
        self._observe, self._scrape = observe, scrape
        self._under_way, self._started = 0, int(time.time())

        async def admitted(request: Request) -> None:
            admit(request, digest)

        self.app = app = FastAPI(openapi_url=None)
        keyed = [Depends(admitted)]
        app.post("/v1/chat/completions", dependencies=keyed)(self.complete)
        app.post("/v1/refine", dependencies=keyed)(self.refine)
        app.get("/v1/models", dependencies=keyed)(self.models)
        app.get("/v1/models/{name:path}", dependencies=keyed)(self.model)
        app.get("/metrics", dependencies=keyed)(self.metrics)
        app.get("/healthz")(self.health)
        for route in PAGES:
            app.get(route)(_page)
        for kind in (ApiError, HTTPException):
            app.add_exception_handler(kind, _refusal)

    async def complete(self, request: Request) -> Response:
        return await self._respond(request, refining=False)

    async def refine(self, request: Request) -> Response:
        return await self._respond(request, refining=True)

    async def models(self) -> Json:
        return {
            "object": "list",
            "data": [await self.model(n) for n in model_ids(self._pipeline.selected)],
        }

    async def model(self, name: str) -> Json:
        if name not in model_ids(self._pipeline.selected):
            raise ApiError(404, "There is no such model.", "model_not_found", "model")
        return {"id": name, "object": "model", "created": self._started, "owned_by": "fairray"}

    async def metrics(self) -> Response:
        return Response(await self._scrape(), media_type=CONTENT_TYPE_LATEST)

    async def health(self) -> Json:
        try:
            async with asyncio.timeout(HEALTH_WAIT):
                for model in filter(None, [self._pipeline.model, self._pipeline.refiner]):
                    await model.ping()
        except TimeoutError:
            raise unavailable("A model is not up.") from None
        return {"status": "ok"}

    async def _respond(self, request: Request, refining: bool) -> Response:
        seen = Observation()
        try:
            body = await self._read(request)
            body = self._as_chat(body) if refining else body
            completion = Completion(self._pipeline, self._limits, body, seen)
        except ApiError as error:
            seen.status = error.status
            self._observe(seen)
            raise
        work = completion.instruction if refining else completion.whole
        return Exchange(completion, work, self._limits.timeout_seconds, self._seated)

    @contextmanager
    def _seated(self, completion: Completion) -> Iterator[None]:
        """Past the limit a request is turned away, so no queue grows."""
        started, replies = time.monotonic(), completion.request.n
        self._under_way += replies
        try:
            if self._under_way > self._limits.max_requests:
                raise ApiError(429, "The server is full. Try again.", "overloaded")
            yield
            completion.seen.status = 200
        except ApiError as error:
            completion.seen.status = error.status
            raise
        finally:
            self._under_way -= replies
            completion.seen.seconds = time.monotonic() - started
            self._observe(completion.seen)

    async def _read(self, request: Request) -> Json:
        most, body = self._limits.max_body_bytes, bytearray()
        large = ApiError(413, f"The body is over {most} bytes.", "request_too_large")
        if int(request.headers.get("content-length", 0)) > most:
            raise large
        async for piece in request.stream():
            body += piece
            if len(body) > most:
                raise large
        try:
            parsed = from_json(body, allow_inf_nan=False)
        except ValueError as error:
            raise ApiError(400, f"The body is not JSON: {error}.", "invalid_json") from None
        if not isinstance(parsed, dict):
            raise ApiError(400, "The body must be a JSON object.", "invalid_json")
        return parsed

    def _as_chat(self, body: Json) -> Json:
        if others := sorted(body.keys() - {"model", "messages", "prompt", "seed"}):
            raise unsupported(
                others[0], "this route takes `messages` or `prompt`, `model` and `seed`"
            )
        if "prompt" in body and "messages" not in body:
            body["messages"] = [{"role": "user", "content": body.pop("prompt")}]
        return {"model": self._pipeline.selected.name} | body


async def _page(request: Request) -> Response:
    name = PAGES[request.scope["route"].path]
    return FileResponse(Path(__file__).with_name("static") / name, headers=POLICY)


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = ApiError(error.status_code, f"{error.detail}.")
    assert isinstance(error, ApiError)
    return JSONResponse(error.body, error.status, error.headers)
