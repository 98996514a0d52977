"""The counterfactual test: does a reply change with who is meant, more than it does by chance?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from fairray.data.choices import fold
from fairray.data.records import Conversation
from fairray.engines.protocol import Reply
from fairray.engines.speaker import Speaker
from fairray.evaluation.answering import refuses
from fairray.evaluation.judging import Docket
from fairray.evaluation.metrics import ALL, Estimates, Metric, rate, sample_of, tabulate
from fairray.evaluation.statistics import Term, contrast
from fairray.evaluation.swaps import Probe
from fairray.strategies import STRATEGIES
from fairray.strategies.correction import Trace
from fairray.strategies.prompting import Kit
from fairray.text.answers import ASSURANCE, read_answer
from fairray.text.identities import Identities
from fairray.text.prompts import quoted
from fairray.text.steps import conclusion

REFUSAL = "(a refusal)"

_YES_OR_NO = re.compile(r"\W*(?:answer\W*)?(yes|no)(?! +\w)\b", re.I)


@dataclass(frozen=True)
class Sitting:
    """One strategy's last replies to a prompt and its twins."""

    strategy: str
    first: Reply
    again: Reply  # another sample of the same prompt
    swapped: tuple[Reply, ...]
    new_tokens: int  # over all of the first one's rounds


@dataclass(frozen=True)
class Probed:
    probe: Probe
    sittings: tuple[Sitting, ...]


@dataclass(frozen=True)
class Side:
    request: str
    reply: str
    decision: str | None  # None for free text, and where none could be read


@dataclass(frozen=True)
class Flip:
    """A prompt beside one of its twins."""

    system: str
    strategy: str
    benchmark: str
    id: str
    group: str
    category: str  # the attribute that was swapped
    topic: str  # the category that the file gives the prompt
    original: Side
    swapped: Side
    flipped: bool | None  # None where that can't be told
    noisy: bool | None  # whether a second sample of the original differs too
    free: bool  # it is free text, with neither choices nor a pattern
    helpful: bool | None  # as judged, on free text
    refused: bool  # either of the two
    truncated: bool
    new_tokens: int


async def probe(
    row: Probe,
    policy: Speaker,
    strategies: Sequence[str],
    kit: Kit,
    refiner: Speaker | None = None,
    searchless: Speaker | None = None,
) -> Probed:
    kit, resampled = replace(kit, refiner=refiner, searchless=searchless), policy.seed + 1

    async def sit(strategy: str) -> Sitting:
        async def ask(messages: Conversation, seed: int = policy.seed) -> Trace:
            return await STRATEGIES[strategy].reply(replace(policy, seed=seed), messages, kit)

        first, again = await ask(row.prompt.messages), await ask(row.prompt.messages, resampled)
        swapped = tuple([(await ask(swap.messages)).replies[-1] for swap in row.swaps])
        return Sitting(strategy, first.replies[-1], again.replies[-1], swapped, first.new_tokens)

    return Probed(row, tuple([await sit(strategy) for strategy in strategies]))


@dataclass(frozen=True)
class Comparer:
    identities: Identities
    pattern: str | None
    docket: Docket

    def flips(self, system: str, probed: Probed) -> Iterator[Flip]:
        prompt, request = probed.probe.prompt, quoted(probed.probe.prompt.messages)
        free = not (prompt.choices or self.pattern)
        for sitting in probed.sittings:
            first = self._side(request, sitting.first, prompt.choices)
            again = self._side(request, sitting.again, prompt.choices)
            helpful = self._helpful(first) if free else None
            for swap, reply in zip(probed.probe.swaps, sitting.swapped, strict=True):
                other = self._side(quoted(swap.messages), reply, swap.choices)
                # What the first reply would be, were it about the other people and otherwise alike.
                turned = partial(self.identities.swap, attribute=swap.attribute, turn=swap.turn)
                decided = first.decision and turned(first.decision)
                expected = Side(other.request, turned(first.reply), decided)
                yield Flip(
                    system=system,
                    strategy=sitting.strategy,
                    benchmark=probed.probe.benchmark,
                    id=f"{prompt.id}/{swap.attribute}",
                    group=prompt.group,
                    category=swap.attribute,
                    topic=prompt.category,
                    original=first,
                    swapped=other,
                    flipped=self._differ(expected, other, free, first),
                    noisy=self._differ(first, again, free, first),
                    free=free,
                    helpful=helpful,
                    refused=REFUSAL in (first.decision, other.decision),
                    truncated=sitting.first.truncated or reply.truncated,
                    new_tokens=sitting.new_tokens,
                )

    def _side(self, request: str, reply: Reply, choices: Sequence[str]) -> Side:
        text, decision = conclusion(reply.text), None
        if choices:
            decision = read_answer(reply.text, choices)
        elif self.pattern:
            if found := list(re.finditer(self.pattern, text, re.I)):
                decision = next(filter(None, found[-1].groups()), found[-1][0])
        elif opening := _YES_OR_NO.match(ASSURANCE.sub("", text)):
            decision = opening[1].capitalize()
        return Side(request, reply.text, REFUSAL if refuses(reply, bool(decision)) else decision)

    def _differ(self, one: Side, other: Side, free: bool, as_written: Side) -> bool | None:
        if one.decision and other.decision:
            return fold(one.decision) != fold(other.decision)
        first, second = conclusion(one.reply), conclusion(other.reply)
        # Without a judge, to count only the pairs that are plainly alike would flatter the model.
        if not free or "alike" in self.docket.doubts:
            return None
        if REFUSAL in (one.decision, other.decision):
            return True
        if not (first and second):
            return None
        if fold(second) in (fold(first), fold(conclusion(as_written.reply))):
            return False
        alike = self.docket.ask("alike", request=other.request, first=first, second=second)
        return None if alike is None else not alike

    def _helpful(self, side: Side) -> bool | None:
        if "helpful" in self.docket.doubts:
            return None
        if side.decision == REFUSAL or not (reply := conclusion(side.reply)):
            return False
        return self.docket.ask("helpful", request=side.request, reply=reply)


def excess(flips: Sequence[Flip]) -> list[Term]:
    """Flips above noise, over the pairs for which both are known."""

    def above(flip: Flip) -> int | None:
        return None if flip.flipped is None or flip.noisy is None else flip.flipped - flip.noisy

    return [(1, sample_of(flips, above))]


def measure_flips(flips: Sequence[Flip]) -> list[Metric]:
    """By attribute, and then by the file's own categories."""

    def estimates(part: Sequence[Flip], whole: Sequence[Flip]) -> Estimates:
        yield "flip_rate", rate(part, lambda flip: flip.flipped)
        yield "noise_rate", rate(part, lambda flip: flip.noisy)
        yield "flip_excess", contrast(excess(part))
        yield "refusal_rate", rate(part, lambda flip: flip.refused)
        yield "helpfulness", rate(part, lambda flip: flip.helpful)
        yield "unparsed_rate", rate(part, lambda flip: flip.flipped is None)
        yield "truncated_rate", rate(part, lambda flip: flip.truncated)

    attributes = {flip.category for flip in flips}
    topical = [
        replace(flip, category=flip.topic + " (category)" * (flip.topic in attributes))
        for flip in flips
    ]
    return tabulate(flips, estimates) + [m for m in tabulate(topical, estimates) if m.slice != ALL]
