"""The vLLM back end, the default on a GPU."""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any
from uuid import uuid4

from fairray.engines.adapters import PROBE, adapted_layer_names, adapter_folder_for, check_effect
from fairray.engines.grammar import lark_grammar_of
from fairray.engines.local import Codec, Sampling
from fairray.engines.protocol import Answers, LoadedEngine, Reply, Request, stream_pause
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import adapter_config, fingerprint
from fairray.errors import InputError
from fairray.scoring.tree import Span
from fairray.text.chat import Tokens

RANK_LIMITS = (8, 16, 32, 64, 128, 256, 320, 512)  # the values that vLLM accepts


class VllmEngine(LoadedEngine):
    def __init__(self, settings: ModelSettings, adapters: Sequence[str] = ()) -> None:
        os.environ["VLLM_NO_USAGE_STATS"] = "1"
        if "HF_HOME" in os.environ:  # a cluster's nodes share it, so a model is compiled only once
            os.environ.setdefault("VLLM_CACHE_ROOT", str(Path(os.environ["HF_HOME"], "vllm")))
        try:
            from vllm import AsyncEngineArgs, AsyncLLMEngine
            from vllm.config import StructuredOutputsConfig
            from vllm.lora.request import LoRARequest
            from vllm.platforms import current_platform
        except ImportError as error:
            raise InputError(
                "vLLM is not installed on this worker. Install fairray's `gpu` extra, "
                "or set model.backend=transformers with a model.concurrency of about 8."
            ) from error

        rank = max((adapter_config(folder)["r"] for folder in adapters), default=0)
        if rank > RANK_LIMITS[-1]:
            raise InputError(f"vLLM takes LoRA ranks up to {RANK_LIMITS[-1]}, and not {rank}.")
        self._codec = Codec(settings)
        # vLLM caches prefixes by an adapter's name, so the name is a hash of the contents.
        self._adapters = {
            folder: LoRARequest(
                fingerprint(folder), number, str(adapter_folder_for(settings, folder))
            )
            for number, folder in enumerate(adapters, 1)
        }
        self._checks: asyncio.Task[None] | None = None  # of the adapters, at the first request
        layers = sorted({name for folder in adapters for name in adapted_layer_names(folder)})
        # With LoRA on the output layer, `prompt_logprobs` is wrong, and can read out of bounds.
        self._can_score_prompts = "lm_head" not in layers
        arguments = AsyncEngineArgs(
            model=settings.name,
            revision=settings.revision,
            tokenizer_mode="hf",  # Mistral's own tokenizer can't be used with a grammar
            dtype=settings.dtype,
            max_model_len=settings.max_length,
            language_model_only=True,  # it reserves no memory for images
            max_num_seqs=settings.concurrency,
            gpu_memory_utilization=settings.gpu_memory,
            tensor_parallel_size=settings.tensor_parallel,
            # The worker holds all the GPUs already, so vLLM must not ask Ray for more.
            distributed_executor_backend="mp" if settings.tensor_parallel > 1 else None,
            # The same grammars as with transformers: llguidance's, with no free white space.
            structured_outputs_config=StructuredOutputsConfig(backend="guidance"),
            generation_config="vllm",  # the codec has already applied the model's defaults
            enable_lora=bool(adapters),
            lora_target_modules=layers or None,  # by default the output layer gets LoRA too
            # With every slot taken, the CPU build gives the last adapter to requests without one.
            max_loras=len(adapters) + 1,
            max_lora_rank=next(limit for limit in RANK_LIMITS if limit >= rank),
            enforce_eager=current_platform.is_cpu(),
        )
        self._engine = AsyncLLMEngine.from_engine_args(arguments)

    async def generate(self, request: Request) -> Reply:
        sampling = self._codec.sampling(request)
        await self._after_checks()
        output = await self._run(sampling.tokens, request.adapter, **self._parameters(sampling))
        return self._codec.reply(sampling, tuple(output.outputs[0].token_ids))

    async def stream(self, request: Request) -> AsyncGenerator[Reply, None]:
        sampling, due = self._codec.sampling(request), 0.0
        parameters = self._parameters(sampling)
        await self._after_checks()
        outputs = self._outputs(sampling.tokens, request.adapter, "CUMULATIVE", **parameters)
        async with aclosing(outputs):
            async for output in outputs:
                if output.finished or time.monotonic() >= due:
                    pause = stream_pause(self._engine.get_num_unfinished_requests())
                    due = time.monotonic() + pause
                    yield self._codec.reply(sampling, tuple(output.outputs[0].token_ids))

    async def room(self, request: Request) -> int:
        return self._codec.room(request)

    async def check_health(self) -> None:
        await self._engine.check_health()

    async def score(self, request: Request, endings: Sequence[str]) -> list[float]:
        spans = [self._codec.span(request, ending) for ending in endings]
        await self._after_checks()
        if self._can_score_prompts:
            totals = {span: await self._total(span, request.adapter) for span in spans}
        else:
            totals = await self._totals_by_token(spans, request.adapter)
        return [Codec.score(request, span, totals[span]) for span in spans]

    async def answer_logprobs(self, request: Request, answers: Answers) -> list[float]:
        spans = self._codec.answer_spans(request, answers)
        await self._after_checks()
        every = [span for own in spans for span in own]
        return Codec.sum_spellings(spans, await self._totals_by_token(every, request.adapter))

    async def _after_checks(self) -> None:
        """Every request waits for these, since in bf16 other requests would change their scores."""
        self._checks = self._checks or asyncio.create_task(self._check_adapters())
        await asyncio.shield(self._checks)

    async def _check_adapters(self) -> None:
        span = self._codec.prefix_spans(PROBE)[-1]
        without = await self._totals_by_token([span], None) if self._adapters else {}
        for folder in self._adapters:
            with_adapter = await self._totals_by_token([span], folder)
            check_effect(folder, [without[span]], [with_adapter[span]])

    async def _total(self, span: Span, adapter: str | None) -> float:
        """vLLM must generate a token, so the last one is scored in that place. A span of
        `max_length` tokens then fits a model that allows no more."""
        options = {"max_tokens": 1, "prompt_logprobs": 0, "logprob_token_ids": [span.tokens[-1]]}
        output = await self._run(span.tokens[:-1], adapter, **options)
        rows = [*output.prompt_logprobs[len(span.context) :], *output.outputs[0].logprobs]
        return float(sum(row[t].logprob for row, t in zip(rows, span.continuation, strict=True)))

    async def _totals_by_token(
        self, spans: Sequence[Span], adapter: str | None
    ) -> dict[Span, float]:
        """Ask vLLM for chosen next tokens. Unlike `prompt_logprobs`, that uses the prefix cache."""
        steps = {
            span: [
                (span.tokens[:at], span.tokens[at])
                for at in range(len(span.context), len(span.tokens))
            ]
            for span in spans
        }
        wanted = defaultdict[Tokens, set[int]](set)
        for prefix, token in (step for own in steps.values() for step in own):
            wanted[prefix].add(token)
        logprobs: dict[tuple[Tokens, int], float] = {}
        for prefix, tokens in wanted.items():
            options = {"max_tokens": 1, "logprob_token_ids": sorted(tokens)}
            [listed] = (await self._run(prefix, adapter, **options)).outputs[0].logprobs
            logprobs |= {(prefix, token): listed[token].logprob for token in tokens}
        return {span: sum(logprobs[step] for step in own) for span, own in steps.items()}

    def _parameters(self, sampling: Sampling) -> dict[str, Any]:
        from vllm.sampling_params import StructuredOutputsParams

        keys = ("max_tokens", "temperature", "top_p", "top_k", "seed")
        parameters = {key: getattr(sampling, key) for key in keys}
        if sampling.schema:
            grammar = lark_grammar_of(sampling.schema)
            parameters["structured_outputs"] = StructuredOutputsParams(grammar=grammar)
        return parameters | {"stop_token_ids": sorted(self._codec.stops)}

    async def _run(self, tokens: Tokens, adapter: str | None, **parameters: Any) -> Any:
        outputs = self._outputs(tokens, adapter, "FINAL_ONLY", **parameters)
        return [each async for each in outputs][-1]

    def _outputs(self, tokens: Tokens, adapter: str | None, kind: str, **parameters: Any) -> Any:
        from vllm.sampling_params import RequestOutputKind, SamplingParams

        return self._engine.generate(
            {"prompt_token_ids": list(tokens)},
            SamplingParams(detokenize=False, output_kind=RequestOutputKind[kind], **parameters),
            request_id=uuid4().hex,
            lora_request=self._adapters[adapter] if adapter else None,
        )
