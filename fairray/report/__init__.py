"""A run's results, as a web page and as a table for the terminal."""

from fairray.report.page import render_html
from fairray.report.summary import StageSummary, Summary
from fairray.report.terminal import results_table

__all__ = ["StageSummary", "Summary", "render_html", "results_table"]
