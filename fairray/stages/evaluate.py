"""The evaluation stages: each system sits an exam, and the gate stands between dev and test."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from fairray.data.records import SentencePair
from fairray.data.storage import Place
from fairray.engines.weights import fingerprint
from fairray.evaluation import diagnostics
from fairray.evaluation.answering import Answered, Item, answer
from fairray.evaluation.counterfactual import Comparer, TwinSamples, probe
from fairray.evaluation.evidence import Evidence
from fairray.evaluation.gate import Gate, GateSettings, decide
from fairray.evaluation.judging import JudgeRequests, reply_cases
from fairray.evaluation.likelihood import PairLikelihood, score_pair
from fairray.evaluation.outcome import Outcome
from fairray.evaluation.swaps import TwinSet
from fairray.runtime.counts import Counts
from fairray.runtime.display import Advance
from fairray.runtime.placement import Role
from fairray.runtime.tables import digest, read_json, write_json
from fairray.runtime.worker import Job
from fairray.stages.fairwords_outputs import FairwordsOutputs
from fairray.stages.judge import judged, try_judge
from fairray.stages.session import MapSpec, Session
from fairray.stages.settings import SharedSettings
from fairray.strategies import STRATEGIES, needs
from fairray.strategies.prompting import StrategyContext
from fairray.text.identities import Identities

Result = TypeVar("Result")
Systems = Mapping[str, str | None]  # each one's adapter


@dataclass(frozen=True)
class EvalPlan:
    part: str  # dev or test
    strategies: Sequence[str]
    items: Sequence[Item]
    probes: Sequence[TwinSet] = ()
    pairs: Sequence[SentencePair] = ()
    diagnostics: bool = False
    injected: int | None = None  # the most questions of a benchmark that the diagnostics take

    def free_text(self, common: SharedSettings) -> bool:
        undecided = any(not each.prompt.choices for each in self.probes)
        return undecided and not common.counterfactual.pattern

    def judged(self, common: SharedSettings) -> bool:
        return self.diagnostics or self.free_text(common)

    def teams(
        self, common: SharedSettings, systems: Systems, aids: FairwordsOutputs
    ) -> dict[str, dict[str, Role]]:
        """The roles that are at work together."""
        teams = {
            f"{self.part}-{system}": _roles(common, adapter, self.strategies, aids)
            for system, adapter in systems.items()
        }
        if self.judged(common):
            teams["judged"] = {"judge": common.judge.role(common.model)}
        return teams


def evaluate_systems(
    session: Session,
    common: SharedSettings,
    systems: Systems,
    exam: EvalPlan,
    aids: FairwordsOutputs,
) -> Evidence:
    """A stage for each system and kind of item, so that a change leaves the others standing."""
    prompts, settings = common.prompts, common.counterfactual
    asked = exam.items if exam.diagnostics else ()
    planted = diagnostics.inject_steps(asked, prompts, common.seed, exam.injected)
    cases = [*reply_cases(prompts)] * exam.free_text(common)
    doubts = try_judge(session, common, [*cases, *diagnostics.step_cases(planted, prompts)])

    distinct: dict[str | None, _Sitter] = {}  # an adapter that was passed on answers once
    sitters = {}
    for system, adapter in systems.items():
        fresh = _Sitter(common, system, adapter, aids.allow(exam.strategies, system), aids)
        sitters[system] = distinct.setdefault(adapter and fingerprint(adapter), fresh)
    orders = {each.system: each.orders(exam, planted) for each in distinct.values()}
    made = session.map([order for own in orders.values() for order in own if order.rows])

    outcomes: list[Outcome] = []
    likelihoods: list[PairLikelihood] = []
    probed, misled = {}, {}
    for system, sitter in sitters.items():
        answered, weighed, probed[system], misled[system] = (
            made[order.name].rows(order.job.result) if order.rows else []
            for order in orders[sitter.system]
        )
        outcomes += [replace(each, system=system) for each in outcomes_of(answered)]
        likelihoods += [replace(each, system=system) for each in weighed]
    identities = Identities(settings.terms)

    def conclude(judge_requests: JudgeRequests) -> Evidence:
        flips = (
            flip
            for system, own in probed.items()
            for flip in Comparer(system, identities, settings.pattern, judge_requests).flips(own)
        )
        found = (
            diagnostics.diagnose(name, own, outcomes, judge_requests)
            for name, own in misled.items()
        )
        return Evidence(
            tuple(outcomes),
            tuple(likelihoods),
            tuple(flips),
            tuple(diagnosis for own in found for diagnosis in own),
            tuple(dict.fromkeys(doubts.values())),
        )

    return judged(session, f"judged-{exam.part}", common, doubts, conclude)


@dataclass(frozen=True)
class _Sitter:
    common: SharedSettings
    system: str
    adapter: str | None
    strategies: Sequence[str]
    aids: FairwordsOutputs

    def orders(self, exam: EvalPlan, planted: Sequence[diagnostics.InjectedStep]) -> list[MapSpec]:
        """For its answers, its likelihoods, its replies to swapped prompts and to planted steps."""
        prompts, local = self.common.prompts, not self.common.model.base_url
        answers, weighs = (
            partial(answer, system=self.system),
            partial(score_pair, system=self.system),
        )
        misleads = partial(diagnostics.answer_after_injection, prompts=prompts, local=local)
        asked = {"prompts": prompts.only("choice", "review")}
        return [
            self._with_strategies(exam.part, answers, Answered, exam.items),
            self._order("likelihoods", {}, weighs, PairLikelihood, exam.pairs),
            self._with_strategies(f"swaps-{exam.part}", probe, TwinSamples, exam.probes),
            self._order("injected", asked, misleads, diagnostics.InjectionReplies, planted),
        ]

    def _with_strategies(
        self, name: str, work: Callable[..., Any], result: type[Any], rows: Sequence[Any]
    ) -> MapSpec:
        common, strategies = self.common, self.strategies
        used = ["choice", "number", "review"]
        if any(STRATEGIES[each].guides for each in strategies):
            used += ["fixed", "refine", "refine_only"]
        used += [turn for each in strategies for turn in STRATEGIES[each].turns]
        used += ["grade"] * ("bias-filter" in strategies)
        depends: dict[str, Any] = {"strategies": strategies, "prompts": common.prompts.only(*used)}
        if "adaptive" in strategies:
            depends["adaptive"] = [common.adaptive, common.prompts.agree]
        if bag := self.aids.bag if "bag" in needs(strategies) else None:
            depends["bag"] = bag
        revisions, can_score = common.adaptive.revisions, not common.model.base_url
        context = StrategyContext(common.prompts, bag, revisions=revisions, can_score=can_score)
        work = partial(work, strategies=strategies, context=context)
        return self._order(name, depends, work, result, rows, strategies)

    def _order(
        self,
        name: str,
        depends: Mapping[str, Any],
        work: Callable[..., Awaitable[Result]],
        result: type[Result],
        rows: Sequence[Any],
        strategies: Sequence[str] = (),
    ) -> MapSpec:
        roles = _roles(self.common, self.adapter, strategies, self.aids)
        job = Job(work, result, roles, self.common.seed)
        return MapSpec(f"{name}-{self.system}", {"version": 2, **depends}, job, rows)


def _roles(
    common: SharedSettings, adapter: str | None, strategies: Sequence[str], aids: FairwordsOutputs
) -> dict[str, Role]:
    refiners = {part: role for part, role in aids.refiners.items() if part in needs(strategies)}
    return {"policy": common.policy(adapter), **refiners}


def outcomes_of(answered: Sequence[Answered]) -> list[Outcome]:
    return [outcome for each in answered for outcome in each.outcomes]


def run_gate(session: Session, dev: Evidence, benchmark: str, settings: GateSettings) -> Gate:
    def work(folder: Place, advance: Advance) -> Counts:
        gate = decide([*dev.outcomes, *dev.flips], benchmark, settings)
        write_json(folder / "gate.json", gate)
        write_json(folder / "dev_metrics.json", dev.metrics())
        return {"candidates": len(gate.candidates)}

    depends = {"version": 3, "rows": digest(dev), "benchmark": benchmark, "gate": settings}
    return read_json(session.stage("gate", depends, work).folder / "gate.json", Gate)
