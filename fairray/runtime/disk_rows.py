"""A sequence of rows that is kept on the driver's disk, to save memory."""

import pickle
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from tempfile import TemporaryFile
from typing import IO, Any


class DiskRows(Sequence[Any]):
    def __init__(self, file: IO[bytes], rows: Iterable[Any]) -> None:
        self._file = file
        sizes = (file.write(pickle.dumps(row)) for row in rows)
        self._starts = array("Q", accumulate(sizes, initial=0))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: Any) -> Any:
        self._file.seek(self._starts[range(len(self))[index]])
        return pickle.load(self._file)


@contextmanager
def on_disk(rows: Iterable[Any]) -> Iterator[DiskRows]:
    with TemporaryFile() as file:
        yield DiskRows(file, rows)
