"""The slow imports of a worker, which it names in an environment variable."""

import gc
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import import_module

IMPORTS = "FAIRRAY_WORKER_IMPORTS"


def preloading(modules: Sequence[str]) -> dict[str, str]:
    """The environment variables of a worker that needs these modules.

    Only a worker without a GPU may have them: the fork server imports them too, and CUDA does not
    survive a fork.
    """
    return {IMPORTS: " ".join(modules)}


def worker_imports() -> list[str]:
    return os.environ.get(IMPORTS, "").split()


def preload(modules: Iterable[str]) -> None:
    """Import these without garbage collection, which would take a quarter of the time."""
    gc.disable()
    for module in modules:
        with suppress(Exception):  # the code that needs it meets the same error, and reports it
            import_module(module)
    gc.freeze()  # later collections skip these objects, so a fork also keeps sharing their memory
    gc.enable()
