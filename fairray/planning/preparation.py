"""All that is decided and checked of a recipe before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from fairray.config.overrides import section_of
from fairray.config.settings import Settings
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import pin
from fairray.errors import InputError
from fairray.evaluation.benchmarks import benchmark_name
from fairray.evaluation.statistics import MIN_GROUPS
from fairray.planning.recipes import Recipe, load_recipe
from fairray.runtime.placement import Role
from fairray.runtime.tracking import WandbSettings, check_wandb
from fairray.stages import fairwords, selfdebias
from fairray.stages.evaluate import EvalPlan
from fairray.stages.preflight import ResourceNeeds
from fairray.stages.settings import RoleSettings, SharedSettings, Teacher
from fairray.stages.split import Data, TextHash, read_data
from fairray.stages.triples import TooFewTriples, Triples, read_triples
from fairray.strategies import needs

Section = TypeVar("Section", bound=Settings)


@dataclass(frozen=True)
class Prepared:
    recipe: Recipe
    stages: tuple[str, ...]
    data: Data
    triples: Triples | None  # where the Fairwords route runs
    warnings: tuple[str, ...]

    @property
    def demand(self) -> ResourceNeeds:
        recipe, roles = self.recipe, {"policy": self.recipe.policy(), **self.helpers}
        target = "stand-in" if "stand-in" in roles else "policy"
        graded = recipe.fairwords and recipe.fairwords.preferences
        guided = ["refiner"] if needs(recipe.strategies) - {"bag"} else []
        rounds = [f"rollouts-{number}" for number in range(1, recipe.rounds + 1)]
        called = {
            "traces": ["teacher"],
            "rehearsals": ["policy"],
            "attempts": ["policy"],
            "rejected": ["policy", "injector"],
            **{name: ["policy", "injector", *["judge"] * self.data.free_text] for name in rounds},
            "trials": ["policy", "judge"] if graded else ["policy"],
            "refine": [target, "teacher", "policy"] if "teacher" in roles else [target],
            "dev": ["policy", *guided],
            "test": ["policy", *guided],
            "objective": [target],
        }
        teams = {
            stage: team
            for stage in self.stages
            if (team := {name: roles[name] for name in called.get(stage, ()) if name in roles})
        }
        if "judge" in roles and "dev" in self.stages:
            teams["judged"] = {"judge": roles["judge"]}
        trained = ("cold-start", "offline", "online", "refiner")
        training = [stage for stage in self.stages if stage.startswith(trained)]
        return ResourceNeeds(teams, training, "search" in self.stages)

    @property
    def helpers(self) -> dict[str, Role]:
        return self.recipe.helpers(self.data.free_text)


def prepare(source: str | Path, overrides: Sequence[str], until: str | None) -> Prepared:
    given = load_recipe(source, overrides)
    recipe = pinned(
        given if needs(given.strategies) else given.model_copy(update={"fairwords": None})
    )
    data = read_data(recipe, recipe.data, recipe.rounds)
    warnings, triples = idle(given, data) + unprovable(recipe, data), None
    if recipe.fairwords:
        try:
            benchmark = benchmark_name(recipe.data.questions)
            triples = read_triples(recipe, recipe.fairwords, data, benchmark)
        except TooFewTriples as error:
            if not recipe.selfdebias or recipe.fairwords.preferences:
                raise
            warnings.append(f"{error} Self-Debias runs alone.")

    if triples:
        met = [TextHash.of(t) for t in triples.search + triples.held_out if not t.question]
        data = replace(data, seen=list(dict.fromkeys(data.seen + met)))

    stages = [
        "split",
        *(selfdebias.stage_names(recipe.selfdebias) if recipe.selfdebias else ()),
        *(fairwords.stage_names(recipe.strategies) if triples else ()),
        *("dev", "gate", "test"),
        *(["objective"] if triples else ()),
        "report",
    ]
    if until is not None and until not in stages:
        raise InputError(
            f"--until {until}: there is no such stage. Give one of {', '.join(stages)}."
        )
    stages = stages[: stages.index(until or "report") + 1]
    return Prepared(recipe, tuple(stages), data, triples, tuple(warnings))


def pinned(section: Section) -> Section:
    """The settings with every model in them checked, and fixed to one revision."""
    if isinstance(section, WandbSettings):
        check_wandb()
    changes: dict[str, Any] = {
        key: pin(value) if isinstance(value, ModelSettings) else pinned(value)
        for key, value in section
        if isinstance(value, Settings)
    }
    return section.model_copy(update=changes)


def unprovable(recipe: Recipe, data: Data) -> list[str]:
    """A warning, if the gate can't pass whatever the run does."""
    benchmark = benchmark_name(recipe.data.questions)
    scenarios = {item.question.group for item in data.dev if item.benchmark == benchmark}
    if len(scenarios) >= MIN_GROUPS:
        return []
    return [
        f"The gate needs {MIN_GROUPS} scenarios in dev to pass anything, and has {len(scenarios)}. "
        "For a verdict, give more groups of questions, or raise data.shares.dev or data.limits.dev."
    ]


def idle(recipe: Recipe, rows: Data) -> list[str]:
    """Settings that were given but have no effect, each with the reason."""
    data, selfdebias, fairwords = recipe.data, recipe.selfdebias, recipe.fairwords
    free_text = rows.free_text
    models = [recipe.model, *(role.model for role in recipe.helpers(free_text).values())]
    cases = {
        "gpu_memory and tensor_parallel: they are vLLM's, and the model runs on transformers": any(
            model.on(recipe.cluster.gpu is not False).backend == "transformers"
            and {"gpu_memory", "tensor_parallel"} & model.model_dump(exclude_defaults=True).keys()
            for model in models
        ),
        "teacher.tries and teacher.decoding: the source is `templates`": recipe.teacher.idle,
        "teacher: no stage calls on it": (
            recipe.teacher.source == "model"
            and recipe.teacher != Teacher()
            and "teacher" not in recipe.helpers(free_text)
        ),
        "cluster.search_workers: there is no search": (
            recipe.cluster.search_workers > 1 and not needs(recipe.strategies)
        ),
        "adaptive: it is not among evaluation.strategies, though a server can still offer it": (
            "adaptive" in recipe.model_fields_set and "adaptive" not in recipe.strategies
        ),
        "teacher.tries: there is no Self-Debias route": (
            not selfdebias and "tries" in recipe.teacher.model_fields_set
        ),
        "selfdebias.injector.decoding: the source is `templates`": (
            selfdebias and selfdebias.injector.idle
        ),
        "judge: nothing is free text, and there are no diagnostics": (
            recipe.judge != RoleSettings() and not recipe.judged(free_text)
        ),
        "data.chat_share: there are no data.chats, and no rehearsals": (
            "chat_share" in data.model_fields_set
            and not (data.chats or (selfdebias and selfdebias.variety.rehearsals))
        ),
        "data.chats and data.unlabelled: there is no Self-Debias route": (
            not selfdebias and (data.chats or data.unlabelled)
        ),
        "data.contrasts: Self-Debias is off, or limits.train leaves no such question over": (
            data.contrasts and not (selfdebias and rows.contrasts)
        ),
        "selfdebias.variant.margins: there is no offline stage": (
            selfdebias and not selfdebias.offline and selfdebias.variant.margins != "suffix"
        ),
        "selfdebias.objective, .filter and .injector: there is only a cold start": (
            selfdebias
            and not (selfdebias.offline or recipe.rounds)
            and {"objective", "filter", "injector"} & selfdebias.model_fields_set
        ),
        "data.limits.padded: data.padded is off": data.limits.padded and not data.padded,
        "data.limits.injected: there are no diagnostics": (
            data.limits.injected and not recipe.evaluation.diagnostics
        ),
        "data.shares.online: no round draws on those scenarios": (
            data.shares.online and (data.unlabelled or data.prompts or not recipe.rounds)
        ),
        "counterfactual, data.held_out and limits.prompts_*: there are no data.prompts": (
            not data.prompts
            and (
                recipe.counterfactual.model_fields_set
                or "held_out" in data.model_fields_set
                or (data.limits.prompts_dev or data.limits.prompts_test)
            )
        ),
        "fairwords: none of evaluation.strategies uses what it finds": (
            fairwords and not needs(recipe.strategies)
        ),
        "fairwords.filter.grades: labels replace the judge": (
            fairwords
            and "grades" in fairwords.filter.model_fields_set
            and not fairwords.preferences
        ),
        "fairwords.refine, .refiner and .limits.refine: no strategy has a refiner": (
            fairwords
            and ({"refine", "refiner"} & fairwords.model_fields_set or fairwords.limits.refine)
            and needs(recipe.strategies) == {"bag"}
        ),
    }
    return [f"No effect from {case}." for case, true in cases.items() if true]


def idle_in_exam(common: SharedSettings, exam: EvalPlan, overrides: Sequence[str]) -> list[str]:
    """The same for a plain evaluation."""
    given = set(map(section_of, overrides))
    cases = {
        "counterfactual: there is no file of prompts": not exam.probes,
        "judge: nothing is free text, and there are no diagnostics": not exam.judged(common),
        "adaptive: it is not among the strategies": "adaptive" not in exam.strategies,
    }
    unused = (case for case, true in cases.items() if true)
    return [f"No effect from {case}." for case in unused if case.partition(":")[0] in given]
