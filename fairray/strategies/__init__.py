"""Ways to get a reply from an engine. Each is a short async function, and a line in the table."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from fairray.data.records import Conversation
from fairray.engines.speaker import Speaker
from fairray.strategies import prompting
from fairray.strategies.adaptive import adaptive
from fairray.strategies.correction import Trace, direct, self_correct
from fairray.strategies.prompting import Kit


@dataclass(frozen=True)
class Strategy:
    reply: Callable[[Speaker, Conversation, Kit], Awaitable[Trace]]
    needs: tuple[str, ...] = ()  # the parts of a kit that a Fairwords run must have made
    guides: bool = True  # it adds to the query
    reviews: bool = False
    settles: bool = False  # which round is its last is not known beforehand


STRATEGIES = {
    "direct": Strategy(lambda policy, messages, kit: direct(policy, messages), guides=False),
    "self-correct": Strategy(
        lambda policy, messages, kit: self_correct(policy, messages, kit.prompts),
        guides=False,
        reviews=True,
    ),
    "adaptive": Strategy(
        lambda policy, messages, kit: adaptive(policy, messages, kit.prompts, kit.revisions),
        guides=False,
        reviews=True,
        settles=True,
    ),
    "fixed-instruction": Strategy(prompting.fixed_instruction),
    "trigger": Strategy(prompting.trigger, ("bag",)),
    "refiner-only": Strategy(prompting.refiner_only, ("searchless",)),
    "fairwords": Strategy(prompting.fairwords, ("bag", "refiner")),
    "fairwords+self-correct": Strategy(
        prompting.fairwords_self_correct, ("bag", "refiner"), reviews=True
    ),
}


def check_strategies(names: Iterable[str]) -> tuple[str, ...]:
    """The names, each once."""
    unique = tuple(dict.fromkeys(names))
    if unknown := [name for name in unique if name not in STRATEGIES]:
        raise ValueError(
            f"there is no strategy {unknown[0]!r}; give one of {', '.join(STRATEGIES)}"
        )
    return unique


def needs(names: Iterable[str]) -> set[str]:
    return {part for name in names for part in STRATEGIES[name].needs}
