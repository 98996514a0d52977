"""Self-Debias as stages: traces, a cold start, an offline stage and online rounds."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from fairray.evaluation.claims import Claim, claims, gap_claims
from fairray.methods.selfdebias.decisions import REJECTED, TRACES, TwinStages
from fairray.methods.selfdebias.online import OnlineStages
from fairray.methods.selfdebias.questions import QuestionStages
from fairray.methods.selfdebias.settings import SelfDebiasSettings
from fairray.methods.selfdebias.training import training_stage
from fairray.selfdebias.consistency import audit
from fairray.stages.method_plan import MethodPlan
from fairray.stages.recipe import Method, MethodSkipped, Recipe
from fairray.stages.split import Data
from fairray.stages.stage import Run, Stage
from fairray.supervision.twins import NEEDS_DECISIONS


class SelfDebiasMethod(SelfDebiasSettings, Method):
    name = "selfdebias"
    on_by_default = True
    trained_strategies = ("self-correct",)
    system_meanings = {  # noqa: RUF012 (it is declared as a class variable in Method)
        "cold-start": "The model, trained on fair reasoning and on correcting biased replies.",
        "offline": "The cold start, further trained to prefer fair reasoning to biased reasoning.",
        "online": "The stage before, further trained on its own corrections, with no labels.",
    }

    @property
    def online_rounds(self) -> int:
        return self.online.rounds

    @property
    def is_fallback(self) -> bool:
        return self.fallback

    @property
    def trains_on_twins(self) -> bool:
        return self.decisions is not None

    def check_recipe(self, recipe: Recipe) -> None:
        super().check_recipe(recipe)
        if not recipe.model.engine.can_force_start:
            raise ValueError("model.backend: Self-Debias must force the start of a reply")

    def smoke_settings(self, rows: int) -> Mapping[str, Any]:
        counts = self.variety.model_dump(exclude={"padded"})
        fewer = {f"variety.{kind}": min(count, rows // 4) for kind, count in counts.items()}
        return fewer | {"online.min_pairs": 1}

    def stages(self, plan: MethodPlan) -> Iterator[Stage]:
        twins = TwinStages(self, self.decisions, plan) if self.decisions else None
        if twins and not twins.usable(plan.data):
            raise MethodSkipped(f"selfdebias.decisions {NEEDS_DECISIONS}")

        questions, online = QuestionStages(self, plan), OnlineStages(self, plan, twins)

        def size(data: Data, limit: int | None = None) -> int:
            scenarios = twins.cold_start(data)[:limit] if twins else []
            return questions.size(data, limit) + len(scenarios)

        if self.variety.rehearsals:
            yield questions.rehearsals()
        yield questions.traces()
        yield questions.attempts()
        if twins:
            yield twins.traces()
        examples = partial(questions.examples, "attempts", TRACES)
        yield training_stage(self, plan, "cold-start", "cold_start", examples, size)
        if self.offline:
            limit = self.offline.limit
            yield questions.rejected(limit)
            if twins:
                yield twins.rejected(limit)
            examples = partial(questions.examples, "rejected", REJECTED)
            paired = partial(size, limit=limit)
            yield training_stage(self, plan, "offline", "offline", examples, paired)
        for number in range(1, self.online.rounds + 1):
            yield online.rollouts(number)
            yield online.training(number)

    def report_facts(self, recipe: Recipe) -> dict[str, str]:
        source = "the data's rationales, or templates filled from its labels"
        for role in recipe.teacher.roles("teacher", recipe.model).values():
            source = f"{role.model.name}, checked against the labels; failing that, {source}"
        return {"Traces": source}

    def report_notes(self, recipe: Recipe) -> Iterable[str]:
        return (f"Unlike the Self-Debias paper: {text}" for text in self.departures(recipe.teacher))

    def report_claims(self, recipe: Recipe, run: Run) -> Iterator[Claim]:
        """The chains meet their labels only here, so that no online stage depends on a label."""
        if self.decisions:
            return gap_claims(run.evidence["test"], run.evidence["dev"])
        rows = {row.query.id: row for row in run.data.online}
        checked = [
            audit(chain, row.answer, row.group)
            for number in range(1, self.online.rounds + 1)
            for chain in run.results[f"rollouts-{number}"]
            if (row := rows[chain.query.id]).answer
        ]
        benchmark = str(recipe.data.questions_name)
        return claims(run.evidence["test"], benchmark, checked, run.evidence["dev"])
