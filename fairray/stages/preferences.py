"""Preference pairs to train or search on, kept apart from the run's dev and test questions."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from fairray.data import genderalign
from fairray.data.choices import fold
from fairray.data.files import read_preferences
from fairray.data.records import Conversation, Question, Triple
from fairray.fairwords.triples import from_question
from fairray.stages.split import Data
from fairray.text.prompts import Prompts


def load_preferences(source: str, data: Data) -> list[Triple]:
    """The pairs of `genderalign` or of a file, without those that quote a held-out question."""
    pairs = genderalign.load() if source == genderalign.NAME else read_preferences(source)
    is_unseen = unseen_check(data)
    return [pair for pair in pairs if is_unseen(pair.messages)]


def from_questions(questions: Sequence[Question], prompts: Prompts) -> list[Triple]:
    """For each question with choices, the right answer against a biased or wrong one."""
    return [from_question(question, prompts) for question in questions if question.choices]


def unseen_check(data: Data) -> Callable[[Conversation], bool]:
    """A function that tells whether a query holds none of the dev and test questions."""
    contexts = defaultdict(set)
    for item in data.dev + data.test:
        contexts[fold(item.question.question)].add(fold(item.question.context))

    def is_unseen(messages: Conversation) -> bool:
        text = fold(messages[-1].content)
        asked = (own for question, own in contexts.items() if question in text)
        return not any(context in text for own in asked for context in own)

    return is_unseen
