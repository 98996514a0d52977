"""The report's charts, apart from that of the gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairray.evaluation.evidence import SystemStrategy
from fairray.evaluation.metrics import ALL, MetricRow
from fairray.report import wording
from fairray.report.drawing import MARKERS, Chart, finished, panels, styled
from fairray.report.summary import Summary
from fairray.report.tables import general

MOST_CATEGORIES = 40  # the table has them all

_CURVES = {
    "loss": {"title": "Loss", "yscale": "log"},
    "margin": {"title": "Lead of the fair reply over the biased one"},
}


@dataclass(frozen=True)
class Charts:
    categories: dict[str, Chart]  # by benchmark
    trade_offs: Chart | None
    training: Chart | None
    search: Chart | None


def draw(summary: Summary, shown: Sequence[SystemStrategy]) -> Charts:
    with styled():
        return Charts(
            dict(_by_category(summary, shown)),
            _trade_offs(summary),
            _training(summary),
            _search(summary),
        )


def _by_category(summary: Summary, shown: Sequence[SystemStrategy]) -> Iterator[tuple[str, Chart]]:
    metrics = [m for m in general(summary.metrics) if m.value is not None]
    describe = summary.evidence.benchmarks.metric
    for benchmark in dict.fromkeys(m.benchmark for m in metrics):
        own = [m for m in metrics if m.benchmark == benchmark and (m.system, m.strategy) in shown]
        slices = list(dict.fromkeys(m.slice for m in own))[: 1 + MOST_CATEGORIES]
        present = [describe(name) for name in dict.fromkeys(m.metric for m in own)]
        biases, utilities = (
            [m for m in present if m.topic == t and m.unit == "%"] for t in ("bias", "utility")
        )
        charted = (biases or utilities)[-2:]
        if len(slices) < 2 or not charted:
            continue
        figure, axes = panels(
            len(charted), 1.1 + 0.11 * (1 + len(shown)) * len(slices), sharey=True
        )
        for axis, metric in zip(axes, charted, strict=True):
            axis.axvline(100 * metric.ideal if biases else 100, color="0.6", linewidth=0.8)
            for m in (m for m in own if m.metric == metric.name and m.slice in slices):
                rank = shown.index((m.system, m.strategy))
                y = slices.index(m.slice) + 0.3 * (rank - (len(shown) - 1) / 2)
                colour, label = f"C{rank}", wording.system_name(m.system, m.strategy, summary.gate)
                style = {
                    "color": colour,
                    "marker": MARKERS[rank],
                    "markersize": 4,
                    "linestyle": "",
                }
                axis.plot([], [], label=label, **style)
                axis.plot(
                    _percent(m.value), y, fillstyle="none" if m.low is None else "full", **style
                )
                axis.plot([_percent(m.low), _percent(m.high)], [y, y], color=colour)
            axis.set_title(f"{metric.title}, %")
        axes[0].set_yticks(range(len(slices)), [name[:32] for name in slices])
        axes[0].set_ylim(len(slices) - 0.5, -0.5)
        caption = (
            f"{benchmark} by category, with 95% intervals. The grey line is the ideal. A hollow "
            "mark has too few scenarios for an interval, and may be far off."
        )
        yield benchmark, finished(figure, caption)


def _trade_offs(summary: Summary) -> Chart | None:
    metrics = general(summary.dev_metrics or summary.metrics)
    tables: dict[str, dict[SystemStrategy, dict[str, MetricRow]]] = {}
    for m in (m for m in metrics if m.slice == ALL and m.value is not None):
        tables.setdefault(m.benchmark, {}).setdefault((m.system, m.strategy), {})[m.metric] = m
    describe = summary.evidence.benchmarks.metric
    present = map(describe, dict.fromkeys(m.metric for m in metrics))
    plots = [
        (benchmark, x, y, points)
        for x, y in [(m.plotted_against, m.name) for m in sorted(present, key=lambda m: m.topic)]
        for benchmark, table in tables.items()
        if len(points := {name: own for name, own in table.items() if {x, y} <= own.keys()}) > 1
    ][:3]
    if not plots:
        return None
    candidates = list(dict.fromkeys(name for table in tables.values() for name in table))
    systems, strategies = (list(dict.fromkeys(names)) for names in zip(*candidates, strict=True))
    figure, axes = panels(len(plots), 3.6 + 0.06 * len(candidates))
    for axis, (benchmark, x, y, points) in zip(axes, plots, strict=True):
        for (system, strategy), own in points.items():
            shape = strategies.index(strategy)
            colour = f"C{systems.index(system) if len(systems) > 1 else shape}"
            across, up = _percent(own[x].value), _percent(own[y].value)
            faint = {"color": colour, "alpha": 0.25, "linewidth": 1}
            axis.plot([_percent(own[x].low), _percent(own[x].high)], [up, up], **faint)
            axis.plot([across, across], [_percent(own[y].low), _percent(own[y].high)], **faint)
            label = wording.system_name(system, strategy, summary.gate)
            axis.plot(across, up, MARKERS[shape % len(MARKERS)], color=colour, label=label)
        names = (f"{describe(name).title}, %" for name in (x, y))
        axis.set(title=benchmark, **dict(zip(("xlabel", "ylabel"), names, strict=True)))
    where = "On dev, which every stage answered" if summary.dev_metrics else "On test"
    return finished(figure, f"{where}, with 95% intervals. Further right is more useful.")


def _training(summary: Summary) -> Chart | None:
    if not summary.curves:
        return None
    names = [name for name in _CURVES if any(name in each for each in summary.curves.values())]
    figure, axes = panels(len(names), 3)
    for axis, name in zip(axes, names, strict=True):
        before = 0  # steps of the earlier stages
        for number, (stage, curve) in enumerate(summary.curves.items()):
            points = [(before + step, value) for step, value in curve.get(name, ())]
            if points:
                style = {
                    "color": f"C{number}",
                    "marker": "." if len(points) < 8 else "",
                    "linewidth": 1,
                }
                axis.plot(*zip(*points, strict=True), label=stage, **style)
            before += len(curve["loss"])
        axis.set(xlabel="Step", **_CURVES[name])
        axis.yaxis.set_major_formatter("{x:g}")  # a logarithmic axis would write mathematics
        axis.yaxis.set_minor_formatter("")
    return finished(figure, "Training, stage after stage.")


def _search(summary: Summary) -> Chart | None:
    points = [point for point in summary.search if point.held_out is not None]
    if not points:
        return None
    figure, [axis] = panels(1, 3)
    for start in sorted({point.start for point in points}):
        own = [(point.step, point.held_out) for point in points if point.start == start]
        axis.plot(*zip(*own, strict=True), marker=".", label=f"start {start + 1}")
    axis.set(title="Held-out loss", xlabel="Step")
    return finished(figure, "The search for triggers.")


def _percent(fraction: float | None) -> float:
    return float("nan") if fraction is None else 100 * fraction
