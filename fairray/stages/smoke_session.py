"""The session of a smoke test. It cuts training short, and tells start-up from work."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from fairray.data.storage import Place
from fairray.engines.client import ModelClient
from fairray.engines.weights import load_formats
from fairray.runtime.counts import Count, Counts
from fairray.runtime.display import Advance
from fairray.runtime.placement import Placement, Role
from fairray.runtime.schedule import Schedule
from fairray.runtime.store import StoredStage
from fairray.runtime.worker import Job
from fairray.stages.session import MapSpec, Session
from fairray.text.prompts import Prompts

STEPS = 3  # the first warms up, and the others are timed
START_UP = "start-"  # the prefix of the stage in which a pool loads its models
FILLER = " the"


class FewSteps(Schedule):
    steps: int = STEPS

    def batches(self, examples: int, seed: int) -> list[list[int]]:
        random, size = Random(seed), min(self.batch_size, examples)
        return [random.sample(range(examples), size) for _ in range(self.steps)]


@dataclass(frozen=True)
class StageTime:
    """Seconds of one stored stage. `work` is what all of the smoke test's rows would take."""

    start_up: float
    work: float
    worker_batches: float = 0  # its rows, in units of what one rollout worker takes on at once
    batch_size: int = 0  # if it trains


@dataclass(frozen=True)
class SmokeSession(Session):
    times: list[StageTime] = field(default_factory=list)
    _schedules: dict[str, FewSteps] = field(default_factory=dict)
    _worker_batches: dict[str, float] = field(default_factory=dict)

    def schedule(self, stage: str, planned: Schedule) -> Schedule:
        kept = planned.model_dump(include=set(FewSteps.model_fields))
        self._schedules[stage] = FewSteps(**kept)
        return self._schedules[stage]

    def map(self, specs: Sequence[MapSpec]) -> dict[str, StoredStage]:
        """The pool first serves one request of the longest length. That counts as start-up."""
        for spec in specs:
            at_once = Placement.of(spec.job.roles, self.cluster.gpu).rows_at_once
            self._worker_batches[spec.name] = len(spec.rows) / at_once
        first = [_longest_requests(specs)] if specs else []
        stored = super().map([*first, *specs])
        return {spec.name: stored[spec.name] for spec in specs}

    def stage(
        self, name: str, depends: Mapping[str, Any], work: Callable[[Place, Advance], Counts]
    ) -> StoredStage:
        moments: list[float] = []

        def timed(folder: Place, advance: Advance) -> Counts:
            def noted(done: int, total: int) -> None:
                moments.append(time.monotonic() - started)
                advance(done, total)

            started = time.monotonic()
            return work(folder, noted)

        stage = super().stage(name, depends, timed)
        self.times.append(self._split_time(stage, moments))
        return stage

    def _split_time(self, stage: StoredStage, moments: Sequence[float]) -> StageTime:
        name, seconds = stage.manifest.name, stage.manifest.seconds
        if name.startswith(START_UP):
            return StageTime(seconds, 0)
        if name in self._worker_batches:
            return StageTime(0, seconds, self._worker_batches[name])
        if name not in self._schedules or len(moments) < 2:
            start_up = moments[0] if moments else 0
            is_solved = Count.LAST_LOSS in stage.manifest.counts  # it takes one example at a time
            return StageTime(start_up, seconds - start_up, batch_size=int(is_solved))
        schedule, examples = self._schedules[name], int(stage.manifest.counts["examples"] or 0)
        step = (moments[-1] - moments[0]) / (len(moments) - 1)
        steps = schedule.epochs * examples / min(schedule.batch_size, examples)
        start_up = max(0, seconds - step * len(moments))
        return StageTime(start_up, step * steps, batch_size=schedule.batch_size)


@dataclass(frozen=True)
class ModelsAsked:
    count: int


def _longest_requests(specs: Sequence[MapSpec]) -> MapSpec:
    """A stage with one row, which fills the context of each model that the pool loads."""
    roles = [role for spec in specs for role in spec.job.roles.values()]
    local = {role.model: role for role in roles if role.model.engine.has_weights}
    named = {f"model {number}": role for number, role in enumerate(local.values())}
    texts = {name: _longest_prompt(role) for name, role in named.items()}
    job = Job(_ask_each, ModelsAsked, named or specs[0].job.roles, specs[0].job.seed)
    return MapSpec(START_UP + specs[0].name, {}, job, [texts])


def _longest_prompt(role: Role) -> str:
    """The text that leaves room for a reply of a few tokens."""
    chat = load_formats(role.model)[role.decoding.thinking]
    frame = len(chat.prompt(Prompts.asking("")) + chat.reply(chat.opening))
    per_filler = len(chat.encode(FILLER * 100)) / 100
    return FILLER * int((role.model.max_length - frame - 4) / per_filler)


async def _ask_each(texts: Mapping[str, str], **clients: ModelClient) -> ModelsAsked:
    for name, text in texts.items():
        await clients[name].generate(Prompts.asking(text))
    return ModelsAsked(len(texts))
