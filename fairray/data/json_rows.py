"""The rows of JSON and of JSON Lines, which are told apart by content: their names often lie."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from fairray.data.rows import MAIN_COLUMNS, Fault, Row, brief, column_name
from fairray.data.text import LONG_ROW, MAX_ROW_BYTES, open_text, read_lines, utf8_size

# Numbers keep their spelling (1.50, not 1.5); NaN is how pandas leaves a cell empty.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name
)
_SPACE = re.compile(r"[\s\ufeff]*")
_WINDOW = 2 * MAX_ROW_BYTES
_ADVICE = "Write an array of JSON objects, or one object on each line."
_TOO_DEEP = "the row is nested too deeply. Flatten it."
_BY_COLUMN = 'the table is stored by column. Store it by row (in pandas, with orient="records").'


def json_rows(path: Path) -> Iterator[Row | Fault]:
    return _lines(path) if _is_lines(path) else _document(path)


def _is_lines(path: Path) -> bool:
    with open_text(path) as file:
        first, _, rest = file.read(_WINDOW).lstrip().partition("\n")
    head = first.rstrip(), rest.lstrip().partition("\n")[0].rstrip()
    if not rest.strip() or first.startswith("[") or head[0].endswith("["):
        return False
    return any(line.startswith("{") and line.endswith("}") for line in head)  # one may be broken


def _lines(path: Path) -> Iterator[Row | Fault]:
    for number, line in enumerate(read_lines(path), start=1):
        try:
            yield _row(path, number, DECODER.decode(line.rstrip() or "{}"))
        except json.JSONDecodeError as error:
            yield Fault(path, number, _invalid(f"{error.msg}: column {error.colno}"))
        except RecursionError:
            yield Fault(path, number, _TOO_DEEP)


def _row(path: Path, line: int, value: object) -> Row | Fault:
    if not isinstance(value, dict):
        return Fault(path, line, f"the row is {brief(value)}, not a JSON object. {_ADVICE}")
    try:
        return Row.of(path, line, value)
    except Fault as fault:
        return fault


def _invalid(cause: str) -> str:
    return f"not valid JSON ({cause}). {_ADVICE}"


class _Cursor:
    """A place in a document. `json` sees a window of it, so a huge row is refused, not parsed."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self.path, self.line = path, 1
        self._file, self._text, self._at = file, "", 0

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            if len(self._text) - self._at < _WINDOW and (more := self._file.read(_WINDOW)):
                self._text, self._at = self._text[self._at :] + more, 0
                utf8_size(self.path, self.line, self._text)
            space = _SPACE.match(self._text, self._at)
            if not space or not space[0]:
                return self._text[self._at : self._at + 1]
            self.move(space.end())

    def move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def take(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            wanted = " or ".join(map(repr, marks))
            found = repr(mark) if mark else "the end of the file"
            raise Fault(self.path, self.line, _invalid(f"expected {wanted}, found {found}"))
        self.move(self._at + 1)
        return mark

    def look(self) -> tuple[object, int] | None:
        """The next value and where it ends, or None if it is over the limit on a row."""
        self.peek()
        try:
            value, end = DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            reached = len(self._text) if error.msg.startswith("Unterminated") else error.pos
            if reached - self._at > MAX_ROW_BYTES:
                return None
            line = self.line + self._text.count("\n", self._at, error.pos)
            raise Fault(self.path, line, _invalid(error.msg.removesuffix(" at"))) from error
        except RecursionError as error:
            raise Fault(self.path, self.line, _TOO_DEEP) from error
        return (value, end) if len(self._text[self._at : end].encode()) <= MAX_ROW_BYTES else None

    def value(self) -> object:
        if (found := self.look()) is None:
            raise Fault(self.path, self.line, LONG_ROW)
        self.move(found[1])
        return found[0]

    def items(self, opening: str, closing: str) -> Iterator[int]:
        """Stops before each item of an array or an object, and gives its line."""
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        while True:
            self.peek()
            yield self.line
            if self.take(f",{closing}") == closing:
                return
            if self.peek() == closing:
                raise Fault(self.path, self.line, _invalid(f"a comma before {closing!r}"))


def _document(path: Path) -> Iterator[Row | Fault]:
    with open_text(path) as file:
        cursor = _Cursor(path, file)
        while mark := cursor.peek():
            if mark == "[":
                yield from _array(cursor)
            elif mark == "{" and not _is_row(cursor):
                yield from _wrapped(cursor)
            else:
                yield _row(path, cursor.line, cursor.value())


def _array(cursor: _Cursor) -> Iterator[Row | Fault]:
    for line in cursor.items("[", "]"):
        yield _row(cursor.path, line, cursor.value())


def _is_row(cursor: _Cursor) -> bool:
    if (found := cursor.look()) is None or not isinstance(record := found[0], dict):
        return False
    if any(column_name(key) in MAIN_COLUMNS for key in record):
        return not all(isinstance(value, dict) for value in record.values())
    return not any(map(_holds_objects, record.values()))


def _holds_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _wrapped(cursor: _Cursor) -> Iterator[Row | Fault]:
    """The rows in an object such as {"version": 1, "data": [...]}."""
    start, holder = cursor.line, None
    for line in cursor.items("{", "}"):
        key = str(cursor.value())
        cursor.take(":")
        if column_name(key) in MAIN_COLUMNS:
            raise Fault(cursor.path, start, _BY_COLUMN if cursor.peek() == "{" else LONG_ROW)
        if cursor.peek() != "[" or ((found := cursor.look()) and not _holds_objects(found[0])):
            cursor.value()
        elif holder is None:
            holder = key
            yield from _array(cursor)
        else:
            both = f"{brief(holder)} and {brief(key)}"
            raise Fault(cursor.path, line, f"both {both} hold rows. Keep one list in a file.")
    if holder is None:
        raise Fault(cursor.path, start, LONG_ROW)
