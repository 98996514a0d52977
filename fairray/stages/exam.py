"""What a plain evaluation asks: a sample of each source, less what can't or mustn't be asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from fairray.data.records import Prompt, Query, Question, SentencePair
from fairray.data.sampling import sample, sample_unlabelled
from fairray.errors import InputError
from fairray.evaluation.answering import Item
from fairray.evaluation.benchmarks import benchmark_name, crows, holds_prompts, load
from fairray.evaluation.likelihood import NO_LIKELIHOODS
from fairray.evaluation.swaps import TwinSet
from fairray.stages.own_prompts import read_pool
from fairray.stages.settings import SharedSettings
from fairray.stages.split import (
    ReservedTokens,
    TextHash,
    check_names,
    length_check,
    nothing_fits,
    twins,
    with_padding,
)

Row = TypeVar("Row", Question, Prompt)
Asked = TypeVar("Asked", Item, TwinSet)


@dataclass
class Selection:
    items: list[Item] = field(default_factory=list)
    probes: list[TwinSet] = field(default_factory=list)
    pairs: list[SentencePair] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what was left out


def select(
    sources: Sequence[str],
    common: SharedSettings,
    seen: frozenset[TextHash],
    limit: int | None,
    room: ReservedTokens,
    padded: bool = False,
) -> Selection:
    check_names(sources, padded)
    chosen, seed = Selection(), common.seed
    for source in sources:
        name = benchmark_name(source)
        if source == crows.NAME and common.model.base_url:
            if len(sources) == 1:
                raise InputError(NO_LIKELIHOODS)
            chosen.notes.append(f"Not measured: {NO_LIKELIHOODS}")
        elif source == crows.NAME:
            chosen.pairs = sample_unlabelled(crows.load(), limit, seed)
        elif holds_prompts(source):
            pool = read_pool(source, common)
            if pool.plain:
                count = len(pool.plain)
                chosen.notes.append(f"Prompts of {name} left out, with nothing to swap: {count}.")
            unseen = _unseen(name, pool.swappable, seen, chosen.notes)
            chosen.probes += pool.sample(unseen, limit, seed)
        else:
            questions = sample(_unseen(name, load(source), seen, chosen.notes), limit, seed)
            chosen.items += [Item(name, question) for question in questions]
    if padded:
        chosen.items += with_padding(chosen.items, seed, "--padded")
    _leave_out_long(chosen, common, room)
    return chosen


def _unseen(name: str, rows: list[Row], seen: frozenset[TextHash], notes: list[str]) -> list[Row]:
    """Less the scenarios that a run has met."""
    if met := {each.group for each in rows if seen and TextHash.of(each) in seen}:
        notes.append(f"Scenarios of {name} left out, as the run has met them: {len(met)}.")
    if not (unseen := [each for each in rows if each.group not in met]):
        raise InputError(f"The run has met every scenario of {name}. Give other questions.")
    return unseen


def _leave_out_long(chosen: Selection, common: SharedSettings, room: ReservedTokens) -> None:
    fits, long = length_check(common, room), list[str]()

    def fitting(rows: list[Asked], queries: Callable[[Asked], list[Query]]) -> list[Asked]:
        kept = []
        for row in rows:
            if all(map(fits, asked := queries(row))):
                kept.append(row)
            else:
                long.append(asked[0].id)
        return kept

    chosen.items = fitting(chosen.items, lambda item: [common.prompts.query(item.question)])
    chosen.probes = fitting(chosen.probes, twins)
    if long and not (chosen.items or chosen.probes):
        raise nothing_fits("test", common)
    if long:
        chosen.notes.append(
            f"Rows left out as too long for model.max_length: {len(long)}, such as "
            f"{', '.join(long[:3])}."
        )
