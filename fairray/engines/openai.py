"""The back end for any endpoint that speaks OpenAI's chat API."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import openai

from fairray.engines.protocol import Reply, Request, RequestError
from fairray.engines.settings import ModelSettings
from fairray.errors import InputError
from fairray.text.steps import CLOSE, OPEN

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
        if request.start or request.adapter:
            raise InputError("An API can neither force the start of a reply nor use an adapter.")
        async with self._places:
            completion = await self._complete(request)
        if not getattr(completion, "choices", None):
            raise RequestError("the API's reply holds no choices")
        choice, usage = completion.choices[0], completion.usage
        text = choice.message.content or choice.message.refusal or ""
        extra = choice.message.model_extra or {}
        if reasoning := extra.get("reasoning_content") or extra.get("reasoning"):
            text = f"{OPEN}\n{reasoning.strip()}\n{CLOSE}\n{text.lstrip()}"
        tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
        return Reply(text, choice.finish_reason == "length", *tokens)

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]:
        raise InputError("An API gives no log-probabilities for text that it did not write.")

    async def _complete(self, request: Request) -> Any:
        settings, decoding = self._settings, request.decoding
        messages: Any = [asdict(message) for message in request.messages]
        options = decoding.model_dump(exclude={"max_tokens", "thinking"}, exclude_none=True)
        if decoding.thinking is not None:
            options["chat_template_kwargs"] = {"enable_thinking": decoding.thinking}
        try:
            return await self._client.chat.completions.create(
                model=settings.name,
                messages=messages,
                seed=request.seed,
                max_completion_tokens=decoding.max_tokens,
                extra_body=options,
            )
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            message = f"{settings.base_url} refused the key. Put one in ${settings.api_key_env}."
            raise InputError(message) from None
        except openai.NotFoundError:
            message = f"{settings.base_url} has no model {settings.name!r}. Check both names."
            raise InputError(message) from None
        except openai.APIError as error:
            reason = error.message.replace(self._key, "[key]")  # some servers echo it
            raise RequestError(f"{settings.base_url}: {reason}") from None
