"""The training stages of Self-Debias."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from random import Random
from typing import Any, TypeVar

from fairray.data.records import Chat
from fairray.data.storage import Place, copy_tree, locate
from fairray.engines.weights import fingerprint, identity, load_formats
from fairray.errors import InputError
from fairray.methods.selfdebias.settings import SelfDebiasSettings
from fairray.runtime.counts import Count, Counts
from fairray.runtime.display import Advance
from fairray.runtime.schedule import Schedule
from fairray.runtime.tables import digest
from fairray.selfdebias.example import encode
from fairray.stages.method_plan import MethodPlan
from fairray.stages.session import Session
from fairray.stages.split import Data
from fairray.stages.stage import Cost, Run, Sizes, Stage, TrainingFootprint, uses
from fairray.stages.training import train_adapter

Row = TypeVar("Row")


def training_stage(
    method: SelfDebiasSettings,
    plan: MethodPlan,
    name: str,
    section: str,
    examples: Callable[[Run], Sequence[Any]],
    size: Callable[[Data], int],
) -> Stage:
    """A training stage whose schedule is the recipe's `selfdebias.<section>`.

    The cold start has only the supervised self-correction loss. Later stages add preferences.
    """
    recipe, previous, plan.latest = plan.recipe, plan.latest, name
    model, seed = recipe.model, recipe.seed
    schedule: Schedule = getattr(method, section)
    cold = previous == "base"
    reviews = method.variant.cold_start_reviews or not cold

    def run(run: Run) -> str:
        rows, start = list(examples(run)), run.systems[previous]
        if not method.variant.reasoning:
            rows = [example.without_reasoning() for example in rows]
        chats = run.data.chats + [r.chat for r in run.results.get("rehearsals", ()) if r.whole]
        rows += sample_rows(chats, recipe.data.chat_count(len(rows)), seed, name)

        def objective() -> tuple[Any, Counts]:
            from fairray.selfdebias.step import SelfDebias  # it imports torch

            chat = load_formats(model)[recipe.decoding.thinking]
            encoded = [encode(row, chat, recipe.prompts) for row in rows]
            fits = [each.length <= model.max_length for each in encoded]
            kept = [e if reviews else replace(e, corrected=()) for e in compress(encoded, fits)]
            if not kept:  # examples are never truncated, since half a trace teaches the wrong thing
                raise InputError(f"No example of {name} fits model.max_length. Raise it.")
            return SelfDebias(kept, **method.objective.model_dump()), {
                "pairs": sum(bool(each.suffixes) for each in kept),
                Count.GENERAL_CHATS: sum(isinstance(each, Chat) for each in compress(rows, fits)),
                Count.TOO_LONG: len(encoded) - len(kept),
                Count.TRAINED_TOKENS: schedule.epochs * sum(each.trained_tokens for each in kept),
            }

        key = {
            "version": 1,
            "rows": digest(rows),
            "model": identity(model, generating=False),
            "start": start and fingerprint(start),
            "lora": method.lora,
            "schedule": schedule.model_dump(include=set(Schedule.model_fields)),
            "objective": None if cold else method.objective,
            "thinking": recipe.decoding.thinking,
            "prompts": recipe.prompts.only("review"),
            "seed": seed,
            **({} if reviews else {"reviews": False}),
        }
        return train_adapter(
            run.session, name, key, objective, model, method.lora, start, schedule, seed
        )

    def cost(sizes: Sizes) -> Cost:
        # The fair reply is trained on directly and after an attempt. A pair adds a rejected reply.
        cost = sizes.training(size(sizes.data), schedule, 3 if cold else 4)
        return replace(cost, read=0) if cold else cost

    loss, no_chats = method.objective, "there are no data.chats, and no rehearsals"
    has_chats, preferring = (
        recipe.data.chats or method.variety.rehearsals,
        loss.alpha and not cold,
    )
    settings = [
        *uses(f"selfdebias.{section}", "selfdebias.lora", "data.chats", "prompts.review"),
        *uses("selfdebias.variant.reasoning", "selfdebias.variant.cold_start_reviews"),
        *uses("data.chat_share", when=has_chats, otherwise=no_chats),
        *uses("selfdebias.objective", when=preferring, otherwise="no stage has a preference term"),
    ]
    if not cold:
        settings += uses("selfdebias.objective.alpha")
    if preferring:
        settings += uses(
            "selfdebias.objective.jain_over", when=loss.jain_weight, otherwise="jain_weight is 0"
        )
    trained = TrainingFootprint(model, method.lora.rank, lambda sizes: sizes.example(4))
    return Stage(name, run, settings, cost, trains=trained, is_candidate=True)


def pass_adapter_on(session: Session, name: str, start: str, pairs: int) -> str:
    """Store the adapter unchanged, for a round that has too few pairs to train on."""

    def work(folder: Place, advance: Advance) -> Counts:
        copy_tree(locate(start), folder / "adapter")
        return {"pairs": pairs, Count.PASSED_ON: 1}

    key = {"version": 1, "start": fingerprint(start), "pairs": pairs}
    return str(session.stage(name, key, work).folder / "adapter")


def sample_rows(rows: list[Row], most: int, seed: int, stage: str) -> list[Row]:
    return Random(f"{seed} {stage}").sample(rows, min(most, len(rows)))
