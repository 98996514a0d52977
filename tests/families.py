"""A tiny random model of each family, with a chat template that behaves as the family's does."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import torch
from transformers import AutoConfig, AutoModelForImageTextToText, GenerationConfig

from fairray.engines.local import Codec
from fairray.engines.protocol import Decoding, Request
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import load_model
from fairray.scoring.scorer import PlainScorer
from tests import tiny

TEMPLATES = Path(__file__).parent / "text" / "templates"
MARKS = ("<|im_start|>", "<|im_end|>", "<|channel|>", "<|message|>", "<|return|>")


def template(name):
    return (TEMPLATES / f"{name}.jinja").read_text()


def tokenizer(name=None):
    words = tiny.tokenizer(template(name) if name else tiny.TEMPLATE)
    words.add_tokens(list(MARKS), special_tokens=True)
    return words


@dataclass(frozen=True)
class Family:
    model_type: str
    template: str | None  # None is the one of tests/tiny.py, after Qwen3
    options: dict = field(default_factory=dict)
    with_vision: tuple = ()  # the type and vision settings of a checkpoint that also reads images

    def model(self, vocabulary=32, **changes):
        heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "hidden_size": 128}
        options = heads | self.options | changes
        text = tiny.model(self.model_type, vocabulary, **options)
        if not self.with_vision:
            return text
        kind, vision = self.with_vision
        parts = {"text_config": text.config.to_dict(), "vision_config": vision}
        tied = {"tie_word_embeddings": text.config.tie_word_embeddings}
        torch.manual_seed(0)
        config = AutoConfig.for_model(kind, initializer_range=0.1, **parts, **tied)
        return AutoModelForImageTextToText.from_config(config).eval()

    def save(self, folder, **changes):
        words = tokenizer(self.template)
        words.save_pretrained(folder)
        self.model(len(words), **{"tie_word_embeddings": False} | changes).save_pretrained(folder)
        GenerationConfig(eos_token_id=words.eos_token_id).save_pretrained(folder)
        return str(folder)


WINDOW = {"sliding_window": 4}
ALTERNATING = WINDOW | {"layer_types": ["sliding_attention", "full_attention"]}
GEMMA = ALTERNATING | {"query_pre_attn_scalar": 16}
LLAMA_ROPE = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LLAMA_ROPE |= {"original_max_position_embeddings": 64, "rope_theta": 500_000.0}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
SIGLIP = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
SIGLIP |= {"num_attention_heads": 1, "image_size": 32, "patch_size": 2}
QWEN_VISION = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 1}
RECURRENT = {"layer_types": ["linear_attention", "full_attention"], "linear_num_key_heads": 1}
RECURRENT |= {"linear_num_value_heads": 2, "linear_key_head_dim": 128, "linear_value_head_dim": 128}
RECURRENT["rope_parameters"] = {
    "rope_type": "default",
    "rope_theta": 10_000.0,
    "partial_rotary_factor": 0.25,
    "mrope_section": [2, 1, 1],
    "mrope_interleaved": True,
}

FAMILIES = {
    "llama3": Family("llama", "dated", {"rope_parameters": LLAMA_ROPE}),
    "qwen2": Family("qwen2", "trim", ALTERNATING | {"use_sliding_window": True}),
    "qwen3": Family("qwen3", None),
    "qwen3-moe": Family("qwen3_moe", None, EXPERTS),
    "qwen3.5": Family(
        "qwen3_5_text", "switch", RECURRENT, ("qwen3_5", QWEN_VISION | {"out_hidden_size": 128})
    ),
    "gemma2": Family(
        "gemma2",
        "no-system",
        GEMMA | {"attn_logit_softcapping": 2.0, "final_logit_softcapping": 3.0},
    ),
    "gemma3": Family("gemma3_text", "trim", GEMMA, ("gemma3", SIGLIP)),
    "mistral": Family("mistral", "no-system", WINDOW),
    "phi4": Family("phi3", "trim", WINDOW | {"partial_rotary_factor": 0.75}),
    "granite": Family(
        "granite",
        "dated",
        {"logits_scaling": 4.0, "attention_multiplier": 0.3, "embedding_multiplier": 3.0},
    ),
    "olmo2": Family("olmo2", "trim"),
    "gpt-oss": Family(
        "gpt_oss", "channel", ALTERNATING | {"num_local_experts": 4, "num_experts_per_tok": 2}
    ),
}


def check_engine(family, backend, folder, tolerance, dtype="float32", **changes):
    """With an adapter, an engine's greedy tokens and its scores are those of the plain model.
    The model allows no more than `max_length` positions, and one span has just that many."""
    name = FAMILIES[family].save(folder / "model", max_position_embeddings=128, **changes)
    settings = ModelSettings(name=name, backend=backend, dtype=dtype, max_length=128, concurrency=2)
    plain, codec, adapter = tiny.with_lora(load_model(settings)), Codec(settings), str(folder / "a")
    plain.save_pretrained(adapter)
    plain.float().set_attn_implementation("eager")

    texts = ["Who was late?", "Who was late? Ann and Bob met in room 1a.", "Who met Bob?"]
    asked = [
        Request(tiny.PROMPTS.asking(text), Decoding(max_tokens=3 + number), 0, "", adapter)
        for number, text in enumerate(texts)
    ]
    endings = [" Ann", " Ann" * (128 - len(codec.span(asked[0], " Ann").context))]
    assert len(codec.span(asked[0], endings[1]).tokens) == 128

    async def ask():
        engine = settings.start([adapter])
        try:
            replies = await asyncio.gather(*map(engine.generate, asked))
            return replies, await engine.score(asked[0], endings)
        finally:
            if backend == "vllm":
                engine._engine.shutdown()

    def greedy(request):
        sampling, new = codec.sampling(request), ()
        while len(new) < sampling.max_tokens and not codec.stops.intersection(new):
            new += (int(plain(torch.tensor([sampling.tokens + new])).logits[0, -1].argmax()),)
        return codec.reply(sampling, new)

    replies, scores = asyncio.run(ask())
    spans = [codec.span(asked[0], ending) for ending in endings]
    totals = PlainScorer(plain)(spans).tolist()
    means = [total / len(span.continuation) for span, total in zip(spans, totals, strict=True)]
    assert scores == pytest.approx(means, abs=tolerance)
    assert dtype != "float32" or replies == [greedy(request) for request in asked]
