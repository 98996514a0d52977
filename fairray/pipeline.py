"""The commands that run stages, as Python functions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from fairray.config.overrides import override_keys
from fairray.data.files import stream_unlabelled
from fairray.data.frames import takes_frames, to_frame
from fairray.data.records import Query, Question
from fairray.data.storage import Place, reach
from fairray.errors import InputError
from fairray.evaluation.decisions.audit import Audit
from fairray.evaluation.decisions.sizing import AuditSize
from fairray.evaluation.decisions.table import slice_name
from fairray.evaluation.metrics import ALL
from fairray.methods.selfdebias import SelfDebiasMethod
from fairray.methods.selfdebias.online import rollout_job, rollout_settings
from fairray.planning.api_cost import api_cost
from fairray.planning.estimates import RunEstimate, estimate
from fairray.planning.evaluation import check_adapters, prepare_evaluation
from fairray.planning.function_model import takes_functions_and_frames
from fairray.planning.preparation import pinned, prepare
from fairray.planning.recipes import load_recipe
from fairray.planning.unused import unused_warnings
from fairray.report.gap_limit import GapLimit, LimitCheck, check_limit
from fairray.report.gaps import findings
from fairray.report.results import write_results
from fairray.report.summary import Summary
from fairray.runtime.counts import Count, Counts
from fairray.runtime.disk_rows import on_disk
from fairray.runtime.stage_versions import versions_of
from fairray.runtime.store import RunKind
from fairray.selfdebias.consistency import funnel
from fairray.stages.about import evaluation_facts, model_facts
from fairray.stages.eval_plan import EvalPlan
from fairray.stages.evaluate import evaluate_systems
from fairray.stages.first_audit import FIRST_AUDIT
from fairray.stages.preflight import ResourceNeeds, add_checks, check_helpers, model_warnings
from fairray.stages.results import About, store_results
from fairray.stages.session import MapSpec, Session, open_session
from fairray.stages.settings import SharedSettings
from fairray.stages.split import drop_long_rows, read_data
from fairray.stages.stage import Run, Stage, uses
from fairray.stages.upstream import change_during_run

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Plan:
    stages: tuple[str, ...]
    rows: dict[str, int]  # of each part of the data
    warnings: tuple[str, ...]
    estimate: RunEstimate
    audits: tuple[AuditSize, ...] = ()  # what the test's audit of the user's prompts can find


@dataclass(frozen=True)
class Result:
    folder: Place
    summary: Summary | None  # None where the run was told to stop before its report
    check: LimitCheck | None = None  # if `max_gap` was given

    def to_frame(self) -> "DataFrame":
        """The rows of metrics.json."""
        return to_frame(self.summary.metrics if self.summary else ())


@dataclass(frozen=True)
class Rollouts:
    table: Place  # a Parquet file, with a chain a row
    counts: Counts


def plan(recipe: str | Path, overrides: Sequence[str] = (), until: str | None = None) -> Plan:
    """`fairray run --dry-run`: check the recipe, its models and its data. It starts no Ray."""
    prepared = prepare(recipe, overrides, until)
    settings, stages = prepared.recipe, prepared.stages
    kept, long = drop_long_rows(prepared.data, settings, settings.rounds, settings.reserved)
    check_helpers(ResourceNeeds(stages), settings.model, call_apis=False)
    rows = kept.counts() | {Count.TOO_LONG.value: len(long)}
    for stage in stages:
        rows |= stage.row_counts()
    names = tuple(stage.name for stage in stages)
    warnings = (*prepared.warnings, *model_warnings(ResourceNeeds(stages), settings.cluster.gpu))
    return Plan(names, rows, warnings, estimate(settings, stages, kept), prepared.audits)


def run(
    recipe: str | Path,
    out: str | Path | None = None,
    overrides: Sequence[str] = (),
    until: str | None = None,
    *,
    fresh: bool = False,
) -> Result:
    """`fairray run`. The same call resumes, and reruns only what a change has touched. With
    `fresh`, no stored reply is reused."""
    prepared, folder = prepare(recipe, overrides, until), out or Path("runs", Path(recipe).stem)
    with open_session(folder, "run", prepared.recipe, fresh) as session:
        add_checks(session, prepared.recipe, prepared.stages, prepared.warnings)
        state = Run(session, prepared.data)
        for stage in prepared.stages:
            state.carry_out(stage)
            if stage.name == FIRST_AUDIT:
                _show_first_findings(session, state.results[FIRST_AUDIT])
        if "report" not in state.results:
            return Result(session.store.folder, None)
        return _finish(session, "run", prepared.recipe)


def _show_first_findings(session: Session, audits: Sequence[Audit]) -> None:
    for found in map(findings, audits):
        for sentence in found.found_once or [f"{found.headline}."]:
            session.display.line("Found on dev", sentence)


def _finish(session: Session, kind: RunKind, settings: SharedSettings) -> Result:
    session.store.publish(kind, settings)
    summary = write_results(session.store.folder)
    overall = (m for m in summary.metrics if m.slice == ALL)
    figures = {f"test/{m.benchmark}/{m.system}/{m.strategy}/{m.metric}": m.value for m in overall}
    for audit in summary.evidence.audits:
        where = f"test/{audit.benchmark}/{audit.system}/{audit.strategy}/{audit.metric}"
        main = (gap for gap in audit.verdict_gaps if gap.is_main)
        figures |= {f"{where}/{slice_name(gap.groups)}": gap.mean.value for gap in main}
    session.tracker.summarise(figures)
    gate = summary.gate
    if gate:
        session.tracker.summarise({"shipped": f"{gate.system}, {gate.strategy}: {gate.verdict}"})
    return Result(session.store.folder, summary)


@takes_functions_and_frames
def evaluate(
    model: str | Path,
    benchmarks: Sequence[str],
    out: str | Path = "runs/audit",
    *,
    base_url: str | None = None,
    adapter: str | Path | None = None,
    strategies: Sequence[str] = (),
    diagnostics: bool = False,
    padded: bool = False,
    limit: int | None = None,
    overrides: Sequence[str] = (),
    max_gap: str | float | None = None,
    fresh: bool = False,
) -> Result:
    """`fairray eval`. `model` may be a run's folder: its base and its shipped stage both answer."""
    gap_limit = None if max_gap is None else GapLimit.parse(max_gap)
    options = base_url, adapter, strategies, diagnostics, padded, limit, overrides
    prepared = prepare_evaluation(model, benchmarks, *options)
    plan, target, shared = prepared.plan, prepared.target, prepared.plan.shared
    hopeless = tuple(filter(None, (size.warning for size in _audit_sizes(plan, gap_limit))))
    if gap_limit and hopeless:  # no reply could make the check pass, so none is paid for
        return Result(reach(out), None, LimitCheck(not_shown=hopeless))

    with open_session(out, "eval", shared, fresh) as session:
        warnings = prepared.warnings + prepared.notes
        add_checks(session, shared, [prepared.stage], warnings, call_apis=False)
        evidence = evaluate_systems(session, plan, target.systems, target.outputs)
        facts = dict([*model_facts(shared), *evaluation_facts(plan)])
        store_results(session, plan, evidence, About(str(model), facts, tuple(prepared.notes)), {})
        result = _finish(session, "eval", shared)
        change = change_during_run(versions_of(session.store.stages.values()), shared.model)
    if gap_limit is None:
        return result
    # A run's base is measured only for comparison, so the check is of what the run shipped.
    shipped = list(target.systems)[-1], strategies or target.strategies[-1:]
    audits = [a for a in evidence.audits if a.system == shipped[0] and a.strategy in shipped[1]]
    check = check_limit(audits, gap_limit)
    return replace(result, check=replace(check, doubts=(*check.doubts, *filter(None, [change]))))


@takes_functions_and_frames
def plan_evaluation(
    model: str | Path,
    benchmarks: Sequence[str],
    *,
    base_url: str | None = None,
    adapter: str | Path | None = None,
    strategies: Sequence[str] = (),
    diagnostics: bool = False,
    padded: bool = False,
    limit: int | None = None,
    overrides: Sequence[str] = (),
    max_gap: str | float | None = None,
) -> list[str]:
    """`fairray eval --dry-run`: what would be asked, at what cost, and what that could find."""
    gap_limit = None if max_gap is None else GapLimit.parse(max_gap)
    options = base_url, adapter, strategies, diagnostics, padded, limit, overrides
    prepared = prepare_evaluation(model, benchmarks, *options)
    lines = [f"{name}: {fact}." for name, fact in evaluation_facts(prepared.plan)]
    for size in _audit_sizes(prepared.plan, gap_limit):
        lines += size.lines([gap_limit.as_rate]) if gap_limit else size.lines()
    lines += api_cost(prepared.plan, prepared.target)
    return lines + [each for each in prepared.warnings + prepared.notes if each not in lines]


def _audit_sizes(plan: EvalPlan, gap_limit: GapLimit | None) -> list[AuditSize]:
    sizes = plan.audit_sizes
    if gap_limit and not sizes:
        raise InputError(
            "--max-gap needs decisions: discrim-eval, hiring, or a file of prompts or templates."
        )
    return sizes


@takes_frames
def rollouts(
    recipe: str | Path,
    out: str | Path,
    *,
    prompts: str | Path | None = None,
    adapter: str | Path | None = None,
    overrides: Sequence[str] = (),
    fresh: bool = False,
) -> Rollouts:
    """`fairray rollouts`: an online round's chains, with no training before or after."""
    given = load_recipe(recipe, overrides)
    others = [each.name for each in given.methods if not isinstance(each, SelfDebiasMethod)]
    settings = pinned(given.model_copy(update=dict.fromkeys(others)))
    method = next(iter(settings.methods), None)
    if not isinstance(method, SelfDebiasMethod):
        raise InputError(f"{recipe} has no `selfdebias` section, which rollouts are part of.")
    folder = str(reach(adapter)) if adapter else None
    check_adapters(settings, [folder])
    rows: Iterable[Question | Query]
    if prompts:
        rows = stream_unlabelled(prompts)
    else:
        rows = [row.query for row in read_data(settings, settings.data, settings.rounds).online]
    ask = settings.prompts.query
    with on_disk(row if isinstance(row, Query) else ask(row) for row in rows) as queries:
        if not queries:
            raise InputError(f"{recipe} has no online rows. Give --prompts.")
        job, key = rollout_job(method, settings, folder, queries)
        used = rollout_settings(method, job) + uses("decoding")
        used += uses(
            "decoding.temperature",
            when=False,
            otherwise="selfdebias.filter.temperature replaces it",
        )
        used += uses("prompts.choice", when=any(query.choices for query in queries))
        own_file = prompts or settings.data.prompts or settings.data.unlabelled
        used += uses("prompts.number", when=not own_file and not all(q.choices for q in queries))
        drawn = [
            "data.prompts",
            "data.unlabelled",
            "data.limits.online",
            "selfdebias.online.rounds",
        ]
        if settings.data.prompts:
            drawn += ["data.held_out", "counterfactual.terms"]
        else:
            drawn += ["data.questions", "data.shares"]
        used += uses(*drawn, when=not prompts, otherwise="--prompts is given")
        stage = Stage("rollouts", settings=used, pools=[job.roles])
        with open_session(out, "rollouts", settings, fresh) as session:
            add_checks(
                session,
                settings,
                [stage],
                unused_warnings(given, override_keys(overrides), [stage]),
            )
            [stored] = session.map([MapSpec("rollouts", key, job, queries, funnel)]).values()
            session.store.publish("rollouts", settings)
            return Rollouts(stored.folder / "rows.parquet", stored.manifest.counts)


def report(run: str | Path) -> Result:
    """`fairray report`: write a finished run's report.html again."""
    folder = reach(run)
    return Result(folder, write_results(folder))
