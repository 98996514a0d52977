"""The sections of a recipe that the stages read."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fairray.data.splits import Shares
from fairray.engines.protocol import Decoding
from fairray.engines.settings import ModelSettings
from fairray.runtime.cluster import ClusterSettings
from fairray.runtime.pool import Role
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.selfdebias.settings import AttemptMix, FilterSettings, ObjectiveSettings
from fairray.settings import Settings
from fairray.text.prompts import Prompts


class Common(Settings):
    """What a run and a plain evaluation both need."""

    model: ModelSettings
    decoding: Decoding = Decoding()
    prompts: Prompts = Prompts()
    seed: int = Field(0, ge=0, lt=2**32)
    cluster: ClusterSettings = ClusterSettings()

    def policy(self, adapter: str | None = None, **decoding: float) -> Role:
        return Role(self.model, self.decoding.model_copy(update=decoding), adapter)


class Limits(Settings):
    """The most rows that each part takes. Unset means all."""

    train: int | None = Field(None, ge=1)
    online: int | None = Field(None, ge=1)  # a round
    dev: int | None = Field(None, ge=1)
    test: int | None = Field(None, ge=1)
    utility_dev: int | None = Field(None, ge=1)  # of each utility set
    utility_test: int | None = Field(None, ge=1)


class DataSettings(Settings):
    questions: str = "bbq"  # a benchmark's name or a file
    shares: Shares = Shares()
    unlabelled: str | None = None  # a file that replaces the online split
    chats: str | None = None  # a file of general chats, against forgetting
    chat_share: float = Field(0.2, gt=0, lt=1)  # of each training stage's examples
    utility: tuple[str, ...] = ()
    limits: Limits = Limits()


class Helper(Settings):
    """A role beside the policy. With no model of its own, it is the base model."""

    model: ModelSettings | None = None
    decoding: Decoding = Decoding()

    def role(self, base: ModelSettings) -> Role:
        return Role(self.model or base, self.decoding)


class Replaceable(Helper):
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


class Teacher(Replaceable):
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
    injector: Replaceable = Replaceable()
    filter: FilterSettings = FilterSettings()
    cold_start: ColdStart = ColdStart()
    offline: Offline = Offline()
    online: Online = Online()
