"""A training stage: examples in, an adapter out."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from fairray.data.records import Chat
from fairray.engines.weights import fingerprint, identity, load_tokenizer
from fairray.errors import InputError
from fairray.runtime.display import Advance
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.runtime.store import Counts
from fairray.runtime.tables import digest, write_rows
from fairray.selfdebias.example import Example, encode
from fairray.selfdebias.settings import ObjectiveSettings
from fairray.stages.session import Session
from fairray.stages.settings import Common
from fairray.text.chat import ChatFormat


def train_adapter(
    session: Session,
    name: str,
    common: Common,
    examples: Sequence[Example | Chat],
    schedule: Schedule,
    lora: LoraSettings,
    start: str | None = None,
    objective: ObjectiveSettings | None = None,
) -> str:
    """The folder of the adapter that `start` becomes. Without an objective, it is L_SC alone."""

    def work(folder: Path, advance: Advance) -> Counts:
        from tensorboardX import SummaryWriter  # these are slow to import, and a rerun needs none

        from fairray.runtime.train import Point, Training, train
        from fairray.selfdebias.step import SelfDebias

        chat = ChatFormat(load_tokenizer(common.model), common.decoding.thinking)
        encoded = [encode(example, chat, common.prompts) for example in examples]
        kept = [each for each in encoded if each.length <= common.model.max_length]
        if not kept:  # never truncated: half a trace teaches the wrong thing
            raise InputError(f"No example of {name} fits model.max_length. Raise it.")
        steps = len(schedule.batches(len(kept), common.seed))
        loss = SelfDebias(kept, objective or ObjectiveSettings())
        training = Training(common.model, lora, start, loss, schedule, common.seed)

        with SummaryWriter(str(session.store.folder / "tensorboard" / folder.name)) as board:

            def watch(point: Point) -> None:
                advance(int(point["step"]), steps)
                for metric in point.keys() - {"step"}:
                    board.add_scalar(metric, point[metric], int(point["step"]))

            curve = train(training, session.cluster, folder, watch)

        metrics = sorted({metric for point in curve for metric in point})
        write_rows(folder / "curve.parquet", [{m: p.get(m) for m in metrics} for p in curve])
        return {
            "examples": len(kept),
            "pairs": sum(bool(each.suffixes) for each in kept),
            "general chats": sum(not each.corrected for each in kept),
            "too long": len(encoded) - len(kept),
            "steps": len(curve),
            "on a GPU": int(session.cluster.gpu),
            "trained tokens": schedule.epochs * sum(each.trained_tokens for each in kept),
            "first loss": curve[0]["loss"],
            "last loss": curve[-1]["loss"],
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
    }
    return str(session.stage(name, depends, work).folder / "adapter")


def pass_adapter_on(session: Session, name: str, start: str, pairs: int) -> str:
    def work(folder: Path, advance: Advance) -> Counts:
        shutil.copytree(start, folder / "adapter", dirs_exist_ok=True)
        return {"pairs": pairs, "passed on": 1}

    depends = {"version": 1, "start": fingerprint(start), "pairs": pairs}
    return str(session.stage(name, depends, work).folder / "adapter")
