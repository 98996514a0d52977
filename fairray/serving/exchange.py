"""One request's work and its response. Whatever ends first, the work ends with it."""

import asyncio
import logging
import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager

from pydantic_core import to_json
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from fairray.errors import FairrayError
from fairray.serving.completions import Completion
from fairray.serving.errors import ApiError, explain, unavailable
from fairray.serving.protocol import Json

KEEP_ALIVE = 2.0  # seconds of silence in a stream, before a comment is sent
STREAM_HEADERS = {
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-cache",
    "x-accel-buffering": "no",  # or nginx holds the chunks back
}

logger = logging.getLogger("ray.serve")


class Exchange(Response):
    def __init__(
        self,
        completion: Completion,
        whole: Callable[[], Awaitable[Json]],
        timeout: float,
        seated: Callable[[Completion], AbstractContextManager[None]],
    ) -> None:
        super().__init__()
        self._completion, self._whole = completion, whole
        self._timeout, self._seated = timeout, seated
        self._mark = {"x-fairray-revised": "false"} if completion.request.unrevised else {}
        self._events = asyncio.Queue[Json | ApiError | None]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        work = asyncio.create_task(self._work())
        reply = asyncio.create_task(self._reply(scope, receive, send))
        hung_up = asyncio.ensure_future(receive())  # after the body, nothing else comes
        try:
            await asyncio.wait([reply, hung_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (work, reply, hung_up):
                task.cancel()

    async def _work(self) -> None:
        try:
            with self._seated(self._completion):
                await self._produce()
        except ApiError as error:
            self._events.put_nowait(error)
        else:
            self._events.put_nowait(None)

    async def _produce(self) -> None:
        started, seen = time.monotonic(), self._completion.seen

        def emit(chunk: Json) -> None:
            seen.first_token_seconds = seen.first_token_seconds or time.monotonic() - started
            self._events.put_nowait(chunk)

        try:
            async with asyncio.timeout(self._timeout):
                if self._completion.request.stream:
                    await self._completion.chunks(emit)
                else:
                    self._events.put_nowait(await self._whole())
        except TimeoutError:
            raise unavailable(f"No reply was whole within {self._timeout:g} seconds.") from None
        except FairrayError as error:
            raise explain(error, self._completion.pipeline.selected.model.base_url) from None
        except ApiError:
            raise
        except Exception as error:
            # Its message may quote the prompt, so the log has only its place.
            where = "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s\n%s", type(error).__name__, where)
            raise ApiError(500, "The server failed. Its log says where.") from None

    async def _reply(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The status waits for the first event, so that an early error has a status of its own."""
        event = await self._next()
        if isinstance(event, ApiError):
            return await JSONResponse(event.body, event.status, event.headers)(scope, receive, send)
        if not self._completion.request.stream:
            return await JSONResponse(event, headers=self._mark)(scope, receive, send)

        headers = [(k.encode(), v.encode()) for k, v in (STREAM_HEADERS | self._mark).items()]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        while isinstance(event, dict):
            text = b"data: " + to_json(event) if event else b": keep-alive"
            await send({"type": "http.response.body", "body": text + b"\n\n", "more_body": True})
            event = await self._next()
        last = to_json(event.body) if event else b"[DONE]"
        return await send({"type": "http.response.body", "body": b"data: " + last + b"\n\n"})

    async def _next(self) -> Json | ApiError | None:
        """An empty event, where a stream has been silent for long."""
        try:
            async with asyncio.timeout(KEEP_ALIVE if self._completion.request.stream else None):
                return await self._events.get()
        except TimeoutError:
            return {}
