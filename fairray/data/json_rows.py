"""Read JSON and JSON Lines. The content tells them apart, because file names are often wrong."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from fairray.data import rows
from fairray.data.rows import LONG_ROW, Block, FileError, Row, Schema, brief, column_name

# Numbers keep their spelling (1.50, not 1.5). NaN is how pandas writes an empty cell.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name
)
_SPACE = re.compile(r"[\s\ufeff]+")
_WINDOW = 2 * rows.MAX_ROW_BYTES
_ADVICE = "Write an array of JSON objects, or one object on each line."
_INVALID = "not valid JSON ({}). " + _ADVICE
_TOO_DEEP = "the row is nested too deeply. Flatten it."
_BY_COLUMN = 'the table is stored by column. Store it by row (in pandas, with orient="records").'

_Value = tuple[int, object]  # a line, and the JSON value that starts on it or its `FileError`


def json_rows(path: Path) -> Iterator[Row | FileError]:
    return (_row(path, line, value) for line, value in _values(path, rows.RECORDS))


def json_blocks(path: Path, schema: Schema) -> Iterator[Block | FileError]:
    values = _values(path, schema)
    for batch in iter(lambda: list(islice(values, rows.BLOCK_ROWS)), []):
        objects = {index: each for index, (_, each) in enumerate(batch) if isinstance(each, dict)}
        keys = dict.fromkeys(chain.from_iterable(objects.values()))
        # Only a value that is no object, or a key with two spellings, needs the slow `_row`.
        if len(objects) < len(batch) or len(set(map(column_name, keys))) < len(keys):
            objects = {}
            for index, (line, value) in enumerate(batch):
                row = _row(path, line, value)
                if isinstance(row, FileError):
                    yield row
                else:
                    objects[index] = dict.fromkeys(row.blank) | dict(row.cells)
            keys = dict.fromkeys(chain.from_iterable(objects.values()))
        columns = {column_name(key): [each.get(key) for each in objects.values()] for key in keys}
        yield Block([batch[index][0] for index in objects], columns)


def _values(path: Path, schema: Schema) -> Iterator[_Value]:
    if not _is_json_lines(path):
        with rows.open_text(path) as file:
            yield from _Document(path, file, schema).read()
        return
    for number, line in enumerate(rows.read_lines(path), start=1):
        try:
            yield number, DECODER.decode(line.rstrip() or "{}")
        except json.JSONDecodeError as error:
            cause = _INVALID.format(f"{error.msg}: column {error.colno}")
            yield number, FileError(path, number, cause)
        except RecursionError:
            yield number, FileError(path, number, _TOO_DEEP)


def _is_json_lines(path: Path) -> bool:
    """One whole object in the first two lines is enough, because the other line may be broken."""
    with rows.open_text(path) as file:
        first, _, rest = file.read(_WINDOW).lstrip().partition("\n")
    first, second = first.rstrip(), rest.lstrip().partition("\n")[0].rstrip()
    if not second or first.startswith("[") or first.endswith("["):
        return False
    return any(line.startswith("{") and line.endswith("}") for line in (first, second))


def _row(path: Path, line: int, value: object) -> Row | FileError:
    if isinstance(value, FileError):
        return value
    if not isinstance(value, dict):
        return FileError(path, line, f"the row is {brief(value)}, not a JSON object. {_ADVICE}")
    try:
        return Row.of(path, line, value)
    except FileError as error:
        return error


def _is_row(value: object, schema: Schema) -> bool:
    """Tell an object that is one row from an object that holds a whole table."""
    if isinstance(value, dict) and any(column_name(key) in schema.main for key in value):
        return not all(isinstance(cell, dict) for cell in value.values())
    return isinstance(value, dict) and not any(map(_holds_objects, value.values()))


def _holds_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


class _Document:
    """`json` can't stream an array, so this class steps over the brackets and commas around the
    rows. `json` decodes each row from a window of the text, which bounds the memory."""

    def __init__(self, path: Path, file: TextIO, schema: Schema) -> None:
        self._path, self._file, self._schema = path, file, schema
        self._text, self._position, self._line = "", 0, 1

    def read(self) -> Iterator[_Value]:
        for mark in iter(self._peek, ""):
            if mark == "[":
                yield from self._array()
            elif mark == "{" and not _is_row(self._preview()[0], self._schema):
                yield from self._wrapped_array()
            else:
                yield self._line, self._value()

    def _array(self) -> Iterator[_Value]:
        return ((line, self._value()) for line in self._items("[", "]"))

    def _wrapped_array(self) -> Iterator[_Value]:
        """Read the rows in an object such as {"version": 1, "data": [...]}."""
        start, rows_key = self._line, None
        for line in self._items("{", "}"):
            key = str(self._value())
            self._take(":")
            if column_name(key) in self._schema.main:
                raise FileError(self._path, start, _BY_COLUMN if self._peek() == "{" else LONG_ROW)
            value, end = self._preview()
            if self._peek() != "[" or (end and not _holds_objects(value)):
                self._value()
            elif rows_key is None:
                rows_key = key
                yield from self._array()
            else:
                cause = f"both {brief(rows_key)} and {brief(key)} hold rows."
                raise FileError(self._path, line, f"{cause} Keep one list in a file.")
        if rows_key is None:
            raise FileError(self._path, start, LONG_ROW)

    def _items(self, opening: str, closing: str) -> Iterator[int]:
        """Stop before each item of an array or an object, and yield the item's line."""
        self._take(opening)
        mark = self._take(closing) if self._peek() == closing else ","
        while mark == ",":
            if self._peek() == closing:
                raise self._invalid(f"a comma before {closing!r}")
            yield self._line
            mark = self._take(f",{closing}")

    def _take(self, allowed: str) -> str:
        mark = self._peek()
        if not mark or mark not in allowed:
            found = repr(mark) if mark else "the end of the file"
            raise self._invalid(f"expected {' or '.join(map(repr, allowed))}, found {found}")
        self._position += 1
        return mark

    def _value(self) -> object:
        value, end = self._preview()
        if end is None:
            raise FileError(self._path, self._line, LONG_ROW)
        self._move_to(end)
        return value

    def _preview(self) -> tuple[object, int | None]:
        """Return the next value and its end. Both are None if it is over the limit on a row."""
        self._peek()
        try:
            value, end = DECODER.raw_decode(self._text, self._position)
        except json.JSONDecodeError as error:
            reached = len(self._text) if error.msg.startswith("Unterminated") else error.pos
            if reached - self._position > rows.MAX_ROW_BYTES:
                return None, None
            self._move_to(error.pos)
            raise self._invalid(error.msg.removesuffix(" at")) from error
        except RecursionError as error:
            raise FileError(self._path, self._line, _TOO_DEEP) from error
        size = len(self._text[self._position : end].encode())
        return (value, end) if size <= rows.MAX_ROW_BYTES else (None, None)

    def _peek(self) -> str:
        """Skip spaces, refill the window, and return the next character ("" at the end)."""
        while True:
            more = self._file.read(_WINDOW) if len(self._text) - self._position < _WINDOW else ""
            if more:
                self._text, self._position = self._text[self._position :] + more, 0
                rows.utf8_size(self._path, self._line, self._text)
            space = _SPACE.match(self._text, self._position)
            if not space:
                return self._text[self._position : self._position + 1]
            self._move_to(space.end())

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _invalid(self, cause: str) -> FileError:
        return FileError(self._path, self._line, _INVALID.format(cause))
