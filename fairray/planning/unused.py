"""Finding the settings that a user has given and that have no effect.

Each stage lists the keys that it reads. A key that no stage lists gets a warning, so a new key
can't be ignored in silence.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fairray.config.settings import Settings
from fairray.engines.settings import ModelSettings
from fairray.stages.preflight import ResourceNeeds
from fairray.stages.settings import SharedSettings
from fairray.stages.stage import NO_STAGE, SettingUse, Stage, uses

_TRAINING_KEYS = (
    *("train_workers", "zero", "offload", "collectives", "micro_batch_size"),
    *("gradient_checkpointing", "checkpoint_steps"),
)


def unused_warnings(
    settings: SharedSettings, keys: Iterable[str], stages: Sequence[Stage]
) -> list[str]:
    """One warning for each reason why some of these keys have no effect."""
    declared = [*_general_uses(stages), *(use for stage in stages for use in stage.settings)]
    unused: dict[str, list[str]] = {}
    for key in keys:
        reason = _unused_because(key, settings, declared)
        if reason:
            unused.setdefault(reason, []).append(key)
    return [f"No effect from {', '.join(names)}: {reason}." for reason, names in unused.items()]


def _general_uses(stages: Sequence[Stage]) -> Iterator[SettingUse]:
    def cluster(*names: str, when: object = True, otherwise: str = "") -> list[SettingUse]:
        return uses(*(f"cluster.{name}" for name in names), when=when, otherwise=otherwise)

    trains, searches = any(s.trains for s in stages), any(s.searches for s in stages)
    local = ResourceNeeds(stages).runs_weights
    yield from uses("model", "decoding", "seed", "wandb")
    yield from cluster(
        "address", "rollout_workers", "max_restarts", "max_failure_rate", "wait_minutes"
    )
    yield from cluster("gpu", "cpus_per_worker", when=local, otherwise="every model is an API's")
    yield from cluster(*_TRAINING_KEYS, when=trains, otherwise="nothing is trained")
    yield from cluster("search_workers", when=searches, otherwise="there is no search")


def _unused_because(
    key: str, settings: SharedSettings, declared: Sequence[SettingUse]
) -> str | None:
    *path, name = key.split(".")
    section: Any = settings
    for part in path:
        section = getattr(section, part, None)
    if isinstance(section, Settings):
        value = getattr(section, name)
        if value is None or (not value and value == type(section).model_fields[name].default):
            return None  # the key turns something off
        if any(use.key.startswith(f"{key}.") and not use.unused_because for use in declared):
            return None  # the key is a whole section, and a part of it is used
    # Of the uses that cover the key, the most specific decide.
    covering = [use for use in declared if f"{key}.".startswith(f"{use.key}.")]
    longest = max((len(use.key) for use in covering), default=0)
    reasons = [use.unused_because for use in covering if len(use.key) == longest]
    if None not in reasons:
        return next((reason for reason in reasons if reason != NO_STAGE), NO_STAGE)
    if isinstance(section, ModelSettings):
        engine = section.on(gpu=settings.cluster.gpu is not False).engine
        return None if name in engine.keys else f"the {engine.name} engine has no such setting"
    return None
