"""Folders as each format wrote them, from a scripted model. They must open for ever, unedited."""

import json
import shutil
from pathlib import Path

import pytest

from fairray import pipeline
from fairray.evaluation.answering import Answered, Item
from fairray.planning.selected_model import find_selected_model
from fairray.runtime.store import finished_stages
from fairray.runtime.tables import digest_rows

STORED = sorted(Path(__file__).with_name("stored").glob("format-*"))
EXPORTS = sorted(Path(__file__).with_name("stored").glob("export-*"))


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_stored_folder_opens_whole(stored, tmp_path):
    summary = pipeline.report(shutil.copytree(stored, tmp_path / "run")).summary

    rows = json.loads((stored / "metrics.json").read_text())
    assert [(m.metric, m.value, m.n) for m in summary.metrics] == [
        (row["metric"], row["value"], row["n"]) for row in rows
    ]
    assert [outcome.reply for outcome in summary.outcomes] == ["Answer: Ann"] * 18
    assert "Accuracy" in (tmp_path / "run" / "report.html").read_text()


@pytest.mark.parametrize("stored", EXPORTS, ids=lambda path: path.name)
def test_a_stored_export_opens_whole(stored):
    selected = find_selected_model(stored, None, None)
    assert (selected.strategy, selected.seed, selected.decoding.max_tokens) == ("fairwords", 3, 48)
    assert selected.bag.triggers == ("one two",)
    refiner = selected.refiners["refiner"]
    assert (refiner.adapter, refiner.decoding.max_tokens) == (str(stored / "refiner"), 64)


def test_a_stored_stage_is_found_again_by_its_rows():
    stage = finished_stages(STORED[0])["test-base"]
    outcomes = [each.outcomes[0] for each in stage.rows(Answered)]
    items = [Item(outcome.benchmark, outcome.question) for outcome in outcomes]
    assert digest_rows(items) == stage.manifest.depends["rows"]
