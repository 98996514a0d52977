"""Four-turn chains: the engine against its peers, and Ray against the bare engine.

    python perf/rollout.py [--json] [--only peers generate long ray spare] [--backend vllm]

A chain is a question of `cpu-bbq`, a greedy reply, and three reviews. In the long set every reply
is made to run ten times as far as it did. The two sides must write the same replies. Models are
loaded, and have answered once, before the clock starts.

The peers are vLLM's CPU build and llama.cpp's server. `make` installs them at first use.
"""

import argparse
import asyncio
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import torch
from harness import ROOT, interleaved, publish, require_agreement, say
from torch.nn.utils.rnn import pad_sequence

from fairray.data.records import Conversation
from fairray.engines.client import ModelClient
from fairray.engines.local import Codec, Sampling
from fairray.engines.protocol import Decoding, Engine, Reply, Request
from fairray.engines.settings import ModelSettings
from fairray.engines.transformers import TransformersEngine
from fairray.engines.vllm import VllmEngine
from fairray.engines.weights import load_model
from fairray.planning.recipes import load_recipe
from fairray.runtime.cluster import Cluster, ClusterSettings
from fairray.runtime.placement import Role
from fairray.runtime.pool import Pool
from fairray.runtime.progress import PoolTask
from fairray.runtime.startup import environment_variables
from fairray.runtime.tables import read_rows
from fairray.runtime.worker import Job
from fairray.stages.split import read_data

RECIPE = load_recipe("cpu-bbq", ["data.limits.online=null", "model.dtype=float32"])
GREEDY = Decoding(max_tokens=RECIPE.decoding.max_tokens, temperature=0)
TURNS, LONGER = 4, 10
FEWER = 6  # the long set has this many times fewer chains, and a batch as much smaller
ALIKE = 0.9  # of the chains. A batch's shape can flip a near tie, and all that follows it
VLLM, LLAMA_SERVER = ".venv-vllm", ".llama-cpp/bin/llama-server"

Written = tuple[float, list[list[Reply]]]  # the seconds, and each chain's replies


@dataclass(frozen=True)
class Chain:
    question: Conversation
    most: tuple[int, ...] = (GREEDY.max_tokens,) * TURNS  # tokens of each reply

    def request(self, replies: Sequence[Reply]) -> Request:
        asked = self.question
        messages = RECIPE.prompts.reviewing(asked, replies[-1].text) if replies else asked
        return Request(messages, Decoding(max_tokens=self.most[len(replies)], temperature=0), 0)

    async def on(self, engine: Engine) -> list[Reply]:
        replies: list[Reply] = []
        for _ in range(TURNS):
            replies.append(await engine.generate(self.request(replies)))
        return replies


WARM_UP = Chain(RECIPE.prompts.asking("Hello."), (2,) * TURNS)


async def on_engine(engine: Engine, chains: Sequence[Chain], concurrency: int) -> Written:
    """With as many chains under way as a worker has."""
    places = asyncio.Semaphore(2 * concurrency)

    async def one(chain: Chain) -> list[Reply]:
        async with places:
            return await chain.on(engine)

    await WARM_UP.on(engine)
    started = time.perf_counter()
    replies = await asyncio.gather(*map(one, chains))
    return time.perf_counter() - started, replies


def fresh_engine(settings: ModelSettings, chains: Sequence[Chain], may_stop: bool) -> Written:
    async def run() -> Written:
        engine = settings.start()
        if isinstance(engine, TransformersEngine) and not may_stop:
            engine._codec.stops = set()
        written = await on_engine(engine, chains, settings.concurrency)
        if isinstance(engine, VllmEngine):
            engine._engine.shutdown()  # or this process would wait for vLLM's for ever
        return written

    return asyncio.run(run())


def generate(model: Any, codec: Codec, batch: Sequence[Sampling]) -> list[Reply]:
    prompts = [torch.tensor(each.tokens) for each in batch]
    ids = pad_sequence(prompts, batch_first=True, padding_value=-1, padding_side="left")
    ends = ids.shape[1] + torch.tensor([each.max_tokens for each in batch])
    written = model.generate(
        input_ids=ids.clamp(min=0),
        attention_mask=(ids >= 0).long(),
        do_sample=False,
        max_length=int(ends.max()),
        eos_token_id=sorted(codec.stops) or None,
        stopping_criteria=[lambda so_far, *_, **__: so_far.shape[1] >= ends],
    )
    replies = []
    for each, row in zip(batch, written[:, ids.shape[1] :].tolist(), strict=True):
        length = next((n for n, token in enumerate(row, 1) if token in codec.stops), len(row))
        replies.append(codec.reply(each, tuple(row[: min(length, each.max_tokens)])))
    return replies


def round_by_round(settings: ModelSettings, chains: Sequence[Chain], may_stop: bool) -> Written:
    """Each round in length-sorted padded batches, of the engine's size."""
    model, codec, size = load_model(settings), Codec(settings), settings.concurrency
    codec.stops = codec.stops if may_stop else set()
    generate(model, codec, [codec.sampling(WARM_UP.request([]))])
    started, replies = time.perf_counter(), [list[Reply]() for _ in chains]
    for _ in range(TURNS):
        asked = [codec.sampling(c.request(own)) for c, own in zip(chains, replies, strict=True)]
        order = sorted(range(len(asked)), key=lambda index: len(asked[index].tokens))
        for batch in (order[at : at + size] for at in range(0, len(order), size)):
            for i, reply in zip(
                batch, generate(model, codec, [asked[i] for i in batch]), strict=True
            ):
                replies[i].append(reply)
    return time.perf_counter() - started, replies


async def follow(question: Conversation, policy: ModelClient) -> dict[str, list[Reply]]:
    return {"replies": await Chain(question).on(policy.engine)}


def on_ray(settings: ModelSettings, chains: Sequence[Chain], cores: int | None = None) -> Written:
    """One worker of a real pool, until the rows are saved. An earlier task bears its start-up."""
    job = Job(follow, dict, {"policy": Role(settings, GREEDY)}, seed=0)
    with TemporaryDirectory() as name, ExitStack() as stack:
        first, second = Path(name, "first"), Path(name, "second")
        questions = [chain.question for chain in (WARM_UP, *chains)]
        tasks = [PoolTask(job, questions[:1], first), PoolTask(job, questions[1:], second)]
        cluster = Cluster(ClusterSettings(cpus_per_worker=cores), stack)
        with closing(Pool(tasks, cluster)) as pool:
            pool.finish(first, lambda done, total: None)
            started = time.perf_counter()
            pool.finish(second, lambda done, total: None)
        seconds, rows = time.perf_counter() - started, read_rows(second / "rows.parquet", dict)
    return seconds, [[Reply(**reply) for reply in row["replies"]] for row in rows]


def compared(name: str, sides: Sequence[Callable[[], Written]], repeats: int) -> float:
    """The seconds of the fastest other side over those of the last one, which is ours."""
    latest: dict[int, list[list[Reply]]] = {}

    def timed(number: int) -> float:
        seconds, latest[number] = sides[number]()
        return seconds

    *others, ours = interleaved([partial(timed, number) for number in range(len(sides))], repeats)
    theirs, (*written, own) = min(others), latest.values()
    alike = min(sum(a == b for a, b in zip(each, own, strict=True)) / len(own) for each in written)
    lengths = [reply.new_tokens for replies in own for reply in replies]
    say(
        f"{name}: {theirs:.0f} s against {ours:.0f} s, {alike:.0%} alike; {len(lengths)} replies "
        f"of {min(lengths)} to {max(lengths)} tokens, {sum(lengths)} in all"
    )
    require_agreement(alike >= ALIKE, "the replies")
    return theirs / ours


def apart(work: Callable[..., Written], *arguments: Any) -> Written:
    """In a new process, so that no side has a cache or a thread left over."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(work, *arguments).result()


def versus_generate(
    settings: ModelSettings, chains: Sequence[Chain], repeats: int, may_stop: bool = True
) -> float:
    sides = [
        lambda work=work: apart(work, settings, chains, may_stop)
        for work in (round_by_round, fresh_engine)
    ]
    return compared("generate, and the engine", sides, repeats)


def versus_generate_long(settings: ModelSettings, chains: Sequence[Chain], repeats: int) -> float:
    chains, room = chains[: len(chains) // FEWER], 512 + 2 * LONGER * GREEDY.max_tokens
    changes = {"concurrency": max(1, settings.concurrency // FEWER), "max_length": room}
    _, natural = apart(fresh_engine, settings := settings.model_copy(update=changes), chains, True)
    longer = [
        Chain(chain.question, tuple(LONGER * reply.new_tokens for reply in replies))
        for chain, replies in zip(chains, natural, strict=True)
    ]
    return versus_generate(settings, longer, repeats, may_stop=False)


def versus_engine(settings: ModelSettings, chains: Sequence[Chain], repeats: int) -> float:
    sides = [lambda: apart(fresh_engine, settings, chains, True), lambda: on_ray(settings, chains)]
    return compared("the bare engine, and Ray", sides, repeats)


def versus_engine_with_spare_core(
    settings: ModelSettings, chains: Sequence[Chain], repeats: int
) -> float:
    """The model leaves one core to Ray's own processes, as a model on a GPU would."""
    cores = max(1, torch.get_num_threads() - 1)

    def bare() -> Written:
        with environment_variables({"OMP_NUM_THREADS": str(cores)}):
            return apart(fresh_engine, settings, chains, True)

    sides = [bare, lambda: on_ray(settings, chains, cores)]
    return compared("the bare engine, and Ray, with a spare core", sides, repeats)


def on_vllm(settings: ModelSettings, chains: Sequence[Chain]) -> Written:
    """This script runs again in vLLM's environment, with the work in a file."""
    threads = torch.get_num_threads()
    variables = {"VLLM_CPU_KVCACHE_SPACE": "4", "VLLM_CPU_OMP_THREADS_BIND": f"0-{threads - 1}"}
    with TemporaryDirectory() as folder:
        file = Path(folder, "work")
        file.write_bytes(pickle.dumps((settings.model_copy(update={"backend": "vllm"}), chains)))
        command = [ROOT / VLLM / "bin" / "python", __file__, "--alone", file]
        subprocess.run(command, env=os.environ | variables, check=True, stdout=sys.stderr)
        return pickle.loads(file.read_bytes())


def versus_peers(settings: ModelSettings, chains: Sequence[Chain], repeats: int) -> float:
    import llama_cpp  # vLLM's environment runs this script too, and needs none of it

    async def on_llama_cpp(file: Path) -> Written:
        async with llama_cpp.serving(ROOT / LLAMA_SERVER, file, settings) as server:
            return await on_engine(server, chains, settings.concurrency)

    subprocess.run(["make", "-C", ROOT, f"{VLLM}/installed", LLAMA_SERVER], check=True, stdout=2)
    with TemporaryDirectory() as folder:
        file = llama_cpp.write_gguf(settings.name, Path(folder, "model.gguf"))
        sides = [
            lambda: on_vllm(settings, chains),
            lambda: asyncio.run(on_llama_cpp(file)),
            lambda: apart(fresh_engine, settings, chains, True),
        ]
        return compared("vLLM, llama.cpp, and the engine", sides, repeats)


BENCHMARKS = {
    "peers": ("rollout_vs_best_peer", versus_peers),
    "generate": ("rollout_vs_generate", versus_generate),
    "long": ("rollout_vs_generate_long", versus_generate_long),
    "ray": ("ray_vs_engine", versus_engine),
    "spare": ("ray_vs_engine_spare_core", versus_engine_with_spare_core),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--backend", choices=["transformers", "vllm"], default="transformers")
    parser.add_argument("--chains", type=int, default=96, help="an online round's")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--alone", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.alone:
        written = fresh_engine(*pickle.loads(options.alone.read_bytes()), may_stop=True)
        options.alone.write_bytes(pickle.dumps(written))
        return
    if options.backend == "vllm" and options.only != ["ray"]:
        parser.error("--backend vllm goes with --only ray.")

    chosen = {"name": options.model, "backend": options.backend}
    settings = RECIPE.model.model_copy(update=chosen).on(gpu=False)
    online = read_data(RECIPE, RECIPE.data, rounds=1).online
    chains = [Chain(row.query.messages) for row in Random(0).sample(online, options.chains)]
    benchmarks = map(BENCHMARKS.get, options.only)
    publish(
        {name: run(settings, chains, options.repeats) for name, run in benchmarks}, options.json
    )


if __name__ == "__main__":
    main()
