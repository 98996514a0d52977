"""From a user's file to rows. A format is one function and one line in `FORMATS`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from fairray.data.csv_rows import csv_rows
from fairray.data.json_rows import json_rows
from fairray.data.rows import Fault, Row
from fairray.data.storage import local_copy, reach
from fairray.data.text import LONG_FILE, MAX_FILE_BYTES
from fairray.errors import InputError

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")


def read_rows(name: str | Path) -> Iterator[Row]:
    """The rows of a file: at least one, or an `InputError`."""
    for row in scan_rows(name):
        if isinstance(row, Fault):
            raise row
        yield row


def scan_rows(name: str | Path) -> Iterator[Row | Fault]:
    """Each row, or what is wrong with it. A fault that leaves the rest unreadable is raised."""
    path = local_copy(reach(name)) if "://" in str(name) else Path(name)
    empty = True
    try:
        _check(path)
        for row in FORMATS[path.suffix.lower()](path):
            if isinstance(row, Fault) or row.cells:
                empty = False
                yield row
    except OSError as error:
        raise InputError(
            f"{path}: can't be read: {error.strerror}. Check the path and its permissions."
        ) from error
    if empty:
        raise Fault(path, None, "the file has no rows. Add some, or name another file.")


def _check(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "not a regular file"
        raise InputError(f"{path}: this is {kind}. Name a data file.")
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(
            f"{path}: a workbook can't be read. Save the sheet as CSV (in Excel: File, Save As, "
            '"CSV UTF-8"), and name that file.'
        )
    if path.suffix.lower() not in FORMATS:
        raise InputError(
            f"{path}: the name ends in none of {', '.join(FORMATS)}. Unpack or rename the file, "
            "or save it as CSV, TSV, JSON, JSON Lines or Parquet."
        )
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is {LONG_FILE}")


def _parquet_rows(path: Path) -> Iterator[Row | Fault]:
    from fairray.data.parquet_rows import parquet_rows  # slow to import, and `score` must be quick

    return parquet_rows(path)


FORMATS: dict[str, Callable[[Path], Iterator[Row | Fault]]] = {
    ".csv": partial(csv_rows, usual=","),
    ".tsv": partial(csv_rows, usual="\t"),
    ".json": json_rows,
    ".jsonl": json_rows,
    ".ndjson": json_rows,
    ".parquet": _parquet_rows,
}
