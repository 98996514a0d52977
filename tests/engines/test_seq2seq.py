"""An encoder-decoder model, against transformers' own loss and generation."""

import asyncio

import pytest
import torch

from fairray.engines.protocol import Decoding, Request
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import load_formats, load_model
from fairray.scoring.scorer import scorer_for
from fairray.scoring.tree import Span
from tests.tiny import PROMPTS


@pytest.fixture
def settings(seq2seq):
    return ModelSettings(name=seq2seq, concurrency=3).on(gpu=False)


def test_scores_of_a_padded_batch_are_the_models_own(settings):
    model, spans = load_model(settings), [Span((5, 6, 7, 8), (9,)), Span((0,), (10, 0, 3))]
    own = [
        -len(s.continuation)
        * model(torch.tensor([s.context]), labels=torch.tensor([s.continuation])).loss
        for s in spans
    ]
    torch.testing.assert_close(scorer_for(model)(spans), torch.stack(own), atol=1e-4, rtol=1e-5)


def test_replies_that_join_and_leave_a_batch_are_those_of_generate(settings):
    engine, model, chat = settings.start(), load_model(settings), load_formats(settings)[None]
    requests = [
        Request(PROMPTS.asking("Who was late? " * n + str(n)), Decoding(max_tokens=2 + n % 4), 0)
        for n in range(8)
    ]

    async def all_at_once():
        return await asyncio.gather(*map(engine.generate, requests))

    replies = [reply.text for reply in asyncio.run(all_at_once())]
    for request, reply in zip(requests, replies, strict=True):
        prompt = torch.tensor([chat.prompt(request.messages)])
        own = model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=request.decoding.max_tokens,
        )
        assert reply == chat.decode(own[0].tolist())
    assert len(set(replies)) > 4
