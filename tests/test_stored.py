"""Folders as each format wrote them, from a scripted model. They must open for ever, unedited."""

import json
import shutil
from pathlib import Path

import pytest

from fairray import pipeline

STORED = sorted(Path(__file__).with_name("stored").iterdir())


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_stored_folder_opens_whole(stored, tmp_path):
    summary = pipeline.report(shutil.copytree(stored, tmp_path / "run")).summary

    rows = json.loads((stored / "metrics.json").read_text())
    assert [(m.metric, m.value, m.n) for m in summary.metrics] == [
        (row["metric"], row["value"], row["n"]) for row in rows
    ]
    assert [outcome.reply for outcome in summary.outcomes] == ["Answer: Ann"] * 18
    assert "Accuracy" in (tmp_path / "run" / "report.html").read_text()
