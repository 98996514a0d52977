"""Which model an engine runs, and on what."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fairray.config.settings import Settings

Backend = Literal["transformers", "vllm", "openai"]
Precision = Literal["float32", "bfloat16"]

GPU_MEMORY = 0.9


class ModelSettings(Settings):
    name: str = Field(min_length=1)  # a hub name, a folder of weights, or an API's model
    revision: str | None = None
    base_url: str | None = Field(None, pattern=r"^https?://")
    api_key_env: str = "OPENAI_API_KEY"
    timeout: float = Field(600, gt=0)  # seconds that an API may stay silent on one try
    retries: int = Field(5, ge=0)  # the client backs off between them, and honours Retry-After
    backend: Backend | Literal["auto"] = "auto"
    dtype: Precision | Literal["auto", "fastest"] = "auto"  # pinning a model decides `fastest`
    max_length: int = Field(4096, ge=16)  # tokens of prompt and reply together
    concurrency: int = Field(32, ge=1)  # requests that one engine serves at once
    gpu_memory: float = Field(GPU_MEMORY, gt=0, le=1)  # the share of its GPU that vLLM takes
    tensor_parallel: int = Field(1, ge=1)  # GPUs of one node over which vLLM splits it
    replicas: int | None = Field(None, ge=1)  # engines of its own, apart from a pool's workers

    @model_validator(mode="after")
    def _api_or_local(self) -> Self:
        if self.backend != "auto" and (self.backend == "openai") != bool(self.base_url):
            raise ValueError("`base_url` goes with the openai back end, and with no other")
        local = ("revision", "dtype", "max_length", "gpu_memory", "tensor_parallel", "replicas")
        changed = self.model_dump(exclude_defaults=True)
        if self.base_url and (wrong := [key for key in local if key in changed]):
            raise ValueError(f"an API decides `{wrong[0]}` itself; remove it, or `base_url`")
        if not self.base_url and changed.keys() & {"timeout", "retries"}:
            raise ValueError("`timeout` and `retries` are an API's; remove them, or add `base_url`")
        return self

    @property
    def shards(self) -> int:
        return self.tensor_parallel if self.backend == "vllm" else 1

    def on(self, gpu: bool) -> Self:
        """These settings with each `auto` decided, for workers that have a GPU or don't."""
        if self.base_url:
            return self.model_copy(update={"backend": "openai"})
        best = ("vllm", "bfloat16") if gpu else ("transformers", "float32")
        choices = zip(("backend", "dtype"), best, strict=True)
        undecided = ("auto", "fastest")
        return self.model_copy(update={k: v for k, v in choices if getattr(self, k) in undecided})
