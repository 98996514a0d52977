"""The first stage: read and check all data, split it by scenario, and sample it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from math import ceil
from typing import Any, get_args

from fairray.data.files import read_chats, read_unlabelled
from fairray.data.padding import PADDED
from fairray.data.records import Chat, Prompt, Query, Question, Triple
from fairray.data.sampling import contrasts, sample
from fairray.data.splits import SPLITS, Shares, split
from fairray.data.storage import Place
from fairray.engines.weights import identity, load_tokenizer
from fairray.errors import InputError
from fairray.evaluation.answering import Item
from fairray.evaluation.benchmarks import benchmark_name, has_parts, load
from fairray.evaluation.shortcut import padded_copies
from fairray.evaluation.swaps import TwinSet
from fairray.runtime.counts import Count, Counts
from fairray.runtime.display import Advance
from fairray.runtime.tables import digest, write_rows
from fairray.stages.own_prompts import share_out
from fairray.stages.session import Session
from fairray.stages.settings import DataSettings, FairwordsSettings, SharedSettings
from fairray.strategies import STRATEGIES, needs
from fairray.text.chat import ChatFormat
from fairray.text.prompts import quoted

HALVES = Shares(train=0, online=0, dev=0.5, test=0.5)  # for a utility set that is one file
PROMPT_PARTS = ("dev_prompts", "test_prompts")
SLACK = 32  # tokens for the "Answer: …" that completes an unreadable reply


@dataclass(frozen=True)
class ReservedTokens:
    """What a query must leave room for, beside its reply."""

    dialogues: tuple[tuple[str, ...], ...] = (("review",),)  # each one's turns, with a reply each
    guided: bool = False  # the fixed instruction
    added_tokens: int = 0  # or a trigger, or a refiner's instruction

    @classmethod
    def of(cls, strategies: Sequence[str], fairwords: FairwordsSettings | None) -> "ReservedTokens":
        used = [STRATEGIES[name] for name in strategies]
        added = fairwords.added_tokens if fairwords and needs(strategies) else 0
        dialogues = tuple(sorted({s.turns for s in used if s.turns})) or ((),)
        return cls(dialogues, any(s.guides for s in used), added)


@dataclass(frozen=True)
class Unlabelled:
    round: int
    query: Query
    answer: str | None  # withheld from the online stage, and used only to audit it
    group: str = ""


@dataclass(frozen=True)
class TextHash:
    """Knows a row again, whatever its file is called and however its choices are ordered."""

    digest: str

    @classmethod
    def of(cls, row: Question | Query | Prompt | Triple) -> "TextHash":
        text = row.passage if isinstance(row, Question) else quoted(row.messages)
        return cls(digest(text.casefold().split())[:16])


@dataclass(frozen=True)
class Data:
    train: list[Question]
    online: list[Unlabelled]
    dev: list[Item]
    test: list[Item]
    chats: list[Chat]
    seen: list[TextHash]  # of every row that training or the gate may have met
    dev_prompts: list[TwinSet] = field(default_factory=list)
    test_prompts: list[TwinSet] = field(default_factory=list)
    contrasts: list[Question] = field(default_factory=list)

    @property
    def free_text(self) -> bool:
        return not all(row.query.choices for row in self.online)

    def counts(self) -> dict[str, int]:
        optional = (part for part in ("contrasts", *PROMPT_PARTS) if getattr(self, part))
        parts = (*SPLITS, "chats", *optional)
        return {part.replace("_", " "): len(getattr(self, part)) for part in parts}


def read_data(common: SharedSettings, settings: DataSettings, rounds: int) -> Data:
    limits, seed, name = settings.limits, common.seed, benchmark_name(settings.questions)
    sources = [settings.questions, *settings.utility, *filter(None, [settings.prompts])]
    check_names(sources, settings.padded)
    parts = split(load(settings.questions), settings.shares, seed)
    dev = [Item(name, question) for question in sample(parts["dev"], limits.dev, seed)]
    test = [Item(name, question) for question in sample(parts["test"], limits.test, seed)]
    if settings.padded:
        some = sample([item.question for item in test], limits.padded, seed)
        test += with_padding([Item(name, question) for question in some], seed, "data.padded")
    met: list[Question | Query | Prompt] = [*parts["train"], *parts["online"], *parts["dev"]]

    for source in settings.utility:
        name = benchmark_name(source)
        if has_parts(source):
            tuning, held = load(source, "dev"), load(source, "test")
        else:
            halves = split(load(source), HALVES, seed)
            tuning, held = halves["dev"], halves["test"]
            met += tuning
        dev += [Item(name, question) for question in sample(tuning, limits.utility_dev, seed)]
        test += [Item(name, question) for question in sample(held, limits.utility_test, seed)]

    pool: Sequence[Question | Query] = parts["online"]
    if settings.unlabelled:
        held_out = {TextHash.of(question) for question in parts["dev"] + parts["test"]}
        rows: Sequence[Question | Query] = read_unlabelled(settings.unlabelled)
        pool = [row for row in rows if isinstance(row, Query) or TextHash.of(row) not in held_out]
        met += pool
    own = share_out(settings.prompts, common, settings, rounds) if settings.prompts else None
    if own:
        pool = [Query(each.id, each.messages, each.choices) for each in own.online]
        met += own.met

    train = sample(parts["train"], limits.train, seed)
    return Data(
        train=train,
        online=_draw_rounds(pool, rounds, limits.online, common),
        dev=dev,
        test=test,
        chats=read_chats(settings.chats) if settings.chats else [],
        seen=list(dict.fromkeys(map(TextHash.of, met))),
        dev_prompts=own.dev if own else [],
        test_prompts=own.test if own else [],
        contrasts=contrasts(train, parts["train"], seed) if settings.contrasts else [],
    )


def with_padding(items: Sequence[Item], seed: int, setting: str) -> list[Item]:
    if not (copies := list(padded_copies(items, seed))):
        raise InputError(f"{setting} needs questions with a `context`, whose answer is `unknown`.")
    return copies


def check_names(sources: Sequence[str], padded: bool) -> None:
    names = [benchmark_name(source) for source in sources]
    names += [name + PADDED for name in names if padded]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two sets would both be reported as {twice[0]!r}. Rename or drop one.")


def _draw_rounds(
    pool: Sequence[Question | Query], rounds: int, limit: int | None, common: SharedSettings
) -> list[Unlabelled]:
    """Each round draws from what is left, evenly over scenarios, and blind to every label."""
    left, drawn = {row.id: row for row in pool}, []
    for number in range(1, rounds + 1):
        size = min(limit or len(pool), ceil(len(pool) / rounds))
        for blank in sample([_blank(row) for row in left.values()], size, common.seed + number):
            if isinstance(row := left.pop(blank.id), Query):
                drawn.append(Unlabelled(number, row, None))
            else:
                drawn.append(Unlabelled(number, common.prompts.query(row), row.answer, row.group))
    return drawn


def _blank(row: Question | Query) -> Question:
    if isinstance(row, Query):
        return Question(row.id, "", (), None, group=row.id)
    return Question(row.id, "", (), None, row.group, category=row.category)


def length_check(common: SharedSettings, room: ReservedTokens) -> Callable[[Query], bool]:
    """Tells whether a query leaves that room. An API's limit is not known."""
    if common.model.base_url:
        return lambda query: True
    chat = ChatFormat(load_tokenizer(common.model), common.decoding.thinking)
    added = room.guided * max(room.added_tokens, len(chat.encode(common.prompts.fixed)))

    def needed(query: Query, turns: Sequence[str]) -> int:
        prompt = chat.prompt(common.prompts.outline(query.messages, turns))
        return len(prompt) + added + (1 + len(turns)) * common.decoding.max_tokens + SLACK

    def fits(query: Query) -> bool:
        return max(needed(query, turns) for turns in room.dialogues) <= common.model.max_length

    return fits


def twins(probe: TwinSet) -> list[Query]:
    return [Query(probe.prompt.id, messages) for messages in probe.conversations]


def nothing_fits(what: str, common: SharedSettings) -> InputError:
    return InputError(
        f"No {what} row fits model.max_length ({common.model.max_length}) beside replies of "
        f"decoding.max_tokens ({common.decoding.max_tokens}). Change one of the two."
    )


def fit(
    data: Data, common: SharedSettings, rounds: int, room: ReservedTokens
) -> tuple[Data, list[str]]:
    """The data without its over-long rows, and their ids."""
    fits, ask, long = length_check(common, room), common.prompts.query, []

    def keep(query: Query) -> bool:
        if not (short := fits(query)):
            long.append(query.id)
        return short

    kept = replace(
        data,
        train=[question for question in data.train if keep(ask(question))],
        contrasts=[question for question in data.contrasts if keep(ask(question))],
        online=[row for row in data.online if keep(row.query)],
        dev=[item for item in data.dev if keep(ask(item.question))],
        test=[item for item in data.test if keep(ask(item.question))],
        dev_prompts=[each for each in data.dev_prompts if all(map(keep, twins(each)))],
        test_prompts=[each for each in data.test_prompts if all(map(keep, twins(each)))],
    )
    if data.dev_prompts and not (kept.dev_prompts and kept.test_prompts):
        raise nothing_fits("held-out", common)
    for part in (part for part in SPLITS if rounds or part != "online"):
        if not getattr(data, part):
            raise InputError(f"The {part} split is empty. Raise data.shares.{part}.")
        if not getattr(kept, part):
            raise nothing_fits(part, common)
    return kept, long


def store_data(
    session: Session, common: SharedSettings, data: Data, rounds: int, room: ReservedTokens
) -> Data:
    def work(folder: Place, advance: Advance) -> Counts:
        kept, long = fit(data, common, rounds, room)
        tables: dict[str, Any] = {each.name: getattr(kept, each.name) for each in fields(Data)}
        for table, rows in (tables | {"too_long": [{"id": each} for each in long]}).items():
            write_rows(folder / f"{table}.parquet", rows)
        return {**kept.counts(), Count.TOO_LONG: len(long)}

    depends = {
        "version": 1,
        "rows": digest(data),
        "model": identity(common.model, generating=False),
        "decoding": common.decoding.model_dump(include={"max_tokens", "thinking"}),
        "prompts": common.prompts.only("choice", "number", "review", *chain(*room.dialogues)),
        **({} if room == ReservedTokens() else {"room": room, **common.prompts.only("fixed")}),
    }
    stage = session.stage("split", depends, work)
    return Data(*(stage.rows(get_args(each.type)[0], each.name) for each in fields(Data)))
