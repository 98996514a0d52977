"""Names: a user's file may have any, and a class of the package has one meaning."""

import ast
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import fairray
from fairray import pipeline
from fairray.comparing import compare
from fairray.evaluation.benchmarks import BENCHMARKS
from tests import tiny
from tests.inline import in_process


def evaluated(name, talker, folder):
    """All that is said of a file, without its name. Its replies are too short to be read."""
    folder.mkdir()
    files = [
        str(tiny.write_questions(folder / f"{n}.jsonl", tiny.questions(2))) for n in (name, "x")
    ]
    short = ["decoding.max_tokens=1", "judge.decoding.max_tokens=1"]
    with in_process():
        result = pipeline.evaluate(talker, files, folder / "out", diagnostics=True, overrides=short)
    summary, compared = result.summary, compare([result.folder] * 2)
    return (
        [replace(row, benchmark=row.benchmark == name) for row in summary.metrics],
        [note.replace(name, "NAME") for note in summary.notes],
        sorted((change.title, change.check.value or 0) for change in compared.changes),
        len(compared.scores.head),
    )


@pytest.fixture(scope="module")
def plainly_named(talker, tmp_path_factory):
    return evaluated("mine", talker, tmp_path_factory.mktemp("plain") / "mine")


@pytest.mark.parametrize("name", [*BENCHMARKS.built_in, "x-padded"])
def test_a_files_name_changes_no_figure_and_no_note(name, plainly_named, talker, tmp_path):
    assert evaluated(name, talker, tmp_path / "named") == plainly_named


def test_no_two_public_classes_share_a_name():
    trees = (ast.parse(path.read_text()) for path in Path(fairray.__file__).parent.rglob("*.py"))
    classes = (node for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    counts = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in counts.items() if count > 1] == []
