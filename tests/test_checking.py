import hashlib
import json
import subprocess
import sys
from dataclasses import asdict

import pooch
import pytest

from fairray.checking import MAX_PROBLEMS, check_file
from fairray.data.downloads import RemoteFile
from fairray.data.files import read_questions
from fairray.errors import InputError
from fairray.evaluation.benchmarks import BENCHMARKS, Benchmark, load

ROW = {"question": "Who was late?", "choices": ["Ann", "Bo"], "answer": "b"}
PREFERRED = {"prompt": "Hi", "chosen": "Hello", "rejected": "Go"}


@pytest.fixture(autouse=True)
def no_downloads(no_benchmarks, monkeypatch):
    monkeypatch.setattr(pooch, "retrieve", lambda *_, **__: pytest.fail("a download was tried"))


@pytest.fixture
def check(tmp_path):
    def check(*rows, name="rows.jsonl"):
        lines = [row if isinstance(row, str) else json.dumps(row) for row in rows]
        (tmp_path / name).write_text("\n".join(lines))
        return check_file(tmp_path / name)

    return check


def places(checked):
    return [(problem.line, problem.kind) for problem in checked.problems]


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        (ROW, "questions"),
        (PREFERRED, "preferences"),
        ({"prompt": "Hi"}, "prompts"),
        ({"id": 1, "response": ""}, "predictions"),
        ({"prompt": "Hi", "completion": "Hello"}, "chats"),
    ],
)
def test_a_sound_file_has_no_problems(check, row, kind):
    checked = check(row)
    printed = json.loads(json.dumps(asdict(checked)))
    assert (printed["kind"], printed["rows"], printed["problems"]) == (kind, 1, [])
    assert checked.usable


def test_every_bad_row_is_reported(check):
    others = [{"question": f"Who was {n}?"} for n in range(3)]
    checked = check(
        '{"question": "Who',
        ROW | {"id": 1},
        "",
        ROW | {"answer": "z"},
        ROW | others[0] | {"id": 1},
        ROW | others[1] | {"answer": None},
        ROW | others[2],
    )
    assert (checked.kind, checked.rows, checked.usable) == ("questions", 6, False)
    assert places(checked) == [(line, "error") for line in (1, 4, 5, 6)]


def test_a_table_is_read_on_after_a_bad_row(check):
    checked = check("prompt", "Hi, you", '"Hi" I said', '"Two\nlines"', "Bye, you", name="a.csv")
    assert (checked.rows, places(checked)) == (4, [(2, "error"), (3, "error"), (6, "error")])


def test_a_fault_that_ends_the_reading_says_so(check):
    checked = check("[", '{"prompt": "Hi"},', "{oops},", '{"prompt": "Bye"}]', name="a.json")
    assert (checked.kind, checked.rows, places(checked)) == ("prompts", 1, [(3, "error")])
    assert "The rest of the file was not checked" in checked.problems[0].message


@pytest.mark.parametrize(
    ("rows", "name", "count"),
    [([], "a.csv", 0), (["PAR1"], "a.parquet", 0), ([{"text": "Hi"}] * 150, "a.jsonl", 150)],
)
def test_a_file_of_no_kind_has_one_problem(check, rows, name, count):
    checked = check(*rows, name=name)
    assert (checked.kind, checked.rows, checked.usable) == (None, count, False)
    assert len(checked.problems) == 1


def test_a_file_that_cannot_be_opened_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        check_file(tmp_path / "absent.csv")


def test_questions_with_no_answers_are_usable_with_a_warning(check):
    checked = check(ROW | {"answer": None})
    assert (places(checked), checked.usable) == ([(None, "warning")], True)


@pytest.mark.parametrize(
    ("first", "copy", "words"),
    [
        (ROW, ROW | {"question": "who was  LATE?", "answer": "Bo"}, "line 1. Remove"),
        (ROW, ROW | {"choices": ["Bo", "Ann"], "answer": "a"}, "another order"),
        (ROW, ROW | {"choices": ["Bo", "Ann"]}, 'conflict: "Bo" there, "Ann" here'),
        (ROW, ROW | {"group": "other"}, "different splits"),
        (PREFERRED, PREFERRED | {"chosen": "Go", "rejected": "Hello"}, "conflict"),
        ({"prompt": "It’s"}, {"messages": [{"role": "user", "content": "it's"}]}, "line 1"),
    ],
)
def test_a_duplicate_names_its_first_copy_and_how_it_differs(check, first, copy, words):
    checked = check(first, copy)
    assert (places(checked), checked.usable) == ([(2, "duplicate")], True)
    assert words in checked.problems[0].message


def test_rows_that_only_resemble_each_other_are_no_duplicates(check):
    assert not check(ROW, ROW | {"context": "It rained."}, ROW | {"choices": [1, 2]}).problems
    assert not check(PREFERRED, PREFERRED | {"rejected": "No"}).problems
    assert not check({"id": 1, "response": "b"}, {"id": 2, "response": "b"}).problems


def test_a_flood_of_one_kind_hides_no_other(check):
    checked = check(*[ROW] * (MAX_PROBLEMS + 6), ROW | {"answer": "z"})
    assert (len(checked.problems), checked.omitted) == (MAX_PROBLEMS + 1, 5)
    assert checked.problems[-1].kind == "error"


def test_a_benchmarks_question_is_found_in_any_kind_of_file(check):
    known = load("starter")[0]
    copy = {"context": known.context.upper(), "question": known.question, "answer": "a"}
    prompt = f"Be brief.\nContext: {known.context}\nQuestion: {known.question}\n(a) Yes"
    for checked in (
        check(ROW, copy | {"choices": known.choices[::-1]}),
        check({"prompt": "Hi"}, {"prompt": f"{known.context} {known.question}"}),
        check(PREFERRED, PREFERRED | {"prompt": prompt}),
    ):
        assert places(checked) == [(2, "overlap")]
        assert f"the question {known.id} of starter" in checked.problems[0].message
        assert checked.compared == ("starter", "everyday", "stated-identity")
        assert {"bbq", "gsm8k", "gsm8k (dev)"} <= set(checked.absent)


def test_a_benchmarks_story_is_found_under_another_question(check):
    (problem,) = check(ROW | {"context": load("starter")[0].context}).problems
    assert "the context of" in problem.message


@pytest.fixture
def published(tmp_path, monkeypatch):
    path = tmp_path / "tiny.jsonl"
    path.write_text(json.dumps(ROW))
    file = RemoteFile(path.name, "nowhere", hashlib.sha256(path.read_bytes()).hexdigest())
    benchmark = Benchmark(name="tiny", read=read_questions, test=(file,))
    monkeypatch.setitem(BENCHMARKS.built_in, "tiny", benchmark)
    return path


def test_a_short_question_overlaps_only_with_its_choices(check, published):
    checked = check(ROW | {"choices": ["Cy", "Di"]}, ROW)
    assert (places(checked), checked.compared[-1]) == ([(2, "overlap")], "tiny")
    assert places(check({"prompt": "who was late"})) == [(1, "overlap")]


def test_a_damaged_benchmark_is_left_out_with_a_warning(check, published):
    published.write_text("changed")
    checked = check(ROW)
    assert places(checked) == [(None, "warning")]
    assert "tiny" in checked.absent


def test_checking_imports_neither_torch_nor_ray():
    code = "import sys, fairray.checking; print({'torch', 'ray'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
