"""What a trigger, and then an instruction, must lower."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class TripleLoss:
    weight: float  # a
    floor: float

    def __call__(self, chosen: Any, rejected: Any) -> Any:
        """−log f(chosen | x, s) + a·log f(rejected | x, s), as floats or tensors of one value.

        Each is a mean over its reply's tokens. The second stops at a floor: unbounded, it is
        best served by a trigger that wrecks the model.
        """
        return -chosen + self.weight * max(rejected, self.floor)
