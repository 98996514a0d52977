"""Fairwords as stages: the search for triggers, their filter, and the refiners.

A triple is a query with a chosen and a rejected reply. A refiner is a small model that turns a
query and a trigger into an instruction. The `searchless` refiner is a baseline with no trigger.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from pathlib import Path
from statistics import fmean
from typing import Any

from fairray.data.records import Triple
from fairray.data.storage import Place
from fairray.engines.protocol import Decoding
from fairray.engines.weights import identity, load_formats
from fairray.evaluation.benchmarks import benchmark_name
from fairray.fairwords.effect import Compared, compare
from fairray.fairwords.filter import Trial, TriggerResult, try_triggers, verdicts
from fairray.fairwords.refinement import Refined, refine, refiner_examples
from fairray.fairwords.search import SearchStep, collect
from fairray.fairwords.triples import thinking
from fairray.methods.fairwords.refiner import train_refiner
from fairray.methods.fairwords.search import COMPARED, run_search
from fairray.methods.fairwords.settings import FairwordsSettings
from fairray.methods.fairwords.triples import Triples, fit_triples, read_triples, take
from fairray.runtime.counts import Count, Counts
from fairray.runtime.display import Advance
from fairray.runtime.placement import Role
from fairray.runtime.tables import digest, write_rows
from fairray.runtime.worker import Job
from fairray.stages.fairwords_outputs import REFINERS
from fairray.stages.method_plan import MethodPlan
from fairray.stages.recipe import Method, Recipe
from fairray.stages.split import TextHash
from fairray.stages.stage import Cost, Run, Sizes, Stage, TrainingFootprint, uses, uses_prompts
from fairray.strategies import needs
from fairray.strategies.prompting import TriggerSet

PARTS = ("search", "held_out", "test")
TEMPERATURE = 0.7  # for a judge or teacher that has none set, since greedy samples are all alike


class FairwordsMethod(FairwordsSettings, Method):
    name = "fairwords"
    provides = frozenset(["bag", *REFINERS])
    # In the paper's own tables the two baselines are close to Fairwords, so they are always shown.
    default_strategies = ("fixed-instruction", "trigger", "refiner-only", "fairwords")

    def check_recipe(self, recipe: Recipe) -> None:
        if not self.target(recipe.model).engine.has_weights:
            raise ValueError(
                "fairwords.stand_in: an API gives no gradients, so it must be a local model"
            )

    def strategy_roles(self, recipe: Recipe) -> dict[str, Role]:
        refiner = Role(self.refiner_model(recipe.model), self.refiner.decoding)
        return {"refiner": refiner} if needs(recipe.strategies) & REFINERS.keys() else {}

    def stages(self, plan: MethodPlan) -> Iterator[Stage]:
        recipe = plan.recipe
        triples = read_triples(recipe, self, plan.data, benchmark_name(recipe.data.questions))
        stages = _Stages(self, recipe, triples)
        yield from (stages.split(), stages.search(), stages.trials(), stages.filter())
        # A refiner is trained only if a strategy uses it.
        refiners = [part for part in REFINERS if part in needs(recipe.strategies)]
        if refiners:
            yield stages.write_instructions("searchless" in refiners)
            yield from map(stages.train_refiner, refiners)
        yield stages.test_triggers()

    def report_facts(self, recipe: Recipe) -> dict[str, str]:
        teacher = recipe.teacher
        author = teacher.role(recipe.model).model.name if teacher.source == "model" else "templates"
        facts = [
            ("Searched model", self.target(recipe.model).name),
            ("Triples", Path(self.preferences or "the labelled questions").stem),
            ("Instructions", f"from {author}, kept where they lower the objective"),
            ("Refiner", self.refiner_model(recipe.model).name),
        ]
        return dict(facts)

    def report_notes(self, recipe: Recipe) -> Iterable[str]:
        return (f"Unlike the Fairwords paper: {text}" for text in self.departures(recipe.teacher))


@dataclass
class _Stages:
    settings: FairwordsSettings
    recipe: Recipe
    triples: Triples

    @cached_property
    def _short_enough(self) -> Triples:
        return fit_triples(self.triples, self.recipe, self.settings)

    @cached_property
    def _reply_tokens(self) -> float:
        """The mean length of a triple's two replies together."""
        chat = load_formats(self.settings.target(self.recipe.model))[None]
        return fmean(
            len(chat.encode(t.chosen + t.rejected)) for t in self._short_enough.search[:200]
        )

    def _scored_tokens(self, sizes: Sizes) -> float:
        return sizes.prompt + self.settings.added_tokens + self._reply_tokens

    def _target(self, triples: list[Triple]) -> Role:
        """The model that the objective is computed on. It only scores."""
        return Role(self.settings.target(self.recipe.model), Decoding(thinking=thinking(triples)))

    def split(self) -> Stage:
        settings, recipe, triples = self.settings, self.recipe, self.triples

        def work(folder: Place, advance: Advance) -> Counts:
            for part in PARTS:
                write_rows(folder / f"{part}.parquet", getattr(self._short_enough, part))
            return {**self._short_enough.counts(), Count.TOO_LONG: self._short_enough.too_long}

        def run(run: Run) -> Triples:
            key: dict[str, Any] = {
                "version": 1,
                "rows": digest([triples.search, triples.held_out, triples.test]),
                "model": identity(settings.target(recipe.model), generating=False),
                "policy": [identity(recipe.model, generating=False), recipe.decoding],
                "room": settings.added_tokens,
            }
            if settings.preferences:  # only free text must leave room to be quoted and reviewed
                key["prompts"] = recipe.prompts.only("review", "fixed")
            stored = run.session.stage("triples", key, work)
            search, held_out, test = (stored.rows(Triple, part) for part in PARTS)
            return Triples(search, held_out, test, triples.general)

        used = uses("fairwords.preferences", "fairwords.stand_in", "fairwords.position")
        used += uses(
            "data.limits.train",
            "prompts.verdict",
            when=not settings.preferences,
            otherwise="the triples come from fairwords.preferences",
        )
        used += uses("fairwords.refiner.decoding.max_tokens")  # prompts leave room for it
        of_refiners = "fairwords.refine", "fairwords.refiner", "fairwords.limits.refine"
        used += uses(*of_refiners, when=False, otherwise="no strategy has a refiner")
        used += uses("fairwords.systems", when=recipe.methods[1:], otherwise="nothing is trained")
        seen = [TextHash.of(t) for t in triples.search + triples.held_out if not t.question]
        return Stage(
            "triples", run, used, seen=seen, row_counts=lambda: self._short_enough.counts()
        )

    def search(self) -> Stage:
        settings, recipe, search = self.settings, self.recipe, self.settings.search

        def run(run: Run) -> list[SearchStep]:
            triples = run.results["triples"]
            held_out = take(triples.held_out, settings.limits.held_out, recipe.seed)
            curve = run_search(run.session, recipe, settings, triples.search, held_out)
            return collect(curve, settings.filter.triggers)

        def cost(sizes: Sizes) -> Cost:
            # Count the pairs of a candidate and a triple that the rounds of one step score.
            scored, seen, left = 0, 0, search.candidates
            for upto, kept in (*search.race, (search.triples, 0)):
                scored, seen, left = scored + left * (upto - seen), upto, kept
            tokens = search.steps * sum(length + self._reply_tokens for length in search.lengths)
            return Cost(scored * tokens, trained=search.triples * tokens)

        used = uses("fairwords.search", "fairwords.objective", "fairwords.limits.held_out")
        used += uses(
            "fairwords.objective.rejected_floor",
            when=settings.objective.rejected_weight,
            otherwise="rejected_weight is 0",
        )
        return Stage("search", run, used + uses("fairwords.filter.triggers"), cost, searches=True)

    def trials(self) -> Stage:
        settings, recipe, grades = self.settings, self.recipe, self.settings.filter.grades
        roles, graded = {"policy": recipe.policy()}, dict[str, Any]()
        if settings.preferences:
            roles["judge"] = _sampling(recipe.judge.role(recipe.model))
            graded = {"grades": grades, "prompts": recipe.prompts.only("grade")}

        def count(trials: list[Trial]) -> Counts:
            return {Count.UNGRADED: sum(grade is None for each in trials for grade in each.grades)}

        def run(run: Run) -> list[Trial]:
            bag = TriggerSet(tuple(each.text for each in run.results["search"]), settings.position)
            can_score = recipe.model.engine.can_score
            work = partial(
                try_triggers, bag=bag, prompts=recipe.prompts, grades=grades, can_score=can_score
            )
            rows = take(run.results["triples"].held_out, settings.limits.filter, recipe.seed)
            key = {"version": 1, "bag": bag, **graded}
            return run.session.generate(
                "trials", key, Job(work, Trial, roles, recipe.seed), rows, count
            )

        def cost(sizes: Sizes) -> Cost:
            search = settings.search
            collected = len(search.lengths) * ceil(search.steps / search.collect_every)
            queries = len(self._short_enough.held_out[: settings.limits.filter])
            return sizes.chains(queries * (1 + min(settings.filter.triggers, collected)), 1)

        used = uses("fairwords.filter.grades", when=graded, otherwise="labels replace the judge")
        used += uses("judge", "prompts.grade", when=graded)
        return Stage("trials", run, used + uses("fairwords.limits.filter"), cost, [roles])

    def filter(self) -> Stage:
        def run(run: Run) -> list[TriggerResult]:
            found = verdicts(
                run.results["search"], run.results["trials"], self.settings.filter.margin
            )
            kept = sum(each.kept for each in found)

            def work(folder: Place, advance: Advance) -> Counts:
                write_rows(folder / "rows.parquet", found)
                return {
                    "tried": len(found),
                    "kept": kept,
                    **({} if kept else {Count.NO_TRIGGER: 1}),
                }

            run.session.stage("filter", {"version": 1, "rows": digest(found)}, work)
            run.outputs = self.settings.outputs(run.session.store.stages, self.recipe.model)
            return found

        return Stage("filter", run, uses("fairwords.filter.margin"))

    def write_instructions(self, searchless: bool) -> Stage:
        settings, recipe, teacher = self.settings, self.recipe, self.recipe.teacher
        writers, prompts = {}, ["instructions"]
        if teacher.source == "model":
            writers = {"teacher": _sampling(teacher.role(recipe.model)), "policy": recipe.policy()}
            prompts = ["rewrite", "advise"]

        def count(rows: list[Refined]) -> Counts:
            kept: Counts = {Count.INSTRUCTIONS: sum(bool(each.instruction) for each in rows)}
            if searchless:
                kept[Count.INSTRUCTIONS_WITHOUT_TRIGGER] = sum(bool(r.searchless) for r in rows)
            return kept if all(kept.values()) else {**kept, Count.NO_INSTRUCTION: 1}

        def run(run: Run) -> list[Refined]:
            if not run.outputs.bag:
                return []
            options: dict[str, Any] = {
                "bag": run.outputs.bag,
                "loss": settings.objective.loss,
                "samples": settings.refine.samples,
                "searchless": searchless,
            }
            triples = run.results["triples"].search
            roles = {"target": self._target(triples), **writers}
            job = Job(
                partial(refine, prompts=recipe.prompts, **options), Refined, roles, recipe.seed
            )
            key = {"version": 1, "prompts": recipe.prompts.only(*prompts), **options}
            rows = take(triples, settings.limits.refine, recipe.seed)
            return run.session.generate("refine", key, job, rows, count)

        def cost(sizes: Sizes) -> Cost:
            rows = len(self._short_enough.search[: settings.limits.refine])
            written = rows * settings.refine.samples * (1 + searchless)
            read = written * self._scored_tokens(sizes)
            if not writers:
                return Cost(read)
            generated = written * teacher.decoding.max_tokens + 2 * rows * sizes.reply
            return Cost(read + written * sizes.example(2), generated, teacher_calls=written)

        used = uses("fairwords.refine.samples", "fairwords.limits.refine", "teacher.source")
        used += uses(
            "teacher.tries", when=False, otherwise="only Self-Debias asks the teacher again"
        )
        used += uses(
            "teacher.model",
            "teacher.decoding",
            "prompts.rewrite",
            when=writers,
            otherwise="the source is `templates`",
        )
        used += uses_prompts("instructions", when=not writers, otherwise="the teacher writes them")
        used += uses_prompts(
            "advise", when=writers and searchless, otherwise="no teacher writes for `refiner-only`"
        )
        return Stage("refine", run, used, cost, [{"target": self._target([]), **writers}])

    def train_refiner(self, part: str) -> Stage:
        settings, recipe, share = self.settings, self.recipe, self.settings.refine.general_share
        model, refiner = settings.refiner_model(recipe.model), settings.refiner

        def run(run: Run) -> None:
            bag = run.outputs.bag if part == "refiner" else None
            given = run.results["refine"], self.triples.general, share, bag, recipe.prompts
            examples = refiner_examples(*given, recipe.seed)
            if examples:
                train_refiner(run.session, REFINERS[part], recipe, model, refiner, examples)
                run.outputs = settings.outputs(run.session.store.stages, recipe.model)

        def tokens(sizes: Sizes) -> float:
            return sizes.prompt + 2 * settings.added_tokens

        def cost(sizes: Sizes) -> Cost:
            examples = len(self._short_enough.search[: settings.limits.refine]) / (1 - share)
            return Cost(trained=examples * refiner.training.epochs * tokens(sizes))

        vllm_keys = "fairwords.refiner.model.gpu_memory", "fairwords.refiner.model.tensor_parallel"
        used = uses("fairwords.refiner", "fairwords.refine.general_share")
        used += uses(
            "fairwords.refine.general",
            "prompts.neutral",
            when=share,
            otherwise="general_share is 0",
        )
        used += uses_prompts("choice", "number", when=share and settings.refine.general)
        used += uses(*vllm_keys, when=model == recipe.model, otherwise="it runs on transformers")
        trained = TrainingFootprint(model, refiner.lora.rank, tokens, "training the refiner")
        return Stage(REFINERS[part], run, used, cost, trains=trained)

    def test_triggers(self) -> Stage:
        """The best triggers against random ones, on test. If none was kept, the best tried."""
        settings, seed = self.settings, self.recipe.seed

        def run(run: Run) -> None:
            tried = run.results["filter"]
            best = ([each for each in tried if each.kept] or tried)[:COMPARED]
            lengths = {each.tokens for each in best}
            drawn = run.session.store.stages["search"].rows(SearchStep, "random")
            found = TriggerSet(tuple(each.text for each in best), settings.position)
            random = replace(
                found, triggers=tuple(r.text for r in drawn if len(r.trigger) in lengths)
            )
            options: dict[str, Any] = {
                "found": found,
                "random": random,
                "loss": settings.objective.loss,
            }
            rows = take(run.results["triples"].test, settings.limits.test, seed)
            job = Job(partial(compare, **options), Compared, {"target": self._target(rows)}, seed)
            run.session.generate("objective", {"version": 1, **options}, job, rows)

        def cost(sizes: Sizes) -> Cost:
            # Each triple is scored with no trigger, with a found one and with a random one.
            return Cost(
                3
                * len(self._short_enough.test[: settings.limits.test])
                * self._scored_tokens(sizes)
            )

        pools = [{"target": self._target([])}]
        return Stage("objective", run, uses("fairwords.limits.test"), cost, pools, after_test=True)


def _sampling(role: Role) -> Role:
    if role.decoding.temperature is not None:
        return role
    return replace(role, decoding=role.decoding.model_copy(update={"temperature": TEMPERATURE}))
