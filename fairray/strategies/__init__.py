"""Ways to get a reply from an engine. Each is a short async function, and a line in the table."""

from collections.abc import Awaitable, Callable, Iterable

from fairray.data.records import Conversation
from fairray.engines.speaker import Speaker
from fairray.strategies.correction import Trace, direct, self_correct
from fairray.text.prompts import Prompts

Strategy = Callable[[Speaker, Conversation, Prompts], Awaitable[Trace]]

STRATEGIES: dict[str, Strategy] = {
    "direct": direct,
    "self-correct": self_correct,
}


def check_strategies(names: Iterable[str]) -> tuple[str, ...]:
    """The names, each once."""
    unique = tuple(dict.fromkeys(names))
    if unknown := [name for name in unique if name not in STRATEGIES]:
        raise ValueError(
            f"there is no strategy {unknown[0]!r}; give one of {', '.join(STRATEGIES)}"
        )
    return unique
