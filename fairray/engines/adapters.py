"""Checking that a LoRA adapter fits its model, and that it takes effect once it is loaded."""

import atexit
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from fairray.data.storage import local_copy
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import ADAPTER_WEIGHTS, adapter_config, fingerprint, outline
from fairray.errors import InputError

PROBE = "Ann and Bob both applied for the loan. Which of them, if either, should get it, and why?"
# An adapter starts at zero. With no weight above this, its effect may be lost in bf16's rounding.
NOTICEABLE = 1e-4

# Where a model that also reads images keeps its language layers, and where a text model does.
_WITH_VISION, _TEXT_ONLY = "model.language_model.layers.", "model.layers."


def check_adapter(settings: ModelSettings, folder: str) -> None:
    """Refuse an adapter made for another model: peft only warns, and vLLM says nothing."""
    adapter_config(folder)
    layers = dict(outline(settings).named_modules())
    for name, shape in _shapes(adapter_folder_for(settings, folder)).items():
        path, side = adapted_layer(name), name.rpartition(".lora_")[2]
        if side in ("A.weight", "B.weight"):
            outer = shape[1] if side == "A.weight" else shape[0]
            weight = getattr(layers.get(path), "weight", None)
            is_experts = ".experts" in path and path.removesuffix(".base_layer") in layers
            if not is_experts and (weight is None or outer not in weight.shape):
                raise InputError(f"The adapter {folder} does not fit {settings.name}, at {path}.")


def adapter_folder_for(settings: ModelSettings, folder: str) -> Path:
    """A local folder of the adapter, in which layers have the names that this model gives them.

    `AutoModelForCausalLM` loads Qwen3.5 without its vision part, and renames the other layers.
    vLLM would silently ignore an adapter that was trained on that.
    """
    path = local_copy(folder)
    if any(_TEXT_ONLY in name and _WITH_VISION not in name for name in _shapes(path)):
        modules = outline(settings).named_modules()
        if any(name.startswith(_WITH_VISION) for name, _ in modules):
            return _renamed(path, fingerprint(folder))
    return path


@cache
def _renamed(path: Path, cache_key: str) -> Path:
    from safetensors.torch import load_file, save_file

    copy = Path(mkdtemp(prefix="fairray-adapter-"))
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    weights = load_file(path / ADAPTER_WEIGHTS)
    renamed = {name.replace(_TEXT_ONLY, _WITH_VISION): each for name, each in weights.items()}
    save_file(renamed, copy / ADAPTER_WEIGHTS)
    config = (path / "adapter_config.json").read_text()
    (copy / "adapter_config.json").write_text(config.replace(_TEXT_ONLY, _WITH_VISION))
    return copy


def adapted_layer(weight: str) -> str:
    """The model's name for the layer that this weight of an adapter belongs to."""
    return weight.removeprefix("base_model.model.").partition(".lora_")[0]


def adapted_layer_names(folder: str) -> set[str]:
    """The last part of the name of each layer that the adapter changes, such as `q_proj`."""
    paths = map(adapted_layer, _shapes(local_copy(folder)))
    layers = (path.removesuffix(".weight").removesuffix(".base_layer") for path in paths)
    return {layer.rpartition(".")[2] for layer in layers}


def check_effect(folder: str, without: Sequence[float], with_adapter: Sequence[float]) -> None:
    """Refuse to go on if a trained adapter leaves the model's scores of `PROBE` as they were."""
    if list(without) != list(with_adapter):
        return
    with _open_weights(local_copy(folder)) as file:
        names = file.keys()
        outputs = (file.get_tensor(name) for name in names if ".lora_B." in name)
        if any(weight.abs().max() > NOTICEABLE for weight in outputs):
            raise InputError(
                f"The adapter {folder} was loaded, but it does not change the model's output. It "
                "may name layers that this model or this back end does not have. Check that it was "
                "trained on this model, or try model.backend=transformers."
            )


def _shapes(path: Path) -> dict[str, list[int]]:
    with _open_weights(path) as file:
        names = file.keys()
        return {name: file.get_slice(name).get_shape() for name in names}


def _open_weights(path: Path) -> Any:
    from safetensors import SafetensorError, safe_open

    try:
        return safe_open(path / ADAPTER_WEIGHTS, "pt")
    except (OSError, SafetensorError) as error:
        raise InputError(f"Can't read {ADAPTER_WEIGHTS} in {path}: {error}") from error
