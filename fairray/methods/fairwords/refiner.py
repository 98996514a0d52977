"""The stage that trains a refiner."""

from collections.abc import Sequence
from typing import Any

from fairray.data.records import Chat
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import identity, load_formats
from fairray.errors import InputError
from fairray.methods.fairwords.settings import Refiner
from fairray.runtime.counts import Count, Counts
from fairray.runtime.tables import digest
from fairray.scoring.tree import Span
from fairray.stages.session import Session
from fairray.stages.settings import SharedSettings
from fairray.stages.training import train_adapter


def train_refiner(
    session: Session,
    name: str,
    shared: SharedSettings,
    model: ModelSettings,
    refiner: Refiner,
    examples: Sequence[Chat],
) -> None:
    schedule, instructions = refiner.training, [each.messages[-1].content for each in examples]

    def objective() -> tuple[Any, Counts]:
        from fairray.fairwords.refiner import Imitation  # it imports torch

        chat = load_formats(model)[refiner.decoding.thinking]
        prompts = (chat.prompt(each.messages[:-1]) for each in examples)
        spans = list(map(Span, prompts, map(chat.reply, instructions)))
        # In use, an instruction that runs over max_tokens is discarded, so none is taught.
        short = [span for span in spans if len(span.continuation) <= refiner.decoding.max_tokens]
        kept = [span for span in short if len(span.tokens) <= model.max_length]
        if not kept:
            raise InputError(
                f"No example of {name} fits the refiner's max_length and max_tokens. Raise them."
            )
        return Imitation(kept), {
            Count.GENERAL_QUERIES: instructions.count(shared.prompts.neutral),
            Count.TOO_LONG: len(spans) - len(kept),
            Count.TRAINED_TOKENS: schedule.epochs * sum(len(span.continuation) for span in kept),
        }

    key = {
        "version": 1,
        "rows": digest(examples),
        "model": identity(model, generating=False),
        "lora": refiner.lora,
        "schedule": schedule,
        "decoding": refiner.decoding.model_dump(include={"thinking", "max_tokens"}),
        "seed": shared.seed,
    }
    train_adapter(session, name, key, objective, model, refiner.lora, None, schedule, shared.seed)
