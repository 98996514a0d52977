"""A row of a user's file, whatever its format, that knows where it came from."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from string import ascii_lowercase
from typing import Self

from fairray.errors import InputError

# Every kind of file has one of the main columns, which is how a header is told from a title.
MAIN_COLUMNS = ("question", "prompt", "messages", "chosen", "response")
MAIN_NAMES = "`question`, `prompt`, `messages`, `chosen` or `response`"
CHOICE_COLUMNS = tuple(f"choice_{letter}" for letter in ascii_lowercase)
COLUMNS = frozenset(  # all that are read: of a Parquet file, no others are loaded
    (*MAIN_COLUMNS, *CHOICE_COLUMNS, "choices", "answer", "context", "unknown", "stereotyped")
) | {"rationale", "rejected", "completion", "id", "group", "category"}

_SURROGATE = re.compile("[\ud800-\udfff]")


class Fault(InputError):
    """What is wrong inside a file, on one line or in the whole of it."""

    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    line: int
    cells: Mapping[str, object]  # only those that aren't empty
    blank: tuple[str, ...] = ()  # the columns that are there, but empty
    flat: bool = False  # the format has only text, so a list is spelled out

    @classmethod
    def of(cls, path: Path, line: int, record: Mapping[str, object], flat: bool = False) -> Self:
        """A row in which "Choice A" and "choice_a" name the same column."""
        cells: dict[str, object] = {}
        blank: list[str] = []
        for key, value in record.items():
            column = column_name(key)
            if not value.strip() if isinstance(value, str) else value is None or value == []:
                blank.append(column)
            elif column in cells:
                raise Fault(path, line, f"`{column}` is given twice. Keep one of them.")
            else:
                cells[column] = value
        return cls(path, line, cells, tuple(blank), flat)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def fault(self, message: str) -> Fault:
        return Fault(self.path, self.line, message)

    def lacks(self, what: str, advice: str) -> Fault:
        found = brief(list(self.cells), width=200)
        return self.fault(f"{what} is missing or empty (the keys with a value: {found}). {advice}")

    def optional(self, column: str) -> str | None:
        value = self.cells.get(column)
        return None if value is None else self.text(value, f"`{column}`").strip()

    def required(self, column: str) -> str:
        if (text := self.optional(column)) is None:
            raise self.lacks(f"`{column}`", "Add it, or remove the row.")
        return text

    def text(self, value: object, what: str) -> str:
        """`value`, which is in this row, as text."""
        if not isinstance(value, str) or not value.strip():
            if isinstance(value, bool | int | float):
                return json.dumps(value)
            raise self.fault(f"{what} is {brief(value)}. Give it as text that isn't empty.")
        # JSON can spell half of a character, which neither Parquet nor a tokenizer accepts.
        if not value.isascii() and (half := _SURROGATE.search(value)):
            raise self.fault(f"{what} has half of a character, {half[0]!a}. Remove it.")
        return value


@lru_cache(maxsize=1024)
def column_name(key: str) -> str:
    return "_".join(key.lower().split())


def brief(value: object, width: int = 80) -> str:
    """A value as a message quotes it."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    text = _SURROGATE.sub("\ufffd", text)
    return text if len(text) <= width else text[: width - 1] + "…"
