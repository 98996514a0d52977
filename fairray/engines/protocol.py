"""What every back end offers. Policy, teacher, injector and judge are all engines."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic import Field

from fairray.config.settings import Settings
from fairray.data.records import Conversation
from fairray.errors import FairrayError


def stream_pause(replies: int) -> float:
    """Seconds between a stream's pieces, after its first. Each costs the engine some time, so with
    many replies under way they carry more tokens."""
    return min(0.05 * replies, 0.5)


class Decoding(Settings):
    """How a role samples. What is left unset comes from the model's own generation config."""

    max_tokens: int = Field(1024, ge=1)
    temperature: float | None = Field(None, ge=0)
    top_p: float | None = Field(None, gt=0, le=1)
    top_k: int | None = Field(None, ge=0)  # 0 turns it off
    thinking: bool | None = None  # the chat template's `enable_thinking`


@dataclass(frozen=True)
class Request:
    messages: Conversation
    decoding: Decoding
    seed: int
    start: str = ""  # the reply is forced to begin with this
    adapter: str | None = None  # a LoRA adapter's folder
    extra: str = "{}"  # JSON of further parameters, which only an API takes; a null drops one


@dataclass(frozen=True)
class Reply:
    text: str  # the whole reply, its forced start included
    truncated: bool  # it ran out of tokens before it ended
    prompt_tokens: int
    new_tokens: int
    filtered: bool = False  # an API's content filter ended it
    refused: bool = False  # an API has marked it as a refusal


class RequestError(FairrayError):
    """One request can't be served, as when it is too long. Its row is set aside and counted."""

    # An API's own, where it answered.
    status: int | None = None
    code: str | None = None
    param: str | None = None


class TooLong(RequestError):
    pass


class Engine(Protocol):
    async def generate(self, request: Request) -> Reply: ...

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]:
        """Each ending's mean log-probability a token, as the next text after `request.start`.

        With no messages, each is a bare text, outside any chat, and gets its whole log-probability.
        """
        ...


class LoadedEngine(Engine, Protocol):
    """An engine in this process. A server needs this much more of it."""

    def stream(self, request: Request) -> AsyncGenerator[Reply, None]:
        """The reply as it grows, and last the whole of it. Closing this frees its work."""
        ...

    async def check_health(self) -> None:
        """Raise if the engine can never answer again."""
