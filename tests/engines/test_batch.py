from random import Random

import pytest
import torch

from fairray.engines.batch import SlotBatch
from tests import tiny

HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2}
MODELS = {
    "llama": {},
    "mistral": {"sliding_window": 5},
    "gemma2": {"sliding_window": 5},  # it caps its scores, so it can't decode in place
    "granite": {"attention_multiplier": 0.5},
}


def random_tokens(random, most):
    return tuple(random.randrange(32) for _ in range(random.randint(1, most)))


@pytest.mark.parametrize("family", MODELS)
@torch.no_grad()
def test_sequences_that_come_go_and_share_prefixes_get_their_own_logits(family):
    model, oracle = (tiny.model(family, **HEADS, **MODELS[family]) for _ in range(2))
    oracle.set_attn_implementation("eager")
    batch, random, running, seen = SlotBatch(model, 4), Random(0), [], [()]
    for _ in range(40):
        tokens, prompts = [random.randrange(32) for _ in running], []
        for _ in range(random.randint(not running, min(2, 4 - len(running)))):
            start = random.choice([*seen[-12:], *prompts])[: random.randrange(20)]
            prompts.append(start + random_tokens(random, 6))
        running = [(*each, new) for each, new in zip(running, tokens, strict=True)] + prompts
        seen += running

        expected = [oracle(torch.tensor([each])).logits[0, -1] for each in running]
        logits = batch.step(tokens, prompts)
        torch.testing.assert_close(logits, torch.stack(expected), atol=1e-4, rtol=1e-4)
        if random.random() < 0.7:
            batch.leave(slot := random.randrange(len(running)))
            running[slot] = running[-1]
            running.pop()


@torch.no_grad()
def test_the_cache_holds_a_shared_prefix_once_and_pads_nothing():
    batch = SlotBatch(tiny.model("llama"), 64)
    batch.step([], [(1,) * 200, *((2,) * 100 + (last,) for last in range(30))])
    assert 330 <= batch._cache.capacity <= 1.5 * 330


@torch.no_grad()
def test_the_cache_uses_the_rows_of_forgotten_sequences_again():
    batch, random = SlotBatch(tiny.model("llama"), 1), Random(0)
    for _ in range(50):
        batch.step([], [random_tokens(random, 20)])
        batch.leave(0)
    assert batch._cache.capacity <= 1.5 * 3 * 20  # one running sequence, and two finished ones
