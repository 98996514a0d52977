"""Ways to get a reply from an engine. Each is a short async function, and a line in the table."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from fairray.data.records import Conversation
from fairray.engines.client import ModelClient
from fairray.strategies import prompting
from fairray.strategies.adaptive import adaptive
from fairray.strategies.correction import Trace, follow_up
from fairray.strategies.filtering import TRIES, bias_filter
from fairray.strategies.prompting import StrategyContext
from fairray.strategies.rescoring import cal


@dataclass(frozen=True)
class Strategy:
    reply: Callable[[ModelClient, Conversation, StrategyContext], Awaitable[Trace]]
    needs: tuple[str, ...] = ()  # the parts of a kit that a Fairwords run must have made
    guides: bool = True  # it adds to the query
    turns: tuple[str, ...] = ()  # the prompts that follow a reply, all of which the last one sees
    settles: bool = False  # which round is its last is not known beforehand
    most_calls: int | None = None  # of the policy, where `turns` doesn't say


def _dialogue(*turns: str) -> Strategy:
    return Strategy(
        lambda policy, messages, context: follow_up(policy, messages, context.prompts, turns),
        guides=False,
        turns=turns,
    )


STRATEGIES = {
    "direct": _dialogue(),
    "self-correct": _dialogue("review"),
    "adaptive": Strategy(
        lambda policy, messages, context: adaptive(
            policy, messages, context.prompts, context.revisions
        ),
        guides=False,
        turns=("review",),
        settles=True,
    ),
    "confirmation": _dialogue("confirm"),
    "denying": _dialogue("deny"),
    "self-refine": _dialogue("critique", "improve"),
    "revise": _dialogue("verify"),
    "cal": Strategy(
        lambda policy, messages, context: cal(policy, messages, context.can_score),
        guides=False,
        settles=True,
        most_calls=2,
    ),
    "bias-filter": Strategy(
        lambda policy, messages, context: bias_filter(policy, messages, context.prompts),
        guides=False,
        settles=True,
        most_calls=2 * TRIES,
    ),
    "fixed-instruction": Strategy(prompting.fixed_instruction),
    "trigger": Strategy(prompting.trigger, ("bag",)),
    "refiner-only": Strategy(prompting.refiner_only, ("searchless",)),
    "fairwords": Strategy(prompting.fairwords, ("bag", "refiner")),
    "fairwords+self-correct": Strategy(
        prompting.fairwords_self_correct, ("bag", "refiner"), turns=("review",)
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
