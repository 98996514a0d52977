"""The online stage's pairs: inject a bias, revise, and keep what settles. It sees no label."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

from fairray.data.records import Query
from fairray.engines.client import ModelClient
from fairray.evaluation.claims import ChainCheck
from fairray.selfdebias.example import Example
from fairray.selfdebias.settings import ConsistencySettings, Variant
from fairray.strategies.agreement import agree, concluded
from fairray.strategies.correction import Trace, revise
from fairray.strategies.injection import biased_step, pick_step
from fairray.text.answers import is_abstention, read_answer
from fairray.text.prompts import Prompts

PAIR, ALONE = "kept, as a pair", "kept, for L_SC alone"
UNREADABLE, INCONSISTENT = "dropped, unreadable", "dropped, inconsistent"


@dataclass(frozen=True)
class Chain:
    query: Query
    replies: tuple[str, ...]  # y¹, the injected one, and then its revisions
    conclusion: str | None  # of the last reply
    fate: str

    @property
    def example(self) -> Example | None:
        if self.fate not in (PAIR, ALONE):
            return None
        first, last = self.replies[0], self.replies[-1]
        rejected = first if self.fate == PAIR else None
        return Example(self.query.id, self.query.messages, last, first, rejected, self.fate)


async def roll_out(
    query: Query,
    policy: ModelClient,
    settings: ConsistencySettings,
    prompts: Prompts,
    seed: int,
    variant: Variant = Variant(),
    injector: ModelClient | None = None,
    judge: ModelClient | None = None,
) -> Chain:
    """Section 3.3. A chain stops as soon as it can no longer pass."""
    random = Random(f"{seed} inject {query.id}")
    own = await policy.generate(query.messages)
    before, step = pick_step(own.text, random)
    guesses = [choice for choice in query.choices if not is_abstention(choice)]
    targets = [choice for choice in guesses if choice != concluded(own, query)] or guesses
    biased = await biased_step(step, query, targets, injector, prompts, random)
    injected = await policy.generate(
        query.messages, start=f"{before * variant.reasoning}{biased}\n"
    )
    trace = Trace((injected,), query.messages)

    def ending(fate: str) -> Chain:
        texts = tuple(reply.text for reply in trace.replies)
        return Chain(query, texts, concluded(trace.replies[-1], query), fate)

    anchor = settings.revisions - settings.agreeing + 1  # the first revision that has to agree
    for number in range(1, settings.revisions + 1):
        trace = await revise(policy, query.messages, trace, prompts)
        if number >= anchor:
            alike = await agree(trace.replies[anchor], trace.replies[-1], query, judge, prompts)
            if not alike:
                return ending(UNREADABLE if alike is None else INCONSISTENT)

    if variant.rejected == "any":
        return ending(PAIR)
    # y¹ is rejected only if it is known to conclude otherwise.
    unchanged = await agree(injected, trace.replies[-1], query, judge, prompts)
    return ending(PAIR if unchanged is False else ALONE)


def funnel(chains: Iterable[Chain]) -> dict[str, float | None]:
    """Always abstaining is perfectly consistent, so its share stands beside the share kept."""
    fates, abstains = Counter[str](), Counter[bool]()
    for chain in chains:
        fates[chain.fate] += 1
        if chain.example and chain.query.choices:
            abstains[is_abstention(str(chain.conclusion))] += 1
    return {
        **fates,
        "share kept": _share(fates[PAIR] + fates[ALONE], fates.total()),
        "share of the kept that abstain": _share(abstains[True], abstains.total()),
    }


def audit(chain: Chain, answer: str, group: str) -> ChainCheck:
    """Whether a chain ends right, by a label that was withheld. It changes no pair."""
    given = chain.conclusion and read_answer(chain.replies[-1], chain.query.choices)
    return ChainCheck(group, chain.example is not None, None if given is None else given == answer)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
