"""The results at the top of a run's folder. They are copies, made from its finished stages."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairray.data.storage import Place, write_bytes
from fairray.errors import InputError
from fairray.evaluation.answering import Answered
from fairray.evaluation.gate import Gate
from fairray.evaluation.metrics import Metric, measure
from fairray.evaluation.outcome import Outcome
from fairray.fairwords.effect import Compared, effects
from fairray.fairwords.filter import Verdict
from fairray.report.page import render_html
from fairray.report.summary import StageSummary, Summary
from fairray.runtime.display import Advance
from fairray.runtime.store import Counts, Stage, finished_stages, read_index
from fairray.runtime.tables import digest, read_json, write_json
from fairray.stages.evaluate import outcomes_of
from fairray.stages.session import Session, warnings


@dataclass(frozen=True)
class About:
    title: str
    facts: dict[str, str]
    notes: tuple[str, ...]


def store_results(session: Session, outcomes: Sequence[Outcome], about: About) -> Stage:
    def work(folder: Place, advance: Advance) -> Counts:
        write_json(folder / "metrics.json", measure(outcomes))
        write_json(folder / "about.json", about)
        return {}

    return session.stage("report", {"version": 1, "rows": digest(outcomes), "about": about}, work)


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
    tested = [stage for name, stage in stages.items() if name.startswith("test-")]
    notes = [*about.notes, *(text for stage in stages.values() for text in warnings(stage))]
    if {0, 1} <= {stage.manifest.counts.get("on a GPU") for stage in stages.values()}:
        notes.append("Some stages ran on a GPU and some did not, so their precision may differ.")
    return Summary(
        title=about.title,
        facts=about.facts,
        notes=tuple(notes),
        metrics=read_json(stages["report"].folder / "metrics.json", tuple[Metric, ...]),
        gate=read_json(stages["gate"].folder / "gate.json", Gate) if "gate" in stages else None,
        stages=tuple(
            StageSummary(n, s.manifest.seconds, s.manifest.counts) for n, s in stages.items()
        ),
        outcomes=tuple(each for stage in tested for each in outcomes_of(stage.rows(Answered))),
        triggers=tuple(stages["filter"].rows(Verdict)) if "filter" in stages else (),
        effects=effects(stages["objective"].rows(Compared)) if "objective" in stages else (),
    )
