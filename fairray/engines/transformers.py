"""The transformers back end: continuous batching, on a CPU or a GPU."""

import asyncio
import random
from collections.abc import AsyncGenerator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from queue import SimpleQueue
from threading import Thread
from typing import Any

import torch
from llguidance import LLMatcher, LLTokenizer
from llguidance.hf import from_tokenizer
from peft import PeftModel
from torch import Tensor

from fairray.engines.adapters import PROBE, adapter_folder_for, check_effect
from fairray.engines.batch import SlotBatch, batch_for
from fairray.engines.grammar import start_matcher
from fairray.engines.local import Codec, Sampling
from fairray.engines.protocol import Answers, LoadedEngine, Reply, Request, stream_pause
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import load_model, load_tokenizer
from fairray.scoring.cpu import pack_weights, tuned_for_cpu, unpack_weights
from fairray.scoring.lora import scale_early
from fairray.scoring.scorer import scorer_for
from fairray.scoring.tree import Span
from fairray.text.chat import shared_length

PASS_TOKENS = 2048  # prompt tokens in one forward pass, to bound its memory


@dataclass(eq=False)
class _Job:
    work: Any  # a Sampling to generate, or a list of spans to score
    tokens: int
    adapter: str | None
    result: Future[Any] = field(default_factory=Future)
    begun: Future[None] = field(default_factory=Future)  # done at the first token
    new: list[int] = field(default_factory=list)
    abandoned: bool = False  # its caller has stopped waiting


@dataclass
class _Sequence:
    job: _Job
    random: random.Random  # one per sequence, so that a reply does not depend on the batch
    matcher: LLMatcher | None  # if the reply must fit a schema

    def extend(self, logits: Tensor) -> None:
        if self.matcher:
            allowed = torch.frombuffer(
                bytearray(self.matcher.compute_logit_bias()), dtype=torch.uint8
            )
            logits = logits.masked_fill(allowed[: len(logits)].to(logits.device) == 0, -torch.inf)
        self.job.new.append(next_token(logits, self.job.work, self.random.random()))
        if self.matcher:
            self.matcher.consume_token(self.job.new[-1])


def _shared_context(first: _Job, second: _Job) -> int:
    return shared_length(first.work[0].context, second.work[0].context)


def next_token(logits: Tensor, sampling: Sampling, uniform: float) -> int:
    if sampling.temperature == 0:
        return int(logits.argmax())
    logits, tokens = logits.float() / sampling.temperature, None
    if sampling.top_k or sampling.top_p < 1:
        logits, tokens = logits.topk(min(sampling.top_k or len(logits), len(logits)))
    mass = logits.softmax(0).cumsum(0)
    last = min(int(torch.searchsorted(mass, sampling.top_p)), len(mass) - 1)
    pick = int(torch.searchsorted(mass, uniform * mass[last]))
    return pick if tokens is None else int(tokens[pick])


class TransformersEngine(LoadedEngine):
    """One thread owns the model. It serves one adapter at a time, oldest request first."""

    def __init__(self, settings: ModelSettings, adapters: Sequence[str] = ()) -> None:
        self._settings, self._codec = settings, Codec(settings)
        self._slots = settings.concurrency
        self._model = load_model(settings).to("cuda" if torch.cuda.is_available() else "cpu")
        self._names = {folder: f"adapter{index}" for index, folder in enumerate(adapters)}
        for folder, name in self._names.items():
            path = adapter_folder_for(settings, folder)
            # An adapter runs in the model's precision, as it did in training.
            if isinstance(self._model, PeftModel):
                self._model.load_adapter(path, name, autocast_adapter_dtype=False)
            else:
                self._model = PeftModel.from_pretrained(
                    self._model, path, name, autocast_adapter_dtype=False
                )
        tuned_for_cpu(scale_early(self._model))
        self._inbox: SimpleQueue[_Job] = SimpleQueue()
        self._waiting: list[_Job] = []
        self._running: list[_Sequence] = []
        self._adapter: str | None = None
        self._is_packed = False
        self._check_adapters()
        self._switch(None)
        self._thread = Thread(target=self._serve, daemon=True)
        self._thread.start()

    @torch.no_grad()
    def _check_adapters(self) -> None:
        def scores(adapter: str | None) -> list[float]:
            self._select(adapter)
            return list(scorer_for(self._model)(self._codec.prefix_spans(PROBE)).tolist())

        without = scores(None) if self._names else []
        for folder in self._names:
            check_effect(folder, without, scores(folder))

    async def generate(self, request: Request) -> Reply:
        sampling = self._codec.sampling(request)
        with self._submitted(_Job(sampling, len(sampling.tokens), request.adapter)) as result:
            return self._codec.reply(sampling, await result)

    async def stream(self, request: Request) -> AsyncGenerator[Reply, None]:
        sampling, seen = self._codec.sampling(request), 0
        job = _Job(sampling, len(sampling.tokens), request.adapter)
        with self._submitted(job) as result:
            begun = asyncio.wrap_future(job.begun)
            await asyncio.wait([result, begun], return_when=asyncio.FIRST_COMPLETED)
            while not result.done():
                new = tuple(job.new)
                if len(new) > seen:
                    seen = len(new)
                    yield self._codec.reply(sampling, new)
                await asyncio.wait([result], timeout=stream_pause(max(1, len(self._running))))
            yield self._codec.reply(sampling, result.result())

    async def room(self, request: Request) -> int:
        return self._codec.room(request)

    async def check_health(self) -> None:
        if not self._thread.is_alive():
            raise RuntimeError("The engine's thread has ended")

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]:
        spans = [self._codec.span(request, ending) for ending in endings]
        totals = await self._totals(spans, request.adapter)
        return [Codec.score(request, span, totals[span]) for span in spans]

    async def answer_logprobs(self, request: Request, answers: Answers) -> list[float]:
        spans = self._codec.answer_spans(request, answers)
        totals = await self._totals([span for own in spans for span in own], request.adapter)
        return Codec.sum_spellings(spans, totals)

    async def _totals(self, spans: list[Span], adapter: str | None) -> dict[Span, float]:
        with self._submitted(_Job(spans, len(spans[0].tokens), adapter)) as result:
            return dict(zip(spans, await result, strict=True))

    @contextmanager
    def _submitted(self, job: _Job) -> Iterator[asyncio.Future[Any]]:
        if job.adapter is not None and job.adapter not in self._names:
            raise ValueError(f"The engine was not started with the adapter {job.adapter}")
        job.result.set_running_or_notify_cancel()
        self._inbox.put(job)
        try:
            yield asyncio.wrap_future(job.result)
        finally:
            job.abandoned = True

    @torch.no_grad()
    def _serve(self) -> None:
        broken = False
        while True:
            while not self._inbox.empty() or not (self._waiting or self._running):
                self._waiting.append(self._inbox.get())
            results = [job.result for job in self._waiting] + [s.job.result for s in self._running]
            try:
                if broken:
                    self._switch(None)
                    broken = False
                joining = self._admit()
                if joining or self._running:
                    self._advance(joining)
                    self._retire()
            except Exception as error:  # such as out of memory: fail every job, and reset the batch
                for result in (result for result in results if not result.done()):
                    result.set_exception(error)
                self._waiting, self._running, broken = [], [], True

    def _admit(self) -> list[_Job]:
        """Run waiting scoring jobs, and return the generation jobs that fit in the batch."""
        self._waiting = [job for job in self._waiting if not job.abandoned]
        if self._waiting and self._waiting[0].adapter != self._adapter:
            if self._running:
                return []
            self._switch(self._waiting[0].adapter)
        self._score(self._take(list, len(self._waiting)))
        return self._take(Sampling, self._slots - len(self._running))

    def _score(self, jobs: Sequence[_Job]) -> None:
        """Score from the batch's cache where possible. The other jobs share one forward pass."""
        if isinstance(self._batch, SlotBatch):
            for job in jobs:
                scores = self._batch.score_known(job.work)
                if scores is not None:
                    job.result.set_result(scores.tolist())
        rest = [job for job in jobs if not job.result.done()]
        if rest:
            sums = scorer_for(self._model)([span for job in rest for span in job.work])
            for job, part in zip(rest, sums.split([len(job.work) for job in rest]), strict=True):
                job.result.set_result(part.tolist())

    def _take(self, kind: type, most: int) -> list[_Job]:
        """Dequeue the oldest jobs of one kind, as many as fit in a forward pass."""
        taken, tokens = list[_Job](), 0
        for job in self._waiting:
            if len(taken) == most or tokens > PASS_TOKENS:
                break
            if job.adapter == self._adapter and isinstance(job.work, kind):
                tokens += job.tokens
                if taken and kind is list and self._shares_prefixes:
                    tokens -= _shared_context(taken[-1], job)
                taken.append(job)
        if taken:
            self._waiting = [job for job in self._waiting if job not in taken]
        return taken

    def _advance(self, joining: Sequence[_Job]) -> None:
        if not self._is_packed:  # an engine that only scores would gain too little from it
            pack_weights(self._model)
            self._is_packed = True
        latest = [each.job.new[-1] for each in self._running]
        for job in joining:
            schema = job.work.schema
            matcher = start_matcher(self._vocabulary, schema) if schema else None
            self._running.append(_Sequence(job, random.Random(job.work.seed), matcher))
        logits = self._batch.step(latest, [job.work.tokens for job in joining])
        for each, row in zip(self._running, logits, strict=True):
            each.extend(row)
        for job in joining:
            job.begun.set_result(None)

    @cached_property
    def _vocabulary(self) -> LLTokenizer:
        tokenizer = load_tokenizer(self._settings)
        size = max(len(tokenizer), len(self._model.get_output_embeddings().weight))
        return from_tokenizer(tokenizer, size, sorted(self._codec.stops))

    def _retire(self) -> None:
        for slot, job in reversed(list(enumerate(each.job for each in self._running))):
            ended = job.new[-1] in self._codec.stops or len(job.new) == job.work.max_tokens
            if ended or job.abandoned:
                self._batch.leave(slot)
                self._running[slot] = self._running[-1]
                self._running.pop()
                job.result.set_result(tuple(job.new))

    def _switch(self, adapter: str | None) -> None:
        """Change the adapter and start a new batch, since cached keys and values depend on it."""
        model = self._model
        unpack_weights(model)
        self._is_packed = False
        merge = model.dtype == torch.float32  # faster, but bf16 rounding would alter the weights
        if merge and self._adapter is not None:
            model.unmerge_adapter()
        self._adapter = adapter
        self._select(adapter)
        if merge and adapter is not None:
            model.merge_adapter()
        self._batch = batch_for(model, self._slots)
        self._shares_prefixes = isinstance(self._batch, SlotBatch)  # when it scores several spans

    def _select(self, adapter: str | None) -> None:
        if adapter is not None:
            self._model.base_model.enable_adapter_layers()
            self._model.set_adapter(self._names[adapter], inference_mode=True)
        elif self._names:
            self._model.base_model.disable_adapter_layers()
