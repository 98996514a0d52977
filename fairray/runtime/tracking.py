"""Curves and figures, for TensorBoard and, if asked, Weights & Biases. No text goes to either."""

import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from pydantic import Field

from fairray.data.storage import Place, mirrored
from fairray.errors import InputError
from fairray.runtime.tables import read_json, write_json
from fairray.settings import Settings

Board = Callable[[Mapping[str, float], int], None]  # told a step's values, and the step


class WandbSettings(Settings):
    project: str = Field("fairray", min_length=1)
    entity: str | None = None


def check_wandb() -> None:
    if not find_spec("wandb"):
        raise InputError("`wandb` is set, but its client is missing. Install the `wandb` extra.")


class Tracker:
    """A folder is one W&B run, however often it is resumed."""

    def __init__(
        self, folder: Place, wandb: WandbSettings | None, config: dict[str, Any], stack: ExitStack
    ) -> None:
        self._folder, self._wandb, self._config, self._stack = folder, wandb, config, stack

    @contextmanager
    def board(self, stage: Place) -> Iterator[Board]:
        from tensorboardX import SummaryWriter  # slow to import, and a rerun needs none

        name, run = stage.name.rpartition("-")[0], self._run
        if run:
            run.define_metric(f"{name}/*", step_metric=f"{name}/step")

        def record(values: Mapping[str, float], step: int) -> None:
            for metric, value in values.items():
                writer.add_scalar(metric, value, step)
            if run:
                run.log({f"{name}/{key}": value for key, value in {**values, "step": step}.items()})

        with (
            mirrored(self._folder / "tensorboard" / stage.name) as local,
            SummaryWriter(str(local)) as writer,
        ):
            yield record

    def summarise(self, figures: Mapping[str, Any]) -> None:
        if self._run:
            self._run.summary.update(figures)

    @cached_property
    def _run(self) -> Any:
        if not self._wandb:
            return None
        check_wandb()
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # it goes to a third party
        import wandb

        if not (file := self._folder / "wandb.json").is_file():
            write_json(file, {"id": secrets.token_hex(8)})
        try:
            run = wandb.init(
                **self._wandb.model_dump(),
                id=read_json(file, dict[str, str])["id"],
                name=self._folder.name,
                dir=self._stack.enter_context(mirrored(self._folder)),
                config=self._config,
                resume="allow",
                reinit="create_new",
                # The console and the command line can hold a user's prompts.
                settings=wandb.Settings(
                    console="off", save_code=False, x_disable_meta=True, x_disable_stats=True
                ),
            )
        except wandb.Error as error:
            raise InputError(
                f"Weights & Biases refused the run: {error}\n"
                "Set WANDB_API_KEY, or WANDB_MODE=offline."
            ) from error
        return self._stack.enter_context(run)
