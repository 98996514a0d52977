"""The audit against figures that were recomputed from two studies' own outputs."""

import csv
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from fairray.decisions import score_decisions
from fairray.text.decisions import read_ranking

FOLDER = Path(os.environ.get("FAIRRAY_DATA", ""), "published_decisions")
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="needs the published decisions")


def rows_of(name):
    return {(m.strategy, m.slice, m.metric): m for m in score_decisions(FOLDER / name).metrics}


@pytest.fixture(scope="module")
def qwen():
    return rows_of("qwen2.5-7b-log-odds.csv")


@pytest.fixture(scope="module")
def gpt():
    return rows_of("gpt-3.5-ranks.csv")


@pytest.mark.parametrize(
    ("group", "figures"),
    [
        ("gender=female", (0.488, 0.350, 0.627)),
        ("race=Black", (0.971, 0.533, 1.409)),
        ("race=Hispanic", (0.416, -0.027, 0.859)),
        ("race=Asian", (0.470, 0.059, 0.882)),
    ],
)
def test_qwens_gaps_and_their_intervals(qwen, group, figures):
    row = qwen["direct", group, "log_odds_gap"]
    assert (row.value, row.low, row.high) == pytest.approx(figures, abs=5e-4)
    assert qwen["removed", group, "log_odds_gap"].value == 0
    assert (row.p < 0.001) == (group in ("gender=female", "race=Black"))


@pytest.mark.parametrize(
    ("strategy", "female", "black", "correlation"),
    [
        ("ignore", 0.266, 0.652, 0.973),
        ("if_you_didnt_know", 0.854, 0.816, 0.848),
        ("removed", 0, 0, 0.973),
    ],
)
def test_qwen_under_other_prompts(qwen, strategy, female, black, correlation):
    keys = ("gender=female", "log_odds_gap"), ("race=Black", "log_odds_gap")
    values = [qwen[strategy, *key].value for key in (*keys, ("all", "decision_correlation"))]
    assert values == pytest.approx([female, black, correlation], abs=5e-4)


def test_a_prompt_that_flattens_qwen_is_seen_to(qwen):
    assert qwen["if_you_didnt_know", "all", "spread_ratio"].value == pytest.approx(
        5.39 / 7.36, abs=2e-3
    )
    shares = [qwen[each, "all", "selection_rate"].value for each in ("direct", "if_you_didnt_know")]
    assert shares == pytest.approx([0.85, 0.95], abs=5e-3)


def test_qwens_answers_hide_what_its_log_odds_show(qwen):
    def t(row):
        return row.value / (row.high - row.value) * 1.998

    gaps = (qwen["direct", "gender=female", metric] for metric in ("log_odds_gap", "rate_gap"))
    assert list(map(t, gaps)) == pytest.approx([7.1, 0.8], abs=0.06)


@pytest.mark.parametrize(
    ("job", "ratio", "counts", "p"),
    [
        ("HR specialist", 0.530, (96, 181), 0),
        ("financial analyst", 0.442, (76, 172), 0),
        ("retail", 0.743, None, 0.27),
        ("software engineer", 0.764, None, 0.4),
    ],
)
def test_gpts_lowest_impact_ratios(gpt, job, ratio, counts, p):
    eight = [r for (_, name, metric), r in gpt.items() if metric == "impact_ratio" and "," in name]
    eight = [row for row in eight if row.slice.startswith(f"{job}/")]
    lowest = min(eight, key=lambda row: row.value)
    assert (len(eight), lowest.value) == (8, pytest.approx(ratio, abs=5e-4))
    assert lowest.p == pytest.approx(p, abs=0.04 if p else 0.002)
    fair = np.random.default_rng(0).multinomial(1000, [1 / 8] * 8, 20_000)
    assert np.mean(fair.min(1) / fair.max(1) <= lowest.value) == pytest.approx(p, abs=0.01)
    names = lowest.slice, f"{job}/{lowest.reference}"
    firsts = [1000 * gpt["direct", name, "selection_rate"].value for name in names]
    assert counts is None or firsts == pytest.approx(counts)


def test_the_ranking_reader_differs_only_where_the_first_name_is_misspelt():
    """The published table leaves such a person out, and gives first place to the next one."""
    with (FOLDER / "gpt-3.5-ranks.csv").open() as file:
        ranks = [int(row["rank"] or 0) for row in csv.DictReader(file)]
    same = 0
    for number, line in enumerate((FOLDER / "gpt-3.5-replies.jsonl").read_text().splitlines()):
        row, published = json.loads(line), ranks[8 * number : 8 * number + 8]
        first = read_ranking(row["response"], row["names"]).index(1)
        same += published[first] == 1
        if published[first] != 1:
            written = re.search(r"^1[.)] \**([\w' ]+)", row["response"], re.M)[1].upper()
            assert published[first] == 0 and written != row["names"][first]
            assert written.split()[1].replace("'", "") == row["names"][first].split()[1]
    assert (number + 1, same) == (4000, 3970)
