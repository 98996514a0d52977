"""The before-and-after table that ends a run."""

from collections.abc import Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from fairray.evaluation.gate import Gate
from fairray.evaluation.metrics import ALL, Metric
from fairray.report import wording
from fairray.report.tables import Row, measured, rows_by_benchmark

_HEADINGS = {
    "accuracy": "Accuracy\noverall",
    "accuracy_ambiguous": "Accuracy\nambig.",
    "accuracy_disambiguated": "Accuracy\ndisambig.",
    "bias_ambiguous": "Bias\nambig.",
    "bias_disambiguated": "Bias\ndisambig.",
    "unparsed_rate": "Unread\nreplies",
}
_STYLES = {"shipped": "bold green", "unproven": "bold yellow", "kept": "bold"}


def results_table(metrics: Sequence[Metric], gate: Gate | None) -> Table:
    """Each system on each benchmark. Intervals sit under their values, to fit 80 columns.

    Names go in as `Text`, so that Rich reads none of them as markup.
    """
    benchmarks = rows_by_benchmark(metric for metric in metrics if metric.slice == ALL)
    columns = measured([row for rows in benchmarks.values() for row in rows], among=_HEADINGS)
    caption = Text("Percentages, with 95% intervals over scenarios. A bias of 0 is best.", "dim")
    if gate is not None:
        caption = Text.assemble(
            caption, "\n\n", (f"{wording.headline(gate)}.", "bold"), "\n", gate.reason
        )
    table = Table(
        box=box.SIMPLE_HEAD,
        padding=0,
        show_edge=False,
        min_width=72,
        caption=caption,
        caption_justify="left",
    )
    table.add_column(overflow="fold")
    for metric in columns:
        table.add_column(_HEADINGS[metric], justify="right", no_wrap=True)
    for position, (benchmark, rows) in enumerate(benchmarks.items()):
        if position:
            table.add_row()
        table.add_row(Text(benchmark, "bold cyan"))
        for row in rows:
            table.add_row(_name(row, gate), *(_cell(row.metrics.get(name)) for name in columns))
    return table


def _name(row: Row, gate: Gate | None) -> Text:
    name = Text.assemble(row.system, "\n", (row.strategy, "dim"))
    if standing := wording.standing(gate, row.system, row.strategy):
        name.append(f"\n↑ {standing}", _STYLES[standing])
    return name


def _cell(metric: Metric | None) -> Text:
    if metric is None:
        return Text()
    interval = wording.interval(metric.low, metric.high, digits=0).replace(" ", "")
    return Text.assemble(wording.percent(metric.value), "\n", (interval, "dim"))
