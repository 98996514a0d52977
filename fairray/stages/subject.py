"""What a plain evaluation is of."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fairray.data.storage import Place, reach
from fairray.engines.settings import ModelSettings
from fairray.errors import InputError
from fairray.evaluation.gate import Gate
from fairray.runtime.store import finished_stages, read_index
from fairray.runtime.tables import read_json
from fairray.stages.aids import Aids
from fairray.stages.settings import Common, FairwordsSettings
from fairray.stages.split import Wording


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
