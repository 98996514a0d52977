import csv
import io
import re
from dataclasses import replace

import pytest

from fairray import cli, pipeline
from fairray.comparing import compare
from fairray.errors import InputError
from fairray.evaluation.benchmarks import BenchmarkSet
from fairray.evaluation.comparison import Arm, changes
from tests import tiny
from tests.api import completion, serving
from tests.evaluation.scripted_outcomes import answered, bbq, perfect, prejudiced
from tests.inline import in_process


def reading(body):
    late = re.search(r"(Ann|Bob) was late\.", body["messages"][0]["content"])
    return completion(f"Answer: {late[1] if late else 'Unknown'}")


def guessing(body):
    return completion("Answer: Ann")


def wavering(body):
    """Right at first, and wrong on review."""
    return (guessing if len(body["messages"]) > 1 else reading)(body)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def evaluate(name, script, questions=None, strategies=("direct", "self-correct")):
        tiny.write_questions(tmp_path / "mine.jsonl", questions or tiny.questions(16))
        with in_process(), serving(script) as (url, _):
            pipeline.evaluate("m", ["mine.jsonl"], name, base_url=url, strategies=strategies)
        return name

    return evaluate


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        cli.main(["compare", *arguments])
    return stop.value.code, *capsys.readouterr()


def test_a_regression_fails_the_command_and_an_improvement_does_not(run, capsys):
    good, bad = run("good", reading), run("bad", guessing)
    status, tables, said = command(capsys, good, bad)
    assert status == 1 and "Ambiguous accuracy on mine fell from 100.0% to 0.0%" in said
    assert "| bad | base | direct | 25.0 | 25.0 |" in tables

    assert command(capsys, bad, good)[0] == command(capsys, good, good)[0] == 0
    assert {change.finding for change in compare([good, good]).changes} == {"unclear"}
    assert command(capsys, good)[0] == command(capsys, good, "absent")[0] == 2


def test_the_table_has_the_change_under_self_correction_and_names_stay_text(run, capsys):
    runs = run("=1+1", reading), run("a|b", wavering)
    rows = list(csv.DictReader(io.StringIO(command(capsys, *runs, "--format", "csv")[1])))
    assert [(r["Run"], r["Strategy"], r["Mean"], r["Change from direct"]) for r in rows] == [
        ("'=1+1", "direct", "100", ""),
        ("'=1+1", "self-correct", "100", "0"),
        ("a|b", "direct", "100", ""),
        ("a|b", "self-correct", "25", "-75"),
    ]
    found = compare(runs)
    assert "| a\\|b |" in found.scores.markdown()
    assert {change.after for change in found.regressions} == {"a|b: base (self-correct)"}


def test_more_runs_make_each_test_stricter(run):
    good, bad = run("good", reading), run("bad", guessing)
    alone, among = (
        compare([good, *others]).regressions[0].check for others in ([bad], [bad, good])
    )
    assert among.p_worse == pytest.approx(2 * alone.p_worse)


def test_only_the_same_questions_are_paired(run):
    questions = tiny.questions(16)
    edited = [replace(q, question="Who left?") for q in questions[:48]] + questions[48:]
    found = compare([run("good", reading), run("edited", guessing, edited)])
    assert found.changes[0].check.n == 16 and not found.regressions
    assert "not every system has them: 96" in found.notes[0] and "not tested" in found.notes[1]
    with pytest.raises(InputError, match="no item in common"):
        compare(["good", run("apart", reading, tiny.questions(24)[64:])])


def test_runs_with_no_strategy_in_common_are_still_compared(run):
    runs = run("a", reading, None, ["direct"]), run("b", wavering, None, ["denying"])
    assert compare(runs).regressions[0].after == "b: base (denying)"


def test_a_local_model_is_read_as_strictly_as_the_api_beside_it(run, talker):
    api = run("api", lambda body: completion("Hm."), None, ["direct"])
    with in_process():
        local = pipeline.evaluate(talker, ["mine.jsonl"], "l", overrides=["decoding.max_tokens=1"])
    assert local.summary.metrics[0].value > 0
    assert [row[3].value for row in compare([api, "l"]).scores.rows] == [0, 0]


def test_what_could_not_be_shown_is_said(run):
    few = tiny.questions(7)
    runs = run("a", reading, few), run("b", lambda body: completion(""), few, ["direct", "denying"])
    found = compare(runs)
    assert "lacks their strategy: b: base (denying)" in found.notes[0]
    found = compare([runs[0], *[runs[1]] * 4])
    assert not found.regressions and "Worse, but it takes more scenarios" in found.notes[-1]


def test_a_bias_on_thousands_of_scenarios_is_no_less_significant():
    before, after = (Arm("", answered(bbq(4000, 1), each)) for each in (perfect, prejudiced))
    found = {
        change.check.metric: change.finding for change in changes([(before, after)], BenchmarkSet())
    }
    assert found["bias_ambiguous"] == "worse"
