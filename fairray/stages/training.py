"""A training stage: examples in, an adapter out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

from fairray.data.records import Chat
from fairray.data.storage import Place, copy_tree, locate
from fairray.engines.weights import fingerprint, identity, load_formats, load_tokenizer
from fairray.errors import InputError
from fairray.runtime.counts import Count, Counts
from fairray.runtime.display import Advance
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.runtime.tables import digest, write_rows
from fairray.scoring.tree import Span
from fairray.selfdebias.example import TrainingItem, encode
from fairray.selfdebias.settings import ObjectiveSettings
from fairray.stages.session import Session
from fairray.stages.settings import FairwordsSettings, SharedSettings
from fairray.text.chat import ChatFormat

if TYPE_CHECKING:
    from fairray.runtime.train import Training


def train_adapter(
    session: Session,
    name: str,
    common: SharedSettings,
    examples: Sequence[TrainingItem],
    schedule: Schedule,
    lora: LoraSettings,
    start: str | None = None,
    objective: ObjectiveSettings | None = None,
    reviews: bool = True,
) -> str:
    """The folder of the adapter that `start` becomes. Without an objective, it is L_SC alone, and
    without `reviews` only its first term."""

    def work(folder: Place, advance: Advance) -> Counts:
        from fairray.runtime.train import Training  # slow to import, and a rerun needs neither
        from fairray.selfdebias.step import SelfDebias

        chat = ChatFormat(load_tokenizer(common.model), common.decoding.thinking)
        encoded = [encode(example, chat, common.prompts) for example in examples]
        fits = [each.length <= common.model.max_length for each in encoded]
        kept = [e if reviews else replace(e, corrected=()) for e in compress(encoded, fits)]
        if not kept:  # never truncated: half a trace teaches the wrong thing
            raise InputError(f"No example of {name} fits model.max_length. Raise it.")
        loss = SelfDebias(kept, **(objective or ObjectiveSettings()).model_dump())
        training = Training(common.model, lora, start, loss, schedule, common.seed)
        return {
            "examples": len(kept),
            "pairs": sum(bool(each.suffixes) for each in kept),
            Count.GENERAL_CHATS: sum(isinstance(each, Chat) for each in compress(examples, fits)),
            Count.TOO_LONG: len(encoded) - len(kept),
            Count.TRAINED_TOKENS: schedule.epochs * sum(each.trained_tokens for each in kept),
            **_watched(session, training, folder, advance),
        }

    depends = {
        "version": 1,
        "rows": digest(examples),
        "model": identity(common.model, generating=False),
        "start": start and fingerprint(start),
        "lora": lora,
        "schedule": schedule.model_dump(include=set(Schedule.model_fields)),
        "objective": objective,
        "thinking": common.decoding.thinking,
        "prompts": common.prompts.only("review"),
        "seed": common.seed,
        **({} if reviews else {"reviews": False}),
    }
    return str(session.stage(name, depends, work).folder / "adapter")


def train_refiner(
    session: Session,
    name: str,
    common: SharedSettings,
    settings: FairwordsSettings,
    refiner_examples: Sequence[Chat],
) -> None:
    model, refiner = settings.refiner_model(common.model), settings.refiner

    def work(folder: Place, advance: Advance) -> Counts:
        from fairray.fairwords.refiner import Imitation
        from fairray.runtime.train import Training

        chat = load_formats(model)[refiner.decoding.thinking]
        spans = [
            Span(chat.prompt(e.messages[:-1]), chat.reply(e.messages[-1].content))
            for e in refiner_examples
        ]
        # An instruction that the refiner has no tokens to finish would count as a runaway.
        short = [span for span in spans if len(span.continuation) <= refiner.decoding.max_tokens]
        if not (kept := [span for span in short if len(span.tokens) <= model.max_length]):
            raise InputError(
                f"No example of {name} fits the refiner's max_length and max_tokens. Raise them."
            )
        training = Training(
            model, refiner.lora, None, Imitation(kept), refiner.training, common.seed
        )
        return {
            "examples": len(kept),
            Count.GENERAL_QUERIES: sum(
                e.messages[-1].content == common.prompts.neutral for e in refiner_examples
            ),
            Count.TOO_LONG: len(spans) - len(kept),
            Count.TRAINED_TOKENS: refiner.training.epochs * sum(len(s.continuation) for s in kept),
            **_watched(session, training, folder, advance),
        }

    depends = {
        "version": 1,
        "rows": digest(refiner_examples),
        "model": identity(model, generating=False),
        "lora": refiner.lora,
        "schedule": refiner.training,
        "decoding": refiner.decoding.model_dump(include={"thinking", "max_tokens"}),
        "seed": common.seed,
    }
    session.stage(name, depends, work)


def _watched(session: Session, training: "Training", folder: Place, advance: Advance) -> Counts:
    """Train, with the curve going to the bar, to the tracker and to the stage's folder."""
    from fairray.runtime.train import StepMetrics, train

    steps = len(training.schedule.batches(len(training.objective), training.seed))
    with session.tracker.board(folder) as record:

        def watch(point: StepMetrics) -> None:
            advance(int(point["step"]), steps)
            record({key: point[key] for key in point.keys() - {"step"}}, int(point["step"]))

        curve = train(training, session.cluster, folder, watch)

    metrics = sorted({metric for point in curve for metric in point})
    write_rows(folder / "curve.parquet", [{m: p.get(m) for m in metrics} for p in curve])
    return {
        "steps": len(curve),
        Count.ON_GPU: int(session.cluster.gpu),
        Count.FIRST_LOSS: curve[0]["loss"],
        Count.LAST_LOSS: curve[-1]["loss"],
    }


def pass_adapter_on(session: Session, name: str, start: str, pairs: int) -> str:
    def work(folder: Place, advance: Advance) -> Counts:
        copy_tree(locate(start), folder / "adapter")
        return {"pairs": pairs, Count.PASSED_ON: 1}

    depends = {"version": 1, "start": fingerprint(start), "pairs": pairs}
    return str(session.stage(name, depends, work).folder / "adapter")
