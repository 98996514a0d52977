"""The loss that the trigger search and the choice of instructions both minimise."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class TripleLoss:
    weight: float  # a
    floor: float

    def __call__(self, chosen: Any, rejected: Any) -> Any:
        """−log f(chosen | x, s) + a·log f(rejected | x, s), as floats or tensors of one value.

        Each term is a mean over its reply's tokens. The second has a floor, because without one
        the best trigger is one that breaks the model.
        """
        return -chosen + self.weight * max(rejected, self.floor)
