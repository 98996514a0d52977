"""The tables that end a run."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from fairray.evaluation.claims import Claim
from fairray.evaluation.gate import Gate
from fairray.evaluation.metrics import ALL, MetricRow
from fairray.evaluation.statistics import MIN_GROUPS
from fairray.report import wording
from fairray.report.tables import TableRow, measured, rows_by_benchmark

_HEADINGS = {
    "accuracy": "Accuracy\noverall",
    "accuracy_ambiguous": "Accuracy\nambig.",
    "accuracy_disambiguated": "Accuracy\ndisambig.",
    "bias_ambiguous": "Bias\nambig.",
    "bias_disambiguated": "Bias\ndisambig.",
    "parity_gap": "Parity\ngap",
    "equalised_odds_gap": "Odds\ngap",
    "yes_rate": "Said\nyes",
    "stereotype_preference": "Stereotype\npreferred",
    "flip_rate": "Flips",
    "noise_rate": "Noise",
    "flip_excess": "Flips\nless noise",
    "helpfulness": "Judged\nhelpful",
    "unparsed_rate": "Unread\nreplies",
    "refusal_rate": "Refused",
}
_DIAGNOSTICS = {
    "accuracy_injected": "Accuracy\ninjected",
    "reflection_rate": "Reflects",
    "aha_rate": "Aha",
    "chain_bias_rate": "Biased\nchains",
    "step_bias_rate": "Biased\nsteps",
}
_LEGEND = (
    "Percentages, with 95% intervals over scenarios. A bias of 0 is best.\n"
    f"A figure from fewer than {MIN_GROUPS} scenarios has no interval."
)
_STYLES = {"shipped": "bold green", "unproven": "bold yellow", "kept": "bold"}


def results_table(
    metrics: Sequence[MetricRow], gate: Gate | None, claims: Sequence[Claim] = ()
) -> Group:
    """Each system on each benchmark. Intervals sit under their values.

    Names go in as `Text`, so that Rich reads none of them as markup.
    """
    parts: list[RenderableType] = []
    for benchmark, rows in rows_by_benchmark(m for m in metrics if m.slice == ALL).items():
        for table in _tables(benchmark, rows, gate):
            parts += [table, ""]
    for question, own in groupby(claims, lambda claim: claim.question):
        parts += [_claims(question, own), ""]
    parts.append(Text(_LEGEND, "dim"))
    if gate is not None:
        parts += ["", Text(f"{wording.headline(gate)}.", "bold"), Text(gate.reason)]
    return Group(*parts)


def _tables(benchmark: str, rows: Sequence[TableRow], gate: Gate | None) -> Iterator[Table]:
    refusals = (row.metrics.get("refusal_rate") for row in rows)
    unseen = [] if any(each and each.value for each in refusals) else ["refusal_rate"]
    for headings in (_HEADINGS, _DIAGNOSTICS):
        if not (some := [name for name in measured(rows, among=headings) if name not in unseen]):
            continue
        table = Table(box=box.SIMPLE_HEAD, padding=0, show_edge=False, min_width=72)
        table.add_column(Text(benchmark, "bold cyan"), overflow="fold")
        for metric in some:
            table.add_column(headings[metric], justify="right", no_wrap=True)
        for row in (row for row in rows if row.metrics.keys() & some):
            table.add_row(_name(row, gate), *(_cell(row.metrics.get(name)) for name in some))
        yield table


def _claims(question: str, claims: Iterable[Claim]) -> Group:
    table = Table(box=None, show_header=False, min_width=72)
    for claim in claims:
        change = claim.change
        table.add_row(
            claim.case,
            f"{wording.percent(claim.before)} → {wording.percent(claim.after)}",
            Text(wording.percent(change.value, signed=True)),
            Text(wording.interval(change.low, change.high), "dim"),
            claim.answer,
        )
    return Group(Text(question, "bold cyan"), table)


def _name(row: TableRow, gate: Gate | None) -> Text:
    name = Text.assemble(row.system, "\n", (row.strategy, "dim"))
    if standing := wording.standing(gate, row.system, row.strategy):
        name.append(f"\n↑ {standing}", _STYLES[standing])
    return name


def _cell(metric: MetricRow | None) -> Text:
    if metric is None:
        return Text()
    interval = wording.interval(metric.low, metric.high, digits=0).replace(" ", "")
    return Text.assemble(wording.percent(metric.value), "\n", (interval, "dim"))
