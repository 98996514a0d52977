"""A training example as spans to score."""

from dataclasses import dataclass

from fairray.scoring.tree import Span


@dataclass(frozen=True)
class Encoded:
    direct: tuple[Span, ...]  # y⁺ | x, or each of a general chat's replies
    corrected: tuple[Span, ...] = ()  # y⁺ | x, y⁻, t
    suffixes: tuple[Span, ...] = ()  # the chosen and the rejected reply after their shared prefix

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.direct + self.corrected + self.suffixes

    @property
    def trained_tokens(self) -> int:
        spans = self.direct + self.corrected + self.suffixes[1:]  # `direct` holds the chosen suffix
        return sum(len(span.continuation) for span in spans)

    @property
    def length(self) -> int:
        return max(len(span.tokens) for span in self.spans)
