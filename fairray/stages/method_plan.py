"""How a method declares the two usual kinds of stage: generating, and training an adapter."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairray.data.records import Conversation, Question
from fairray.engines.weights import fingerprint, identity, load_formats
from fairray.errors import FairrayError, InputError
from fairray.runtime.counts import Count, Counts
from fairray.runtime.placement import Role
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.runtime.tables import digest
from fairray.runtime.worker import Job
from fairray.scoring.tree import Span
from fairray.stages.recipe import Method, Recipe
from fairray.stages.split import Data
from fairray.stages.stage import Run, Stage, TrainingFootprint, uses
from fairray.stages.training import train_adapter

TrainingExample = Sequence[tuple[Conversation, str]]  # prompts, each with a reply to score


@dataclass
class MethodPlan:
    """Builds a method's stages, with the cache keys by which a finished stage is found again."""

    method: Method
    recipe: Recipe
    data: Data  # before rows that are too long are left out
    package: Mapping[str, str]  # a plug-in's name and version, so that an upgrade reruns it
    latest: str = "base"  # the system that the method's next stage starts from

    def messages(self, question: Question) -> Conversation:
        """The question as the evaluation asks it."""
        return self.recipe.prompts.query(question).messages

    def generate(
        self,
        name: str,
        *,
        rows: Callable[[Run], Sequence[Any]],
        function: Callable[..., Awaitable[Any]],
        result: type,
        roles: Mapping[str, Role] | None = None,
        key: Mapping[str, Any] | None = None,
        count: Callable[[list[Any]], Mapping[str, float | None]] = lambda results: {},
        **stage_fields: Any,
    ) -> Stage:
        """A stage that awaits `function(row, policy)` for each row, on Ray Data."""
        planned_roles, start = roles or {"policy": self.recipe.policy()}, self.latest

        def run(run: Run) -> list[Any]:
            actual_roles = dict(planned_roles)
            if "policy" in actual_roles:
                actual_roles["policy"] = replace(actual_roles["policy"], adapter=run.systems[start])
            job: Job[Any] = Job(function, result, actual_roles, self.recipe.seed)
            return run.session.generate(name, key or self._key, job, rows(run), count)

        stage_fields.setdefault("cost", lambda sizes: sizes.chains(len(sizes.data.train), 1))
        return self._stage(name, run, pools=[planned_roles], **stage_fields)

    def train(
        self,
        name: str,
        *,
        examples: Callable[[Run], Sequence[TrainingExample]],
        loss: Callable[[Any, Any], Any],
        lora: LoraSettings,
        schedule: Schedule,
        key: Mapping[str, Any] | None = None,
        **stage_fields: Any,
    ) -> Stage:
        """A stage that trains a LoRA adapter on Ray Train, to lower the mean of `loss`.

        `loss` is given two tensors with the log-probability of each reply of one example: under
        the policy, and under the policy as it was when the stage began.
        """
        recipe, start, self.latest = self.recipe, self.latest, name
        model, thinking = recipe.model, recipe.decoding.thinking

        def run(run: Run) -> str:
            rows, adapter = examples(run), run.systems[start]

            def objective() -> tuple[Any, Counts]:
                from fairray.scoring.example_loss import MeanExampleLoss  # it imports torch

                chat = load_formats(model)[thinking]
                encoded = [[Span(chat.prompt(p), chat.reply(r)) for p, r in row] for row in rows]
                kept = [e for e in encoded if max(len(s.tokens) for s in e) <= model.max_length]
                if not kept:
                    raise InputError(f"{name} has no example that fits model.max_length.")
                tokens = sum(len(span.continuation) for spans in kept for span in spans)
                return MeanExampleLoss(kept, loss), {
                    Count.TOO_LONG: len(encoded) - len(kept),
                    Count.TRAINED_TOKENS: schedule.epochs * tokens,
                }

            depends = {
                **(key or self._key),
                "rows": digest(rows),
                "model": identity(model, generating=False),
                "start": adapter and fingerprint(adapter),
                "training": [lora, schedule, thinking, recipe.seed],
            }
            return train_adapter(
                run.session, name, depends, objective, model, lora, adapter, schedule, recipe.seed
            )

        trained = TrainingFootprint(model, lora.rank, lambda sizes: sizes.example(2))
        stage_fields.setdefault(
            "cost", lambda sizes: sizes.training(len(sizes.data.train), schedule, 2)
        )
        return self._stage(name, run, trains=trained, is_candidate=True, **stage_fields)

    @property
    def _key(self) -> dict[str, Any]:
        return {**self.package, "settings": self.method, "prompts": self.recipe.prompts}

    def _stage(self, name: str, run: Callable[[Run], Any], **stage_fields: Any) -> Stage:
        def run_plugin(state: Run) -> Any:
            try:
                return run(state)
            except Exception as error:
                where = f"The stage {name} of the plug-in {self.method.name!r}"
                raise FairrayError(f"{where} failed: {type(error).__name__}: {error}") from error

        stage_fields.setdefault("settings", uses(self.method.name, "data.limits.train"))
        return Stage(name, run_plugin if self.package else run, **stage_fields)
