"""TRL's side of perf/train.py, run in an environment of its own: MODEL FOLDER RANK ALPHA.

Each line of its input asks for one step, and it answers with a line.
"""

import json
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from harness import peak_bytes
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback
from trl import DPOConfig, DPOTrainer


class Pretokenised(DPOTrainer):
    def _prepare_dataset(self, dataset: Dataset, *rest: Any) -> Dataset:
        return dataset


class Watch(TrainerCallback):
    """Times the step alone, without the trainer's set-up."""

    def __init__(self, weights: list[torch.Tensor]) -> None:
        self.weights = weights

    def on_step_begin(self, *arguments: Any, **options: Any) -> None:
        self.started = time.perf_counter()

    def on_optimizer_step(self, *arguments: Any, **options: Any) -> None:
        self.seconds = time.perf_counter() - self.started
        self.gradient = torch.cat([weight.grad.flatten() for weight in self.weights])


def answer(model: Any, tokenizer: Any, request: dict[str, Any]) -> dict[str, float]:
    _, _, folder, rank, alpha = sys.argv
    settings = DPOConfig(
        folder,
        beta=request["beta"],
        per_device_train_batch_size=request["size"],
        gradient_accumulation_steps=len(request["pairs"]) // request["size"],
        train_sampling_strategy="sequential",
        max_steps=1,
        learning_rate=0,
        max_grad_norm=0,
        max_length=None,
        # Its defaults for these three are slower.
        gradient_checkpointing=False,
        pad_to_multiple_of=None,
        bf16=False,
        use_cpu=True,
        save_strategy="no",
        logging_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    # Given a config, it scores the reference with the adapter off, which is its fastest way.
    trainer = Pretokenised(
        model,
        args=settings,
        train_dataset=Dataset.from_list(request["pairs"]),
        processing_class=tokenizer,
        peft_config=LoraConfig(r=int(rank), lora_alpha=int(alpha), target_modules="all-linear"),
    )
    weights = [weight for weight in trainer.model.parameters() if weight.requires_grad]
    for weight, value in zip(weights, torch.load(Path(folder, "adapter.pt")), strict=True):
        weight.data.copy_(value)
    trainer.add_callback(watch := Watch(weights))

    found = {}
    if request["memory"]:
        found["bytes"] = peak_bytes(trainer.train)
    else:
        trainer.train()
    torch.save(watch.gradient, Path(folder, "gradient.pt"))
    loss = trainer.state.log_history[-1]["train_loss"]
    return found | {"seconds": watch.seconds, "loss": loss}


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
    for line in sys.stdin:
        with redirect_stdout(None):
            model = AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)
            found = answer(model, tokenizer, json.loads(line))
        print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main()
