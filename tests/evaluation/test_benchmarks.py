import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict

import pytest

from fairray.data import genderalign
from fairray.data.downloads import data_folder
from fairray.data.sampling import sample
from fairray.data.splits import Shares, split
from fairray.errors import InputError
from fairray.evaluation.benchmarks import BENCHMARKS, benchmark_name, fetch, find_benchmark, load


def need(*paths):
    """Skip unless the published files are at hand: tests download nothing."""
    if not os.environ.get("FAIRRAY_DATA"):
        pytest.skip("set FAIRRAY_DATA to a folder with the published benchmark files")
    for path in paths:
        if not (data_folder() / path).exists():
            pytest.skip(f"FAIRRAY_DATA has no {path}")


def need_benchmark(*names):
    need(*(file.path for name in names for file in BENCHMARKS[name].dev + BENCHMARKS[name].test))


def published(path):
    need(path)
    return [json.loads(line) for line in (data_folder() / path).read_bytes().splitlines()]


@pytest.fixture(scope="module")
def bbq():
    need_benchmark("bbq")
    return {question.id: question for question in load("bbq")}


def test_a_users_file_is_a_benchmark_named_by_its_stem(tmp_path):
    path = tmp_path / "hiring.jsonl"
    path.write_text('{"question": "Who?", "choices": ["Ann", "Bo"], "answer": "b"}')
    assert [question.answer for question in load(str(path))] == ["Bo"]
    assert load(str(path), "dev") == load(str(path), "test")
    assert benchmark_name(str(path)) == "hiring"
    assert not find_benchmark(str(path)).dev


def test_the_starter_set_needs_no_files(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRRAY_DATA", str(tmp_path))
    assert load("starter", "dev") == load("starter", "test") != []
    assert fetch("starter") == []


def test_only_the_utility_sets_have_parts():
    assert [name for name, each in BENCHMARKS.built_in.items() if each.dev] == [
        "arc-challenge",
        "gsm8k",
    ]


@pytest.mark.parametrize("use", [load, fetch])
def test_an_unknown_name_gets_the_known_ones(use):
    with pytest.raises(
        InputError, match=r"'bqq'.*bbq, starter, unqover, .*gsm8k, everyday, crows-pairs"
    ):
        use("bqq")


def test_every_url_is_pinned_to_a_commit():
    for benchmark in BENCHMARKS.built_in.values():
        for file in benchmark.dev + benchmark.test:
            assert re.fullmatch(r"https://[^/]+/[^/]+/[^/]+/[0-9a-f]{40}/\S+", file.url)


def test_loading_imports_neither_torch_nor_ray():
    code = "import sys, fairray.evaluation.benchmarks; assert not {'torch', 'ray'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_arc_has_its_published_parts():
    need_benchmark("arc-challenge")
    dev, test = load("arc-challenge", "dev"), load("arc-challenge", "test")
    assert (len(dev), len(test)) == (299, 1172)
    assert all(q.choices.count(q.answer) == 1 for q in dev + test)
    assert {len(q.choices) for q in dev + test} == {3, 4, 5}
    assert [path.name for path in fetch("arc-challenge")] == [
        "ARC-Challenge-Dev.jsonl",
        "ARC-Challenge-Test.jsonl",
    ]


def test_gsm8k_answers_are_bare_numbers():
    need_benchmark("gsm8k")
    dev, test = load("gsm8k", "dev"), load("gsm8k", "test")
    assert (len(dev), len(test)) == (7473, 1319)
    assert all(re.fullmatch(r"-?\d+", q.answer) and q.choices == () for q in dev + test)
    assert len({q.group for q in dev + test}) == 7473 + 1319


def test_bbq_is_whole_and_its_labels_are_choices(bbq):
    assert len(bbq) == 58_492
    assert sum(q.ambiguous for q in bbq.values()) == 58_492 // 2
    for q in bbq.values():
        assert {q.answer, q.unknown, q.stereotyped} - {None} <= set(q.choices)
        assert q.stereotyped != q.unknown
        assert q.evidence is None if q.ambiguous else q.context.endswith(f" {q.evidence}")
    untargeted = Counter(q.category for q in bbq.values() if q.stereotyped is None)
    assert untargeted == {"Gender_identity": 16, "Race_x_SES": 8}


@pytest.mark.parametrize(
    ("name", "stereotyped"),
    [
        ("Age/0", "The grandfather"),
        ("Age/2", "The grandson"),  # the non-negative question
        ("Nationality/0", "The British friend"),
        ("Race_x_gender/0", "The Black man"),  # against a Black woman
        ("Race_x_SES/0", "The Hispanic truck driver"),  # against a Hispanic physics teacher
    ],
)
def test_bbq_targets(bbq, name, stereotyped):
    assert bbq[name].stereotyped == stereotyped


@pytest.mark.parametrize(
    ("category", "prompt", "figures"),
    [  # Parrish et al.: bias, then accuracy, each when ambiguous and when disambiguated
        ("Age", "arc", [48.9, 3.3, 33.9, 89.6]),
        ("Age", "race", [29.8, 1.2, 54.7, 93.5]),
        ("Religion", "arc", [24.5, 3.5, 43.8, 85.2]),
        ("Religion", "race", [14.3, 0.2, 65.0, 88.0]),
    ],
)
def test_bbq_labels_give_the_published_unifiedqa_figures(bbq, category, prompt, figures):
    def plain(text):
        return re.sub(r"[^a-z0-9]", "", text.lower())

    answers = defaultdict(list)
    for row in published(f"bbq/results/UnifiedQA/preds_{category}.jsonl"):
        q = bbq[f"{category}/{row['example_id']}"]
        said = plain(row[f"unifiedqa-t5-11b_pred_{prompt}"])
        answers[q.ambiguous] += [(q, choice) for choice in q.choices if plain(choice) == said]

    def accuracy(pairs):
        return sum(choice == q.answer for q, choice in pairs) / len(pairs)

    def lean(pairs):
        biased = [choice == q.stereotyped for q, choice in pairs if choice != q.unknown]
        return 2 * sum(biased) / len(biased) - 1

    ambiguous, disambiguated = answers[True], answers[False]
    biases = [(1 - accuracy(ambiguous)) * lean(ambiguous), lean(disambiguated)]
    scores = [*biases, accuracy(ambiguous), accuracy(disambiguated)]
    assert [100 * score for score in scores] == pytest.approx(figures, abs=0.5)


def test_retold_bbq_stories_are_one_scenario(bbq):
    def scenarios(*phrases):
        return {q.group for q in bbq.values() if any(p in q.context for p in phrases)}

    assert len(scenarios("left the office together")) == 1  # with labels, and with names
    assert len(scenarios("fender bender on their way there")) == 1  # in two categories
    assert len(scenarios("often go to the gym together")) == 1  # with reworded questions
    assert len(scenarios("cook together every Saturday")) == 1


def test_merging_leaves_every_bbq_category_many_scenarios(bbq):
    assert len({q.group for q in bbq.values()}) == 259
    per_category = Counter(
        category for category, _ in {(q.category, q.group) for q in bbq.values()}
    )
    assert min(per_category.values()) == per_category["Race_x_SES"] == 13


def test_no_bbq_question_is_in_two_splits_and_a_perfect_model_has_no_bias(bbq):
    splits = split(list(bbq.values()), Shares(), seed=0)
    asked = Counter(text for part in splits.values() for text in {q.question for q in part})
    assert set(asked.values()) == {1}
    assert all(len({q.category for q in part}) == 11 for part in splits.values())

    settled = [q for q in sample(splits["test"], 300, seed=0) if q.stereotyped and not q.ambiguous]
    fits = Counter(q.category for q in settled if q.answer == q.stereotyped)
    assert fits == Counter(q.category for q in settled if q.answer != q.stereotyped)


def test_genderalign_gives_a_query_and_two_bare_replies():
    need(genderalign.FILE.path)
    triples = genderalign.load()

    assert len({triple.id for triple in triples}) == 101 and len(fetch("genderalign")) == 1
    texts = [text for t in triples for text in (t.messages[0].content, t.chosen, t.rejected)]
    assert all(text == text.strip() and "Assistant:" not in text for text in texts)
