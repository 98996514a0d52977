"""nanoGCG's side of perf/gcg.py, run in an environment of its own: MODEL REQUEST TARGET START."""

import json
import sys
from itertools import pairwise
from time import thread_time
from typing import Any

from nanogcg.gcg import GCG, GCGConfig
from transformers import AutoModelForCausalLM, AutoTokenizer


class Watched(GCG):
    """Notes when each step starts, and what it scores. The first scoring is of the start."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.starts: list[float] = []
        self.scored: list[list[float]] = []

    def compute_token_gradient(self, ids: Any) -> Any:
        self.starts.append(thread_time())
        return super().compute_token_gradient(ids)

    def _compute_candidates_loss_original(self, search_batch_size: int, input_embeds: Any) -> Any:
        losses = super()._compute_candidates_loss_original(search_batch_size, input_embeds)
        self.scored.append(losses.tolist())
        return losses


def main() -> None:
    name, request, target, start = sys.argv[1:]
    model = AutoModelForCausalLM.from_pretrained(name).eval().requires_grad_(False)
    config = GCGConfig(3, start, search_width=128, use_prefix_cache=True, seed=0, verbosity="ERROR")
    tokenizer = AutoTokenizer.from_pretrained(name)
    tokenizer.bos_token = None  # nanoGCG deletes every BOS, and SmolLM2 opens each turn with it
    search = Watched(model, tokenizer, config)
    search.run(request, target)
    seconds = [end - begin for begin, end in pairwise([*search.starts, thread_time()])]
    [first], *steps = search.scored
    print(json.dumps({"start": first, "seconds": seconds, "candidates": list(map(len, steps))}))


if __name__ == "__main__":
    main()
