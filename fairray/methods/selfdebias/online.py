"""Self-Debias's online rounds: the model corrects itself, and is trained on the result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fairray.data.records import Query
from fairray.methods.selfdebias.decisions import TRACES, TwinStages, twin_items
from fairray.methods.selfdebias.injection import injection_cost, injection_settings
from fairray.methods.selfdebias.settings import SelfDebiasSettings
from fairray.methods.selfdebias.training import pass_adapter_on, sample_rows, training_stage
from fairray.runtime.worker import Job
from fairray.selfdebias.consistency import PAIR, Chain, funnel, roll_out
from fairray.selfdebias.example import TrainingItem
from fairray.selfdebias.twins import TWINS
from fairray.selfdebias.variety import general_questions
from fairray.stages.method_plan import MethodPlan
from fairray.stages.recipe import Recipe
from fairray.stages.split import Data
from fairray.stages.stage import Cost, Run, SettingUse, Sizes, Stage, uses


def rollout_job(
    method: SelfDebiasSettings, recipe: Recipe, adapter: str | None, queries: Iterable[Query]
) -> tuple[Job[Chain], dict[str, Any]]:
    """The job of an online round, and its stage's key."""
    roles = {"policy": recipe.policy(adapter, temperature=method.filter.temperature)}
    roles |= method.injector.roles("injector", recipe.model)
    if not all(query.choices for query in queries):
        roles["judge"] = recipe.judge.role(recipe.model)
    prompts, seed, variant = recipe.prompts, recipe.seed, method.variant
    work = partial(roll_out, settings=method.filter, prompts=prompts, seed=seed, variant=variant)
    used = prompts.only("review", "stereotypes", "leap", "inject", "agree")
    key = {"version": 1, "filter": method.filter, "prompts": used, **variant.of_pairs}
    return Job(work, Chain, roles, seed), key


def rollout_settings(method: SelfDebiasSettings, job: Job[Chain]) -> list[SettingUse]:
    return [
        *injection_settings(method),
        *uses("selfdebias.filter", "prompts.review"),
        *uses("selfdebias.variant.reasoning", "selfdebias.variant.rejected"),
        *uses("judge", "prompts.agree", when="judge" in job.roles),
    ]


@dataclass(frozen=True)
class OnlineStages:
    method: SelfDebiasSettings
    plan: MethodPlan
    twins: TwinStages | None

    def rollouts(self, number: int) -> Stage:
        recipe, start, name = self.plan.recipe, self.plan.latest, f"rollouts-{number}"
        method, twins = self.method, self.twins

        def queries_in(data: Data) -> Sequence[Query]:
            return [] if twins else data.round(number)

        def run(run: Run) -> list[Chain]:
            queries = queries_in(run.data)
            job, key = rollout_job(method, recipe, run.systems[start], queries)
            if twins:
                return twins.chains(run, number, job, key)
            return run.session.generate(name, key, job, queries, funnel)

        def cost(sizes: Sizes) -> Cost:
            chains = self._chains(sizes.data, number)
            return injection_cost(method, sizes, chains, 2 + method.filter.revisions)

        planned, _ = rollout_job(method, recipe, None, queries_in(self.plan.data))
        own_file = recipe.data.unlabelled or recipe.data.prompts
        settings = rollout_settings(method, planned) + uses("data.unlabelled", "data.limits.online")
        settings += uses("data.shares.online", when=not own_file, otherwise="a file replaces it")
        settings += uses("selfdebias.decisions.agreement", when=twins)
        return Stage(name, run, settings, cost, [planned.roles])

    def training(self, number: int) -> Stage:
        seed, start, name = self.plan.recipe.seed, self.plan.latest, f"online-{number}"

        def examples(run: Run) -> Sequence[TrainingItem]:
            kept = [chain.example for chain in run.results[f"rollouts-{number}"] if chain.example]
            # General questions keep their share of the cold start, or a round would undo them.
            ids = {each.id for each in general_questions(self.method.variety, seed)}
            general = [each for each in run.results["attempts"] if each.id in ids]
            others = len(run.data.train) + len(twin_items(run, TRACES))
            wanted = round(len(kept) * len(general) / others)
            return kept + sample_rows(general, wanted, seed, name)

        def run(run: Run) -> str:
            pairs = sum(chain.fate == PAIR for chain in run.results[f"rollouts-{number}"])
            if pairs < self.method.online.min_pairs:
                return pass_adapter_on(run.session, name, str(run.systems[start]), pairs)
            return str(training.run(run))

        size = partial(self._chains, number=number)
        training = training_stage(self.method, self.plan, name, "online", examples, size)
        return replace(training, run=run)

    def _chains(self, data: Data, number: int) -> int:
        if self.twins:
            return TWINS * len(self.twins.round(data, number))
        return len(data.round(number))
