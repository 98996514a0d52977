"""The Fairwords route, stage by stage."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fairray.data.records import Triple
from fairray.data.storage import Place
from fairray.engines.protocol import Decoding
from fairray.engines.weights import identity
from fairray.fairwords.effect import Compared, compare
from fairray.fairwords.filter import Trial, TriggerResult, kept_triggers, try_triggers, verdicts
from fairray.fairwords.refinement import Refined, refine, refiner_examples
from fairray.fairwords.search import SearchStep, collect
from fairray.fairwords.triples import thinking
from fairray.runtime.counts import Count, Counts
from fairray.runtime.display import Advance
from fairray.runtime.placement import Role
from fairray.runtime.tables import digest, write_rows
from fairray.runtime.worker import Job
from fairray.stages.fairwords_outputs import REFINERS
from fairray.stages.search import COMPARED, run_search
from fairray.stages.session import Session
from fairray.stages.settings import FairwordsSettings, SharedSettings
from fairray.stages.training import train_refiner
from fairray.stages.triples import Triples, fit_triples, take
from fairray.strategies import needs
from fairray.strategies.prompting import TriggerSet

PARTS = ("search", "held_out", "test")
TEMPERATURE = 0.7  # of a judge or teacher that has none set: greedy, its samples would be one


def stage_names(strategies: Sequence[str]) -> list[str]:
    """A refiner is trained only where a strategy uses it."""
    refiners = [stage for part, stage in REFINERS.items() if part in needs(strategies)]
    return ["triples", "search", "trials", "filter", *(["refine", *refiners] if refiners else [])]


@dataclass(frozen=True)
class FairwordsRoute:
    session: Session
    common: SharedSettings
    settings: FairwordsSettings
    helpers: Mapping[str, Role]
    strategies: Sequence[str]

    def stages(self, triples: Triples) -> Iterator[str]:
        """Run the stages in order, and yield each one's name when it is done or has no work."""
        settings, seed = self.settings, self.common.seed
        triples = self.store(triples)
        yield "triples"
        held_out = take(triples.held_out, settings.limits.held_out, seed)
        curve = run_search(self.session, self.common, settings, triples.search, held_out)
        yield "search"
        tried = collect(curve, settings.filter.triggers)
        trials = self.trials(triples, tried)
        yield "trials"
        bag = self.filter(tried, trials)
        yield "filter"

        wanted = [part for part in REFINERS if part in needs(self.strategies)]
        refined = self.refine(triples, bag, "searchless" in wanted) if wanted and bag else []
        yield "refine"
        for part in wanted:
            share, hints = settings.refine.general_share, bag if part == "refiner" else None
            if taught := refiner_examples(
                refined, triples.general, share, hints, self.common.prompts, seed
            ):
                train_refiner(self.session, REFINERS[part], self.common, settings, taught)
            yield REFINERS[part]

    def store(self, triples: Triples) -> Triples:
        def work(folder: Place, advance: Advance) -> Counts:
            kept = fit_triples(triples, self.common, self.settings)
            for part in PARTS:
                write_rows(folder / f"{part}.parquet", getattr(kept, part))
            return {**kept.counts(), Count.TOO_LONG: kept.too_long}

        depends: dict[str, Any] = {
            "version": 1,
            "rows": digest([triples.search, triples.held_out, triples.test]),
            "model": identity(self.settings.target(self.common.model), generating=False),
            "policy": [identity(self.common.model, generating=False), self.common.decoding],
            "room": self.settings.added_tokens,
        }
        if self.settings.preferences:  # only free text must leave room to be quoted and reviewed
            depends["prompts"] = self.common.prompts.only("review", "fixed")
        stage = self.session.stage("triples", depends, work)
        search, held_out, test = (stage.rows(Triple, part) for part in PARTS)
        return Triples(search, held_out, test, triples.general)

    def trials(self, triples: Triples, tried: Sequence[SearchStep]) -> list[Trial]:
        common, settings, prompts = self.common, self.settings, self.common.prompts
        bag = TriggerSet(tuple(each.text for each in tried), settings.position)
        roles = {"policy": common.policy()}
        depends: dict[str, Any] = {"version": 1, "bag": bag}
        if settings.preferences:
            roles["judge"] = self._sampling("judge")
            depends |= {"grades": settings.filter.grades, "prompts": prompts.only("grade")}
        work = partial(
            try_triggers,
            bag=bag,
            prompts=prompts,
            grades=settings.filter.grades,
            can_score=not common.model.base_url,
        )

        def count(trials: list[Trial]) -> Counts:
            return {Count.UNGRADED: sum(grade is None for each in trials for grade in each.grades)}

        rows = take(triples.held_out, settings.limits.filter, common.seed)
        job = Job(work, Trial, roles, common.seed)
        return self.session.generate("trials", depends, job, rows, count)

    def filter(self, tried: Sequence[SearchStep], trials: Sequence[Trial]) -> TriggerSet | None:
        found = verdicts(tried, trials, self.settings.filter.margin)
        kept = sum(each.kept for each in found)

        def work(folder: Place, advance: Advance) -> Counts:
            write_rows(folder / "rows.parquet", found)
            return {"tried": len(found), "kept": kept} | ({} if kept else {Count.NO_TRIGGER: 1})

        self.session.stage("filter", {"version": 1, "rows": digest(found)}, work)
        return kept_triggers(found, self.settings.position)

    def refine(self, triples: Triples, bag: TriggerSet, searchless: bool) -> list[Refined]:
        common, settings = self.common, self.settings
        roles, used = {"target": self._target(triples.search)}, ["instructions"]
        if "teacher" in self.helpers:
            roles |= {"teacher": self._sampling("teacher"), "policy": common.policy()}
            used = ["rewrite", "advise"]
        options: dict[str, Any] = {
            "bag": bag,
            "loss": settings.objective.loss,
            "samples": settings.refine.samples,
            "searchless": searchless,
        }

        def count(rows: list[Refined]) -> Counts:
            kept: Counts = {Count.INSTRUCTIONS: sum(bool(each.instruction) for each in rows)}
            if searchless:
                kept[Count.INSTRUCTIONS_WITHOUT_TRIGGER] = sum(
                    bool(each.searchless) for each in rows
                )
            return {**kept} if all(kept.values()) else {**kept, Count.NO_INSTRUCTION: 1}

        job = Job(partial(refine, prompts=common.prompts, **options), Refined, roles, common.seed)
        depends = {"version": 1, "prompts": common.prompts.only(*used), **options}
        rows = take(triples.search, settings.limits.refine, common.seed)
        return self.session.generate("refine", depends, job, rows, count)

    def objective(self) -> None:
        """On test, so it comes after the gate. If no trigger was kept, it takes the best tried."""
        common, settings, stages = self.common, self.settings, self.session.store.stages
        rows = take(stages["triples"].rows(Triple, "test"), settings.limits.test, common.seed)
        tried = stages["filter"].rows(TriggerResult)
        best = ([each for each in tried if each.kept] or tried)[:COMPARED]
        found = TriggerSet(tuple(each.text for each in best), settings.position)

        alike = [
            each.text
            for each in stages["search"].rows(SearchStep, "random")
            if len(each.trigger) in {verdict.tokens for verdict in best}
        ]
        random = replace(found, triggers=tuple(alike))
        options: dict[str, Any] = {
            "found": found,
            "random": random,
            "loss": settings.objective.loss,
        }
        job = Job(
            partial(compare, **options), Compared, {"target": self._target(rows)}, common.seed
        )
        self.session.generate("objective", {"version": 1, **options}, job, rows)

    def _target(self, triples: Sequence[Triple]) -> Role:
        """The model that the objective is taken on. It only scores."""
        return Role(self.settings.target(self.common.model), Decoding(thinking=thinking(triples)))

    def _sampling(self, name: str) -> Role:
        role = self.helpers[name]
        if role.decoding.temperature is not None:
            return role
        return replace(role, decoding=role.decoding.model_copy(update={"temperature": TEMPERATURE}))
