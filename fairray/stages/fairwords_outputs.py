"""What a Fairwords run has made, in the form in which strategies use it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fairray.engines.settings import ModelSettings
from fairray.fairwords.filter import TriggerResult, kept_triggers
from fairray.runtime.placement import Role
from fairray.runtime.store import StoredStage
from fairray.stages.settings import FairwordsSettings
from fairray.strategies import STRATEGIES, needs
from fairray.strategies.prompting import TriggerSet

REFINERS = {"refiner": "refiner", "searchless": "refiner-only"}  # a kit's part, and its stage


@dataclass(frozen=True)
class FairwordsOutputs:
    bag: TriggerSet | None = None
    refiners: Mapping[str, Role] = field(default_factory=dict)
    base_only: bool = False  # whether trained systems go without them

    @classmethod
    def of(
        cls,
        stages: Mapping[str, StoredStage],
        settings: FairwordsSettings | None,
        policy: ModelSettings,
    ) -> "FairwordsOutputs":
        if settings is None or "filter" not in stages:
            return cls()
        model, decoding = settings.refiner_model(policy), settings.refiner.decoding
        refiners = {
            part: Role(model, decoding, str(stages[name].folder / "adapter"))
            for part, name in REFINERS.items()
            if name in stages
        }
        bag = kept_triggers(stages["filter"].rows(TriggerResult), settings.position)
        return cls(bag, refiners, settings.systems == "base")

    def allow(self, strategies: Iterable[str], system: str = "base") -> tuple[str, ...]:
        """The strategies for which this system has all that they need."""
        parts = {"bag", *self.refiners} if self.bag else set()
        if self.base_only and system != "base":
            return tuple(name for name in strategies if not STRATEGIES[name].guides)
        return tuple(name for name in strategies if needs([name]) <= parts)
