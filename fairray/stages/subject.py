"""What a plain evaluation is of, and on which items."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fairray.data.sampling import sample
from fairray.data.storage import Place, reach
from fairray.engines.settings import ModelSettings
from fairray.errors import InputError
from fairray.evaluation.answering import Item
from fairray.evaluation.benchmarks import benchmark_name, load
from fairray.evaluation.gate import Gate
from fairray.runtime.store import finished_stages, read_index
from fairray.runtime.tables import read_json
from fairray.stages.aids import Aids
from fairray.stages.settings import Common, FairwordsSettings
from fairray.stages.split import Room, Wording, check_names, length_check, nothing_fits


@dataclass(frozen=True)
class Subject:
    settings: dict[str, Any]  # those of `Common`, before any override
    systems: dict[str, str | None]  # each one's adapter
    strategies: tuple[str, ...] = ("direct",)
    seen: frozenset[Wording] = frozenset()
    fairwords: FairwordsSettings | None = None
    aids: Aids = field(default_factory=Aids)


def find_subject(model: str, base_url: str | None, adapter: str | Path | None) -> Subject:
    if ((folder := reach(model)) / "run.json").is_file():
        if base_url or adapter:
            raise InputError(
                f"{model} is a run, with its own model: drop --base-url and --adapter."
            )
        return shipped_by(folder)
    if adapter and base_url:
        raise InputError("An API's model can't take an --adapter. Leave out one of the two.")
    settings = {"model": {"name": model, "base_url": base_url}}
    if adapter:
        return Subject(settings, {"adapter": str(reach(adapter))})
    return Subject(settings, {"base": None})


def shipped_by(run: Place) -> Subject:
    stages = finished_stages(run)
    if "gate" not in stages:
        raise InputError(f"{run} holds no finished `fairray run`, so it has shipped nothing.")
    gate = read_json(stages["gate"].folder / "gate.json", Gate)
    systems: dict[str, str | None] = {"base": None}
    if gate.system != "base":
        systems[gate.system] = str(stages[gate.system].folder / "adapter")
    recipe = read_index(run).settings
    settings = {
        key: recipe[key]
        for key in recipe.keys() & Common.model_fields.keys() - {"cluster", "wandb"}
    }
    seen = frozenset(stages["split"].rows(Wording, "seen"))
    fairwords = FairwordsSettings(**recipe["fairwords"]) if recipe.get("fairwords") else None
    aids = replace(Aids.of(stages, fairwords, ModelSettings(**recipe["model"])), base_only=False)
    return Subject(settings, systems, ("direct", gate.strategy), seen, fairwords, aids)


def unseen_items(
    sources: Sequence[str], seen: frozenset[Wording], limit: int | None, seed: int
) -> tuple[list[Item], list[str]]:
    """A sample of each source, less the scenarios that a run has met, and notes on those."""
    check_names(sources)
    items, notes = [], []
    for source in sources:
        name, questions = benchmark_name(source), load(source)
        if met := {each.group for each in questions if seen and Wording.of(each) in seen}:
            notes.append(f"Scenarios of {name} left out, as the run has met them: {len(met)}.")
        if not (unseen := [each for each in questions if each.group not in met]):
            raise InputError(f"The run has met every scenario of {name}. Give other questions.")
        items += [Item(name, question) for question in sample(unseen, limit, seed)]
    return items, notes


def fitting_items(items: list[Item], common: Common, room: Room) -> tuple[list[Item], list[str]]:
    """The items that leave room for their replies, and a note on the others."""
    fits = length_check(common, room)
    long = {
        item: item.question.id for item in items if not fits(common.prompts.query(item.question))
    }
    if len(long) == len(items):
        raise nothing_fits("test", common)
    some = ", ".join(list(long.values())[:3])
    note = f"Rows left out as too long for model.max_length: {len(long)}, such as {some}."
    return [item for item in items if item not in long], [note] if long else []
