"""The table of back ends. Each is imported only by the worker that runs it."""

from collections.abc import Sequence
from pkgutil import resolve_name

from fairray.engines.protocol import Backend
from fairray.engines.settings import ModelSettings

BACKENDS = {
    "transformers": "fairray.engines.transformers:TransformersEngine",
    "vllm": "fairray.engines.vllm:VllmEngine",
    "openai": "fairray.engines.openai:OpenAIEngine",
}


def start_engine(settings: ModelSettings, adapters: Sequence[str] = ()) -> Backend:
    """An engine for settings that have no `auto` left, ready to serve these adapters."""
    engine: Backend = resolve_name(BACKENDS[settings.backend])(settings, adapters)
    return engine
