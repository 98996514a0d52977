"""A user's file as UTF-8 text, within the limits on size."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from fairray.data.rows import Fault

MAX_FILE_BYTES = 512 * 2**20
MAX_ROW_BYTES = 2**20
LONG_FILE = f"over the limit of {MAX_FILE_BYTES // 2**20} MiB. Use a part of it."
LONG_ROW = f"the row is over the limit of {MAX_ROW_BYTES // 2**20} MiB. Shorten it."
_NOT_UTF8 = 'the text is not UTF-8. Save the file as UTF-8 (in Excel, as "CSV UTF-8").'


def open_text(path: Path) -> TextIO:
    """Every line ends in \\n. Bad bytes are left for `utf8_size`, which can name their line."""
    return path.open(encoding="utf-8-sig", errors="surrogateescape")


def utf8_size(path: Path, line: int, text: str) -> int:
    """The bytes that `text`, which starts on `line`, has in the file."""
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        raise Fault(path, line + text.count("\n", 0, error.start), _NOT_UTF8) from None


def read_lines(path: Path) -> Iterator[str]:
    with open_text(path) as file:
        # A bounded read, so that a file with no line breaks is refused without being loaded.
        lines = iter(lambda: file.readline(MAX_ROW_BYTES + 1), "")
        for number, line in enumerate(lines, start=1):
            if utf8_size(path, number, line) > MAX_ROW_BYTES:
                raise Fault(path, number, LONG_ROW)
            yield line.removeprefix("\ufeff")  # files that were joined keep their marks
