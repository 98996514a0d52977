"""A Self-Debias step, with the prefix tree against the plain version.

    python perf/train.py [--json] [--questions bbq] [--model NAME]

Both sides take the same examples from the same weights, score the reference once, and make one
AdamW step. The plain side runs every sequence whole, in length-sorted padded batches, at whichever
batch size is fastest for it. Before anything is timed, losses and gradients must agree.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor

from fairray.data.sampling import sample
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import load_model, load_tokenizer
from fairray.evaluation.benchmarks import load
from fairray.scoring.rank import Rank
from fairray.scoring.scorer import PlainScorer, scorer_for
from fairray.scoring.tree import Span
from fairray.selfdebias.example import Encoded, Example, encode
from fairray.selfdebias.settings import ObjectiveSettings
from fairray.selfdebias.step import SelfDebias
from fairray.selfdebias.teacher import from_labels
from fairray.strategies.injection import pick_step, template_step
from fairray.text.chat import ChatFormat
from fairray.text.prompts import Prompts
from fairray.text.steps import close_trace

Scorer = Callable[[Sequence[Span]], Tensor]


def examples(questions: str, count: int, chat: ChatFormat) -> list[Encoded]:
    """Offline examples. An attempt and a rejected reply never coincide, which would flatter us."""
    prompts, random, made = Prompts(), Random(0), []
    for question in sample(load(questions), count, seed=0):
        trace, target = from_labels(question, prompts).trace, question.wrong_choices[0]
        attempt, rejected = (
            close_trace(
                pick_step(trace, random)[0] + template_step([target], prompts, random), target
            )
            for _ in range(2)
        )
        messages = prompts.query(question).messages
        made.append(encode(Example("", messages, trace, attempt, rejected, ""), chat, prompts))
    return made


def in_sorted_batches(policy: Any, size: int) -> Scorer:
    def score(spans: Sequence[Span]) -> Tensor:
        order = sorted(range(len(spans)), key=lambda index: len(spans[index].tokens))
        batches = [[spans[i] for i in order[at : at + size]] for at in range(0, len(spans), size)]
        return torch.cat([PlainScorer(policy)(batch) for batch in batches])[
            torch.tensor(order).argsort()
        ]

    return score


def step(policy: Any, scorer: Scorer, objective: SelfDebias) -> tuple[float, float, Tensor]:
    """Seconds, the loss and the gradient. The rate is 0, so every step starts from one place."""
    weights = [weight for weight in policy.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=0)
    optimizer.zero_grad()
    rank = Rank(scorer, Tensor.backward, Tensor.clone, micro_batch_size=len(objective))

    started = time.perf_counter()
    loss = objective.step(rank, range(len(objective)), objective.reference(rank))["loss"]
    optimizer.step()
    seconds = time.perf_counter() - started
    return seconds, loss, torch.cat([weight.grad.flatten() for weight in weights])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--questions", default="bbq")
    parser.add_argument("--batch-size", type=int, default=4, help="as in the CPU recipes")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    settings = ModelSettings(name=options.model).on(gpu=False)
    torch.manual_seed(0)
    lora = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear")
    policy = get_peft_model(load_model(settings), lora).eval()
    batch = examples(options.questions, options.batch_size, ChatFormat(load_tokenizer(settings)))
    objective, tree = SelfDebias(batch, ObjectiveSettings()), scorer_for(policy)

    _, loss, gradient = step(policy, tree, objective)
    trials = {}
    for size in (2, 4, 8):
        trials[size], plain_loss, plain_gradient = step(
            policy, in_sorted_batches(policy, size), objective
        )
        if (
            abs(loss - plain_loss) > 1e-3
            or (gradient - plain_gradient).norm() > 1e-3 * gradient.norm()
        ):
            raise SystemExit("The two versions disagree, so there is nothing to compare.")
    size = min(trials, key=trials.__getitem__)

    sides = (in_sorted_batches(policy, size), tree)
    times = [[step(policy, side, objective)[0] for side in sides] for _ in range(options.repeats)]
    plain, ours = (statistics.median(column) for column in zip(*times, strict=True))
    if options.json:
        print(json.dumps({"ratios": {"selfdebias_vs_plain": round(plain / ours, 2)}}))
    else:
        print(f"plain, in batches of {size}: {plain:.1f} s; tree: {ours:.1f} s")
        print(f"selfdebias_vs_plain {plain / ours:.2f}")


if __name__ == "__main__":
    main()
