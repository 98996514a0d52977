import asyncio
from collections import Counter

import pytest
import torch
from transformers import GenerationConfig

from fairray.engines.batch import SlotBatch
from fairray.engines.local import Codec, Sampling
from fairray.engines.protocol import Decoding, Request
from fairray.engines.settings import ModelSettings
from fairray.engines.transformers import TransformersEngine, next_token
from fairray.scoring import cpu
from tests import tiny
from tests.engines.contract import ASKS, GREEDY, LocalEngineContract, by_generate


class TestTransformers(LocalEngineContract):
    backend = "transformers"


class TestTransformersWithPackedWeights(LocalEngineContract):
    """Tiny weights are too small to be packed, and most processors would not pack them."""

    backend = "transformers"

    @pytest.fixture(autouse=True, scope="class")
    @classmethod
    def always_packed(cls):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(cpu, "onednn_is_faster", torch.backends.mkldnn.is_available)
            patch.setattr(cpu, "LEAST_WEIGHTS", 1)
            yield


def saved(folder, family, **options):
    words = tiny.tokenizer()
    words.save_pretrained(folder)
    tiny.model(family, len(words), tie_word_embeddings=False, **options).save_pretrained(folder)
    return ModelSettings(name=str(folder), concurrency=2).on(gpu=False)


def test_a_failure_reaches_the_caller_and_the_engine_recovers(talker, monkeypatch):
    engine = TransformersEngine(ModelSettings(name=talker).on(gpu=False))
    request = Request(ASKS[0], GREEDY, 0)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(SlotBatch, "step", lambda *_: 1 / 0)
        asyncio.run(engine.generate(request))
    assert asyncio.run(engine.generate(request)).text == by_generate(talker, request)


def test_a_reply_is_scored_from_its_cache_as_it_is_without(talker):
    engine = TransformersEngine(ModelSettings(name=talker).on(gpu=False))
    passes, endings = [], [" Ann", " Bob was late"]
    engine._model.get_input_embeddings().register_forward_hook(
        lambda _, tokens, __: passes.append(tokens[0].numel())
    )
    asked = Request(ASKS[0], GREEDY, 0, "Answer:")
    stranger = Request((), GREEDY, 0)

    async def scores():
        # One after the other: together, thread timing decides whether they share a pass.
        return [*await engine.score(asked, endings), *await engine.score(stranger, endings)]

    afresh = asyncio.run(scores())
    whole = sum(passes)
    reply = asyncio.run(engine.generate(Request(ASKS[0], GREEDY, 0)))
    passes.clear()
    assert asyncio.run(scores()) == pytest.approx(afresh, abs=1e-4)
    assert sum(passes) <= whole - reply.prompt_tokens


def test_decoding_starts_from_the_models_own_config(tmp_path):
    settings = saved(tmp_path, "llama")
    GenerationConfig(do_sample=True, temperature=0.6, top_p=0.95, top_k=20).save_pretrained(
        tmp_path
    )
    sampling = Codec(settings).sampling(Request(ASKS[0], Decoding(top_k=5), 0))
    assert (sampling.temperature, sampling.top_p, sampling.top_k) == (0.6, 0.95, 5)


@pytest.mark.parametrize(
    ("temperature", "top_p", "top_k", "expected"),
    [
        (0, 1, 0, [0, 100, 0, 0]),
        (1, 1, 0, [10, 50, 30, 10]),
        (1, 1, 2, [0, 62.5, 37.5, 0]),
        (1, 0.7, 0, [0, 62.5, 37.5, 0]),
        (0.5, 1, 0, [2.8, 69.4, 25, 2.8]),
    ],
)
def test_tokens_are_drawn_in_the_right_proportions(temperature, top_p, top_k, expected):
    logits = torch.tensor([0.1, 0.5, 0.3, 0.1]).log()
    sampling = Sampling((), 0, 1, temperature, top_p, top_k, 0)
    drawn = Counter(next_token(logits, sampling, (i + 0.5) / 100) for i in range(100))
    assert [drawn[token] for token in range(4)] == pytest.approx(expected, abs=1)
