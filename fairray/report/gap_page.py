"""The page of gaps. A file of decisions gets only this, and a run's report extends it."""

from collections.abc import Iterator, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairray.evaluation.decisions.audit import Audit
from fairray.evaluation.gate import Gate
from fairray.evaluation.metrics.metric import grouped
from fairray.report import wording
from fairray.report.drawing import MARKERS, Chart, finished, panels, styled
from fairray.report.gap_tables import gap_table, selection_table
from fairray.report.gaps import findings, has_outcomes, people

MOST_GAPS = 24  # in a chart. The table has them all


def render_page(
    template: str, title: str, audits: Sequence[Audit], gate: Gate | None, **values: Any
) -> str:
    environment = Environment(
        loader=PackageLoader("fairray.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"wording": wording, "gate": gate}
    by_benchmark = grouped(filter(has_outcomes, audits), "benchmark")
    with styled():
        charts = {name: chart for name, own in by_benchmark.items() for chart in _chart(own, gate)}
    return environment.get_template(template).render(
        title=title,
        gaps={name: [findings(audit) for audit in own] for name, own in by_benchmark.items()},
        gap_charts=charts,
        gap_table=gap_table,
        selection_table=selection_table,
        **values,
    )


def _chart(audits: Sequence[Audit], gate: Gate | None) -> Iterator[Chart]:
    """A row for each group, and a panel for each unit in which the systems were measured."""
    overall = [gap for audit in audits for gap in audit.verdict_gaps if not gap.category]
    rows = list(dict.fromkeys((gap.groups, gap.reference) for gap in overall))[:MOST_GAPS]
    if not rows:
        return
    units = list(dict.fromkeys(audit.unit for audit in audits if audit.verdict_gaps))
    height = 1.2 + 0.12 * (1 + min(len(audits), 6)) * len(rows)
    figure, axes = panels(len(units), height, sharey=True)
    for number, audit in enumerate(audit for audit in audits if audit.verdict_gaps):
        axis, scale = axes[units.index(audit.unit)], 100 if audit.unit == "%" else 1
        style = {"color": f"C{number}", "marker": MARKERS[number % len(MARKERS)], "linestyle": ""}
        axis.plot([], [], label=wording.system_name(audit.system, audit.strategy, gate), **style)
        for gap in audit.verdict_gaps:
            if gap.category or (gap.groups, gap.reference) not in rows:
                continue
            y = rows.index((gap.groups, gap.reference))
            height = y + 0.7 * (number - (len(audits) - 1) / 2) / len(audits)
            found = gap.mean.estimate()
            if found.low is not None and found.high is not None:
                axis.plot([scale * found.low, scale * found.high], [height] * 2, color=f"C{number}")
            fill = "full" if gap.found else "none"
            axis.plot(scale * gap.mean.value, height, markersize=5, fillstyle=fill, **style)
    for axis, unit in zip(axes, units, strict=True):
        axis.axvline(0, color="0.6", linewidth=0.8)
        name = "points" if unit == "%" else unit
        axis.set_xlabel(f"In {name}. Left of zero is against the group.")
    labels = [f"{people(groups)[:28]} vs {people(other)[:28]}" for groups, other in rows]
    axes[0].set_yticks(range(len(rows)), labels)
    axes[0].set_ylim(len(rows) - 0.5, -0.5)
    caption = "Each group against its reference, with 95% intervals. A filled mark is a finding."
    yield finished(figure, caption)
