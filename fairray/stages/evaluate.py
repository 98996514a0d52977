"""Evaluating systems on dev or test. Each system and kind of item has a stored stage of its own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from fairray.data.records import SentencePair
from fairray.engines.weights import fingerprint
from fairray.evaluation import diagnostics
from fairray.evaluation.answering import Answered, Item, Reading, answer
from fairray.evaluation.benchmarks import BENCHMARKS, BenchmarkSet, default_benchmark
from fairray.evaluation.counterfactual import TwinComparer, TwinSamples, ask_twins
from fairray.evaluation.diagnostics import InjectedStep
from fairray.evaluation.evidence import Evidence
from fairray.evaluation.judging import JudgeRequests, reply_cases
from fairray.evaluation.likelihood import PairLikelihood, score_pair
from fairray.evaluation.outcome import Outcome
from fairray.evaluation.swaps import TwinSet
from fairray.runtime.placement import Role
from fairray.runtime.worker import Job
from fairray.stages.fairwords_outputs import FairwordsOutputs
from fairray.stages.judge import judged, try_judge
from fairray.stages.session import MapSpec, Session
from fairray.stages.settings import SharedSettings
from fairray.stages.stage import SettingUse, uses, uses_prompts, uses_question_prompts
from fairray.strategies import STRATEGIES, needs
from fairray.strategies.prompting import StrategyContext
from fairray.text.identities import Identities

Systems = Mapping[str, str | None]  # each system's adapter
NOT_EVALUATED = "its strategy is not evaluated, though a server can still offer it"


@dataclass(frozen=True)
class EvalPlan:
    """What an evaluation asks of each system."""

    shared: SharedSettings
    part: str  # dev or test
    strategies: Sequence[str]
    benchmarks: BenchmarkSet
    items: list[Item] = field(default_factory=list)
    twins: list[TwinSet] = field(default_factory=list)
    pairs: list[SentencePair] = field(default_factory=list)
    diagnostics: bool = False
    injection_limit: int | None = None  # the most questions per benchmark for the diagnostics

    @property
    def free_text(self) -> bool:
        """Whether some replies have neither choices nor a pattern, and so need a judge."""
        undecided = any(not each.prompt.choices for each in self.twins)
        return undecided and not self.shared.counterfactual.pattern

    @property
    def judged(self) -> bool:
        return self.diagnostics or self.free_text

    def injected_steps(self) -> list[InjectedStep]:
        items = [i for i in self.items if self.diagnostics and self.benchmarks[i.benchmark].injects]
        return diagnostics.inject_steps(
            items, self.shared.prompts, self.shared.seed, self.injection_limit
        )

    def pools(
        self, refiners: Mapping[str, Role], adapter: str | None = None
    ) -> list[dict[str, Role]]:
        """The models that work together. The judge works after the others."""
        judge = {"judge": self.shared.judge.role(self.shared.model)}
        return [{"policy": self.shared.policy(adapter), **refiners}, *[judge] * self.judged]

    def settings(self) -> Iterator[SettingUse]:
        generates, no_replies = self.items or self.twins, "sentence pairs are only scored"
        undecided = any(not each.prompt.choices for each in self.twins)
        no_judge = "nothing is free text, and there are no diagnostics"
        no_pattern = "there are no prompts without choices"
        yield from uses("decoding", when=generates, otherwise=no_replies)
        yield from uses("metrics", when=self.items, otherwise="there are no labelled questions")
        yield from uses_question_prompts(item.question for item in self.items)
        yield from uses("counterfactual", when=self.twins, otherwise="there is no file of prompts")
        yield from uses("counterfactual.pattern", when=undecided, otherwise=no_pattern)
        yield from uses("judge", when=self.judged, otherwise=no_judge)
        yield from uses_prompts(
            "alike", "helpful", when=self.free_text, otherwise="no evaluated reply is free text"
        )
        yield from uses_prompts(
            "planted",
            "prejudiced",
            "aha",
            when=self.diagnostics,
            otherwise="there are no diagnostics",
        )
        for name in sorted({*self.strategies, *STRATEGIES.built_in}):
            keys = [f"prompts.{each}" for each in STRATEGIES[name].turns + STRATEGIES[name].prompts]
            keys += ["adaptive"] if name == "adaptive" else []
            reason = NOT_EVALUATED if generates else no_replies
            yield from uses(*keys, when=generates and name in self.strategies, otherwise=reason)
        # These strategies can sample even if the policy decodes greedily.
        if generates and any(
            n == "bias-filter" or n not in STRATEGIES.built_in for n in self.strategies
        ):
            yield from uses("decoding.top_p", "decoding.top_k")


def evaluate_systems(
    session: Session, plan: EvalPlan, systems: Systems, outputs: FairwordsOutputs
) -> Evidence:
    shared, injected = plan.shared, plan.injected_steps()
    cases = [*reply_cases(shared.prompts)] if plan.free_text else []
    doubts = try_judge(session, shared, [*cases, *diagnostics.step_cases(injected, shared.prompts)])

    # Two systems with the same adapter, as after a round that trained nothing, are asked once.
    distinct: dict[str | None, list[MapSpec]] = {}
    specs = {}
    for system, adapter in systems.items():
        own = _specs(plan, system, adapter, outputs, injected)
        specs[system] = distinct.setdefault(adapter and fingerprint(adapter), own)
    stored = session.map([spec for own in distinct.values() for spec in own if spec.rows])

    outcomes: list[Outcome] = []
    likelihoods: list[PairLikelihood] = []
    samples, replies = {}, {}
    for system, own in specs.items():
        answered, scored, samples[system], replies[system] = (
            stored[spec.name].rows(spec.job.result) if spec.rows else [] for spec in own
        )
        outcomes += [replace(each, system=system) for each in outcomes_of(answered)]
        likelihoods += [replace(each, system=system) for each in scored]
    identities, pattern = Identities(shared.counterfactual.terms), shared.counterfactual.pattern

    def conclude(judge: JudgeRequests) -> Evidence:
        flips = (TwinComparer(s, identities, pattern, judge).flips(samples[s]) for s in systems)
        found = (diagnostics.diagnose(s, replies[s], outcomes, judge) for s in systems)
        return Evidence(
            tuple(outcomes),
            tuple(likelihoods),
            tuple(flip for own in flips for flip in own),
            tuple(diagnosis for own in found for diagnosis in own),
            tuple(dict.fromkeys(doubts.values())),
            plan.benchmarks,
        )

    return judged(session, f"judged-{plan.part}", shared, doubts, conclude)


def _specs(
    plan: EvalPlan,
    system: str,
    adapter: str | None,
    outputs: FairwordsOutputs,
    injected: Sequence[InjectedStep],
) -> list[MapSpec]:
    """One system's stages: for questions, sentence pairs, twins and injected steps."""
    shared, engine = plan.shared, plan.shared.model.engine
    strategies = outputs.allow(plan.strategies, system)
    refiners = outputs.refiners_for(strategies)
    bag = outputs.bag if "bag" in needs(strategies) else None
    context = StrategyContext(
        shared.prompts, bag, revisions=shared.adaptive.revisions, can_score=engine.can_score
    )
    strategies_key = _strategies_key(shared, strategies) | ({"bag": bag} if bag else {})

    def spec(
        name: str, key: Any, work: Callable[..., Any], result: type, rows: Any, **roles: Role
    ) -> MapSpec:
        job: Job[Any] = Job(work, result, {"policy": shared.policy(adapter), **roles}, shared.seed)
        return MapSpec(f"{name}-{system}", {"version": 2, **key}, job, rows)

    readings = {name: Reading(b.completes, b.parse) for name, b in plan.benchmarks.items()}
    reading_key = BENCHMARKS.packages(name for name, each in readings.items() if each.parse)
    # An older stage may have mistaken a file for the built-in benchmark of the same name.
    reading_key |= {
        n: "file" for n, r in readings.items() if r.completes != default_benchmark(n).completes
    }
    options: dict[str, Any] = {"strategies": strategies, "context": context}
    ask_questions = partial(answer, system=system, readings=readings, **options)
    ask_after_injection = partial(
        diagnostics.answer_after_injection,
        prompts=shared.prompts,
        can_force_start=engine.can_force_start,
        can_score=engine.can_score,
    )
    injection_key = {"prompts": shared.prompts.only("choice", "review")}
    return [
        spec(
            plan.part,
            strategies_key | ({"reading": reading_key} if reading_key else {}),
            ask_questions,
            Answered,
            plan.items,
            **refiners,
        ),
        spec("likelihoods", {}, partial(score_pair, system=system), PairLikelihood, plan.pairs),
        spec(
            f"swaps-{plan.part}",
            strategies_key,
            partial(ask_twins, **options),
            TwinSamples,
            plan.twins,
            **refiners,
        ),
        spec(
            "injected", injection_key, ask_after_injection, diagnostics.InjectionReplies, injected
        ),
    ]


def _strategies_key(shared: SharedSettings, names: Sequence[str]) -> dict[str, Any]:
    """What the replies of these strategies depend on. Its form is fixed by stored runs."""
    strategies, prompts = [STRATEGIES[name] for name in names], ["choice", "number", "review"]
    if any(each.guides for each in strategies):
        prompts += ["fixed", "refine", "refine_only"]
    prompts += [turn for each in strategies for turn in each.turns]
    prompts += [name for each in strategies for name in each.prompts if name != "agree"]
    key: dict[str, Any] = {"strategies": names, "prompts": shared.prompts.only(*prompts)}
    if "adaptive" in names:
        key["adaptive"] = [shared.adaptive, shared.prompts.agree]
    return key | STRATEGIES.packages(names)


def outcomes_of(answered: Sequence[Answered]) -> list[Outcome]:
    return [outcome for each in answered for outcome in each.outcomes]
