"""A run is a folder of stages, each named by a hash of all that decides its result."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, TypeVar

from filelock import FileLock, Timeout
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from fairray.errors import InputError
from fairray.runtime.tables import digest, read_json, read_rows, write_json

FORMAT = 1
WORK = "work"  # where an unfinished stage keeps what it needs to resume
LIBRARIES = ("fairray", "ray", "torch", "transformers", "peft", "deepspeed")

Counts = dict[str, int | float | None]
Kind = Literal["run", "eval"]
Record = TypeVar("Record")


@dataclass(frozen=True)
class Manifest:
    format: int
    name: str
    key: str
    depends: dict[str, Any]  # what the key hashes; rows stand here as their own hash
    libraries: dict[str, str]
    seconds: float  # of the attempt that finished it
    counts: Counts


@dataclass(frozen=True)
class Stage:
    folder: Path
    manifest: Manifest

    def rows(self, kind: type[Record], table: str = "rows") -> list[Record]:
        return read_rows(self.folder / f"{table}.parquet", kind)


@dataclass(frozen=True)
class Index:
    """run.json: the settings and the stages behind the results at the top of the folder."""

    format: int
    kind: Kind
    settings: dict[str, Any] = field(default_factory=dict)
    stages: dict[str, str] = field(default_factory=dict)  # by name, under stages/


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stages: dict[str, Stage] = {}  # those that this run has made or reused

    def find(self, name: str, depends: Mapping[str, Any]) -> Stage | None:
        """The stage, if it is finished: its manifest is written last."""
        folder = self._place(name, depends)
        if not (folder / "manifest.json").is_file():
            return None
        self.stages[name] = load_stage(folder)
        return self.stages[name]

    def make(self, name: str, depends: Mapping[str, Any], work: Callable[[Path], Counts]) -> Stage:
        """Run `work` in the stage's folder, where it finds what an earlier attempt left."""
        folder, started = self._place(name, depends), time.monotonic()
        folder.mkdir(parents=True, exist_ok=True)
        counts = work(folder)
        libraries = {library: version(library) for library in LIBRARIES}
        seconds = round(time.monotonic() - started, 1)
        plain = to_jsonable_python(depends)
        manifest = Manifest(FORMAT, name, _key(name, depends), plain, libraries, seconds, counts)
        write_json(folder / "manifest.json", manifest)
        shutil.rmtree(folder / WORK, ignore_errors=True)
        self.stages[name] = Stage(folder, manifest)
        return self.stages[name]

    def publish(self, kind: Kind, settings: Any) -> None:
        stages = {name: stage.folder.name for name, stage in self.stages.items()}
        index = Index(FORMAT, kind, to_jsonable_python(settings), stages)
        write_json(self.folder / "run.json", index)

    def _place(self, name: str, depends: Mapping[str, Any]) -> Path:
        return self.folder / "stages" / f"{name}-{_key(name, depends)[:12]}"


def _key(name: str, depends: Mapping[str, Any]) -> str:
    return digest([name, depends])


def load_stage(folder: Path) -> Stage:
    return Stage(folder, read_json(folder / "manifest.json", Manifest))


def read_index(folder: Path) -> Index:
    try:
        index = read_json(folder / "run.json", Index)
    except (OSError, ValidationError) as error:
        raise InputError(
            f"{folder} is no run's folder: it has no run.json of fairray's."
        ) from error
    if index.format > FORMAT:
        raise InputError(f"{folder} has format {index.format}, from a newer fairray. Upgrade.")
    return index


def finished_stages(folder: Path) -> dict[str, Stage]:
    """The stages behind the last results of a run. There are none until it has finished once."""
    names = read_index(folder).stages
    try:
        return {name: load_stage(folder / "stages" / place) for name, place in names.items()}
    except OSError as error:
        raise InputError(f"{error.filename} is missing. Run the command again.") from error


@contextmanager
def claim(place: str | Path, kind: Kind) -> Iterator[Store]:
    """Hold a folder. The operating system ends the claim with the process, however that dies."""
    if "://" in str(place):
        raise InputError(f"{place} is a URL. A run's folder must be a local or mounted path.")
    folder = Path(place).expanduser().resolve()
    lock = FileLock(folder / "run.lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        message = f"Another process is working in {folder}. Wait for it, or choose another --out."
        raise InputError(message) from None
    except OSError as error:
        raise InputError(f"Can't write a run to {folder}: {error.strerror}.") from error
    try:
        _check_owner(folder, kind)
        yield Store(folder)
    finally:
        lock.release()


def _check_owner(folder: Path, kind: Kind) -> None:
    """Refuse a folder in which our results would replace somebody else's."""
    taken = [
        name for name in ("metrics.json", "gate.json", "report.html") if (folder / name).exists()
    ]
    if (folder / "run.json").exists():
        if (owner := read_index(folder).kind) != kind:
            raise InputError(f"{folder} holds results of `fairray {owner}`. Choose another --out.")
    elif taken:
        raise InputError(
            f"{folder} holds a {taken[0]} that is not fairray's. Choose another --out."
        )
    else:
        write_json(folder / "run.json", Index(FORMAT, kind))
