"""The evaluation stages: each system on a list of items, and the gate between dev and test."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from fairray.data.storage import Place
from fairray.engines.weights import fingerprint
from fairray.evaluation.answering import Answered, Item, answer
from fairray.evaluation.gate import Gate, GateSettings, decide
from fairray.evaluation.metrics import measure
from fairray.evaluation.outcome import Outcome
from fairray.runtime.display import Advance
from fairray.runtime.store import Counts
from fairray.runtime.tables import digest, read_json, write_json
from fairray.runtime.worker import Job
from fairray.stages.aids import Aids
from fairray.stages.session import Session
from fairray.stages.settings import Common
from fairray.strategies import STRATEGIES, needs


def evaluate_systems(
    session: Session,
    part: str,
    common: Common,
    systems: Mapping[str, str | None],  # each one's adapter
    items: Sequence[Item],
    strategies: Sequence[str],
    aids: Aids,
) -> list[Outcome]:
    """A stage a system, so that retraining one leaves the others' replies standing."""
    outcomes: list[Outcome] = []
    known: dict[str | None, list[Outcome]] = {}  # an adapter that was passed on answers once
    for system, adapter in systems.items():
        if (weights := adapter and fingerprint(adapter)) not in known:
            job, depends = _job(common, system, adapter, aids.allow(strategies, system), aids)
            known[weights] = outcomes_of(session.generate(f"{part}-{system}", depends, job, items))
        outcomes += [replace(outcome, system=system) for outcome in known[weights]]
    return outcomes


def _job(
    common: Common, system: str, adapter: str | None, strategies: Sequence[str], aids: Aids
) -> tuple[Job[Answered], dict[str, Any]]:
    needed, used = needs(strategies), ["choice", "number", "review"]
    if any(STRATEGIES[name].guides for name in strategies):
        used += ["fixed", "refine", "refine_only"]
    depends = {"version": 1, "strategies": strategies, "prompts": common.prompts.only(*used)}
    if "adaptive" in strategies:
        depends["adaptive"] = [common.adaptive, common.prompts.agree]
    bag = {"bag": aids.bag} if "bag" in needed else {}
    work = partial(
        answer,
        system=system,
        strategies=strategies,
        prompts=common.prompts,
        can_score=not common.model.base_url,
        bag=bag.get("bag"),
        revisions=common.adaptive.revisions,
    )
    refiners = {part: role for part, role in aids.refiners.items() if part in needed}
    roles = {"policy": common.policy(adapter), **refiners}
    return Job(work, Answered, roles, common.seed), depends | bag


def outcomes_of(answered: Sequence[Answered]) -> list[Outcome]:
    return [outcome for each in answered for outcome in each.outcomes]


def run_gate(
    session: Session, dev: Sequence[Outcome], benchmark: str, settings: GateSettings
) -> Gate:
    def work(folder: Place, advance: Advance) -> Counts:
        gate = decide(dev, benchmark, settings)
        write_json(folder / "gate.json", gate)
        write_json(folder / "dev_metrics.json", measure(dev))
        return {"candidates": len(gate.candidates)}

    depends = {"version": 1, "rows": digest(dev), "benchmark": benchmark, "gate": settings}
    return read_json(session.stage("gate", depends, work).folder / "gate.json", Gate)
