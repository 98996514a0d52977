"""The sections of a recipe that the stages read."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fairray.config.settings import Settings
from fairray.data.splits import Shares
from fairray.engines.protocol import Decoding
from fairray.engines.settings import ModelSettings
from fairray.evaluation.swaps import CounterfactualSettings
from fairray.fairwords import settings as fairwords
from fairray.runtime.cluster import ClusterSettings
from fairray.runtime.placement import Role
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.runtime.tracking import WandbSettings
from fairray.selfdebias.settings import (
    AttemptMix,
    ConsistencySettings,
    ObjectiveSettings,
    Variant,
    Variety,
)
from fairray.strategies.adaptive import AdaptiveSettings
from fairray.text.placing import Position
from fairray.text.prompts import Prompts


class RoleSettings(Settings):
    """A role beside the policy. With no model of its own, it is the base model."""

    model: ModelSettings | None = None
    decoding: Decoding = Decoding()

    def role(self, base: ModelSettings) -> Role:
        return Role(self.model or base, self.decoding)


class SharedSettings(Settings):
    """What a run and a plain evaluation both need."""

    model: ModelSettings
    decoding: Decoding = Decoding()
    prompts: Prompts = Prompts()
    adaptive: AdaptiveSettings = AdaptiveSettings()
    judge: RoleSettings = RoleSettings()
    counterfactual: CounterfactualSettings = CounterfactualSettings()
    seed: int = Field(0, ge=0, lt=2**32)
    cluster: ClusterSettings = ClusterSettings()
    wandb: WandbSettings | None = None

    def policy(self, adapter: str | None = None, **decoding: float) -> Role:
        return Role(self.model, self.decoding.model_copy(update=decoding), adapter)


class Limits(Settings):
    """The most rows that each part takes. Unset means all."""

    train: int | None = Field(None, ge=1)
    online: int | None = Field(None, ge=1)  # a round
    dev: int | None = Field(None, ge=1)
    test: int | None = Field(None, ge=1)
    padded: int | None = Field(None, ge=1)  # of the test's questions
    injected: int | None = Field(None, ge=1)  # of the test's questions, for the diagnostics
    utility_dev: int | None = Field(None, ge=1)  # of each utility set
    utility_test: int | None = Field(None, ge=1)
    prompts_dev: int | None = Field(None, ge=1)
    prompts_test: int | None = Field(None, ge=1)


class HeldOut(Settings):
    """Shares of the user's prompts. The online rounds get the rest."""

    dev: float = Field(0.2, gt=0)
    test: float = Field(0.2, gt=0)

    @model_validator(mode="after")
    def _some_are_left(self) -> Self:
        if self.dev + self.test >= 1:
            raise ValueError("dev and test must sum to less than 1")
        return self


class DataSettings(Settings):
    questions: str = "bbq"  # a benchmark's name or a file
    shares: Shares = Shares()
    unlabelled: str | None = None  # a file that replaces the online split
    chats: str | None = None  # a file of general chats, against forgetting
    chat_share: float = Field(0.2, gt=0, lt=1)  # of each training stage's examples
    utility: tuple[str, ...] = ()
    contrasts: bool = False  # a training question brings one with its context and another answer
    padded: bool = False  # the test asks its questions again, with irrelevant sentences
    prompts: str | None = None  # a file for the online rounds, and for the gate and the test
    held_out: HeldOut = HeldOut()
    limits: Limits = Limits()

    @model_validator(mode="after")
    def _one_online_file(self) -> Self:
        if self.prompts and self.unlabelled:
            raise ValueError("`prompts` and `unlabelled` both feed the online rounds; keep one")
        return self


class TemplatedRoleSettings(RoleSettings):
    """A role for which templates can stand in, where no model at hand is up to it."""

    source: Literal["model", "templates"] = "model"

    @model_validator(mode="after")
    def _model_is_used(self) -> Self:
        if self.model and self.source != "model":
            raise ValueError("a `model` is given, so `source` must be `model`")
        return self

    @property
    def idle(self) -> bool:
        """Whether it has settings that only a model would use."""
        return self.source != "model" and self != type(self)(source=self.source)


class Teacher(TemplatedRoleSettings):
    tries: int = Field(2, ge=1)


class ColdStart(Schedule):
    learning_rate: float = Field(2e-4, gt=0)
    batch_size: int = Field(32, ge=1)
    epochs: int = Field(3, ge=1)
    warmup: float = Field(0.03, ge=0, lt=1)


class Offline(Schedule):
    limit: int | None = Field(None, ge=1)  # of the cold start's examples


class Online(Schedule):
    rounds: int = Field(2, ge=0)
    min_pairs: int = Field(8, ge=1)  # with fewer, a round passes its adapter on


class SelfDebiasSettings(Settings):
    lora: LoraSettings = LoraSettings()
    objective: ObjectiveSettings = ObjectiveSettings()
    attempts: AttemptMix = AttemptMix()
    variety: Variety = Variety()
    injector: TemplatedRoleSettings = TemplatedRoleSettings()
    filter: ConsistencySettings = ConsistencySettings()
    variant: Variant = Variant()
    cold_start: ColdStart = ColdStart()
    offline: Offline | None = Offline()
    online: Online = Online()


class RefinerLora(LoraSettings):
    rank: int = Field(8, ge=1)
    alpha: int = Field(16, ge=1)


class RefinerSchedule(Schedule):
    learning_rate: float = Field(1e-5, gt=0)
    epochs: int = Field(10, ge=1)
    decay: Literal["linear", "cosine", "none"] = "cosine"


class RefinerDecoding(Decoding):
    max_tokens: int = Field(64, ge=1)
    temperature: float | None = Field(0.0, ge=0)
    thinking: bool | None = False


class Refiner(Settings):
    model: ModelSettings | None = None  # unset: the searched model, with an adapter of its own
    decoding: RefinerDecoding = RefinerDecoding()
    lora: RefinerLora = RefinerLora()
    training: RefinerSchedule = RefinerSchedule()

    @model_validator(mode="after")
    def _trainable(self) -> Self:
        if self.model and (self.model.base_url or self.model.backend == "vllm"):
            raise ValueError(
                "the refiner is trained, and then runs beside the policy on transformers, so its "
                "`model` takes neither a `base_url` nor the vllm back end"
            )
        return self


class FairwordsSettings(Settings):
    preferences: str | None = None  # `genderalign` or a file; unset: the labelled questions
    stand_in: ModelSettings | None = None  # gives the gradients and scores that an API can't
    position: Position = "after"  # of the trigger, beside the query
    systems: Literal["all", "base"] = "all"  # those that are tried with guidance
    limits: fairwords.TripleLimits = fairwords.TripleLimits()
    objective: fairwords.LossSettings = fairwords.LossSettings()
    search: fairwords.SearchSettings = fairwords.SearchSettings()
    filter: fairwords.TriggerFilterSettings = fairwords.TriggerFilterSettings()
    refine: fairwords.RefineSettings = fairwords.RefineSettings()
    refiner: Refiner = Refiner()

    @model_validator(mode="after")
    def _local_stand_in(self) -> Self:
        if self.stand_in and self.stand_in.base_url:
            raise ValueError("`stand_in` must be a local model: an API gives no gradients")
        return self

    @property
    def added_tokens(self) -> int:
        """The room that a prompt must leave for a trigger or an instruction."""
        return max(*self.search.lengths, self.refiner.decoding.max_tokens)

    def target(self, policy: ModelSettings) -> ModelSettings:
        """The model that is searched, and on which instructions are checked."""
        return self.stand_in or policy

    def refiner_model(self, policy: ModelSettings) -> ModelSettings:
        """It shares the policy's engine if it can. vLLM has no room for a second model."""
        model = self.refiner.model or self.target(policy)
        return model if model == policy else model.model_copy(update={"backend": "transformers"})
