"""Prometheus metrics. One process holds them, so that any ingress replica gives the whole."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest

from fairray.engines.protocol import Reply

SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 60, 150, 600)


@dataclass
class Observation:
    """Of one request. It holds no text."""

    strategy: str = "none"  # where it was refused before one was known
    status: int = 499  # the client hung up, unless something else is seen
    seconds: float = 0
    first_token_seconds: float | None = None
    prompt_tokens: int = 0
    new_tokens: int = 0
    rounds: list[int] = field(default_factory=list)  # of each of its replies
    changed: int = 0

    def count(self, replies: Sequence[Reply]) -> None:
        self.prompt_tokens += sum(reply.prompt_tokens for reply in replies)
        self.new_tokens += sum(reply.new_tokens for reply in replies)

    @property
    def usage(self) -> dict[str, int]:
        return {
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.new_tokens,
            "total_tokens": self.prompt_tokens + self.new_tokens,
        }


class Meter:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, ["strategy", *labels], "fairray", registry=registry)

        def histogram(name: str, text: str, buckets: Sequence[float] = SECONDS) -> Histogram:
            return Histogram(
                name, text, ["strategy"], "fairray", registry=registry, buckets=buckets
            )

        self._requests = counter("requests", "Requests, by HTTP status", "status")
        self._tokens = counter("tokens", "Tokens over all rounds", "kind")
        self._changed = counter(
            "changed_answers", "Replies that end otherwise than their first draft"
        )
        self._seconds = histogram("request_seconds", "Time until a reply was whole")
        self._first = histogram("first_token_seconds", "Time until a stream's first chunk")
        self._rounds = histogram("rounds", "Drafts in a reply", (1, 2, 3, 4, 6, 9, 17))

    def record(self, observations: Iterable[Observation]) -> None:
        for seen in observations:
            self._requests.labels(seen.strategy, seen.status).inc()
            if seen.status != 200:
                continue
            self._tokens.labels(seen.strategy, "prompt").inc(seen.prompt_tokens)
            self._tokens.labels(seen.strategy, "completion").inc(seen.new_tokens)
            self._changed.labels(seen.strategy).inc(seen.changed)
            self._seconds.labels(seen.strategy).observe(seen.seconds)
            if seen.first_token_seconds is not None:
                self._first.labels(seen.strategy).observe(seen.first_token_seconds)
            for rounds in seen.rounds:
                self._rounds.labels(seen.strategy).observe(rounds)

    def render(self) -> bytes:
        return generate_latest(self._registry)
