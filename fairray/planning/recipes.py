"""The typed recipe, and how YAML files and `--set` make one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, field_validator, model_validator

from fairray.config.overrides import Tree, merge, validate
from fairray.config.settings import Settings
from fairray.errors import InputError
from fairray.evaluation.gate import GateSettings
from fairray.runtime.placement import Role
from fairray.stages.settings import (
    DataSettings,
    FairwordsSettings,
    SelfDebiasSettings,
    SharedSettings,
    Teacher,
)
from fairray.stages.split import ReservedTokens
from fairray.strategies import check_strategies, needs

# A wheel carries the recipes inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).parents[1]
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"

# The paper's own tables have the two baselines close to Fairwords, so they are shown beside it.
WITH_FAIRWORDS = ("fixed-instruction", "trigger", "refiner-only", "fairwords")


class EvaluationSettings(Settings):
    strategies: tuple[str, ...] = Field(("direct", "self-correct"), min_length=1)
    test: Literal["shipped", "all"] = "shipped"  # which systems join the base on test
    diagnostics: bool = False  # on test

    @field_validator("strategies")
    @classmethod
    def _known(cls, strategies: tuple[str, ...]) -> tuple[str, ...]:
        if "direct" not in strategies:
            raise ValueError("must include `direct`, which the gate compares with")
        return check_strategies(strategies)

    @model_validator(mode="after")
    def _diagnostics_have_their_strategies(self) -> Self:
        if self.diagnostics and "self-correct" not in self.strategies:
            raise ValueError("`diagnostics` needs `self-correct` among the strategies")
        return self


class Recipe(SharedSettings):
    data: DataSettings = DataSettings()
    teacher: Teacher = Teacher()
    selfdebias: SelfDebiasSettings | None = SelfDebiasSettings()
    fairwords: FairwordsSettings | None = None
    evaluation: EvaluationSettings = EvaluationSettings()
    gate: GateSettings = GateSettings()

    @model_validator(mode="after")
    def _routes_can_run(self) -> Self:
        if self.model.base_url and self.selfdebias:
            raise ValueError(
                "model.base_url: Self-Debias trains weights, and an API gives none. "
                "Set `selfdebias: null`"
            )
        if self.model.base_url and self.fairwords and not self.fairwords.stand_in:
            raise ValueError("fairwords.stand_in: an API gives no gradients, so name a local model")
        if not self.fairwords and (lacking := [s for s in self.strategies if needs([s])]):
            raise ValueError(f"evaluation.strategies: `{lacking[0]}` needs a `fairwords` section")
        return self

    @property
    def strategies(self) -> tuple[str, ...]:
        listed = self.evaluation.strategies
        unset = "strategies" not in self.evaluation.model_fields_set
        return (*listed, *WITH_FAIRWORDS) if self.fairwords and unset else listed

    @property
    def rounds(self) -> int:
        return self.selfdebias.online.rounds if self.selfdebias else 0

    @property
    def room(self) -> ReservedTokens:
        reviewing = ["self-correct"] if self.selfdebias else []
        return ReservedTokens.of([*self.strategies, *reviewing], self.fairwords)

    def helpers(self, free_text: bool) -> dict[str, Role]:
        """The roles beside the policy that a run calls on."""
        route = self.selfdebias
        injector = route.injector if route and (route.offline or self.rounds) else None
        teaching = self.selfdebias or needs(self.strategies) - {"bag"}
        called = {
            "teacher": self.teacher if teaching and self.teacher.source == "model" else None,
            "injector": injector if injector and injector.source == "model" else None,
            "judge": self.judge if self.judged(free_text) else None,
        }
        roles = {name: helper.role(self.model) for name, helper in called.items() if helper}
        if fairwords := self.fairwords:
            roles["refiner"] = Role(fairwords.refiner_model(self.model), fairwords.refiner.decoding)
            if fairwords.stand_in:
                roles["stand-in"] = Role(fairwords.stand_in, self.decoding)
        return roles

    def judged(self, free_text: bool) -> bool:
        """Whether a judge is called on, given whether an online prompt is free text."""
        preferences = self.fairwords and self.fairwords.preferences
        compared = self.data.prompts and not self.counterfactual.pattern
        graded = preferences and needs(self.strategies)
        return bool(free_text or compared or graded or self.evaluation.diagnostics)


def load_recipe(name_or_file: str | Path, overrides: Iterable[str] = ()) -> Recipe:
    """`--set extends=OTHER` puts the recipe on another base."""
    path, changes = _find(str(name_or_file), Path()), list(overrides)
    bases = [each for each in changes if each.partition("=")[0].strip() == "extends"]
    base = _find(bases[-1].partition("=")[2].strip(), Path()) if bases else None
    changes = [each for each in changes if each not in bases]
    return validate(Recipe, _read(path, (), base), changes, str(name_or_file))


def _find(name: str, beside: Path) -> Path:
    for path in (beside / Path(name).expanduser(), CONFIGS / f"{name}.yaml"):
        if path.is_file():
            return path.resolve()
    names = ", ".join(sorted(path.stem for path in CONFIGS.glob("*.yaml")))
    raise InputError(f"There is no recipe {name!r}. Give a YAML file, or one of {names}.")


def _read(path: Path, extending: tuple[Path, ...], base: Path | None = None) -> Tree:
    if path in extending:
        raise InputError(f"{path} extends itself, by way of {extending[-1]}.")
    try:
        with path.open("rb") as file:
            tree = yaml.load(file, _Loader)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Can't read the recipe {path}: {error}") from None
    if not isinstance(tree, dict):
        raise InputError(f"{path} must hold `key: value` settings, such as `extends: quickstart`.")
    if (parent := tree.pop("extends", None)) or base:
        return merge(_read(base or _find(str(parent), path.parent), (*extending, path)), tree)
    return tree


class _Loader(yaml.SafeLoader):
    """YAML lets a repeated key replace the first in silence, which would drop a whole section."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(
                    None, None, f"`{key.value}` is set twice", key.start_mark
                )
        return super().construct_mapping(node, deep)
