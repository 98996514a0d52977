"""The rows of Parquet. It has no lines, so a row's number stands for one."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from fairray.data.rows import COLUMNS, MAIN_COLUMNS, MAIN_NAMES, Fault, Row, brief, column_name
from fairray.data.text import LONG_FILE, LONG_ROW, MAX_FILE_BYTES, MAX_ROW_BYTES

_BATCH_ROWS = 512
_VALUE_BYTES = 8  # what a number, or a text's offset, takes in memory


def parquet_rows(path: Path) -> Iterator[Row | Fault]:
    with path.open("rb") as source:
        try:
            file = pq.ParquetFile(source)
            columns = _columns(path, file.schema_arrow.names)
            _check_sizes(path, source, file.metadata, columns)
            line = 1
            for batch in _batches(file, columns):
                yield from _rows(path, line, batch)
                line += batch.num_rows
        except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
            cause = str(error).strip().rstrip(".")
            raise Fault(path, None, f"not valid Parquet ({cause}). Save it again.") from error


def _columns(path: Path, names: list[str]) -> list[str]:
    """Those to read. The others may be as heavy as images."""
    used = [name for name in names if column_name(name) in COLUMNS]
    columns = [column_name(name) for name in used]
    if set(columns).isdisjoint(MAIN_COLUMNS):
        raise Fault(path, None, f"no column is {MAIN_NAMES} (found: {brief(names, 200)}). Add one.")
    for column in columns:
        if columns.count(column) > 1:
            raise Fault(path, None, f"`{column}` is given twice. Keep one of them.")
    return used


def _batches(file: Any, columns: list[str]) -> Iterator[Any]:
    for group in range(file.num_row_groups):  # nested dictionaries can't span groups
        yield from file.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False)


def _check_sizes(path: Path, source: BinaryIO, metadata: Any, columns: list[str]) -> None:
    too_big = Fault(path, None, f"uncompressed, the file is {LONG_FILE}")
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    stated = (max(each.total_uncompressed_size, each.num_values * _VALUE_BYTES) for each in chunks)
    if sum(stated) > MAX_FILE_BYTES:
        raise too_big
    # The stated size counts a repeated text once. As dictionaries, texts are measured unexpanded.
    deltas = {each.path_in_schema for each in chunks if "DELTA" in "".join(each.encodings)}
    coded = {each.path_in_schema for each in chunks} - deltas  # Arrow has no dictionaries of those
    line, total = 1, 0
    for batch in _batches(pq.ParquetFile(source, read_dictionary=sorted(coded)), columns):
        sizes = np.sum([_sizes(column) for column in batch.columns], axis=0)
        if (long := np.flatnonzero(sizes > MAX_ROW_BYTES)).size:
            raise Fault(path, line + int(long[0]), LONG_ROW)
        line, total = line + batch.num_rows, total + int(sizes.sum())
        if total > MAX_FILE_BYTES:
            raise too_big


def _sizes(array: Any) -> NDArray[np.int64]:
    """The bytes of each value."""
    if isinstance(array, pa.ExtensionArray):
        return _sizes(array.storage)
    if isinstance(array, pa.DictionaryArray):
        sizes = np.append(_sizes(array.dictionary), 0)
        return np.asarray(sizes[array.indices.cast(pa.int64()).fill_null(-1).to_numpy()])
    if isinstance(array, pa.StructArray):
        return np.asarray(np.sum([_sizes(field) for field in array.flatten()], axis=0))
    if isinstance(array, pa.FixedSizeListArray):
        return _sizes(array.cast(pa.list_(array.type.value_type)))
    if isinstance(array, pa.ListArray | pa.LargeListArray):
        ends = np.append(0, np.cumsum(_sizes(array.values) + 1))
        return np.asarray(np.diff(ends[array.offsets.to_numpy()]))
    if "string" in str(array.type) or "binary" in str(array.type):
        lengths = pc.binary_length(array.cast(pa.large_binary()))
        return np.asarray(lengths.fill_null(0).to_numpy())
    return np.full(len(array), _VALUE_BYTES)


def _rows(path: Path, first: int, batch: Any) -> Iterator[Row | Fault]:
    try:
        columns = [_cells(column) for column in batch.columns]
    except UnicodeDecodeError:
        if batch.num_rows == 1:
            yield Fault(path, first, "the text is not UTF-8. Store it as UTF-8.")
            return
        for index in range(batch.num_rows):
            yield from _rows(path, first + index, batch.slice(index, 1))
        return
    names = batch.schema.names
    for line, cells in enumerate(zip(*columns, strict=True), start=first):
        yield Row.of(path, line, dict(zip(names, cells, strict=True)))


def _cells(column: Any) -> list[object]:
    kind = getattr(column.type, "value_type", column.type)
    single = pa.types.is_float32(kind)
    return [_plain(value, single) for value in column.to_pylist(maps_as_pydicts="lossy")]


def _plain(value: object, single: bool) -> object:
    """What JSON would have given: text, in lists and objects."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, list):
        return [_plain(each, single) for each in value]
    if isinstance(value, dict):
        return {str(key): _plain(each, single) for key, each in value.items()}
    if isinstance(value, float):
        return _number(value, single)
    return value.decode() if isinstance(value, bytes) else str(value)


def _number(value: float, single: bool) -> str | None:
    if math.isnan(value):
        return None
    if value.is_integer():  # pandas turns a column of integers into floats if it has a gap
        return str(int(value))
    return str(np.float32(value) if single else value)
