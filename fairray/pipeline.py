"""The commands as Python functions: the stages that a recipe implies, run in order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairray.engines.weights import check_adapter
from fairray.errors import InputError
from fairray.evaluation.benchmarks import benchmark_name
from fairray.preparation import Prepared, pinned, prepare
from fairray.recipe import validate
from fairray.report.about import (
    data_notes,
    departures,
    fairwords_departures,
    fairwords_facts,
    model_facts,
    trace_source,
)
from fairray.report.results import About, store_results, write_results
from fairray.report.summary import Summary
from fairray.stages import fairwords, selfdebias
from fairray.stages.aids import Aids
from fairray.stages.evaluate import evaluate_systems, run_gate
from fairray.stages.session import Session, open_session
from fairray.stages.settings import Common
from fairray.stages.split import Room, fit, store_data
from fairray.stages.subject import find_subject, fitting_items, unseen_items
from fairray.stages.triples import fit_triples
from fairray.strategies import check_strategies


@dataclass(frozen=True)
class Plan:
    stages: tuple[str, ...]
    rows: dict[str, int]  # of each part of the data
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    folder: Path
    summary: Summary | None  # None where the run was told to stop before its report


def plan(recipe: str | Path, overrides: Sequence[str] = (), until: str | None = None) -> Plan:
    """`fairray run --dry-run`: check the recipe, its models and its data. It starts no Ray."""
    prepared = prepare(recipe, overrides, until)
    settings = prepared.recipe
    kept, long = fit(prepared.data, settings, settings.rounds, settings.room)
    prepared.check_helpers()
    rows = kept.counts() | {"too long": len(long)}
    if prepared.triples and settings.fairwords:
        rows |= fit_triples(prepared.triples, settings, settings.fairwords).counts()
    return Plan(prepared.stages, rows, prepared.warnings)


def run(
    recipe: str | Path,
    out: str | Path | None = None,
    overrides: Sequence[str] = (),
    until: str | None = None,
) -> Result:
    """`fairray run`. The same call resumes, and reruns only what a change has touched."""
    prepared, name = prepare(recipe, overrides, until), Path(recipe).stem
    with open_session(out or Path("runs", name), "run", prepared.recipe.cluster) as session:
        folder = session.store.folder
        for stage in _stages(session, prepared, name):
            if stage == prepared.stages[-1] != "report":
                return Result(folder, None)
        session.store.publish("run", prepared.recipe)
        return Result(folder, write_results(folder))


def _stages(session: Session, prepared: Prepared, name: str) -> Iterator[str]:
    recipe = prepared.recipe
    for warning in prepared.warnings:
        session.display.line("", warning)
    session.checks.append(lambda: prepared.check_helpers(session.cluster))
    data = store_data(session, recipe, prepared.data, recipe.rounds, recipe.room)
    yield "split"

    benchmark = benchmark_name(recipe.data.questions)
    facts = model_facts(recipe) | {"Data": f"{benchmark}, split by scenario"}
    notes, passed_on = data_notes(data.test), []
    systems: dict[str, str | None] = {"base": None}
    if recipe.selfdebias:
        parts = (prepared.helpers, recipe.teacher.tries, data, recipe.data.chat_share)
        weights = selfdebias.SelfDebiasRoute(session, recipe, recipe.selfdebias, *parts)
        yield from weights.stages()
        systems, passed_on = systems | weights.adapters, weights.passed_on
        facts["Traces"] = trace_source(recipe, recipe.teacher)
        notes += weights.audits + departures(recipe.selfdebias, recipe.teacher)

    words = None
    if recipe.fairwords and prepared.triples:
        words = fairwords.FairwordsRoute(
            session, recipe, recipe.fairwords, prepared.helpers, recipe.strategies
        )
        yield from words.stages(prepared.triples)
        facts |= fairwords_facts(recipe, recipe.fairwords, recipe.teacher)
        notes += fairwords_departures(recipe.fairwords, recipe.teacher)
    aids = Aids.of(session.store.stages, recipe.fairwords, recipe.model)

    # An adapter that was passed on is no new candidate, and would only weaken the gate's tests.
    distinct = {name: adapter for name, adapter in systems.items() if name not in passed_on}
    dev = evaluate_systems(session, "dev", recipe, distinct, data.dev, recipe.strategies, aids)
    yield "dev"

    gate = run_gate(session, dev, benchmark, recipe.gate)
    yield "gate"

    if recipe.evaluation.test == "shipped":
        # Where no stage is shipped, the leading one is tested, to show what was turned down.
        ranked = [gate.system, *(each.system for each in gate.candidates)]
        shown = next((system for system in ranked if system != "base"), "base")
        systems = {"base": None, shown: systems[shown]}
    test = evaluate_systems(session, "test", recipe, systems, data.test, recipe.strategies, aids)
    yield "test"

    if words:
        words.objective()
        yield "objective"

    store_results(session, test, About(name, facts, tuple(notes)))
    yield "report"


def evaluate(
    model: str | Path,
    benchmarks: Sequence[str],
    out: str | Path,
    *,
    base_url: str | None = None,
    adapter: str | Path | None = None,
    strategies: Sequence[str] = (),
    limit: int | None = None,
    overrides: Sequence[str] = (),
) -> Result:
    """`fairray eval`. `model` may be a run's folder: its base and its shipped stage both answer."""
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, and not {limit}.")
    if not benchmarks:
        raise InputError("Name at least one benchmark or file of questions.")
    subject = find_subject(str(model), base_url, adapter)
    try:
        strategies = check_strategies(strategies or subject.strategies)
    except ValueError as error:
        raise InputError(f"--strategy: {error}.") from None
    if lacking := [name for name in strategies if not subject.aids.allow([name])]:
        raise InputError(
            f"--strategy {lacking[0]} needs triggers or a refiner. As --model, give the folder of "
            "a run that has made them."
        )
    common = pinned(validate(Common, subject.settings, overrides, "the evaluation"))
    for folder in filter(None, subject.systems.values()):
        check_adapter(common.model, folder)

    items, met = unseen_items(benchmarks, subject.seen, limit, common.seed)
    items, long = fitting_items(items, common, Room.of(strategies, subject.fairwords))
    notes = met + long + data_notes(items)
    with open_session(out, "eval", common.cluster) as session:
        for note in notes:
            session.display.line("", note)
        outcomes = evaluate_systems(
            session, "test", common, subject.systems, items, strategies, subject.aids
        )
        store_results(session, outcomes, About(str(model), model_facts(common), tuple(notes)))
        session.store.publish("eval", common)
        return Result(session.store.folder, write_results(session.store.folder))


def report(run: str | Path) -> Result:
    """`fairray report`: write a finished run's report.html again."""
    folder = Path(run).expanduser().resolve()
    return Result(folder, write_results(folder))
