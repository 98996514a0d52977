"""The commands as Python functions: the stages that a recipe implies, run in order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from fairray.engines.settings import ModelSettings
from fairray.engines.weights import check_adapter, pin
from fairray.errors import InputError
from fairray.evaluation.benchmarks import benchmark_name
from fairray.recipe import Recipe, load_recipe, validate
from fairray.report.about import data_notes, departures, model_facts, trace_source
from fairray.report.results import About, store_results, write_results
from fairray.report.summary import Summary
from fairray.settings import Settings
from fairray.stages.evaluate import evaluate_systems, run_gate
from fairray.stages.preflight import check_helpers
from fairray.stages.selfdebias import SelfDebiasRoute, stage_names
from fairray.stages.session import Session, open_session
from fairray.stages.settings import Common
from fairray.stages.split import (
    Data,
    fit,
    read_data,
    store_data,
)
from fairray.stages.subject import find_subject, fitting_items, unseen_items
from fairray.strategies import check_strategies

Section = TypeVar("Section", bound=Settings)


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
    settings, stages, data = _prepare(recipe, overrides, until)
    kept, long = fit(data, settings, settings.selfdebias.online.rounds)
    check_helpers(settings.helpers(data.free_text), settings.model)
    return Plan(
        stages, kept.counts() | {"too long": len(long)}, tuple(settings.idle(data.free_text))
    )


def run(
    recipe: str | Path,
    out: str | Path | None = None,
    overrides: Sequence[str] = (),
    until: str | None = None,
) -> Result:
    """`fairray run`. The same call resumes, and reruns only what a change has touched."""
    settings, stages, data = _prepare(recipe, overrides, until)
    name = Path(recipe).stem
    with open_session(out or Path("runs", name), "run", settings.cluster) as session:
        folder = session.store.folder
        for stage in _stages(session, settings, data, name):
            if stage == stages[-1] != "report":
                return Result(folder, None)
        session.store.publish("run", settings)
        return Result(folder, write_results(folder))


def _prepare(
    source: str | Path, overrides: Sequence[str], until: str | None
) -> tuple[Recipe, tuple[str, ...], Data]:
    recipe = load_recipe(source, overrides)
    stages = ("split", *stage_names(recipe.selfdebias), "dev", "gate", "test", "report")
    if until is not None and until not in stages:
        raise InputError(
            f"--until {until}: there is no such stage. Give one of {', '.join(stages)}."
        )
    recipe = _pinned(recipe)
    data = read_data(recipe, recipe.data, recipe.selfdebias.online.rounds)
    return recipe, stages[: stages.index(until or "report") + 1], data


def _pinned(section: Section) -> Section:
    """The settings with every model in them checked, and fixed to one revision."""
    changes: dict[str, Any] = {
        key: pin(value) if isinstance(value, ModelSettings) else _pinned(value)
        for key, value in section
        if isinstance(value, Settings)
    }
    return section.model_copy(update=changes)


def _stages(session: Session, recipe: Recipe, data: Data, name: str) -> Iterator[str]:
    for warning in recipe.idle(data.free_text):
        session.display.line("", warning)
    helpers = recipe.helpers(data.free_text)
    session.checks.append(lambda: check_helpers(helpers, recipe.model, session.cluster))
    data = store_data(session, recipe, data, recipe.selfdebias.online.rounds)
    yield "split"

    route = SelfDebiasRoute(
        session,
        recipe,
        recipe.selfdebias,
        recipe.teacher,
        recipe.judge,
        data,
        recipe.data.chat_share,
    )
    yield from route.stages()

    systems: dict[str, str | None] = {"base": None, **route.adapters}
    strategies, benchmark = recipe.evaluation.strategies, benchmark_name(recipe.data.questions)
    # An adapter that was passed on is no new candidate, and would only weaken the gate's tests.
    distinct = {name: adapter for name, adapter in systems.items() if name not in route.passed_on}
    dev = evaluate_systems(session, "dev", recipe, distinct, data.dev, strategies)
    yield "dev"

    gate = run_gate(session, dev, benchmark, recipe.gate)
    yield "gate"

    if recipe.evaluation.test == "shipped":
        # Where no stage is shipped, the leading one is tested, to show what was turned down.
        shown = gate.system
        if shown == "base":
            shown = next(each.system for each in gate.candidates if each.system != "base")
        systems = {"base": None, shown: systems[shown]}
    test = evaluate_systems(session, "test", recipe, systems, data.test, strategies)
    yield "test"

    facts = model_facts(recipe) | {
        "Data": f"{benchmark}, split by scenario",
        "Traces": trace_source(recipe, recipe.teacher),
    }
    notes = data_notes(data.test) + route.audits
    notes += departures(recipe.selfdebias, recipe.teacher)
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
    common = _pinned(validate(Common, subject.settings, overrides, "the evaluation"))
    for folder in filter(None, subject.systems.values()):
        check_adapter(common.model, folder)

    items, met = unseen_items(benchmarks, subject.seen, limit, common.seed)
    items, long = fitting_items(items, common, reviewed=strategies != ("direct",))
    notes = met + long + data_notes(items)
    with open_session(out, "eval", common.cluster) as session:
        for note in notes:
            session.display.line("", note)
        outcomes = evaluate_systems(session, "test", common, subject.systems, items, strategies)
        store_results(session, outcomes, About(str(model), model_facts(common), tuple(notes)))
        session.store.publish("eval", common)
        return Result(session.store.folder, write_results(session.store.folder))


def report(run: str | Path) -> Result:
    """`fairray report`: write a finished run's report.html again."""
    folder = Path(run).expanduser().resolve()
    return Result(folder, write_results(folder))
