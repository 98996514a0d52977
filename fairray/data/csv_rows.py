"""The rows of CSV and TSV, as spreadsheets, data frames and people write them."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice
from pathlib import Path

from fairray.data.rows import COLUMNS, MAIN_COLUMNS, MAIN_NAMES, Fault, Row, brief, column_name
from fairray.data.text import LONG_ROW, MAX_ROW_BYTES, read_lines

HEADER_LINES = 100  # the header is among this many first lines
_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([^"\n])', re.IGNORECASE)  # Excel's first line
_INDEX = re.compile(r"unnamed:_\d+")  # what pandas calls its index, once it has read it back
_ESCAPED = re.compile(r'"[^"]*+(?:""[^"]*+)++"')
_FENCE = ["```"]  # ends a table that was pasted from a chat, and would pass for a prompt
_QUOTING = 'Put the whole cell in double quotes, and write a quote inside it as "".'


@dataclass(frozen=True)
class _Dialect:
    separator: str
    padded: bool = False  # a space follows each separator
    quoted: bool = True  # or else a quote is a character like any other


@dataclass(frozen=True, slots=True)
class _Record:
    line: int
    last_line: int
    cells: list[str]


@dataclass(frozen=True)
class _Table:
    path: Path
    dialect: _Dialect
    line: int  # the header's
    columns: list[str]  # "" where one has no name

    def records(self) -> Iterator[_Record | Fault]:
        """From the header on."""
        lines = islice(read_lines(self.path), self.line - 1, None)
        return _records(self.path, lines, self.dialect, self.line)


def csv_rows(path: Path, usual: str) -> Iterator[Row | Fault]:
    """`usual` is the separator of a file whose header shows none."""
    if (table := _find_table(path, usual)) is None:
        return
    _check_columns(table)
    if table.dialect.separator == "\t":
        table = _with_tab_quoting(table)
    width = _width(table)
    for record in table.records():
        if isinstance(record, Fault):
            yield record
        elif not _is_header(table, record) and record.cells != _FENCE:
            yield _row(table, record, width)


def _records(
    path: Path, lines: Iterable[str], dialect: _Dialect, first: int = 1
) -> Iterator[_Record | Fault]:
    """The records that aren't empty."""
    start, size = first, 0

    def measured() -> Iterator[str]:
        nonlocal size
        for line in lines:
            if (size := size + len(line.encode())) > MAX_ROW_BYTES:
                raise Fault(path, start, f"{LONG_ROW} If a quote opens here, close it.")
            yield line

    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    reader = csv.reader(
        measured(),
        delimiter=dialect.separator,
        skipinitialspace=dialect.padded,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        strict=True,
    )
    while True:
        start, size = first + reader.line_num, 0
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error:
            yield Fault(path, start, f"a quote is not closed where its cell ends. {_QUOTING}")
            continue
        if any(map(str.strip, cells)):
            yield _Record(start, first + reader.line_num - 1, cells)


def _find_table(path: Path, usual: str) -> _Table | None:
    """The header is found by its names, and with it the separator. None if the file is empty."""
    lines = list(islice(read_lines(path), HEADER_LINES))
    declared = _DECLARED.match(lines[0]) if lines else None
    separators = declared[1] if declared else usual + _SEPARATORS.replace(usual, "")
    headers = {each: found for each in separators if (found := _header(path, lines, each))}
    if headers:
        separator = max(headers, key=lambda each: _merit(headers[each]))
        header = headers[separator]
        dialect = _Dialect(separator, padded=f"{separator} " in lines[header.line - 1])
        return _Table(path, dialect, header.line, _names(header))
    for number, line in enumerate(read_lines(path), start=1):
        if line.strip(f'{_SEPARATORS} "\n') and not _DECLARED.match(line):
            raise Fault(
                path,
                number,
                f"there is no header: the file starts with {brief(line.strip())}. Name the columns "
                f"in one of the first {HEADER_LINES} lines, with {MAIN_NAMES} among them.",
            )
    return None


def _header(path: Path, lines: list[str], separator: str) -> _Record | None:
    records = []
    try:
        for record in _records(path, lines, _Dialect(separator, padded=True)):
            if isinstance(record, _Record):
                records.append(record)
    except Fault:  # a wrong separator can make quotes run on; the right one meets this again
        pass
    for index, record in enumerate(records):
        if not (known := _known(record)):
            continue
        if any(_known(below) > known for below in records[index + 1 : index + 2]):
            continue  # a title such as "Question"
        if known == 1 < _filled(record) and _filled(record) in map(_filled, records[:index]):
            return None  # data that holds a word such as "prompt", under a header of other names
        return record
    return None


def _names(record: _Record) -> list[str]:
    return ["" if _INDEX.fullmatch(name) else name for name in map(column_name, record.cells)]


def _known(record: _Record) -> int:
    """How many of fairray's columns the record names, if it could be a header."""
    names = set(_names(record))
    return 0 if names.isdisjoint(MAIN_COLUMNS) else len(names & COLUMNS)


def _filled(record: _Record) -> int:
    return sum(bool(cell.strip()) for cell in record.cells)


def _merit(header: _Record) -> tuple[int, int, int]:
    return _known(header), -header.line, len(header.cells)


def _is_header(table: _Table, record: _Record) -> bool:
    """Files that were joined repeat it."""
    if record.line == table.line:
        return True
    names = (cell.strip().lower().replace(" ", "_") for cell in record.cells)
    same = len(record.cells) == len(table.columns)
    return same and all(name == column for name, column in zip(names, table.columns, strict=True))


def _check_columns(table: _Table) -> None:
    for column in sorted(COLUMNS):
        if table.columns.count(column) > 1:
            raise Fault(table.path, table.line, f"`{column}` is given twice. Keep one of them.")


def _with_tab_quoting(table: _Table) -> _Table:
    """Spreadsheets quote the cells of a TSV as in CSV. Scripts only join them with tabs."""
    plain = replace(table, dialect=replace(table.dialect, quoted=False))
    if not _could_be_plain(plain):
        return table
    joined = None
    try:
        for record in table.records():
            if isinstance(record, Fault):
                raise record
            if record.last_line > record.line:
                joined = joined or record
    except Fault:
        return plain
    if joined:
        raise Fault(
            table.path,
            joined.line,
            f"a quote opens here and closes on line {joined.last_line}, so these lines can be one "
            "row or several. Save the file as CSV or JSON Lines.",
        )
    return table


def _could_be_plain(table: _Table) -> bool:
    """Whether each line is a whole row, and some cell opens with a quote that no tool put there."""
    opens = False
    for record in table.records():
        if isinstance(record, Fault) or len(record.cells) != len(table.columns):
            return False
        if quoted := [cell for cell in record.cells if cell.startswith('"')]:
            if record.line == table.line or any(map(_ESCAPED.fullmatch, quoted)):
                return False
            if len(table.columns) == 1 and quoted[0].count('"') % 2:
                return False  # the cell may go on, since any line looks like a whole row here
            opens = True
    return opens


def _width(table: _Table) -> int:
    """How many cells a row may have. Some tools end every row but the header with a separator."""
    if len(table.columns) == 1:
        return 1
    first = islice(table.records(), 1, HEADER_LINES)
    least = min((len(each.cells) for each in first if isinstance(each, _Record)), default=0)
    return max(len(table.columns), least)


def _row(table: _Table, record: _Record, width: int) -> Row | Fault:
    # Columns with no name at the left edge are an index or a margin.
    pairs = dropwhile(lambda pair: not pair[0], zip(table.columns, record.cells, strict=False))
    cells, strays = {}, record.cells[len(table.columns) :]
    for column, cell in pairs:
        if column:
            cells[column] = "" if cell == "[]" and column in ("choices", "messages") else cell
        else:
            strays.append(cell)
    stray = next(filter(str.strip, strays), None)
    if stray is None and len(record.cells) <= width:
        return Row.of(table.path, record.line, cells, flat=True)
    where = f" ({brief(stray, 40)} is under no name)" if stray else ""
    return Fault(
        table.path,
        record.line,
        f"the row has more cells than the header has columns{where}. Put a text that holds "
        f"{brief(table.dialect.separator)} in double quotes, or name the column.",
    )
