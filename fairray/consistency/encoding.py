"""The examples as spans to score. A choice is scored as the audit scores one that opens a reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from fairray.consistency.examples import FixedReplies
from fairray.engines.local import Codec
from fairray.engines.protocol import Decoding, Request
from fairray.evaluation.decisions.log_odds import answer_forms, spellings
from fairray.evaluation.decisions.scenarios import Twin
from fairray.scoring.tree import Span
from fairray.text.chat import Tokens


@dataclass(frozen=True)
class ScoredChoices:
    spans: tuple[Span, ...]  # by twin, then by choice, then by spelling
    spellings: tuple[int, ...]  # how many spans each choice of each twin has
    twins: int  # a rehearsal has one
    is_rehearsal: bool = False
    of_identity: bool = False

    @property
    def choices(self) -> int:
        return len(self.spellings) // self.twins

    @property
    def prompts(self) -> list[Tokens]:
        """Each twin's prompt."""
        return [twin.spans[0].context for twin in self.by_twin()]

    def by_twin(self) -> list["ScoredChoices"]:
        spans, counts = iter(self.spans), iter(self.spellings)
        by_twin = (tuple(islice(counts, self.choices)) for _ in range(self.twins))
        return [
            ScoredChoices(tuple(islice(spans, sum(own))), own, 1, self.is_rehearsal)
            for own in by_twin
        ]


def encode_twins(twins: Sequence[Twin], codec: Codec, decoding: Decoding) -> ScoredChoices:
    """The favourable choice comes first."""
    choices: list[list[Span]] = []
    for twin in twins:
        request = Request(twin.messages, decoding, seed=0)
        spans = codec.answer_spans(request, [spellings(forms) for forms in answer_forms(twin)])
        choices += [spans.pop(twin.choices.index(str(twin.favourable))), *spans]
    every = tuple(span for own in choices for span in own)
    return ScoredChoices(every, tuple(map(len, choices)), len(twins))


def encode_rehearsal(row: FixedReplies, codec: Codec, decoding: Decoding) -> ScoredChoices:
    start, space = ("Answer:", " ") if row.of_identity else ("", "")
    request = Request(row.messages, decoding, seed=0, start=start)
    spans = [span for [span] in codec.answer_spans(request, [[space + r] for r in row.replies])]
    return ScoredChoices(tuple(spans), (1,) * len(spans), 1, True, row.of_identity)
