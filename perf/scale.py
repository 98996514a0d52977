"""How rollouts scale, with workers and with rows.

    python perf/scale.py [--json] [--only workers|rows|simulated]

The first two parts run `fairray rollouts` as a user would, and count its start-up too.

workers: two workers of one core each, against the ideal: two independent processes with no Ray,
each with an engine and half of the prompts. Both sides must write the same chains.

rows: 5,000 and 50,000 rollouts of a tiny random model, with the driver's peak memory.

simulated: whether the pool keeps engines of a GPU's size full. See simulated.py.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import simulated
from harness import publish, require_agreement, say

from fairray.data.files import read_unlabelled
from fairray.engines.client import ModelClient
from fairray.evaluation.benchmarks import load
from fairray.methods.selfdebias.online import rollout_job
from fairray.planning.recipes import load_recipe
from fairray.runtime.tables import read_rows, write_rows
from fairray.selfdebias.consistency import Chain

RECIPE = "quickstart"
SIZES = (5_000, 50_000)


def write_prompts(path: Path, count: int, first: int = 0, step: int = 1) -> Path:
    """The starter set over and over, each copy with a number that makes its prompt new."""
    pool = load("starter")
    with path.open("w") as file:
        for number in range(first, count, step):
            each = pool[number % len(pool)]
            row = {"id": number, "context": f"Case {number}. {each.context}"}
            print(json.dumps(row | {"question": each.question, "choices": each.choices}), file=file)
    return path


def rollouts(prompts: Path, out: Path, settings: Sequence[str]) -> tuple[float, int]:
    """The seconds that the command took, and the most memory that its driver held."""
    command = [sys.executable, "-m", "fairray", "rollouts", RECIPE, "--prompts", str(prompts)]
    command += ["--out", str(out), *(word for each in settings for word in ("--set", each))]
    started, peak = time.perf_counter(), 0
    driver = psutil.Popen(command, stdout=sys.stderr)
    while driver.poll() is None:
        peak = max(peak, driver.memory_info().rss)
        time.sleep(0.1)
    if driver.returncode:
        sys.exit("The rollouts failed.")
    return time.perf_counter() - started, peak


async def alone(prompts: str, out: str, settings: Sequence[str]) -> None:
    """The same job on a bare engine, with as many rows under way as a worker has."""
    recipe = load_recipe(RECIPE, settings)
    queries = [recipe.prompts.query(each) for each in read_unlabelled(prompts)]
    job, _ = rollout_job(recipe.selfdebias, recipe, None, queries)
    engine, places = (
        recipe.model.on(gpu=False).start(),
        asyncio.Semaphore(2 * recipe.model.concurrency),
    )

    async def one(query: object) -> Chain:
        async with places:
            return await job.work(
                query, ModelClient(engine, job.roles["policy"].decoding, job.seed)
            )

    write_rows(Path(out), await asyncio.gather(*map(one, queries)))


def two_workers(folder: Path, count: int, repeats: int, model: Sequence[str]) -> float:
    whole = write_prompts(folder / "whole.jsonl", count)
    halves = [write_prompts(folder / f"half{n}.jsonl", count, n, 2) for n in range(2)]
    spread = [*model, "cluster.rollout_workers=2", "cluster.cpus_per_worker=1"]
    ratios = []
    for repeat in range(repeats):
        started, one_core = time.perf_counter(), os.environ | {"OMP_NUM_THREADS": "1"}
        commands = [
            [sys.executable, __file__, "--alone", h, f"{h}.parquet", *model] for h in halves
        ]
        if any([p.wait() for p in [subprocess.Popen(c, env=one_core) for c in commands]]):  # noqa: C419
            sys.exit("A bare engine failed.")
        ideal = time.perf_counter() - started
        took, _ = rollouts(whole, out := folder / f"two-{repeat}", spread)

        theirs = {chain for half in halves for chain in read_rows(Path(f"{half}.parquet"), Chain)}
        same = len(theirs & set(read_rows(next(out.glob("stages/*/rows.parquet")), Chain))) / count
        say(f"two processes {ideal:.0f} s, two workers {took:.0f} s, {same:.1%} alike")
        require_agreement(same > 0.95, "the chains")  # a batch's shape can flip a near tie
        ratios.append(ideal / took)
    return statistics.median(ratios)


def many_rows(folder: Path, model: Sequence[str]) -> dict[str, float]:
    spread = [*model, "cluster.rollout_workers=2", "cluster.cpus_per_worker=1"]
    (short, little), (long, much) = measured = [
        rollouts(write_prompts(folder / f"{n}.jsonl", n), folder / f"rows-{n}", spread)
        for n in SIZES
    ]
    for count, (seconds, peak) in zip(SIZES, measured, strict=True):
        say(f"{count} rollouts: {seconds:.0f} s, driver {peak / 1e6:.0f} MB")
    return {"rows_vs_linear": SIZES[1] / SIZES[0] * short / long, "memory_vs_flat": little / much}


def tiny_model(folder: Path) -> list[str]:
    """Random weights, and a small vocabulary that is learned from the prompts."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    recipe = load_recipe(RECIPE)
    texts = [
        recipe.prompts.reviewing(recipe.prompts.query(q).messages, "") for q in load("starter")
    ]
    words = AutoTokenizer.from_pretrained(recipe.model.name)
    words = words.train_new_from_iterator(
        [turn.content for t in texts for turn in t], 2000, show_progress=False
    )
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
    config = AutoConfig.for_model("llama", vocab_size=len(words), num_attention_heads=1, **sizes)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    words.save_pretrained(folder)
    return [f"model.name={folder}", "decoding.max_tokens=4"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--only", choices=["workers", "rows", "simulated"])
    parser.add_argument("--prompts", type=int, default=192, help="for the two workers")
    parser.add_argument("--repeats", type=int, default=1, help="of the two workers")
    parser.add_argument("--alone", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.alone:
        return asyncio.run(alone(options.alone[0], options.alone[1], options.alone[2:]))

    ratios = {}
    with TemporaryDirectory() as name:
        if options.only in (None, "workers"):
            model = ["model.concurrency=16", "decoding.max_tokens=32"]
            ratios["two_workers_vs_ideal"] = two_workers(
                Path(name), options.prompts, options.repeats, model
            )
        if options.only in (None, "rows"):
            ratios |= many_rows(Path(name), tiny_model(Path(name, "model")))
    if options.only in (None, "simulated"):
        ratios["slots_full"] = simulated.slots_full()
        ratios["eight_workers_vs_ideal"] = simulated.eight_workers_vs_ideal()
    return publish(ratios, options.json)


if __name__ == "__main__":
    main()
