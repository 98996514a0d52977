"""Records to and from Parquet and JSON."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, cast

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json, to_jsonable_python

from fairray.data.storage import Place, filesystem, write_bytes
from fairray.errors import InputError
from fairray.runtime.damage import is_outage

Record = TypeVar("Record")

BATCH = 1024  # rows that are in memory at once, where a table is streamed
# Older stored rows lack these fields. Hashes omit them when unset, so stage keys stay valid.
UNSET = (
    b',"verbatim":false,"subgroup":null',
    b',"favourable":null,"merit":null',
    b',"dev_scenarios":[],"test_scenarios":[]',
    b',"train_scenarios":[]',
    b',"prompt_tokens":null',
    b',"blocked":false',
    b',"reply_format":"{}"',
    b',"context_only":[]',
    b',"row_temperature":null',
)


# Building a record's validator takes longer than reading a small file with it.
_adapter: Callable[..., TypeAdapter[Any]] = cache(TypeAdapter)


class DamagedFile(InputError):
    def __init__(self, path: Place) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        return f"{self.path} is damaged. The command that made it will redo that work."


@contextmanager
def _parsing(path: Place) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, OSError) as error:
        if is_outage(error):
            raise
        raise DamagedFile(path) from error


def write_rows(path: Place, rows: Sequence[Any]) -> None:
    write_table(path, as_table(rows))


def as_table(rows: Sequence[Any]) -> pa.Table:
    return pa.Table.from_pylist(to_jsonable_python(rows))


def write_table(path: Place, table: pa.Table) -> None:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    write_bytes(path, sink.getvalue().to_pybytes())


def read_table(path: Place) -> pa.Table:
    contents = pa.BufferReader(path.read_bytes())
    with _parsing(path):
        return pq.ParquetFile(contents).read(use_threads=False)


def read_rows(path: Place, kind: type[Record]) -> list[Record]:
    return list(stream_rows(path, kind))


def stream_rows(path: Place, kind: type[Record]) -> Iterator[Record]:
    adapter, (files, name) = _adapter(kind), filesystem(path)
    with files.open_input_file(name) as file, _parsing(path):
        table = pq.ParquetFile(file)
        for group in range(table.num_row_groups):
            rows = table.read_row_group(group, use_threads=False).to_pylist()
            yield from map(adapter.validate_python, rows)


def write_json(path: Place, value: Any) -> None:
    write_bytes(path, to_json(value, indent=2, inf_nan_mode="null") + b"\n")


def read_json(path: Place, kind: type[Record]) -> Record:
    try:
        return cast(Record, _adapter(kind).validate_json(path.read_bytes()))
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            raise DamagedFile(path) from error
        raise


def digest(value: Any) -> str:
    return hashlib.sha256(_hashed(value)).hexdigest()


def digest_rows(rows: Iterable[Any]) -> str:
    """The same as `digest(list(rows))`, without holding all the JSON in memory."""
    running = hashlib.sha256(b"[")
    for index, row in enumerate(rows):
        running.update(b"," + _hashed(row) if index else _hashed(row))
    running.update(b"]")
    return running.hexdigest()


def _hashed(value: Any) -> bytes:
    text = to_json(value)
    for fields in UNSET:
        text = text.replace(fields, b"")
    return text
