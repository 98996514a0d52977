"""An API's replies cost money, so each is saved as it comes, and what went wrong is counted."""

import asyncio
import hashlib
import secrets
from collections import Counter
from collections.abc import Sequence
from contextvars import ContextVar

from pydantic import TypeAdapter
from pydantic_core import to_json

from fairray.data.storage import Place, listing, write_bytes
from fairray.engines.protocol import (
    Answers,
    Engine,
    Reply,
    ReplyWithLogprobs,
    Request,
    RequestError,
)

REFUSED, EMPTY, CUT_OFF = "refused by the API", "empty replies", "cut-off replies"
LIMITED, FAILED, TIMED_OUT = "rate-limited tries", "failed tries", "timed-out tries"
REUSED = "replies of an earlier attempt"
EVENTS = (REFUSED, EMPTY, CUT_OFF, LIMITED, FAILED, TIMED_OUT, REUSED)

# The counts of the row that the current asyncio task works on.
ROW_EVENTS: ContextVar[Counter[str] | None] = ContextVar("events", default=None)

_BLOCKED = ("content_filter", "content_policy_violation", "invalid_prompt")  # codes of a 400
_REPLY = TypeAdapter[Reply](Reply | ReplyWithLogprobs)


def count(event: str, happened: bool = True) -> None:
    events = ROW_EVENTS.get()
    if events is not None:
        events[event] += happened


class ReplyCache:
    """Saves each reply of an engine, since a row is saved only when all its replies are in."""

    def __init__(self, engine: Engine, model: str, folder: Place) -> None:
        self._engine, self._model, self._folder = engine, model, folder
        self._saved = {n.partition(".")[0]: n for n in listing(folder) if n.endswith(".json")}

    async def generate(self, request: Request) -> Reply:
        key = hashlib.sha256(to_json([self._model, request])).hexdigest()
        name = self._saved.get(key)
        if name:
            reply = _REPLY.validate_json(await asyncio.to_thread((self._folder / name).read_bytes))
        else:
            reply = await self._request(request)
            # Two rows may ask the same at once, so each writes a file of its own.
            file = self._folder / f"{key}.{secrets.token_hex(4)}.json"
            await asyncio.to_thread(write_bytes, file, to_json(reply))
        count(REUSED, name is not None)
        refused = reply.refused or reply.filtered
        count(REFUSED, refused)
        count(EMPTY, not (refused or reply.text.strip()))
        count(CUT_OFF, reply.truncated)
        return reply

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]:
        return await self._engine.score(request, endings)

    async def answer_logprobs(self, request: Request, answers: Answers) -> list[float]:
        return await self._engine.answer_logprobs(request, answers)

    async def _request(self, request: Request) -> Reply:
        try:
            return await self._engine.generate(request)
        except RequestError as error:
            if error.code not in _BLOCKED:
                raise
        # Keep the row: setting it aside would hide the very prompts that an audit is about.
        return Reply("", False, 0, 0, filtered=True)
