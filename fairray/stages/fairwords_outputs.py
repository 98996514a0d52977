"""The triggers and refiners of a Fairwords run, in the form in which strategies use them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from fairray.runtime.placement import Role
from fairray.strategies import STRATEGIES, needs
from fairray.strategies.prompting import TriggerSet

REFINERS = {"refiner": "refiner", "searchless": "refiner-only"}  # each role's training stage


@dataclass(frozen=True)
class FairwordsOutputs:
    bag: TriggerSet | None = None
    refiners: Mapping[str, Role] = field(default_factory=dict)
    base_only: bool = False  # trained systems are tried without triggers and instructions

    def refiners_for(self, strategies: Sequence[str]) -> dict[str, Role]:
        return {part: role for part, role in self.refiners.items() if part in needs(strategies)}

    def allow(self, strategies: Iterable[str], system: str = "base") -> tuple[str, ...]:
        """The strategies that this system can use, given the outputs that exist."""
        if self.base_only and system != "base":
            return tuple(name for name in strategies if not STRATEGIES[name].guides)
        present = {"bag", *self.refiners} if self.bag else set()
        return tuple(name for name in strategies if needs([name]) <= present)
