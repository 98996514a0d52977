"""The table of back ends. Each is imported only by the worker that runs it."""

from collections.abc import Sequence
from pkgutil import resolve_name

from fairray.engines.protocol import LoadedEngine
from fairray.engines.settings import ModelSettings

BACKENDS = {
    "transformers": "fairray.engines.transformers:TransformersEngine",
    "vllm": "fairray.engines.vllm:VllmEngine",
    "openai": "fairray.engines.openai:OpenAIEngine",
}


def start_engine(settings: ModelSettings, adapters: Sequence[str] = ()) -> LoadedEngine:
    """An engine for settings that have no `auto` left, ready to serve these adapters."""
    engine: LoadedEngine = resolve_name(BACKENDS[settings.backend])(settings, adapters)
    return engine
