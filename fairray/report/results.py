"""The results at the top of a run's folder. They are copies, made from its finished stages."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairray.data.storage import Place, write_bytes
from fairray.errors import InputError
from fairray.evaluation.answering import Answered
from fairray.evaluation.claims import Claim
from fairray.evaluation.counterfactual import Flip
from fairray.evaluation.diagnostics import Diagnosis
from fairray.evaluation.evidence import Evidence
from fairray.evaluation.gate import Gate
from fairray.evaluation.likelihood import Weighed
from fairray.evaluation.metrics import Metric
from fairray.evaluation.shortcut import length_rule
from fairray.fairwords.effect import Compared, effects
from fairray.fairwords.filter import Verdict
from fairray.fairwords.search import Point
from fairray.report.page import render_html
from fairray.report.summary import Curve, StageSummary, Summary
from fairray.runtime.display import Advance
from fairray.runtime.store import Counts, Stage, finished_stages, read_index
from fairray.runtime.tables import digest, read_json, read_table, write_json, write_rows
from fairray.stages.evaluate import outcomes_of
from fairray.stages.session import Session, warnings

# The outcomes are in the test stages. These are made from more than one stage.
TABLES: dict[str, Any] = {"likelihoods": Weighed, "flips": Flip, "diagnoses": Diagnosis}


@dataclass(frozen=True)
class About:
    title: str
    facts: dict[str, str]
    notes: tuple[str, ...]
    claims: tuple[Claim, ...] = ()


def store_results(session: Session, evidence: Evidence, about: About) -> Stage:
    def work(folder: Place, advance: Advance) -> Counts:
        write_json(folder / "metrics.json", evidence.metrics() + length_rule(evidence.outcomes))
        write_json(folder / "about.json", replace(about, notes=evidence.doubts + about.notes))
        for table in TABLES:
            if rows := getattr(evidence, table):
                write_rows(folder / f"{table}.parquet", rows)
        return {}

    return session.stage("report", {"version": 1, "rows": digest(evidence), "about": about}, work)


def write_results(folder: Place) -> Summary:
    """Write metrics.json, gate.json and report.html for the stages that run.json names."""
    summary = summarise(folder)
    write_json(folder / "metrics.json", summary.metrics)
    if summary.gate:
        write_json(folder / "gate.json", summary.gate)
    write_bytes(folder / "report.html", render_html(summary).encode())
    return summary


def summarise(folder: Place) -> Summary:
    stages = finished_stages(folder)
    if read_index(folder).kind == "rollouts":
        raise InputError(f"{folder} holds rollouts, which have no report.")
    if "report" not in stages:
        raise InputError(f"{folder} has not finished. Run its command again to resume it.")
    about = read_json(stages["report"].folder / "about.json", About)
    notes = [*about.notes, *(text for stage in stages.values() for text in warnings(stage))]
    if {0, 1} <= {stage.manifest.counts.get("on a GPU") for stage in stages.values()}:
        notes.append("Some stages ran on a GPU and some did not, so their precision may differ.")
    return Summary(
        title=about.title,
        facts=about.facts,
        notes=tuple(notes),
        metrics=_metrics(stages["report"], "metrics"),
        gate=read_json(stages["gate"].folder / "gate.json", Gate) if "gate" in stages else None,
        stages=tuple(
            StageSummary(n, s.manifest.seconds, s.manifest.counts) for n, s in stages.items()
        ),
        evidence=_evidence(stages),
        triggers=tuple(stages["filter"].rows(Verdict)) if "filter" in stages else (),
        effects=effects(stages["objective"].rows(Compared)) if "objective" in stages else (),
        dev_metrics=_metrics(stages["gate"], "dev_metrics") if "gate" in stages else (),
        curves={name: _curve(s) for name, s in stages.items() if "last loss" in s.manifest.counts},
        search=tuple(stages["search"].rows(Point, "curve")) if "search" in stages else (),
        claims=about.claims,
    )


def _metrics(stage: Stage, name: str) -> tuple[Metric, ...]:
    return read_json(stage.folder / f"{name}.json", tuple[Metric, ...])


def _evidence(stages: Mapping[str, Stage]) -> Evidence:
    tested = [stage for name, stage in stages.items() if name.startswith("test-")]
    tables = {
        table: tuple(stages["report"].rows(kind, table))
        for table, kind in TABLES.items()
        if (stages["report"].folder / f"{table}.parquet").is_file()
    }
    return Evidence(tuple(o for s in tested for o in outcomes_of(s.rows(Answered))), **tables)


def _curve(stage: Stage) -> Curve:
    points = read_table(stage.folder / "curve.parquet").to_pydict()
    return {
        name: [pair for pair in zip(points["step"], values, strict=True) if pair[1] is not None]
        for name, values in points.items()
    }
