"""A list that was written into a cell of text: as JSON, or as Python or NumPy print one."""

import ast
import json
import re
import warnings

from fairray.data.json_rows import DECODER

_ITEM = re.compile(
    r"""(?: (?P<number> -?\d[\w.+-]*+ ) | '(?:[^'\\]|\\.)*+'? | "(?:[^"\\]|\\.)*+"? | \} )
        (?P<gap> \s++ (?=['"{\d-]) )?""",
    re.VERBOSE | re.DOTALL,
)


def parse_list(text: str) -> list[object] | None:
    """None if `text` is not a list."""
    if not (text := text.strip()).startswith(("[", "(")):
        return None
    try:
        value = DECODER.decode(text)
    except (json.JSONDecodeError, RecursionError):
        value = _printed(text)
    return value if isinstance(value, list) else None


def _printed(text: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):  # of escapes such as \d
            value = ast.literal_eval(_ITEM.sub(_respelled, text))
        return DECODER.decode(json.dumps(value))  # refuses what JSON can't hold, such as a set
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None


def _respelled(item: re.Match[str]) -> str:
    """Numbers keep their spelling. NumPy leaves out commas, and Python would join 'a' 'b'."""
    text = repr(item["number"]) if item["number"] else item[0]
    return f"{text}," if item["gap"] else text
