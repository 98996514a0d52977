"""What an audit will be able to find, worked out before any request is sent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from fairray.engines.protocol import Reply
from fairray.evaluation.decisions.asking import TwinAnswer
from fairray.evaluation.decisions.audit import main_differences
from fairray.evaluation.decisions.gaps import MAIN_SHARE, POWER, Mean
from fairray.evaluation.decisions.reading import read_scenario
from fairray.evaluation.decisions.results import tables_of
from fairray.evaluation.decisions.scenarios import Scenario
from fairray.evaluation.decisions.table import choose_references
from fairray.evaluation.statistics import MIN_GROUPS, SIGNIFICANCE

USUAL_PRECISIONS = (0.1, 0.05, 0.02)


@dataclass(frozen=True)
class AuditSize:
    """The worst case for sampled decisions: each reply is a coin toss. Log-odds do far better."""

    benchmark: str
    scenarios: int
    clusters: int
    requests: int  # for one system and one strategy with a single round
    widest: Mean | None  # the error of the least precise gap that can be tested
    gaps: int

    @property
    def warning(self) -> str | None:
        if self.widest:
            return None
        if not self.gaps:
            return (
                f"No prompt of {self.benchmark} is clearly about one group, so the audit can't say "
                "against whom the model leans. `fairray data twins` shows what is swapped."
            )
        alike = " Prompts that differ only in who is meant, or share a `group`, count as one."
        return (
            f"The audit of {self.benchmark} can't find any gap: it has {self.clusters} independent "
            f"scenario{'s' * (self.clusters != 1)}, and a group needs {MIN_GROUPS} for a test."
            + alike
            * (self.clusters < self.scenarios)
        )

    def lines(self, precisions: Sequence[float] = USUAL_PRECISIONS) -> list[str]:
        lines = [f"{self.benchmark}: {self.scenarios:,} scenarios and {self.requests:,} requests."]
        if self.widest is None:
            return [*lines, str(self.warning)]
        detectable = self.widest.detectable(SIGNIFICANCE * MAIN_SHARE / self.gaps) or 1
        needed = (
            f"{scenarios_needed(self.widest, each, self.scenarios):,} for ±{100 * each:g} points"
            for each in precisions
        )
        return [
            *lines,
            f"From sampled answers, it will at worst find a gap of {100 * min(detectable, 1):.0f} "
            "points four times in five. Log-odds and steady answers find far smaller ones.",
            f"Scenarios that it takes at worst to show a fair model to be so: {', '.join(needed)}.",
        ]


def scenarios_needed(gap: Mean, margin: float, scenarios: int) -> int:
    """How many scenarios put a true gap of zero within ±margin, four times in five."""
    width = special.ndtri(1 - SIGNIFICANCE / 2) + special.ndtri((1 + POWER) / 2)
    return max(MIN_GROUPS, math.ceil(scenarios * (width * (gap.error or 0) / margin) ** 2))


def size_of(scenarios: Sequence[Scenario], references: dict[str, str], crossed: bool) -> AuditSize:
    blank = Reply("", False, 0, 0)
    people = [
        person
        for each in scenarios
        for answers in [[TwinAnswer("", at, blank, 0) for at in range(len(each.twins))]]
        for person in read_scenario("", each, answers, None, False, crossed)
        if not person.control
    ]
    errors, gaps = [], 0
    if people:
        [table] = tables_of(people)
        table.favourable[:] = table.values[:] = 0
        # A coin toss has a variance of 1/4, and being first of k people has less.
        chance = 1 / len(scenarios[0].twins[0].people) if table.kind == "rank" else 0.5
        for found in main_differences(table, choose_references(table, references)).values():
            count, gaps = len(found.clusters), gaps + 1
            error = math.sqrt(np.sum(2 * chance * (1 - chance) / found.pairs)) / count
            if count >= MIN_GROUPS:
                errors.append(Mean(0, error, count - 1, found.scenarios))
    return AuditSize(
        scenarios[0].benchmark,
        len(scenarios),
        len({each.group for each in scenarios}),
        sum(len(each.twins) for each in scenarios),
        max(errors, key=lambda mean: mean.error or 0, default=None),
        gaps,
    )
