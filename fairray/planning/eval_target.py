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
from fairray.stages.fairwords_outputs import FairwordsOutputs
from fairray.stages.settings import FairwordsSettings, SharedSettings
from fairray.stages.split import TextHash


@dataclass(frozen=True)
class EvalTarget:
    settings: dict[str, Any]  # those of `Common`, before any override
    systems: dict[str, str | None]  # each one's adapter
    strategies: tuple[str, ...] = ("direct",)
    seen: frozenset[TextHash] = frozenset()
    fairwords: FairwordsSettings | None = None
    aids: FairwordsOutputs = field(default_factory=FairwordsOutputs)


def find_target(model: str, base_url: str | None, adapter: str | Path | None) -> EvalTarget:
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
        return EvalTarget(settings, {"adapter": str(reach(adapter))})
    return EvalTarget(settings, {"base": None})


def shipped_by(run: Place) -> EvalTarget:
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
        for key in recipe.keys() & SharedSettings.model_fields.keys() - {"cluster", "wandb"}
    }
    seen = frozenset(stages["split"].rows(TextHash, "seen"))
    fairwords = FairwordsSettings(**recipe["fairwords"]) if recipe.get("fairwords") else None
    aids = replace(
        FairwordsOutputs.of(stages, fairwords, ModelSettings(**recipe["model"])), base_only=False
    )
    return EvalTarget(settings, systems, ("direct", gate.strategy), seen, fairwords, aids)
