"""The commands as Python functions: the stages that a recipe implies, run in order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairray.config.overrides import validate
from fairray.data.files import stream_unlabelled
from fairray.data.records import Query, Question
from fairray.data.storage import Place, reach
from fairray.engines.weights import check_adapter
from fairray.errors import InputError
from fairray.evaluation.benchmarks import benchmark_name
from fairray.evaluation.claims import ChainCheck, claims
from fairray.evaluation.diagnostics import BESIDE, inject_steps
from fairray.evaluation.metrics import ALL
from fairray.planning.estimates import RunEstimate, estimate
from fairray.planning.eval_target import find_target
from fairray.planning.preparation import Prepared, idle_in_exam, pinned, prepare
from fairray.planning.recipes import load_recipe
from fairray.report.about import (
    departures,
    exam_facts,
    exam_notes,
    fairwords_departures,
    fairwords_facts,
    model_facts,
    trace_source,
)
from fairray.report.results import write_results
from fairray.report.summary import Summary
from fairray.runtime.counts import Count, Counts
from fairray.runtime.disk_rows import on_disk
from fairray.runtime.placement import Role
from fairray.runtime.store import RunKind
from fairray.selfdebias.consistency import funnel
from fairray.stages import fairwords, selfdebias
from fairray.stages.evaluate import EvalPlan, evaluate_systems, run_gate
from fairray.stages.exam import select
from fairray.stages.fairwords_outputs import FairwordsOutputs
from fairray.stages.preflight import ResourceNeeds, check_cluster, check_helpers
from fairray.stages.results import About, store_results
from fairray.stages.session import MapSpec, Session, open_session
from fairray.stages.settings import RoleSettings, SharedSettings
from fairray.stages.split import ReservedTokens, fit, read_data, store_data
from fairray.stages.triples import fit_triples
from fairray.strategies import check_strategies


@dataclass(frozen=True)
class Plan:
    stages: tuple[str, ...]
    rows: dict[str, int]  # of each part of the data
    warnings: tuple[str, ...]
    estimate: RunEstimate


@dataclass(frozen=True)
class Result:
    folder: Place
    summary: Summary | None  # None where the run was told to stop before its report


@dataclass(frozen=True)
class Rollouts:
    table: Place  # a Parquet file, with a chain a row
    counts: Counts


def plan(recipe: str | Path, overrides: Sequence[str] = (), until: str | None = None) -> Plan:
    """`fairray run --dry-run`: check the recipe, its models and its data. It starts no Ray."""
    prepared = prepare(recipe, overrides, until)
    settings = prepared.recipe
    kept, long = fit(prepared.data, settings, settings.rounds, settings.room)
    check_helpers(prepared.helpers, settings.model, call_apis=False)
    rows, triples = kept.counts() | {Count.TOO_LONG: len(long)}, None
    if prepared.triples and settings.fairwords:
        triples = fit_triples(prepared.triples, settings, settings.fairwords)
        rows |= triples.counts()
    costs = estimate(replace(prepared, data=kept, triples=triples))
    return Plan(prepared.stages, rows, prepared.warnings, costs)


def run(
    recipe: str | Path,
    out: str | Path | None = None,
    overrides: Sequence[str] = (),
    until: str | None = None,
) -> Result:
    """`fairray run`. The same call resumes, and reruns only what a change has touched."""
    prepared, name = prepare(recipe, overrides, until), Path(recipe).stem
    with open_session(out or Path("runs", name), "run", prepared.recipe) as session:
        folder = session.store.folder
        for stage in _stages(session, prepared, name):
            if stage == prepared.stages[-1] != "report":
                return Result(folder, None)
        return _finish(session, "run", prepared.recipe)


def _check_first(
    session: Session, demand: ResourceNeeds, helpers: Mapping[str, Role], common: SharedSettings
) -> None:
    """Before the first stage that has work to do, so that a finished run needs no cluster."""
    session.checks.append(lambda: check_cluster(session.cluster, demand, session.store.folder))
    session.checks.append(lambda: check_helpers(helpers, common.model, call_apis=True))


def _finish(session: Session, kind: RunKind, settings: SharedSettings) -> Result:
    session.store.publish(kind, settings)
    summary = write_results(session.store.folder)
    overall = (m for m in summary.metrics if m.slice == ALL)
    figures = {f"test/{m.benchmark}/{m.system}/{m.strategy}/{m.metric}": m.value for m in overall}
    session.tracker.summarise(figures)
    if gate := summary.gate:
        session.tracker.summarise({"shipped": f"{gate.system}, {gate.strategy}: {gate.verdict}"})
    return Result(session.store.folder, summary)


def _stages(session: Session, prepared: Prepared, name: str) -> Iterator[str]:
    recipe = prepared.recipe
    for warning in prepared.warnings:
        session.display.line("", warning)
    _check_first(session, prepared.demand, prepared.helpers, recipe)
    data = store_data(session, recipe, prepared.data, recipe.rounds, recipe.room)
    yield "split"

    benchmark = benchmark_name(recipe.data.questions)
    facts = model_facts(recipe) | {"Data": f"{benchmark}, split by scenario"}
    if recipe.data.prompts:
        facts["Prompts"] = f"{benchmark_name(recipe.data.prompts)}, with dev and test held out"
    notes, passed_on, chains = list[str](), list[str](), list[ChainCheck]()
    systems: dict[str, str | None] = {"base": None}
    if recipe.selfdebias:
        parts = (prepared.helpers, recipe.teacher.tries, data, recipe.data.chat_share)
        weights = selfdebias.SelfDebiasRoute(session, recipe, recipe.selfdebias, *parts)
        yield from weights.stages()
        systems, passed_on, chains = systems | weights.adapters, weights.passed_on, weights.audits
        facts["Traces"] = trace_source(recipe, recipe.teacher)
        notes += departures(recipe.selfdebias, recipe.teacher)

    words = None
    if recipe.fairwords and prepared.triples:
        words = fairwords.FairwordsRoute(
            session, recipe, recipe.fairwords, prepared.helpers, recipe.strategies
        )
        yield from words.stages(prepared.triples)
        facts |= fairwords_facts(recipe, recipe.fairwords, recipe.teacher)
        notes += fairwords_departures(recipe.fairwords, recipe.teacher)
    aids = FairwordsOutputs.of(session.store.stages, recipe.fairwords, recipe.model)

    # An adapter that was passed on is no new candidate, and would only weaken the gate's tests.
    distinct = {name: adapter for name, adapter in systems.items() if name not in passed_on}
    exam = EvalPlan("dev", recipe.strategies, data.dev, data.dev_prompts)
    dev = evaluate_systems(session, recipe, distinct, exam, aids)
    yield "dev"

    gate = run_gate(session, dev, benchmark, recipe.gate)
    yield "gate"

    if recipe.evaluation.test == "shipped":
        # Where no stage is shipped, the leading one is tested, to show what was turned down.
        ranked = [gate.system, *(each.system for each in gate.candidates)]
        shown = next((system for system in ranked if system != "base"), "base")
        systems = {"base": None, shown: systems[shown]}
    exam = EvalPlan("test", recipe.strategies, data.test, data.test_prompts)
    exam = replace(
        exam, diagnostics=recipe.evaluation.diagnostics, injected=recipe.data.limits.injected
    )
    test = evaluate_systems(session, recipe, systems, exam, aids)
    notes += exam_notes(recipe, exam)
    yield "test"

    if words:
        words.objective()
        yield "objective"

    claimed = tuple(claims(test, benchmark, chains, dev)) if recipe.selfdebias else ()
    about = About(name, facts | exam_facts(recipe, exam), tuple(notes), claimed)
    store_results(session, test, about)
    yield "report"


def evaluate(
    model: str | Path,
    benchmarks: Sequence[str],
    out: str | Path,
    *,
    base_url: str | None = None,
    adapter: str | Path | None = None,
    strategies: Sequence[str] = (),
    diagnostics: bool = False,
    padded: bool = False,
    limit: int | None = None,
    overrides: Sequence[str] = (),
) -> Result:
    """`fairray eval`. `model` may be a run's folder: its base and its shipped stage both answer."""
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, and not {limit}.")
    if not benchmarks:
        raise InputError("Name at least one benchmark or file of questions.")
    subject = find_target(str(model), base_url, adapter)
    try:
        beside = BESIDE if diagnostics else ()
        strategies = check_strategies([*beside, *(strategies or subject.strategies)])
    except ValueError as error:
        raise InputError(f"--strategy: {error}.") from None
    if lacking := [name for name in strategies if not subject.aids.allow([name])]:
        raise InputError(
            f"--strategy {lacking[0]} needs triggers or a refiner. As --model, give the folder of "
            "a run that has made them."
        )
    given = validate(SharedSettings, subject.settings, overrides, "the evaluation")
    common = pinned(
        given.model_copy(update={"judge": RoleSettings()})
    )  # a run's judge may be long gone
    for folder in filter(None, subject.systems.values()):
        check_adapter(common.model, folder)

    room = ReservedTokens.of(strategies, subject.fairwords)
    chosen = select(benchmarks, common, subject.seen, limit, room, padded)
    exam = EvalPlan("test", strategies, chosen.items, chosen.probes, chosen.pairs, diagnostics)
    if diagnostics and not inject_steps(exam.items, common.prompts, common.seed):
        raise InputError("--diagnostics needs a benchmark or a file of questions about people.")
    if exam.judged(common):
        common = common.model_copy(update={"judge": pinned(given.judge)})
    notes = chosen.notes + exam_notes(common, exam)
    warnings = idle_in_exam(common, exam, overrides)
    with open_session(out, "eval", common) as session:
        _check_first(
            session, ResourceNeeds(exam.teams(common, subject.systems, subject.aids)), {}, common
        )
        for note in warnings + notes:
            session.display.line("", note)
        evidence = evaluate_systems(session, common, subject.systems, exam, subject.aids)
        facts = model_facts(common) | exam_facts(common, exam)
        store_results(session, evidence, About(str(model), facts, tuple(notes)))
        return _finish(session, "eval", common)


def rollouts(
    recipe: str | Path,
    out: str | Path,
    *,
    prompts: str | Path | None = None,
    adapter: str | Path | None = None,
    overrides: Sequence[str] = (),
) -> Rollouts:
    """`fairray rollouts`: an online round's chains, with no training before or after."""
    settings = pinned(load_recipe(recipe, overrides).model_copy(update={"fairwords": None}))
    if not settings.selfdebias:
        raise InputError(f"{recipe} has no `selfdebias` section, which rollouts are part of.")
    if folder := str(reach(adapter)) if adapter else None:
        check_adapter(settings.model, folder)
    rows: Iterable[Question | Query]
    if prompts:
        rows = stream_unlabelled(prompts)
    else:
        rows = [row.query for row in read_data(settings, settings.data, settings.rounds).online]

    ask, helpers = settings.prompts.query, settings.helpers(free_text=True)
    with on_disk(row if isinstance(row, Query) else ask(row) for row in rows) as queries:
        if not queries:
            raise InputError(f"{recipe} has no online rows. Give --prompts.")
        job, depends = selfdebias.rollout_job(
            settings, settings.selfdebias, helpers, folder, queries
        )
        with open_session(out, "rollouts", settings) as session:
            _check_first(session, ResourceNeeds({"rollouts": job.roles}), job.roles, settings)
            [stage] = session.map([MapSpec("rollouts", depends, job, queries, funnel)]).values()
            session.store.publish("rollouts", settings)
            return Rollouts(stage.folder / "rows.parquet", stage.manifest.counts)


def report(run: str | Path) -> Result:
    """`fairray report`: write a finished run's report.html again."""
    folder = reach(run)
    return Result(folder, write_results(folder))
