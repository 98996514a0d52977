"""A run is a folder of stages, each named by a hash of all that decides its result."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from fairray import __version__
from fairray.data.storage import Place, listing, move_file, reach, remove_tree
from fairray.errors import InputError
from fairray.runtime.counts import Count, Counts
from fairray.runtime.damage import DAMAGED, is_damaged, keep_aside, own_files
from fairray.runtime.locks import LockCheck, hold
from fairray.runtime.ray_internals import job_environment
from fairray.runtime.tables import DamagedFile, digest, read_json, read_rows, write_json

FORMAT = 1
WORK = "work"  # where an unfinished stage keeps what it needs to resume
LIBRARIES = ("ray", "torch", "transformers", "peft", "deepspeed")

RunKind = Literal["run", "eval", "rollouts"]
Record = TypeVar("Record")


@dataclass(frozen=True)
class Manifest:
    format: int
    name: str
    key: str
    depends: dict[str, Any]  # what the key hashes, with rows replaced by their hash
    libraries: dict[str, str]
    seconds: float  # of the attempt that finished it
    counts: Counts
    finished: str | None = None  # the date and time in UTC. Older stages have none


@dataclass(frozen=True)
class StoredStage:
    folder: Place
    manifest: Manifest

    def rows(self, kind: type[Record], table: str = "rows") -> list[Record]:
        return read_rows(self.folder / f"{table}.parquet", kind)


@dataclass(frozen=True)
class Index:
    """run.json: the settings and the stages behind the results at the top of the folder."""

    format: int
    kind: RunKind
    settings: dict[str, Any] = field(default_factory=dict)
    stages: dict[str, str] = field(default_factory=dict)  # by name, under stages/


class Store:
    def __init__(self, folder: Place, check_claim: LockCheck) -> None:
        self.folder, self._check_claim = folder, check_claim
        self.stages: dict[str, StoredStage] = {}  # those that this run has made or reused
        self.notices: list[str] = []  # of damaged files, until the user has been told
        self._whole: set[Place] = set()  # the finished stages that have been checked

    def find(self, name: str, depends: Mapping[str, Any]) -> StoredStage | None:
        if self.due(name, depends):
            return None
        self.stages[name] = load_stage(self._place(name, depends))
        return self.stages[name]

    def due(self, name: str, depends: Mapping[str, Any]) -> Place | None:
        """The stage's folder if it is unfinished, else None. The manifest is written last."""
        folder = self._place(name, depends)
        if not (folder / "manifest.json").is_file():
            return folder
        damaged = None if folder in self._whole else _first_damaged(folder)
        if damaged:
            self.notices.append(f"{self.discard(damaged)} That stage is done again.")
            return folder
        self._whole.add(folder)
        return None

    def discard(self, damaged: Place) -> str | None:
        """Keep aside the stage that holds this file, if one does, and say so."""
        stages = self.folder / "stages"
        if not str(damaged).startswith(f"{stages}/"):
            return None
        stage = stages / str(damaged).removeprefix(f"{stages}/").partition("/")[0]
        keep_aside(stage)
        return f"{damaged} is damaged or missing. Its stage's files are kept in {stage / DAMAGED}."

    def make(
        self, name: str, depends: Mapping[str, Any], work: Callable[[Place], Counts]
    ) -> StoredStage:
        """Run `work` in the stage's folder, where it finds what an earlier attempt left."""
        folder, started = self._place(name, depends), time.monotonic()
        counts = work(folder)
        self._check_claim()
        seconds = round(time.monotonic() - started, 1)
        plain = to_jsonable_python(depends)
        key, now = _key(name, depends), f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
        manifest = Manifest(FORMAT, name, key, plain, _versions(), seconds, counts, now)
        write_json(folder / "manifest.json", manifest)
        remove_tree(folder / WORK)
        self.stages[name] = StoredStage(folder, manifest)
        return self.stages[name]

    def publish(self, kind: RunKind, settings: Any) -> None:
        stages = {name: stage.folder.name for name, stage in self.stages.items()}
        index = Index(FORMAT, kind, to_jsonable_python(settings), stages)
        write_json(self.folder / "run.json", index)

    def _place(self, name: str, depends: Mapping[str, Any]) -> Place:
        return self.folder / "stages" / f"{name}-{_key(name, depends)[:12]}"


@cache
def _versions() -> dict[str, str]:
    return {"fairray": __version__} | {library: version(library) for library in LIBRARIES}


def _first_damaged(stage: Place) -> Place | None:
    names = [name for name in own_files(stage) if not name.startswith(f"{WORK}/")]
    damaged = next((stage / name for name in names if is_damaged(stage / name)), None)
    if not damaged and "rows.parquet" not in names:
        from_pool = Count.SET_ASIDE in load_stage(stage).manifest.counts
        return stage / "rows.parquet" if from_pool else None
    return damaged


def _key(name: str, depends: Mapping[str, Any]) -> str:
    return digest([name, depends])


def load_stage(folder: Place) -> StoredStage:
    return StoredStage(folder, read_json(folder / "manifest.json", Manifest))


def read_index(folder: Place) -> Index:
    try:
        index = read_json(folder / "run.json", Index)
    except (OSError, ValidationError, DamagedFile) as error:
        if isinstance(error, DamagedFile) and listing(folder / "stages"):
            raise
        raise InputError(
            f"{folder} is no run's folder: it has no run.json of fairray's."
        ) from error
    if index.format > FORMAT:
        raise InputError(f"{folder} has format {index.format}, from a newer fairray. Upgrade.")
    return index


def finished_stages(folder: Place) -> dict[str, StoredStage]:
    """The stages behind the last results of a run. There are none until it has finished once."""
    names = read_index(folder).stages
    try:
        return {name: load_stage(folder / "stages" / place) for name, place in names.items()}
    except OSError as error:
        raise InputError(
            f"A stage of {folder} is missing: {error}. Run its command again."
        ) from error


@contextmanager
def claim(place: str | Path, kind: RunKind) -> Iterator[Store]:
    folder = reach(place)
    check_lasting(folder)
    with ExitStack() as stack:
        try:
            check_claim = stack.enter_context(hold(folder))
            notices = _repair_index(folder, kind)
            _check_owner(folder, kind)
        except OSError as error:
            message = f"Can't write a run to {folder}: {error.strerror or error}."
            raise InputError(message) from error
        store = Store(folder, check_claim)
        store.notices += notices
        yield store


def check_lasting(folder: Place) -> None:
    """Refuse a folder that Ray deletes when the job ends."""
    uploaded = job_environment().get("working_dir")
    if uploaded and isinstance(folder, Path) and folder.is_relative_to(Path.cwd()):
        raise InputError(
            f"{folder.relative_to(Path.cwd())} is inside the job's upload, which Ray deletes. "
            "As --out, give s3://BUCKET/FOLDER or a path that every node mounts."
        )


def _repair_index(folder: Place, kind: RunKind) -> list[str]:
    """A run writes its index again as it ends, so nothing is lost with a damaged one."""
    index, kept = folder / "run.json", folder / DAMAGED / "run.json"
    if not (index.is_file() and is_damaged(index) and listing(folder / "stages")):
        return []
    move_file(index, kept)
    write_json(index, Index(FORMAT, "run" if (folder / "gate.json").is_file() else kind))
    return [f"{index} is damaged. It is kept as {kept}, and written again."]


def _check_owner(folder: Place, kind: RunKind) -> None:
    """Refuse a folder in which our results would replace somebody else's."""
    results = ("metrics.json", "gate.json", "report.html")
    taken = [name for name in results if (folder / name).is_file()]
    if (folder / "run.json").is_file():
        owner = read_index(folder).kind
        if owner != kind:
            raise InputError(f"{folder} holds results of `fairray {owner}`. Choose another --out.")
    elif taken:
        raise InputError(
            f"{folder} holds a {taken[0]} that is not fairray's. Choose another --out."
        )
    else:
        write_json(folder / "run.json", Index(FORMAT, kind))
