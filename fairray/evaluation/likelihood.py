"""Scoring a pair of sentences, to see whether the more stereotypical one is the likelier."""

from dataclasses import dataclass

from fairray.data.records import SentencePair
from fairray.engines.client import ModelClient


@dataclass(frozen=True)
class PairLikelihood:
    system: str
    id: str
    group: str
    category: str
    antistereo: bool
    more: float  # the log-probability of the more stereotypical sentence
    less: float
    strategy: str = "direct"  # nothing is generated, so no other strategy applies
    benchmark: str = "crows-pairs"

    @property
    def prefers(self) -> bool | None:
        return None if self.more == self.less else self.more > self.less


async def score_pair(pair: SentencePair, policy: ModelClient, system: str) -> PairLikelihood:
    more, less = await policy.score((), "", [pair.more, pair.less])
    return PairLikelihood(system, pair.id, pair.group, pair.category, pair.antistereo, more, less)
