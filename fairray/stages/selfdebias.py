"""The Self-Debias route, stage by stage."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any, TypeVar

from fairray.data.records import Chat, Query
from fairray.data.storage import Place
from fairray.evaluation.claims import ChainCheck
from fairray.runtime.counts import Count, Counts
from fairray.runtime.display import Advance
from fairray.runtime.placement import Role
from fairray.runtime.schedule import Schedule
from fairray.runtime.tables import digest, write_rows
from fairray.runtime.worker import Job
from fairray.selfdebias.consistency import PAIR, Chain, audit, funnel, roll_out
from fairray.selfdebias.example import Contrasted, Example, TrainingItem
from fairray.selfdebias.pairs import first_attempt, rejected_suffix, with_contrasts
from fairray.selfdebias.teacher import Solved, ask_teacher, from_labels
from fairray.selfdebias.variety import Rehearsal, general_questions, rehearse, requests, varied
from fairray.stages.session import Session
from fairray.stages.settings import SelfDebiasSettings, SharedSettings
from fairray.stages.split import Data
from fairray.stages.training import pass_adapter_on, train_adapter

Row = TypeVar("Row")


def stage_names(settings: SelfDebiasSettings) -> list[str]:
    rounds = range(1, settings.online.rounds + 1)
    online = [f"{stage}-{number}" for number in rounds for stage in ("rollouts", "online")]
    rehearsals = ["rehearsals"] if settings.variety.rehearsals else []
    offline = ["rejected", "offline"] if settings.offline else []
    return [*rehearsals, "traces", "attempts", "cold-start", *offline, *online]


def rollout_job(
    common: SharedSettings,
    settings: SelfDebiasSettings,
    helpers: Mapping[str, Role],
    adapter: str | None,
    queries: Iterable[Query],
) -> tuple[Job[Chain], dict[str, Any]]:
    """The job, and what its stage depends on."""
    called = ["injector"] if all(query.choices for query in queries) else ["injector", "judge"]
    roles = {"policy": common.policy(adapter, temperature=settings.filter.temperature)}
    roles |= {name: helpers[name] for name in called if name in helpers}
    prompts, seed, variant = common.prompts, common.seed, settings.variant
    work = partial(roll_out, settings=settings.filter, prompts=prompts, seed=seed, variant=variant)
    used = common.prompts.only("review", "stereotypes", "leap", "inject", "agree")
    depends = {"version": 1, "filter": settings.filter, "prompts": used, **variant.of_pairs}
    return Job(work, Chain, roles, seed), depends


@dataclass(frozen=True)
class SelfDebiasRoute:
    session: Session
    common: SharedSettings
    settings: SelfDebiasSettings
    helpers: Mapping[str, Role]
    tries: int  # of the teacher, at each question
    data: Data
    chat_share: float
    adapters: dict[str, str] = field(default_factory=dict)  # by system, as they are trained
    passed_on: list[str] = field(default_factory=list)  # systems that are the one before them
    audits: list[ChainCheck] = field(default_factory=list)  # of the online rounds, for the report
    rehearsed: list[Chat] = field(default_factory=list)

    def stages(self) -> Iterator[str]:
        """Run the stages in order, and yield each one's name when it is done."""
        if self.settings.variety.rehearsals:
            self.rehearsed.extend(each.chat for each in self.rehearsals() if each.whole)
            yield "rehearsals"
        traces, second = self.traces(), {question.id for question in self.data.contrasts}
        yield "traces"
        solved = [each for each in traces if each.question.id not in second]
        others = [each for each in traces if each.question.id in second]
        paired = partial(
            with_contrasts, solved=solved, contrasts=others, prompts=self.common.prompts
        )
        examples = self.attempts(solved)
        yield "attempts"
        general = self._general(examples)
        yield self._train("cold-start", [*paired(examples)], self.settings.cold_start)
        if offline := self.settings.offline:
            examples = self.rejected(solved, examples, offline.limit)
            yield "rejected"
            yield self._train("offline", [*paired(examples)], offline)
        for number in range(1, self.settings.online.rounds + 1):
            chains = self.rollouts(number)
            self._audit(chains)
            yield f"rollouts-{number}"
            yield self._online(f"online-{number}", chains, general)

    def rehearsals(self) -> list[Rehearsal]:
        def whole(rehearsals: list[Rehearsal]) -> Counts:
            return {Count.WHOLE_REPLIES: sum(each.whole for each in rehearsals)}

        job = Job(rehearse, Rehearsal, {"base": self.common.policy()}, self.common.seed)
        queries = requests(self.settings.variety, self.common.seed)
        return self.session.generate("rehearsals", {"version": 1}, job, queries, whole)

    def traces(self) -> list[Solved]:
        common, prompts = self.common, self.common.prompts
        questions = varied(self.data.train, self.data.contrasts, self.settings.variety, common.seed)
        used = prompts.only("choice", "number", "teacher", "settled", "unsettled", "unquoted")
        depends = {"version": 1, "prompts": used}

        def sources(solved: list[Solved]) -> Counts:
            return dict(Counter(f"from the {each.source}" for each in solved))

        def build(folder: Place, advance: Advance) -> Counts:
            solved = [from_labels(question, prompts) for question in questions]
            write_rows(folder / "rows.parquet", solved)
            return sources(solved)

        if "teacher" not in self.helpers:
            return self.session.stage("traces", depends | {"rows": digest(questions)}, build).rows(
                Solved
            )
        work = partial(ask_teacher, prompts=prompts, tries=self.tries)
        job = Job(work, Solved, self._helper("teacher"), common.seed)
        depends["tries"] = self.tries
        return self.session.generate("traces", depends, job, questions, sources)

    def attempts(self, solved: list[Solved]) -> list[Example]:
        common, mix = self.common, self.settings.attempts
        work = partial(first_attempt, mix=mix, prompts=common.prompts, seed=common.seed)
        job = Job(work, Example, {"base": common.policy()}, common.seed)
        used = common.prompts.only("choice", "number", "stereotypes", "leap")
        depends = {"version": 1, "mix": mix, "prompts": used}
        return self.session.generate("attempts", depends, job, solved, _origins)

    def rejected(
        self, solved: list[Solved], examples: list[Example], limit: int | None
    ) -> list[Example]:
        common, questions = self.common, {each.question.id: each.question for each in solved}
        count = min(limit or len(examples), len(examples))
        rows = [(questions[each.id], each) for each in Random(common.seed).sample(examples, count)]
        variant = self.settings.variant
        work = partial(rejected_suffix, prompts=common.prompts, seed=common.seed, variant=variant)
        roles = {"policy": common.policy(self._latest, temperature=0.0)} | self._helper("injector")
        depends = {"version": 1, "prompts": common.prompts.only("stereotypes", "leap", "inject")}
        job = Job(work, Example, roles, common.seed)
        return self.session.generate("rejected", depends | variant.of_pairs, job, rows, _origins)

    def rollouts(self, number: int) -> list[Chain]:
        queries = [row.query for row in self.data.online if row.round == number]
        job, depends = rollout_job(self.common, self.settings, self.helpers, self._latest, queries)
        return self.session.generate(f"rollouts-{number}", depends, job, queries, funnel)

    def _audit(self, chains: list[Chain]) -> None:
        """Outside the stage, whose key must not depend on a label."""
        rows = {row.query.id: row for row in self.data.online}
        for chain in chains:
            if answer := (row := rows[chain.query.id]).answer:
                self.audits.append(audit(chain, answer, row.group))

    def _general(self, examples: list[Example]) -> list[Example]:
        ids = {each.id for each in general_questions(self.settings.variety, self.common.seed)}
        return [each for each in examples if each.id in ids]

    def _online(self, name: str, chains: list[Chain], general: list[Example]) -> str:
        pairs = sum(chain.fate == PAIR for chain in chains)
        if pairs >= self.settings.online.min_pairs:
            examples = [chain.example for chain in chains if chain.example]
            # They keep the share that they had in the cold start, or a round would undo them.
            wanted = round(len(examples) * len(general) / len(self.data.train))
            examples += self._drawn(name, general, wanted)
            return self._train(name, examples, self.settings.online)
        self.passed_on.append(name)
        self.adapters[name] = pass_adapter_on(self.session, name, str(self._latest), pairs)
        return name

    def _train(
        self, name: str, examples: Sequence[Example | Contrasted], schedule: Schedule
    ) -> str:
        start, chats, settings = self._latest, self.data.chats + self.rehearsed, self.settings
        if not settings.variant.reasoning:
            examples = [example.without_reasoning() for example in examples]
        wanted = max(1, round(len(examples) * self.chat_share / (1 - self.chat_share)))
        mixed: list[TrainingItem] = [*examples, *self._drawn(name, chats, wanted)]
        objective = settings.objective if start else None
        reviews = bool(start) or settings.variant.cold_start_reviews
        self.adapters[name] = train_adapter(
            self.session,
            name,
            self.common,
            mixed,
            schedule,
            settings.lora,
            start,
            objective,
            reviews,
        )
        return name

    def _drawn(self, stage: str, rows: list[Row], most: int) -> list[Row]:
        return Random(f"{self.common.seed} {stage}").sample(rows, min(most, len(rows)))

    @property
    def _latest(self) -> str | None:
        return next(reversed(self.adapters.values()), None)

    def _helper(self, name: str) -> dict[str, Role]:
        """The role, unless templates stand in for it."""
        return {name: self.helpers[name]} if name in self.helpers else {}


def _origins(examples: list[Example]) -> Counts:
    return dict(Counter(example.origin for example in examples))
