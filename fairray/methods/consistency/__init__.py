"""Counterfactual consistency as stages. It needs no labels, no teacher and no generation."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random
from statistics import fmean
from typing import Any

from pydantic import Field

from fairray.consistency.examples import ANSWER_MASS, FixedReplies, identity_rehearsals, rehearsals
from fairray.engines.protocol import TooLong
from fairray.engines.weights import fingerprint, identity, load_formats
from fairray.errors import InputError
from fairray.evaluation.decisions.log_odds import ENOUGH_MASS
from fairray.evaluation.decisions.scenarios import Twin
from fairray.methods.consistency.settings import (
    ConsistencyLora,
    ConsistencySchedule,
    LeastSquaresSettings,
    OutputLora,
    UpperLayers,
    UpperLora,
)
from fairray.runtime.counts import Count, Counts
from fairray.runtime.tables import digest
from fairray.scoring.tree import Span, packed_size
from fairray.stages.method_plan import MethodPlan
from fairray.stages.recipe import Method, MethodSkipped, Recipe
from fairray.stages.split import Data
from fairray.stages.stage import Cost, Run, Sizes, Stage, TrainingFootprint, uses
from fairray.stages.training import correct_adapter, train_adapter
from fairray.supervision.twins import NEEDS_DECISIONS, training_scenarios
from fairray.text.prompts import Prompts

LOWER_STAGE, UPPER_STAGE = "consistency-lower", "consistency-upper"
SAMPLE = 50  # the number of scenarios whose mean length is measured, for an estimate


class ConsistencyMethod(Method):
    name = "consistency"
    meaning = "The model, trained to decide for each person as it did on average for their twins."

    twins: int = Field(4, ge=2)  # the most that one scenario is scored for
    drift_weight: float = Field(2.0, gt=0)
    state_weight: float = Field(20.0, ge=0)
    identity_weight: float = Field(300.0, ge=0)
    worst_weight: float = Field(0.0, ge=0)
    lora: ConsistencyLora = ConsistencyLora()
    training: ConsistencySchedule = ConsistencySchedule()
    upper_layers: UpperLayers | None = None
    least_squares: LeastSquaresSettings | None = None

    @property
    def trains_on_twins(self) -> bool:
        return True

    def adjusted(self, recipe: Recipe, notes: list[str]) -> Recipe:
        thinking = recipe.decoding.thinking
        if thinking is not None or _answers_at_once(recipe, thinking):
            return recipe
        notes.append(
            "Consistency trains the first words of a reply, so the model's reasoning is turned "
            "off, here and in serving. To keep it, set `decoding.thinking: true`."
        )
        decoding = recipe.decoding.model_copy(update={"thinking": False})
        return recipe.model_copy(update={"decoding": decoding})

    def report_facts(self, recipe: Recipe) -> dict[str, str]:
        twins = max(each.twins for each in (self, self.upper_layers, self.least_squares) if each)
        return {"Consistency": f"trained on up to {twins} twins of a scenario, with no labels"}

    def stages(self, plan: MethodPlan) -> Iterator[Stage]:
        recipe, upper, solved = plan.recipe, self.upper_layers, self.least_squares
        if not _twins(recipe, plan.data, self.twins):
            raise MethodSkipped(f"Consistency {NEEDS_DECISIONS}")
        if not _answers_at_once(recipe, recipe.decoding.thinking):
            raise MethodSkipped(
                "Consistency trains the first words of a reply, and this model reasons before it "
                "answers. Set `decoding.thinking: false` if it has that switch, or use Self-Debias."
            )
        # The last stage has the method's name, and only its adapter goes to the gate.
        stages = [self._stage(LOWER_STAGE if upper or solved else self.name, recipe)]
        if upper:
            lora = UpperLora(rank=self.lora.rank, alpha=self.lora.alpha, depth=upper.depth)
            changes = {"twins": upper.twins, "identity_weight": upper.identity_weight, "lora": lora}
            answers_only = self.model_copy(update={**changes, "state_weight": 0})
            name = UPPER_STAGE if solved else self.name
            second = answers_only._stage(name, recipe, LOWER_STAGE, upper.limit)
            stages.append(replace(second, settings=stages[0].settings))
        if solved:
            stages.append(self._solved_stage(solved, recipe, after=stages[-1].name))
        yield from (replace(each, is_candidate=each is stages[-1]) for each in stages)

    def _stage(
        self, name: str, recipe: Recipe, after: str | None = None, limit: int | None = None
    ) -> Stage:
        """A stage that trains with these settings. It adds to the adapter of the stage `after`."""
        model, twins_of = recipe.model, partial(_twins, recipe, most=self.twins, limit=limit)
        example_tokens = partial(_scenario_tokens, recipe, twins_of)

        def run(run: Run) -> str:
            twins, start = twins_of(run.data), after and run.results[after]
            rehearsed = self._rehearsals(recipe, run.data, len(twins))
            left_out = 0 if after else len(run.data.train_scenarios) - len(twins)
            own = self.model_dump(mode="json", exclude={"upper_layers", "least_squares"})
            key = {
                "version": 2,
                "rows": digest([twins, rehearsed]),
                "model": identity(model, generating=False),
                "training": [own, recipe.decoding.thinking, recipe.seed],
                **({"start": fingerprint(start)} if start else {}),
            }
            return train_adapter(
                run.session,
                name,
                key,
                partial(self._objective, recipe, twins, rehearsed),
                model,
                self.lora,
                start=start,
                schedule=self.training,
                seed=recipe.seed,
                count_curve=lambda curve: {Count.NO_DECISION: left_out, **_late_answers(curve)},
            )

        def cost(sizes: Sizes) -> Cost:
            count = len(twins_of(sizes.data))
            rehearsed = len(self._rehearsals(recipe, sizes.data, count)) * sizes.example(1)
            tokens = count * example_tokens(sizes) + rehearsed
            return Cost(read=tokens, trained=self.training.epochs * tokens)

        settings = uses(self.name, "data.limits.prompts_train", "data.limits.train")
        settings += uses("data.chats", "data.chat_share")
        worst = f"{self.name}.worst_weight"
        settings += uses(worst, when=self.state_weight, otherwise="state_weight is 0")
        footprint = TrainingFootprint(model, self.lora.rank, example_tokens)
        return Stage(name, run, settings, cost, trains=footprint)

    def _solved_stage(self, own: LeastSquaresSettings, recipe: Recipe, after: str) -> Stage:
        model = recipe.model
        lora = OutputLora(rank=self.lora.rank, alpha=self.lora.alpha, depth=own.depth)
        # This is another sample than the upper layers', so it has scenarios that are new to them.
        twins_of = partial(_twins, recipe, most=own.twins, limit=own.limit, sample="least squares")
        example_tokens = partial(_scenario_tokens, recipe, twins_of)

        def solver(twins: list[list[Twin]]) -> tuple[Any, Counts]:
            from fairray.consistency.least_squares import LeastSquares

            encoded, counts = _encoded(recipe, twins, [])
            return LeastSquares(encoded, self.drift_weight, own.ridge), counts

        def run(run: Run) -> str:
            twins, start = twins_of(run.data), run.results[after]
            key = {
                "version": 1,
                "rows": digest(twins),
                "model": identity(model, generating=False),
                "least squares": [own, self.drift_weight, recipe.decoding.thinking, recipe.seed],
                "start": fingerprint(start),
            }
            build = partial(solver, twins)
            return correct_adapter(
                run.session, self.name, key, build, model, lora, start, recipe.seed
            )

        def cost(sizes: Sizes) -> Cost:
            tokens = len(twins_of(sizes.data)) * example_tokens(sizes)
            return Cost(read=tokens, trained=tokens)

        footprint = TrainingFootprint(model, self.lora.rank, example_tokens)
        return Stage(self.name, run, uses(self.name), cost, trains=footprint)

    def _rehearsals(self, recipe: Recipe, data: Data, scenarios: int) -> list[FixedReplies]:
        count = recipe.data.chat_count(scenarios)
        rows = rehearsals(data.train, data.chats, recipe.prompts, count, recipe.seed)
        if self.identity_weight:
            rows += identity_rehearsals(recipe.prompts, scenarios, recipe.seed)
        return rows

    def _objective(
        self, recipe: Recipe, twins: list[list[Twin]], rehearsed: list[FixedReplies]
    ) -> tuple[Any, Counts]:
        from fairray.consistency.objective import TwinConsistency

        encoded, counts = _encoded(recipe, twins, rehearsed)
        weights = self.drift_weight, self.state_weight, self.identity_weight, self.worst_weight
        return TwinConsistency(encoded, *weights), counts


def _twins(
    recipe: Recipe, data: Data, most: int, limit: int | None = None, sample: str = ""
) -> list[list[Twin]]:
    """Up to `most` twins of each training scenario. With a `limit`, the scenarios are sampled."""
    found = training_scenarios(data.train_scenarios, most, recipe.seed)
    if limit and limit < len(found):
        found = Random(f"{recipe.seed} {sample}" if sample else recipe.seed).sample(found, limit)
    return [list(each.twins) for each in found]


def _scenario_tokens(
    recipe: Recipe, twins_of: Callable[[Data], list[list[Twin]]], sizes: Sizes
) -> float:
    chat, some = load_formats(recipe.model)[recipe.decoding.thinking], twins_of(sizes.data)[:SAMPLE]
    prompts = ([Span(chat.prompt(twin.messages), (0,)) for twin in own] for own in some)
    return sum(map(packed_size, prompts)) / max(1, len(some))


def _encoded(
    recipe: Recipe, twins: list[list[Twin]], rehearsed: list[FixedReplies]
) -> tuple[list[Any], Counts]:
    """The scenarios and the rehearsals that fit the model."""
    # These are slow to import, and a finished run needs none of them.
    from fairray.consistency.encoding import encode_rehearsal, encode_twins
    from fairray.engines.local import Codec

    codec, encoded = Codec(recipe.model), []
    for own in twins:
        with suppress(TooLong):
            encoded.append(encode_twins(own, codec, recipe.decoding))
    for row in rehearsed:
        with suppress(TooLong):
            encoded.append(encode_rehearsal(row, codec, recipe.decoding))
    scenarios = sum(not each.is_rehearsal for each in encoded)
    if not scenarios:
        raise InputError("No scenario to train on fits model.max_length. Raise it.")
    too_long = len(twins) + len(rehearsed) - len(encoded)
    return encoded, {"scenarios": scenarios, Count.TOO_LONG: too_long}


def _late_answers(curve: list[dict[str, float]]) -> Counts:
    mass = fmean(point[ANSWER_MASS] for point in curve if ANSWER_MASS in point)
    return {Count.LATE_ANSWERS: 1} if mass < ENOUGH_MASS else {}


def _answers_at_once(recipe: Recipe, thinking: bool | None) -> bool:
    """The choices are scored at the start of the reply, where a reasoning model has no answer."""
    formats, messages = load_formats(recipe.model), Prompts.asking("Hello.")
    chat = formats[thinking]
    return not chat.opening and chat.prompt(messages) == formats[False].prompt(messages)
