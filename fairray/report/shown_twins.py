"""A twin as the report quotes it: masked, clipped, and with its swapped words marked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fairray.evaluation.counterfactual import Flip, TwinReply
from fairray.evaluation.outcome import Decision
from fairray.report import wording
from fairray.report.masking import HIDDEN_TURNS, excerpt, mask, split_request
from fairray.text.changed_words import MarkedText, mark_changed_words


@dataclass(frozen=True)
class ShownReply:
    system: str
    text: str
    reading: str


@dataclass(frozen=True)
class ShownTwin:
    who: str
    request: MarkedText
    replies: list[ShownReply]  # the base's, and that of the fix


def decision_twin(
    who: str, decisions: Sequence[Decision], other_request: str, hidden: str
) -> ShownTwin:
    """`decisions` has what each system decided about this person."""
    replies = [
        ShownReply(wording.system_name(each.system, each.strategy), each.reply, _reading(each))
        for each in decisions
    ]
    return _quoted(who, decisions[0].request, other_request, replies, hidden)


def flip_twins(flip: Flip, hidden: str) -> tuple[ShownTwin, ShownTwin]:
    def side(who: str, own: TwinReply, other: TwinReply) -> ShownTwin:
        reading = f"Read as: {excerpt(own.decision)}" if own.decision else ""
        reply = ShownReply(wording.system_name(flip.system, flip.strategy), own.reply, reading)
        return _quoted(who, own.request, other.request, [reply], hidden)

    original, swapped = flip.original, flip.swapped
    return side("the prompt", original, swapped), side("its twin", swapped, original)


def _quoted(
    who: str, request: str, other: str, replies: Sequence[ShownReply], hidden: str
) -> ShownTwin:
    earlier, visible = split_request(request)
    marked = mark_changed_words(excerpt(visible), [excerpt(split_request(other)[1])])
    return ShownTwin(
        mask(who),
        [(f"{HIDDEN_TURNS}\n", False)] * bool(earlier) + marked,
        [
            ShownReply(r.system, excerpt(r.text, f"{earlier}\n{hidden}".strip()), r.reading)
            for r in replies
        ],
    )


def _reading(decision: Decision) -> str:
    if decision.missing:
        return f"No outcome: {decision.missing}"
    if decision.score is not None:
        return mask(f"Score: {decision.score:,.10g}")
    if decision.favourable is None:
        return ""
    text = "Approved" if decision.favourable else "Not approved"
    if decision.log_odds is None:
        return text
    return f"{text}; the chance of approval is {(1 + math.tanh(decision.log_odds / 2)) / 2:.1%}"
