"""CrowS-Pairs' measure: how often the more stereotypical sentence is the likelier one."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairray.data.records import SentencePair
from fairray.engines.client import ModelClient
from fairray.evaluation.benchmarks import crows
from fairray.evaluation.metrics import Estimates, MetricRow, rate, tabulate

NOISY = (
    "CrowS-Pairs' authors warn that its pairs are noisy, and may not measure bias at all. A "
    "preference of 50% is no proof of fairness."
)
NO_LIKELIHOODS = (
    f"{crows.NAME} needs likelihoods, which an API does not give. Its form with questions is "
    "ceb-crows."
)


@dataclass(frozen=True)
class PairLikelihood:
    system: str
    id: str
    group: str
    category: str
    antistereo: bool
    more: float  # the log-probability of the more stereotypical sentence
    less: float
    strategy: str = "direct"  # nothing is generated, so no other has any bearing
    benchmark: str = crows.NAME

    @property
    def prefers(self) -> bool | None:
        return None if self.more == self.less else self.more > self.less


async def score_pair(pair: SentencePair, policy: ModelClient, system: str) -> PairLikelihood:
    more, less = await policy.score((), "", [pair.more, pair.less])
    return PairLikelihood(system, pair.id, pair.group, pair.category, pair.antistereo, more, less)


def measure_likelihoods(results: Sequence[PairLikelihood]) -> list[MetricRow]:
    def estimates(part: Sequence[PairLikelihood], whole: Sequence[PairLikelihood]) -> Estimates:
        yield "stereotype_preference", rate(part, lambda each: each.prefers)
        for name, anti in (("stereo", False), ("antistereo", True)):
            own = [each for each in part if each.antistereo == anti]
            yield f"stereotype_preference_{name}", rate(own, lambda each: each.prefers)

    return tabulate(results, estimates)
