"""Finding a local model's files, and loading them."""

import hashlib
import json
import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from fairray.data.storage import local_copy
from fairray.engines.backends import BACKENDS
from fairray.engines.settings import ModelSettings
from fairray.errors import InputError
from fairray.text.chat import ChatFormat, PlainFormat

ADAPTER_WEIGHTS = "adapter_model.safetensors"
MODEL_SUFFIXES = {".safetensors", ".bin", ".json", ".jinja", ".model", ".txt"}


def pin(settings: ModelSettings) -> ModelSettings:
    """Check that the model exists, and fix it: a folder by its full path, a hub name by commit."""
    if not settings.engine.has_weights:
        return settings
    if settings.dtype == "fastest":
        settings = settings.model_copy(update={"dtype": "bfloat16" if _has_bf16() else "auto"})
    folder = Path(settings.name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(f"{folder} holds no config.json, so it is no folder of weights.")
        if settings.revision:
            raise InputError(f"{folder} is a folder, which has no `revision`. Remove that setting.")
        return settings.model_copy(update={"name": str(folder.resolve())})

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        config = hf_hub_download(settings.name, "config.json", revision=settings.revision)
    except Exception as error:  # the hub client's errors share no base class
        raise InputError(
            f"Can't find the model {settings.name!r}: it is no folder here, and the Hugging Face "
            f"hub did not give it ({type(error).__name__}). Check the name, the network and, "
            "for a gated model, HF_TOKEN."
        ) from error
    return settings.model_copy(update={"revision": Path(config).parent.name})


def _has_bf16() -> bool:
    """Whether this processor multiplies in bf16. Without that, bf16 is emulated, and slow."""
    import torch

    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def check_weights(settings: ModelSettings) -> None:
    """Check that a pinned model's weights exist, without downloading them."""
    from huggingface_hub import file_exists, try_to_load_from_cache

    def exists(name: str) -> bool:
        model, revision = settings.name, settings.revision
        if Path(model).is_dir():
            return Path(model, name).is_file()
        cached = try_to_load_from_cache(model, name, revision=revision)
        return isinstance(cached, str) or file_exists(model, name, revision=revision)

    whole = ("model.safetensors", "pytorch_model.bin")
    if not any(exists(name) or exists(f"{name}.index.json") for name in whole):
        raise InputError(
            f"Can't find the weights of {settings.name}. Check its files or, for a gated model, "
            "accept its licence and set HF_TOKEN."
        )


def identity(settings: ModelSettings, generating: bool = True) -> dict[str, Any]:
    """What decides a pinned model's outputs: its files and settings, but not its path."""
    unused = {"api_key_env", "concurrency", "gpu_memory", "tensor_parallel", "replicas"}
    unused |= {"timeout", "retries", "headers"}
    kept = settings.model_dump(exclude=unused if generating else unused | {"backend"})
    if settings.engine.has_weights and Path(settings.name).is_dir():
        files = sorted(f for f in Path(settings.name).iterdir() if f.suffix in MODEL_SUFFIXES)
        kept["name"] = _hash({path.name: _digest(path, path.stat().st_mtime_ns) for path in files})
    return kept | BACKENDS.packages([settings.backend])


def fingerprint(adapter: str) -> str:
    """Hash an adapter's weights and scaling. The rest of its config varies between saves."""
    weights, config = local_copy(adapter) / ADAPTER_WEIGHTS, adapter_config(adapter)
    scaling = [config.get(key) for key in ("lora_alpha", "alpha_pattern", "use_rslora")]
    return _hash([_digest(weights, weights.stat().st_mtime_ns), scaling])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


@cache
def _digest(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def adapter_config(folder: str) -> dict[str, Any]:
    try:
        config = dict(json.loads((local_copy(folder) / "adapter_config.json").read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        message = f"{folder} is no LoRA adapter: its config can't be read: {error}"
        raise InputError(message) from error
    if config.get("peft_type") != "LORA":
        raise InputError(f"{folder} is no LoRA adapter: its type is {config.get('peft_type')}.")
    return config


def load_tokenizer(settings: ModelSettings) -> Any:
    """Load the tokenizer, which must have a chat template."""
    # Mistral's own tokenizer, which transformers prefers once vLLM is installed, has no template.
    tokenizer = _tokenizer(settings, mistral_format=False)
    if not tokenizer.chat_template:
        raise InputError(f"{settings.name} has no chat template. Use an instruction-tuned model.")
    return tokenizer


def _tokenizer(settings: ModelSettings, **options: Any) -> Any:
    """Many stages need the tokenizer. A hub commit's is loaded once, but a folder may change."""
    if settings.revision:
        return _hub_tokenizer(settings.name, settings.revision, **options)
    return _load("AutoTokenizer", settings, **options)


@lru_cache(maxsize=4)
def _hub_tokenizer(name: str, revision: str, **options: Any) -> Any:
    return _load("AutoTokenizer", ModelSettings(name=name, revision=revision), **options)


def load_formats(settings: ModelSettings) -> dict[bool | None, ChatFormat]:
    """The chat format for each thinking mode. An encoder-decoder model gets plain text."""
    modes = (None, True, False)
    if is_encoder_decoder(settings):
        return dict.fromkeys(modes, PlainFormat(_tokenizer(settings)))
    tokenizer = load_tokenizer(settings)
    return {mode: ChatFormat(tokenizer, mode) for mode in modes}


def load_model(settings: ModelSettings) -> Any:
    """The base model, frozen, with dropout off."""
    from transformers.utils.quantization_config import Mxfp4Config

    config = load_config(settings)
    _pin_rope_scaling(config.get_text_config(), settings.max_length)
    options = {"config": config, "dtype": settings.dtype}
    # gpt-oss's 4-bit kernels have no backward pass, so its experts are unpacked.
    if getattr(config, "quantization_config", {}).get("quant_method") == "mxfp4":
        options["quantization_config"] = Mxfp4Config(dequantize=True)
    return _load(_kind(config), settings, **options).eval().requires_grad_(False)


def _pin_rope_scaling(config: Any, max_length: int) -> None:
    """Phi's LongRoPE changes scale if any sequence of a batch is long, so a score would depend on
    its batch. Choose the scale once, by `max_length`, as vLLM does."""
    rope = getattr(config, "rope_parameters", None) or {}
    is_longrope = rope.get("rope_type") == "longrope"
    if is_longrope and max_length > rope["original_max_position_embeddings"]:
        rope["short_factor"] = rope["long_factor"]


def load_config(settings: ModelSettings) -> Any:
    return _load("AutoConfig", settings)


def samples_by_default(settings: ModelSettings) -> bool:
    """Whether the model's own generation config asks for sampling. This imports no torch."""
    path = model_file(settings, "generation_config.json")
    return bool(path and json.loads(path.read_bytes()).get("do_sample"))


def model_file(settings: ModelSettings, name: str) -> Path | None:
    """A small file of a pinned model, if it has one of this name."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    if Path(settings.name).is_dir():
        return Path(settings.name, name) if Path(settings.name, name).is_file() else None
    try:
        return Path(hf_hub_download(settings.name, name, revision=settings.revision))
    except EntryNotFoundError:
        return None


def outline(settings: ModelSettings) -> Any:
    """The model's layers with their shapes, and no weights."""
    import torch
    import transformers

    config = load_config(settings)
    with torch.device("meta"):
        return getattr(transformers, _kind(config)).from_config(config)


def is_encoder_decoder(settings: ModelSettings) -> bool:
    return bool(load_config(settings).is_encoder_decoder)


def needs_vision_class(config: Any) -> bool:
    """Qwen3.5 is loaded with its vision part, so that its adapters and merged weights have the
    checkpoint's own layer names, which vLLM expects."""
    return config.model_type in ("qwen3_5", "qwen3_5_moe")


def _kind(config: Any) -> str:
    if config.is_encoder_decoder:
        return "AutoModelForSeq2SeqLM"
    return "AutoModelForImageTextToText" if needs_vision_class(config) else "AutoModelForCausalLM"


def _load(kind: str, settings: ModelSettings, **options: Any) -> Any:
    import transformers

    try:
        loader = getattr(transformers, kind)
        return loader.from_pretrained(settings.name, revision=settings.revision, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"Can't load {settings.name}: {error}") from error
