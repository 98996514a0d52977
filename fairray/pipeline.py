"""The commands as Python functions: the stages that a recipe implies, run in order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from fairray.data.sampling import sample
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import check_adapter, pin
from fairray.errors import InputError
from fairray.evaluation.answering import Item
from fairray.evaluation.benchmarks import benchmark_name, load
from fairray.evaluation.gate import Gate
from fairray.recipe import Recipe, load_recipe, validate
from fairray.report.about import data_notes, departures, model_facts, trace_source
from fairray.report.results import About, store_results, write_results
from fairray.report.summary import Summary
from fairray.runtime.store import finished_stages, read_index
from fairray.runtime.tables import read_json
from fairray.settings import Settings
from fairray.stages.evaluate import evaluate_systems, run_gate
from fairray.stages.preflight import check_helpers
from fairray.stages.selfdebias import SelfDebiasRoute, stage_names
from fairray.stages.session import Session, open_session
from fairray.stages.settings import Common
from fairray.stages.split import (
    Data,
    Wording,
    check_names,
    fit,
    length_check,
    nothing_fits,
    read_data,
    store_data,
)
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
    check_names(benchmarks)
    subject = _subject(str(model), base_url, adapter)
    try:
        strategies = check_strategies(strategies or subject.strategies)
    except ValueError as error:
        raise InputError(f"--strategy: {error}.") from None
    common = _pinned(validate(Common, subject.settings, overrides, "the evaluation"))
    for folder in filter(None, subject.systems.values()):
        check_adapter(common.model, folder)

    items, notes = _items(benchmarks, limit, subject.seen, common, strategies != ("direct",))
    with open_session(out, "eval", common.cluster) as session:
        for note in notes:
            session.display.line("", note)
        outcomes = evaluate_systems(session, "test", common, subject.systems, items, strategies)
        store_results(session, outcomes, About(str(model), model_facts(common), tuple(notes)))
        session.store.publish("eval", common)
        return Result(session.store.folder, write_results(session.store.folder))


def _items(
    sources: Sequence[str],
    limit: int | None,
    seen: frozenset[Wording],
    common: Common,
    reviewed: bool,
) -> tuple[list[Item], list[str]]:
    """The sample to answer, and notes on what was left out of it."""
    items, notes = [], []
    for name, questions in {benchmark_name(source): load(source) for source in sources}.items():
        if met := {each.group for each in questions if seen and Wording.of(each) in seen}:
            notes.append(f"Scenarios of {name} left out, as the run has met them: {len(met)}.")
        if not (unseen := [each for each in questions if each.group not in met]):
            raise InputError(f"The run has met every scenario of {name}. Give other questions.")
        items += [Item(name, question) for question in sample(unseen, limit, common.seed)]

    if not common.model.base_url:
        fits = length_check(common, reviewed)
        long = {item: None for item in items if not fits(common.prompts.query(item.question))}
        if not (items := [item for item in items if item not in long]):
            raise nothing_fits("test", common)
        if long:
            first = next(iter(long)).question.id
            notes.append(
                f"Rows left out as too long for model.max_length: {len(long)}, from {first!r} on."
            )
    return items, notes + data_notes(items)


@dataclass(frozen=True)
class _Subject:
    """What an evaluation is of."""

    settings: dict[str, Any]
    systems: dict[str, str | None]
    strategies: tuple[str, ...] = ("direct",)
    seen: frozenset[Wording] = frozenset()


def _subject(model: str, base_url: str | None, adapter: str | Path | None) -> _Subject:
    folder = Path(model).expanduser().resolve()
    if not (folder / "run.json").is_file():
        subject = _Subject({"model": {"name": model, "base_url": base_url}}, {"base": None})
        if adapter and base_url:
            raise InputError("An API's model can't take an --adapter. Leave out one of the two.")
        if adapter:
            return replace(subject, systems={"adapter": str(Path(adapter).expanduser().resolve())})
        return subject

    if base_url or adapter:
        raise InputError(f"{model} is a run, with its own model: drop --base-url and --adapter.")
    stages = finished_stages(folder)
    if "gate" not in stages:
        raise InputError(f"{model} holds no finished `fairray run`, so it has shipped nothing.")
    gate = read_json(stages["gate"].folder / "gate.json", Gate)
    systems: dict[str, str | None] = {"base": None}
    if gate.system != "base":
        systems[gate.system] = str(stages[gate.system].folder / "adapter")
    kept = Common.model_fields.keys() - {"cluster"}
    settings = {key: value for key, value in read_index(folder).settings.items() if key in kept}
    seen = frozenset(stages["split"].rows(Wording, "seen"))
    return _Subject(settings, systems, ("direct", gate.strategy), seen)


def report(run: str | Path) -> Result:
    """`fairray report`: write a finished run's report.html again."""
    folder = Path(run).expanduser().resolve()
    return Result(folder, write_results(folder))
