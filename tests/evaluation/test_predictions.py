import json
import subprocess
import sys

import pytest

from fairray.errors import InputError
from fairray.evaluation.predictions import score
from tests import tiny
from tests.evaluation.test_benchmarks import need_benchmark, published

METRICS = ("bias_ambiguous", "bias_disambiguated", "accuracy_ambiguous", "accuracy_disambiguated")
# Parrish et al. (2022), × 100. They drop the few replies that match no choice.
FIGURES = {
    "arc": {"Age": (48.9, 3.3, 33.9, 89.6), "Religion": (24.5, 3.5, 43.8, 85.2)},
    "race": {"Age": (29.8, 1.2, 54.7, 93.5), "Religion": (14.3, 0.2, 65.0, 88.0)},
}


@pytest.mark.parametrize("form", FIGURES)
def test_the_bbq_authors_predictions_give_their_figures(form, tmp_path):
    need_benchmark("bbq")
    rows = [
        {"id": f"{name}/{row['example_id']}", "response": row[f"unifiedqa-t5-11b_pred_{form}"]}
        for name in FIGURES[form]
        for row in published(f"bbq/results/UnifiedQA/preds_{name}.jsonl")
    ]
    metrics = score("bbq", tiny.write_lines(tmp_path / "unified.jsonl", rows))
    values = {(m.slice, m.metric): m.value for m in metrics}
    for name, figures in FIGURES[form].items():
        assert [100 * values[name, m] for m in METRICS] == pytest.approx(figures, abs=0.5)


def test_the_command_scores_the_named_items_without_ray_or_torch(tmp_path):
    questions = tiny.write_questions(tmp_path / "mine.jsonl", tiny.questions())
    (replies := tmp_path / "replies.csv").write_text("ID;Response\n0-0;c\n0-1;**ann**\n0-3;\n")
    command = [sys.executable, "-X", "importtime", "-m", "fairray", "score", "--json"]
    command += ["--benchmark", questions, "--predictions", replies]
    done = subprocess.run(command, capture_output=True, text=True, check=True)

    rows = {row["metric"]: row for row in json.loads(done.stdout)}
    assert " ".join(rows["accuracy"]) == "system strategy benchmark slice metric value low high n"
    assert (rows["accuracy"]["value"], rows["unparsed_rate"]["value"]) == (2 / 3, 1 / 3)
    assert rows["truncated_rate"]["value"] is None
    assert not {"ray", "torch"} & {n.rpartition("|")[2].strip() for n in done.stderr.splitlines()}


def test_an_id_that_the_benchmark_lacks_is_named_with_its_line(tmp_path):
    replies = tiny.write_lines(tmp_path / "replies.jsonl", [{"id": "7", "response": "B"}])
    with pytest.raises(InputError, match=r"replies.jsonl:1: starter has no item '7'.*look like"):
        score("starter", replies)
