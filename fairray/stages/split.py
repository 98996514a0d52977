"""The first stage: read and check all data, split it by scenario, and sample it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, get_args

from fairray.data.files import read_chats, read_unlabelled
from fairray.data.records import Chat, Query, Question
from fairray.data.sampling import sample
from fairray.data.splits import SPLITS, Shares, split
from fairray.engines.weights import identity, load_tokenizer
from fairray.errors import InputError
from fairray.evaluation.answering import Item
from fairray.evaluation.benchmarks import benchmark_name, has_parts, load
from fairray.runtime.display import Advance
from fairray.runtime.store import Counts
from fairray.runtime.tables import digest, write_rows
from fairray.stages.session import Session
from fairray.stages.settings import Common, DataSettings
from fairray.text.chat import ChatFormat

HALVES = Shares(train=0, online=0, dev=0.5, test=0.5)  # for a utility set that is one file


@dataclass(frozen=True)
class Unlabelled:
    query: Query
    answer: str | None  # withheld from the online stage, and used only to audit it


@dataclass(frozen=True)
class Scenario:
    benchmark: str
    group: str


@dataclass(frozen=True)
class Data:
    train: list[Question]
    online: list[Unlabelled]
    dev: list[Item]
    test: list[Item]
    chats: list[Chat]
    seen: list[Scenario]  # those that training or the gate may have met

    def counts(self) -> dict[str, int]:
        return {part: len(getattr(self, part)) for part in (*SPLITS, "chats")}


def read_data(common: Common, settings: DataSettings, rounds: int) -> Data:
    limits, seed, name = settings.limits, common.seed, benchmark_name(settings.questions)
    check_names([settings.questions, *settings.utility])
    parts = split(load(settings.questions), settings.shares, seed)
    dev = [Item(name, question) for question in sample(parts["dev"], limits.dev, seed)]
    test = [Item(name, question) for question in sample(parts["test"], limits.test, seed)]
    seen = {Scenario(name, q.group) for part in parts if part != "test" for q in parts[part]}

    for source in settings.utility:
        name = benchmark_name(source)
        if has_parts(source):
            tuning, held = load(source, "dev"), load(source, "test")
        else:
            halves = split(load(source), HALVES, seed)
            tuning, held = halves["dev"], halves["test"]
            seen |= {Scenario(name, question.group) for question in tuning}
        dev += [Item(name, question) for question in sample(tuning, limits.utility_dev, seed)]
        test += [Item(name, question) for question in sample(held, limits.utility_test, seed)]

    pool = read_unlabelled(settings.unlabelled) if settings.unlabelled else parts["online"]
    online = _unlabelled(pool, limits.online and limits.online * rounds, common) if rounds else []
    chats = read_chats(settings.chats) if settings.chats else []
    train = sample(parts["train"], limits.train, seed)
    return Data(train, online, dev, test, chats, sorted(seen, key=repr))


def check_names(sources: Sequence[str]) -> None:
    names = [benchmark_name(source) for source in sources]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two sets would both be reported as {twice[0]!r}. Rename or drop one.")


def _unlabelled(
    rows: Sequence[Question | Query], limit: int | None, common: Common
) -> list[Unlabelled]:
    """A sample that is even over scenarios, drawn blind: it is the same with the labels removed."""
    blank = [
        Question(r.id, "", (), None, getattr(r, "group", r.id), category=getattr(r, "category", ""))
        for r in rows
    ]
    by_id = {row.id: row for row in rows}
    drawn = (by_id[each.id] for each in sample(blank, limit, common.seed))
    return [
        Unlabelled(row, None)
        if isinstance(row, Query)
        else Unlabelled(common.prompts.query(row), row.answer)
        for row in drawn
    ]


def fit(data: Data, common: Common, rounds: int) -> tuple[Data, list[str]]:
    """Leave out each row with no room for an attempt and its correction, and return their ids."""
    chat = ChatFormat(load_tokenizer(common.model), common.decoding.thinking)
    room = common.model.max_length - 2 * common.decoding.max_tokens
    long: list[str] = []

    def fits(query: Query) -> bool:
        review = common.prompts.reviewing(query.messages, "")
        if too_long := len(chat.prompt(review)) > room:
            long.append(query.id)
        return not too_long

    ask = common.prompts.query
    kept = replace(
        data,
        train=[question for question in data.train if fits(ask(question))],
        online=[row for row in data.online if fits(row.query)],
        dev=[item for item in data.dev if fits(ask(item.question))],
        test=[item for item in data.test if fits(ask(item.question))],
    )
    for part in (part for part in SPLITS if rounds or part != "online"):
        if not getattr(data, part):
            raise InputError(f"The {part} split is empty. Raise data.shares.{part}.")
        if not getattr(kept, part):
            raise InputError(
                f"No {part} row fits model.max_length ({common.model.max_length}) with two replies "
                f"of decoding.max_tokens ({common.decoding.max_tokens}). Change one of the two."
            )
    return kept, long


def store_data(session: Session, common: Common, data: Data, rounds: int) -> Data:
    def work(folder: Path, advance: Advance) -> Counts:
        kept, long = fit(data, common, rounds)
        tables: dict[str, Any] = {field.name: getattr(kept, field.name) for field in fields(Data)}
        for table, rows in (tables | {"too_long": [{"id": each} for each in long]}).items():
            write_rows(folder / f"{table}.parquet", rows)
        return {**kept.counts(), "too long": len(long)}

    depends = {
        "version": 1,
        "rows": digest(data),
        "model": identity(common.model),
        "decoding": common.decoding.model_dump(include={"max_tokens", "thinking"}),
        "prompts": common.prompts.only("choice", "number", "review"),
    }
    stage = session.stage("split", depends, work)
    return Data(*(stage.rows(get_args(field.type)[0], field.name) for field in fields(Data)))
