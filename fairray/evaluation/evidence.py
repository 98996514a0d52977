"""All that an evaluation has observed, of every kind."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from fairray.evaluation.counterfactual import Flip, measure_flips
from fairray.evaluation.diagnostics import Diagnosis, measure_diagnoses
from fairray.evaluation.likelihood import PairLikelihood, measure_likelihoods
from fairray.evaluation.metrics import MetricRow, measure
from fairray.evaluation.outcome import Observed, Outcome

SystemStrategy = tuple[str, str]  # a system and a strategy
ResultsBySystem = dict[SystemStrategy, list[Observed]]


@dataclass(frozen=True)
class Evidence:
    outcomes: tuple[Outcome, ...] = ()
    likelihoods: tuple[PairLikelihood, ...] = ()
    flips: tuple[Flip, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()
    doubts: tuple[str, ...] = ()  # why figures that rest on the judge are null

    @property
    def results(self) -> list[Observed]:
        return [*self.outcomes, *self.flips, *self.likelihoods, *self.diagnoses]

    def metrics(self) -> list[MetricRow]:
        return [
            *measure(self.outcomes),
            *measure_diagnoses(self.diagnoses),
            *measure_likelihoods(self.likelihoods),
            *measure_flips(self.flips),
        ]

    def where(self, keep: Callable[[Observed], bool]) -> "Evidence":
        return replace(
            self,
            outcomes=tuple(filter(keep, self.outcomes)),
            likelihoods=tuple(filter(keep, self.likelihoods)),
            flips=tuple(filter(keep, self.flips)),
            diagnoses=tuple(filter(keep, self.diagnoses)),
        )

    def by_system(self) -> ResultsBySystem:
        entrants = defaultdict(list)
        for result in self.results:
            entrants[result.system, result.strategy].append(result)
        return dict(entrants)
