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
from fairray.engines.protocol import Engine, Reply, Request, RequestError

REFUSED, EMPTY, CUT_OFF = "refused by the API", "empty replies", "cut-off replies"
LIMITED, FAILED, TIMED_OUT = "rate-limited tries", "failed tries", "timed-out tries"
REUSED = "replies of an earlier attempt"
EVENTS = (REFUSED, EMPTY, CUT_OFF, LIMITED, FAILED, TIMED_OUT, REUSED)

TALLY: ContextVar[Counter[str] | None] = ContextVar("tally", default=None)  # of the row at work

_BLOCKED = ("content_filter", "content_policy_violation", "invalid_prompt")  # codes of a 400
_REPLY = TypeAdapter(Reply)


def count(event: str, happened: bool = True) -> None:
    if (tally := TALLY.get()) is not None:
        tally[event] += happened


class ReplyCache:
    """A row may take many replies, and is saved only when it has them all."""

    def __init__(self, engine: Engine, model: str, folder: Place) -> None:
        self._engine, self._model, self._folder = engine, model, folder
        self._saved = {n.partition(".")[0]: n for n in listing(folder) if n.endswith(".json")}

    async def generate(self, request: Request) -> Reply:
        key = hashlib.sha256(to_json([self._model, request])).hexdigest()
        if name := self._saved.get(key):
            reply = _REPLY.validate_json(await asyncio.to_thread((self._folder / name).read_bytes))
        else:
            reply = await self._buy(request)
            # Two rows may ask the same at once, so each writes a file of its own.
            file = self._folder / f"{key}.{secrets.token_hex(4)}.json"
            await asyncio.to_thread(write_bytes, file, to_json(reply))
        count(REUSED, name is not None)
        count(REFUSED, refused := reply.refused or reply.filtered)
        count(EMPTY, not (refused or reply.text.strip()))
        count(CUT_OFF, reply.truncated)
        return reply

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]:
        return await self._engine.score(request, endings)

    async def _buy(self, request: Request) -> Reply:
        try:
            return await self._engine.generate(request)
        except RequestError as error:
            if error.code not in _BLOCKED:
                raise
        # To set the row aside would hide just the prompts that an audit is about.
        return Reply("", False, 0, 0, filtered=True)
