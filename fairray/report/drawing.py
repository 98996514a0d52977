"""What all charts share. Each is an SVG image in a data URL, so no name in it can become markup."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

WIDTH = 9.6  # inches
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fairray",  # the same run gives the same file
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
}
MARKERS = "os^Dv<>pP*Xh"


@dataclass(frozen=True)
class Chart:
    caption: str
    url: str


@contextmanager
def styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the text
        yield


def panels(count: int, height: float, sharey: bool = False) -> tuple[Any, Any]:
    from matplotlib.figure import Figure

    figure = Figure((WIDTH, height), layout="constrained")
    return figure, figure.subplots(1, count, sharey=sharey, squeeze=False)[0]


def finished(figure: Any, caption: str) -> Chart:
    entries = {
        label: handle
        for axis in figure.axes
        for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=4, frameon=False)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return Chart(caption, f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}")
