"""The report as one HTML file, with no script and nothing to fetch."""

from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairray.evaluation.metrics import ALL
from fairray.evaluation.statistics import MIN_GROUPS
from fairray.report import wording
from fairray.report.examples import choose_examples
from fairray.report.summary import Summary
from fairray.report.tables import measured, rows_by_benchmark

_BY_CATEGORY = (
    "accuracy",
    "accuracy_ambiguous",
    "accuracy_disambiguated",
    "bias_ambiguous",
    "bias_disambiguated",
)


def render_html(summary: Summary) -> str:
    environment = Environment(
        loader=PackageLoader("fairray.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        summary=summary,
        gate=summary.gate,
        overall=rows_by_benchmark(m for m in summary.metrics if m.slice == ALL),
        categories=rows_by_benchmark(m for m in summary.metrics if m.slice != ALL),
        overall_metrics=measured,
        category_metrics=partial(measured, among=_BY_CATEGORY),
        examples=choose_examples(summary.outcomes, summary.gate),
        min_groups=MIN_GROUPS,
        wording=wording,
    )
