"""The back end for any endpoint that speaks OpenAI's chat API."""

import asyncio
import json
import os
import time
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import asdict, replace
from typing import Any

import openai

from fairray.engines import reply_cache
from fairray.engines.protocol import (
    LoadedEngine,
    Reply,
    ReplyWithLogprobs,
    Request,
    RequestError,
    TopTokens,
)
from fairray.engines.settings import ModelSettings
from fairray.errors import InputError
from fairray.text.steps import CLOSE, OPEN

SHORTEST_KEY = 12  # a shorter key is a placeholder, and may be an ordinary word
NO_LOGPROB = -9000  # OpenAI writes −9999 where it has no value


class _CountingClient(openai.DefaultAsyncHttpxClient):
    """Counts every failed try. The OpenAI client retries, and reports only the last one."""

    async def send(self, *arguments: Any, **options: Any) -> Any:
        started = time.monotonic()
        try:
            response = await super().send(*arguments, **options)
        except Exception:
            waited = time.monotonic() - started >= (self.timeout.read or 0)
            reply_cache.count(reply_cache.TIMED_OUT if waited else reply_cache.FAILED)
            raise
        reply_cache.count(reply_cache.LIMITED, response.status_code == 429)
        reply_cache.count(reply_cache.FAILED, response.status_code >= 500)
        return response


class OpenAIEngine(LoadedEngine):
    def __init__(self, settings: ModelSettings, adapters: Sequence[str] = ()) -> None:
        if adapters:
            raise InputError(f"{settings.name} is an API's model, which can't take an adapter.")
        self._settings = settings
        self._key = os.environ.get(settings.api_key_env, "").strip() or "no-key"  # some need none
        self._client = openai.AsyncOpenAI(
            base_url=settings.base_url,
            api_key=self._key,
            timeout=settings.timeout,
            max_retries=settings.retries,
            http_client=_CountingClient(timeout=settings.timeout),
        )
        self._slots = asyncio.Semaphore(settings.concurrency)

    async def generate(self, request: Request) -> Reply:
        completion = await self.forward(_body(request))
        choices = completion.get("choices")
        if not choices:
            raise RequestError("the API's reply holds no choices")
        message, finish = choices[0].get("message") or {}, choices[0].get("finish_reason")
        reply = _reply(*_texts(message), finish or "stop", completion.get("usage"))
        text = reply.text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_KEY else None
        reply = replace(reply, text=text or reply.text, refused=bool(message.get("refusal")))
        asked = "top_logprobs" in json.loads(request.extra)
        # The tokens of a reply that echoes the key would spell it out, so they are dropped.
        tokens = _top_tokens(choices[0]) if asked and "[key]" not in reply.text else ()
        return ReplyWithLogprobs(**vars(reply), tokens=tokens) if tokens else reply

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

    async def forward(self, body: dict[str, Any]) -> dict[str, Any]:
        """The API's answer to a request of any shape."""
        async with self._slots:
            with self._translated_errors():
                return _as_dict(await self._create(body))

    async def forward_stream(self, body: dict[str, Any]) -> AsyncGenerator[dict[str, Any], None]:
        async with self._slots:
            with self._translated_errors():
                async with await self._create(body, stream=True) as chunks:
                    async for chunk in chunks:
                        yield _as_dict(chunk)

    def _create(self, body: dict[str, Any], **options: Any) -> Any:
        more = {key: body[key] for key in body.keys() - {"model", "messages", "stream"}}
        return self._client.chat.completions.create(
            model=self._settings.name, messages=body["messages"], extra_body=more, **options
        )

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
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


def _body(request: Request) -> dict[str, Any]:
    if request.start or request.adapter:
        raise InputError("An API can neither force the start of a reply nor use an adapter.")
    decoding = request.decoding
    body = decoding.model_dump(exclude={"max_tokens", "thinking"}, exclude_none=True)
    if decoding.thinking is not None:
        body["chat_template_kwargs"] = {"enable_thinking": decoding.thinking}
    body["messages"] = [asdict(message) for message in request.messages]
    body |= {"seed": request.seed, "max_completion_tokens": decoding.max_tokens}
    return {k: v for k, v in (body | json.loads(request.extra)).items() if v is not None}


def _as_dict(answer: Any) -> dict[str, Any]:
    """The client returns a body that is not JSON, such as a proxy's page, as a string."""
    return answer.to_dict(warnings=False) if isinstance(answer, openai.BaseModel) else {}


def _texts(message: dict[str, Any] | None) -> tuple[str, str]:
    """The reasoning and the answer in a message, or in a piece of one."""
    get = (message or {}).get
    reasoning, text = get("reasoning_content") or get("reasoning"), get("content") or get("refusal")
    if isinstance(text, list):  # some servers give it in parts
        text = "".join(part.get("text") or "" for part in text)
    return reasoning or "", text or ""


def _top_tokens(choice: dict[str, Any]) -> tuple[TopTokens, ...]:
    def listed(position: dict[str, Any]) -> dict[str, float]:
        entries = (position, *(position.get("top_logprobs") or ()))
        given = (each for each in entries if each.get("logprob") is not None)
        return {e.get("token") or "": e["logprob"] for e in given if e["logprob"] > NO_LOGPROB}

    positions = (choice.get("logprobs") or {}).get("content") or ()
    return tuple(TopTokens(p.get("token") or "", tuple(listed(p).items())) for p in positions)


def _reply(reasoning: str, text: str, finish: str | None, usage: dict[str, Any] | None) -> Reply:
    if reasoning:
        answer = f"\n{CLOSE}\n{text.lstrip()}" if text or finish else ""
        text = f"{OPEN}\n{reasoning.strip()}{answer}"
    tokens = [(usage or {}).get(key) or 0 for key in ("prompt_tokens", "completion_tokens")]
    return Reply(text, finish == "length", tokens[0], tokens[1], finish == "content_filter")
