"""From a user's file to rows. A format is one function and one line in `FORMATS`."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from fairray.data.rows import Row
from fairray.data.storage import local_copy, reach
from fairray.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
MAX_ROW_BYTES = 2**20


def read_rows(name: str | Path) -> Iterator[Row]:
    """The rows of a file: at least one, or an `InputError`."""
    path = local_copy(reach(name)) if "://" in str(name) else Path(name)
    try:
        _check(path)
        rows = (row for row in FORMATS[path.suffix.lower()](path) if row.cells)
        if (first := next(rows, None)) is None:
            raise InputError(f"{path}: the file has no rows. Add some, or name another file.")
        yield first
        yield from rows
    except OSError as error:
        raise InputError(
            f"{path}: can't be read: {error.strerror}. Check the path and its permissions."
        ) from error


def _check(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "not a regular file"
        raise InputError(f"{path}: this is {kind}. Name a data file.")
    if path.suffix.lower() not in FORMATS:
        raise InputError(
            f"{path}: only {' and '.join(FORMATS)} files can be read. Save it as JSON Lines "
            "(one JSON object a line), with a name that ends in .jsonl."
        )
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path}: the file is over the limit of {MAX_FILE_BYTES // 2**20} MiB. "
            "Use a part of it."
        )


def _json_lines(path: Path) -> Iterator[Row]:
    with path.open("rb") as file:
        # A bounded read, so that a file with no line breaks is refused without being loaded.
        lines = iter(lambda: file.readline(MAX_ROW_BYTES + 1), b"")
        for number, line in enumerate(lines, start=1):
            yield Row.of(path, number, _json_object(line, where=f"{path}:{number}"))


def _json_object(line: bytes, where: str) -> dict[str, object]:
    advice = "Write each row as one JSON object, on a line of its own."
    if len(line) > MAX_ROW_BYTES:
        raise InputError(
            f"{where}: the row is over the limit of {MAX_ROW_BYTES // 2**20} MiB. "
            "Shorten it, and give each row a line of its own."
        )
    try:
        text = line.decode("utf-8-sig").rstrip() or "{}"
        # Numbers keep their spelling (1.50, not 1.5); NaN is how pandas leaves a cell empty.
        record = _DECODER.decode(text)
    except UnicodeDecodeError as error:
        raise InputError(f"{where}: the text is not UTF-8. Save the file as UTF-8.") from error
    except json.JSONDecodeError as error:
        raise InputError(
            f"{where}: not valid JSON ({error.msg}: column {error.colno}). {advice}"
        ) from error
    except RecursionError as error:
        raise InputError(f"{where}: the row is nested too deeply. Flatten it.") from error
    if not isinstance(record, dict):
        raise InputError(f"{where}: the line is not a JSON object. {advice}")
    return record


def _constant(name: str) -> str | None:
    return None if name == "NaN" else name


_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=_constant)

FORMATS: dict[str, Callable[[Path], Iterator[Row]]] = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
}
