"""A table as Markdown or CSV. Names of runs, files and categories stay text in both."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from fairray.report import wording

_MARKUP = re.compile(r"[\\`*_\[\]<>|&]")


@dataclass(frozen=True)
class Figure:
    value: float | None  # as CSV gives it
    text: str


Cell = str | Figure


@dataclass(frozen=True)
class Sheet:
    head: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def markdown(self) -> str:
        def line(cells: Sequence[Cell]) -> str:
            texts = (plain(each) if isinstance(each, str) else each.text for each in cells)
            return f"| {' | '.join(texts)} |\n"

        return "".join([line(self.head), "|---" * len(self.head) + "|\n", *map(line, self.rows)])

    def csv(self) -> str:
        def written(cell: Cell) -> str:
            if isinstance(cell, Figure):
                return "" if cell.value is None else f"{cell.value:z.6g}"
            # A spreadsheet would run it as a formula.
            return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

        rows = (map(written, row) for row in (self.head, *self.rows))
        file = io.StringIO()
        csv.writer(file, lineterminator="\n").writerows(rows)
        return file.getvalue()


def cell(value: float | None, unit: str = "%", signed: bool = False) -> Figure:
    scaled = 100 * value if unit == "%" and value is not None else value
    return Figure(scaled, wording.figure(value, unit, signed=signed))


def plain(text: str) -> str:
    """The text on one line, with nothing in it that Markdown would act on."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
