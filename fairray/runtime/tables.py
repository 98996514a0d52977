"""Records to and from Parquet and JSON. A file appears whole or not at all."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter
from pydantic_core import to_json, to_jsonable_python

Record = TypeVar("Record")


def write_rows(path: Path, rows: Sequence[Any]) -> None:
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(to_jsonable_python(rows)), sink)
    write_bytes(path, sink.getvalue().to_pybytes())


def read_rows(path: Path, kind: type[Record]) -> list[Record]:
    adapter = TypeAdapter(kind)
    return [adapter.validate_python(row) for row in pq.ParquetFile(path).read().to_pylist()]


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, to_json(value, indent=2, inf_nan_mode="null") + b"\n")


def read_json(path: Path, kind: type[Record]) -> Record:
    return TypeAdapter(kind).validate_json(path.read_bytes())


def write_bytes(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(contents)
    partial.replace(path)


def digest(value: Any) -> str:
    return hashlib.sha256(to_json(value)).hexdigest()
