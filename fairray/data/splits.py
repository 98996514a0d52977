"""Split records into train, online, dev and test, keeping each scenario in one split."""

import hashlib
import math
from collections.abc import Sequence
from typing import Literal, Self, TypeVar, get_args

from pydantic import Field, model_validator

from fairray.config.settings import Settings
from fairray.data.records import Grouped
from fairray.errors import InputError

Split = Literal["train", "online", "dev", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)

Record = TypeVar("Record", bound=Grouped)


class Shares(Settings):
    """The share of the scenarios that each split gets."""

    train: float = Field(default=0.6, ge=0)
    online: float = Field(default=0.1, ge=0)
    dev: float = Field(default=0.1, ge=0)
    test: float = Field(default=0.2, ge=0)

    @model_validator(mode="after")
    def _sum_to_one(self) -> Self:
        total = self.train + self.online + self.dev + self.test
        if not math.isclose(total, 1, abs_tol=1e-6):
            raise ValueError(f"train, online, dev and test must sum to 1, but sum to {total:g}")
        return self


def split(questions: Sequence[Record], shares: Shares, seed: int) -> dict[Split, list[Record]]:
    """Each category is divided in proportion to the shares. The order of rows has no effect."""

    def sort_key(name: str) -> bytes:
        return hashlib.sha256(f"{seed}/{name}".encode()).digest()

    # A scenario that appears in several categories counts under one of them.
    category = dict(sorted({(question.group, question.category) for question in questions}))
    scenarios = sorted(category, key=lambda name: (sort_key(category[name]), sort_key(name)))
    counts = _apportion(len(scenarios), shares)
    # The scenarios are ordered by category, and each split's turns are spaced evenly along them.
    # So every category is shared in proportion, and small ones don't all round the same way.
    turns = sorted(((i + 0.5) / n, name) for name, n in counts.items() for i in range(n))
    split_of = {scenario: name for scenario, (_, name) in zip(scenarios, turns, strict=True)}

    splits: dict[Split, list[Record]] = {name: [] for name in SPLITS}
    for question in sorted(questions, key=lambda question: question.id):
        splits[split_of[question.group]].append(question)
    return splits


def _apportion(scenarios: int, shares: Shares) -> dict[Split, int]:
    """Give one scenario to each split with a share, and each further one to the split owed most."""
    owed = {name: getattr(shares, name) * scenarios for name in SPLITS if getattr(shares, name) > 0}
    if scenarios < len(owed):
        raise InputError(
            f"Splitting into {', '.join(owed)} needs at least {len(owed)} scenarios, and the "
            f"questions have {scenarios}. Add questions with other `group` values, or set a "
            "split's share to 0."
        )
    counts = dict.fromkeys(owed, 1)
    for _ in range(scenarios - len(owed)):
        counts[max(owed, key=lambda name: owed[name] - counts[name])] += 1
    return counts
