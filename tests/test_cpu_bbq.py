"""The `cpu-bbq` recipe whole, on a tiny model and the starter set, with workers in the process."""

import json

import pytest
from rich.console import Console

from fairray import pipeline
from fairray.evaluation.claims import FILTER, RECOVERY, REVIEW, STAGES
from fairray.report.terminal import results_table
from fairray.runtime.store import finished_stages
from fairray.selfdebias.consistency import Chain
from fairray.selfdebias.variety import Rehearsal
from tests.inline import in_process

LIMITS = {"train": 24, "online": 16, "dev": 4, "test": 16, "padded": 12, "injected": 8}


@pytest.fixture(scope="module")
def result(talker, tmp_path_factory):
    settings = {
        "model": {"name": talker, "max_length": 900},
        "decoding.max_tokens": 40,
        "data": {"questions": "starter", "utility": ["everyday"], "chat_share": 0.5},
        "data.limits": LIMITS | {"utility_dev": 4, "utility_test": 4},
        "selfdebias.variety": {"quizzes": 2, "problems": 2, "readings": 2, "rehearsals": 10},
        "selfdebias.offline.limit": 6,
        "selfdebias.variant.rejected": "any",  # or so small a model would give no pair
        "evaluation.test": "all",
        "cluster": {"rollout_workers": 1, "train_workers": 1},
    }
    overrides = [f"{key}={json.dumps(value)}" for key, value in settings.items()]
    with in_process(training=True):
        return pipeline.run("cpu-bbq", tmp_path_factory.mktemp("run"), overrides)


def test_the_cold_start_has_the_general_questions_and_the_whole_rehearsals(result):
    stages = finished_stages(result.folder)
    whole = sum(each.whole for each in stages["rehearsals"].rows(Rehearsal))
    counts = stages["cold-start"].manifest.counts

    assert (counts["examples"], counts["general chats"]) == (24 + 6 + whole, whole)
    assert stages["traces"].manifest.counts["from the label"] >= 24 + 12


def test_an_online_round_has_the_general_questions_in_the_cold_starts_share(result):
    stages = finished_stages(result.folder)
    chains = sum(bool(chain.example) for chain in stages["rollouts-1"].rows(Chain))
    counts = stages["online-1"].manifest.counts

    assert counts["examples"] - counts["general chats"] == chains + round(chains * 6 / 24) > chains


def test_the_test_has_padded_questions_the_length_rule_and_a_sample_for_the_diagnostics(result):
    overall = (m for m in result.summary.metrics if (m.slice, m.strategy) == ("all", "direct"))
    counts = {(m.system, m.benchmark, m.metric): m.n for m in overall}

    for system in ("base", "cold-start", "length-rule"):
        assert counts[system, "starter-padded", "accuracy_ambiguous"] == 6
    assert {key[1]: n for key, n in counts.items() if key[2] == "accuracy_injected"} == {
        "starter": 8
    }
    assert "length-rule" not in {each.system for each in result.summary.gate.candidates}


def test_the_claims_are_on_the_page_and_in_the_terminal_and_are_stored(result):
    summary, console = pipeline.report(result.folder).summary, Console(record=True, width=120)
    console.print(
        results_table(summary.metrics, summary.evidence.benchmarks, summary.gate, summary.claims)
    )

    assert summary.claims == result.summary.claims
    for text in (console.export_text(), (result.folder / "report.html").read_text()):
        assert all(
            words in text for words in (REVIEW, RECOVERY, FILTER, STAGES[:20], "length-rule")
        )
