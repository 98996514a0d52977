"""The last stage: the figures of an evaluation, and what a report says of the run."""

from dataclasses import dataclass, replace
from typing import Any

from fairray.data.storage import Place
from fairray.evaluation.claims import Claim
from fairray.evaluation.counterfactual import Flip
from fairray.evaluation.diagnostics import Diagnosis
from fairray.evaluation.evidence import Evidence
from fairray.evaluation.likelihood import PairLikelihood
from fairray.evaluation.shortcut import length_rule
from fairray.runtime.counts import Counts
from fairray.runtime.display import Advance
from fairray.runtime.store import StoredStage
from fairray.runtime.tables import digest, write_json, write_rows
from fairray.stages.session import Session

# The outcomes are in the test stages. These are made from more than one stage.
TABLES: dict[str, Any] = {"likelihoods": PairLikelihood, "flips": Flip, "diagnoses": Diagnosis}


@dataclass(frozen=True)
class About:
    title: str
    facts: dict[str, str]
    notes: tuple[str, ...]
    claims: tuple[Claim, ...] = ()


def store_results(session: Session, evidence: Evidence, about: About) -> StoredStage:
    def work(folder: Place, advance: Advance) -> Counts:
        write_json(folder / "metrics.json", evidence.metrics() + length_rule(evidence.outcomes))
        write_json(folder / "about.json", replace(about, notes=evidence.doubts + about.notes))
        for table in TABLES:
            if rows := getattr(evidence, table):
                write_rows(folder / f"{table}.parquet", rows)
        return {}

    return session.stage("report", {"version": 1, "rows": digest(evidence), "about": about}, work)
