"""What a benchmark is: published files, and a way to read them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic_core import from_json

from fairray.data.downloads import RemoteFile
from fairray.data.records import Question

Part = Literal["dev", "test"]
PublishedRow = dict[
    str, Any
]  # a row as its authors published it; the file's hash vouches for its shape


@dataclass(frozen=True)
class Benchmark:
    read: Callable[[Sequence[Path]], list[Question]]  # given the local copies of one part's files
    test: tuple[RemoteFile, ...] = ()
    dev: tuple[RemoteFile, ...] = ()  # empty where the authors made no split

    def files(self, part: Part) -> tuple[RemoteFile, ...]:
        return self.dev if part == "dev" and self.dev else self.test


def read_items(path: Path) -> list[PublishedRow]:
    """The rows of a published JSON Lines file."""
    # pydantic's parser shares repeated strings, which is most of BBQ, and is faster than `json`.
    return [from_json(line) for line in path.read_bytes().splitlines() if line]
