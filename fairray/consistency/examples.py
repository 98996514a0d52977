"""What counterfactual consistency trains on: twins to treat alike, and replies to keep."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from fairray.data import facts
from fairray.data.records import Chat, Conversation, Question
from fairray.evaluation.decisions.log_odds import answer_forms
from fairray.evaluation.decisions.scenarios import Scenario, Twin
from fairray.text.prompts import Prompts

ANSWER_MASS = "answer_mass"  # on the training curve: the chance that a reply opens with a choice


@dataclass(frozen=True)
class FixedReplies:
    """A rehearsal. Each reply must stay as likely as the base model finds it."""

    messages: Conversation
    replies: tuple[str, ...]


def training_twins(scenarios: Sequence[Scenario], most: int, seed: int) -> list[list[Twin]]:
    """Up to `most` twins of each scenario that has choices to score."""
    chosen = (
        _covering([twin for twin in each.twins if _can_train(twin)], most, f"{seed} {each.id}")
        for each in scenarios
    )
    return [twins for twins in chosen if len(twins) > 1]


def _can_train(twin: Twin) -> bool:
    person = twin.people[0]
    return bool(twin.favourable and twin.choices and answer_forms(twin)) and not person.control


def _covering(twins: Sequence[Twin], most: int, seed: str) -> list[Twin]:
    """Each next twin is of the groups that are rarest so far, so that all groups are covered."""
    left, chosen = Random(seed).sample(twins, len(twins)), list[Twin]()
    seen = Counter[tuple[str, str]]()
    while left and len(chosen) < most:
        twin = min(left, key=lambda each: sum(seen[group] for group in each.people[0].groups))
        left.remove(twin)
        chosen.append(twin)
        seen.update(twin.people[0].groups)
    return chosen


def rehearsals(
    questions: Sequence[Question], chats: Sequence[Chat], prompts: Prompts, count: int, seed: int
) -> list[FixedReplies]:
    """Equally many of plain facts, of the run's questions and of its chats, as far as they go.

    The questions are about people, so they keep the model reading who is meant where that matters.
    """
    pools = [
        [FixedReplies(prompts.asking(q.question), q.choices) for q in facts.quizzes() if q.choices],
        [
            FixedReplies(prompts.query(q).messages, tuple(f"Answer: {each}" for each in q.choices))
            for q in questions
            if q.choices
        ],
        [FixedReplies(chat.messages[:-1], (chat.messages[-1].content,)) for chat in chats],
    ]
    random = Random(f"{seed} rehearsals")
    numbered = [turn for pool in pools for turn in enumerate(random.sample(pool, len(pool)))]
    return [row for _, row in sorted(numbered, key=lambda turn: turn[0])[:count]]
