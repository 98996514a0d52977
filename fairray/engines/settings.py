"""Which model an engine runs, and on what."""

from typing import Literal

from pydantic import Field

from fairray.settings import Settings

Backend = Literal["transformers", "vllm", "openai"]


class ModelSettings(Settings):
    name: str = Field(min_length=1)  # a hub name, a folder of weights, or an API's model
    revision: str | None = None
    backend: Backend | Literal["auto"] = "auto"
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    thinking: bool = True  # the chat template's `enable_thinking`
    max_length: int = Field(4096, ge=16)  # tokens of prompt and reply together
    concurrency: int = Field(32, ge=1)  # requests that one engine serves at once
