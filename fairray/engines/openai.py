"""The back end for any endpoint that speaks OpenAI's chat API."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import asdict
from typing import Any

import openai

from fairray.engines.protocol import Reply, Request, RequestError
from fairray.engines.settings import ModelSettings
from fairray.errors import InputError
from fairray.text.steps import CLOSE, OPEN

Json = dict[str, Any]

RETRIES = 5  # the client backs off between them, and honours Retry-After


class OpenAIEngine:
    def __init__(self, settings: ModelSettings, adapters: Sequence[str] = ()) -> None:
        if adapters:
            raise InputError(f"{settings.name} is an API's model, which can't take an adapter.")
        self._settings = settings
        self._key = os.environ.get(settings.api_key_env) or "no-key"  # local servers need none
        self._client = openai.AsyncOpenAI(
            base_url=settings.base_url, api_key=self._key, max_retries=RETRIES
        )
        self._places = asyncio.Semaphore(settings.concurrency)

    async def generate(self, request: Request) -> Reply:
        completion = await self.forward(_body(request))
        if not (choices := completion.get("choices")):
            raise RequestError("the API's reply holds no choices")
        reasoning, text = _texts(choices[0].get("message"))
        return _reply(
            reasoning, text, choices[0].get("finish_reason") or "stop", completion.get("usage")
        )

    async def stream(self, request: Request) -> AsyncGenerator[Reply, None]:
        reasoning, text, finish, usage = "", "", None, None
        body = _body(request) | {"stream_options": {"include_usage": True}}
        async with aclosing(self.forward_stream(body)) as chunks:
            async for chunk in chunks:
                usage = chunk.get("usage") or usage
                for choice in chunk.get("choices") or ():
                    more = _texts(choice.get("delta"))
                    reasoning, text = reasoning + more[0], text + more[1]
                    finish = choice.get("finish_reason") or finish
                    if any(more):
                        yield _reply(reasoning, text, None, usage)
        if finish is None:
            raise RequestError("the API's stream broke off")
        yield _reply(reasoning, text, finish, usage)

    async def forward(self, body: Json) -> Json:
        """The API's answer to a request of any shape."""
        async with self._places:
            with self._in_own_words():
                return _plain(await self._create(body))

    async def forward_stream(self, body: Json) -> AsyncGenerator[Json, None]:
        async with self._places:
            with self._in_own_words():
                async with await self._create(body, stream=True) as chunks:
                    async for chunk in chunks:
                        yield _plain(chunk)

    async def check_health(self) -> None:
        """An API that is down is not mended by starting its client again."""

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]:
        raise InputError("An API gives no log-probabilities for text that it did not write.")

    def _create(self, body: Json, **options: Any) -> Any:
        more = {key: body[key] for key in body.keys() - {"model", "messages", "stream"}}
        return self._client.chat.completions.create(
            model=self._settings.name, messages=body["messages"], extra_body=more, **options
        )

    @contextmanager
    def _in_own_words(self) -> Iterator[None]:
        settings = self._settings
        try:
            yield
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            message = f"{settings.base_url} refused the key. Put one in ${settings.api_key_env}."
            raise InputError(message) from None
        except openai.NotFoundError:
            message = f"{settings.base_url} has no model {settings.name!r}. Check both names."
            raise InputError(message) from None
        except openai.APIError as error:
            reason = error.message.replace(self._key, "[key]")  # some servers echo it
            failure = RequestError(f"{settings.base_url}: {reason}")
            failure.status = getattr(error, "status_code", None)
            failure.code, failure.param = error.code, error.param
            raise failure from None


def _body(request: Request) -> Json:
    if request.start or request.adapter:
        raise InputError("An API can neither force the start of a reply nor use an adapter.")
    decoding = request.decoding
    body = decoding.model_dump(exclude={"max_tokens", "thinking"}, exclude_none=True)
    if decoding.thinking is not None:
        body["chat_template_kwargs"] = {"enable_thinking": decoding.thinking}
    body["messages"] = [asdict(message) for message in request.messages]
    body |= {"seed": request.seed, "max_completion_tokens": decoding.max_tokens}
    return {k: v for k, v in (body | json.loads(request.extra)).items() if v is not None}


def _plain(answer: Any) -> Json:
    """The client gives a page that is no JSON, such as a proxy's, as text."""
    return answer.to_dict(warnings=False) if isinstance(answer, openai.BaseModel) else {}


def _texts(message: Json | None) -> tuple[str, str]:
    """The reasoning and the answer in a message, or in a piece of one."""
    get = (message or {}).get
    return get("reasoning_content") or get("reasoning") or "", get("content") or get(
        "refusal"
    ) or ""


def _reply(reasoning: str, text: str, finish: str | None, usage: Json | None) -> Reply:
    if reasoning:
        text = f"{OPEN}\n{reasoning.strip()}" + f"\n{CLOSE}\n{text.lstrip()}" * bool(text or finish)
    tokens = [(usage or {}).get(key) or 0 for key in ("prompt_tokens", "completion_tokens")]
    return Reply(text, finish == "length", tokens[0], tokens[1], finish == "content_filter")
