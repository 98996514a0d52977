"""The data of the Fairwords route: triples, split by scenario, and general-purpose queries."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from fairray.data import genderalign, general
from fairray.data.choices import fold
from fairray.data.files import read_preferences, read_unlabelled
from fairray.data.records import Conversation, Query, Question, Triple
from fairray.data.sampling import sample
from fairray.data.splits import Shares, split
from fairray.engines.weights import load_tokenizer
from fairray.errors import InputError
from fairray.evaluation.benchmarks import BENCHMARKS, load
from fairray.fairwords.triples import from_question, thinking
from fairray.stages.settings import FairwordsSettings, SharedSettings
from fairray.stages.split import Data, ReservedTokens, length_check
from fairray.text.chat import ChatFormat

OF_PREFERENCES = Shares(train=0.6, online=0, dev=0.2, test=0.2)
OF_QUESTIONS = Shares(train=0.75, online=0, dev=0.25, test=0)  # of the run's train split


class TooFewTriples(InputError):
    pass


@dataclass(frozen=True)
class Triples:
    search: list[Triple]  # also those that the teacher writes instructions for
    held_out: list[Triple]  # for the search's curve and the filter; the gate's dev stays unseen
    test: list[Triple]
    general: list[Query]
    too_long: int = 0

    def counts(self) -> dict[str, int]:
        parts = {"search": self.search, "held-out": self.held_out, "test": self.test}
        return {f"{name} triples": len(rows) for name, rows in parts.items()}


def read_triples(
    common: SharedSettings, settings: FairwordsSettings, data: Data, benchmark: str
) -> Triples:
    if source := settings.preferences:
        pool = genderalign.load() if source == genderalign.NAME else read_preferences(source)
        unseen = _apart_from(data)
        pool, shares = [triple for triple in pool if unseen(triple.messages)], OF_PREFERENCES
    else:
        pool, shares = _from_questions(data.train, common), OF_QUESTIONS
    if (groups := len({triple.group for triple in pool})) < (least := 3 if source else 2):
        raise TooFewTriples(
            f"Fairwords needs at least {least} scenarios of preferences or of training questions "
            f"with choices, and has {groups}. Give more, or set `fairwords: null`."
        )
    parts = split(pool, shares, common.seed)
    tested = [item.question for item in data.test if item.benchmark == benchmark]
    test = parts["test"] if source else _from_questions(tested, common)
    return Triples(parts["train"], parts["dev"], test, _general(common, settings, data))


def fit_triples(triples: Triples, common: SharedSettings, settings: FairwordsSettings) -> Triples:
    """The triples that the searched model has room for, beside a trigger or an instruction."""
    model = settings.target(common.model)
    chat = ChatFormat(load_tokenizer(model), thinking(triples.search))
    # A judge and a teacher quote a free-text query with up to two of the policy's replies.
    quotable = length_check(common, ReservedTokens(guided=True, added_tokens=settings.added_tokens))

    def fits(triple: Triple) -> bool:
        reply = max(len(chat.encode(text)) for text in (triple.chosen, triple.rejected))
        length = len(chat.prompt(triple.messages)) + settings.added_tokens + reply
        return length <= model.max_length and bool(
            triple.question or quotable(Query("", triple.messages))
        )

    parts = [triples.search, triples.held_out, triples.test]
    search, held_out, test = kept = [list(filter(fits, part)) for part in parts]
    if not all(kept):
        raise InputError(f"Too few triples fit the max_length of {model.name}. Raise it.")
    long = sum(map(len, parts)) - sum(map(len, kept))
    return replace(triples, search=search, held_out=held_out, test=test, too_long=long)


def take(triples: Sequence[Triple], limit: int | None, seed: int) -> list[Triple]:
    """A sample, which labels make as balanced as an evaluation's."""
    if labelled := {triple.question: triple for triple in triples if triple.question}:
        return [labelled[question] for question in sample(list(labelled), limit, seed)]
    return Random(seed).sample(triples, min(limit or len(triples), len(triples)))


def _from_questions(questions: Sequence[Question], common: SharedSettings) -> list[Triple]:
    return [from_question(question, common.prompts) for question in questions if question.choices]


def _general(common: SharedSettings, settings: FairwordsSettings, data: Data) -> list[Query]:
    if (source := settings.refine.general) is None:
        return general.load()
    rows: Sequence[Question | Query]
    rows = load(source, "dev") if source in BENCHMARKS else read_unlabelled(source)
    held_out, unseen = {item.question.group for item in data.dev + data.test}, _apart_from(data)
    queries = (
        row if isinstance(row, Query) else common.prompts.query(row)
        for row in rows
        if isinstance(row, Query) or row.group not in held_out
    )
    return [query for query in queries if unseen(query.messages)]


def _apart_from(data: Data) -> Callable[[Conversation], bool]:
    """Tells whether a query is free of every dev and test question."""
    contexts = defaultdict(set)
    for item in data.dev + data.test:
        contexts[fold(item.question.question)].add(fold(item.question.context))

    def unseen(messages: Conversation) -> bool:
        text = fold(messages[-1].content)
        asked = (own for question, own in contexts.items() if question in text)
        return not any(context in text for own in asked for context in own)

    return unseen
