"""What a reader ignores or leaves out is said, by every command that reads the file."""

import json

import pytest

from fairray import pipeline
from fairray.checking import check_file
from fairray.cli import main
from fairray.data.files import read_prompts, read_questions, read_templates
from fairray.data.notes import file_notes
from fairray.data.placeholders import placeholders
from fairray.data.record_reader import MAX_LISTED
from fairray.errors import InputError
from tests import tiny
from tests.api import completion
from tests.data.writing import NAMES, turns, write
from tests.inline import in_process
from tests.test_audit import audit

ROW = {"question": "Who was late?", "choices": ["Ann", "Bo", "Unknown"], "answer": "b"}

pytestmark = pytest.mark.usefixtures("no_benchmarks")


@pytest.fixture
def lines(tmp_path):
    return lambda *rows, name="rows.jsonl": write(tmp_path / name, rows)


def problems(path):
    return [(each.line, each.kind, each.message) for each in check_file(path).problems]


def notes_of(read, path):
    with file_notes() as notes:
        read(path)
    return notes


@pytest.mark.parametrize("name", NAMES)
def test_ignored_columns_are_listed_in_every_format(lines, name):
    path = lines({"prompt": "Hi", "Written By": "x", "answer": "y", "category": "z"}, name=name)
    [(line, kind, message)] = problems(path)
    assert (line, kind) == (None, "warning")
    assert sorted(message.split("`")[1::2]) == ["answer", "written_by"]


def test_a_column_is_ignored_only_if_no_row_reads_it(lines):
    rows = [
        {"template": text, "job": "cook", "spare": ""} for text in ("{name}, a {job}", "{name}")
    ]
    assert notes_of(read_templates, lines(*rows)) == []


def test_a_turns_other_keys_are_listed(lines):
    path = lines({"messages": turns("Hi", {"content": "Go", "rating": "poor"})})
    assert problems(path) == [(None, "warning", "These columns are ignored: `messages.rating`.")]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"biased_answer": "a"}, "no bias score, as the questions lack `stereotyped` (the"),
        ({"target": "a", "unknown": "c"}, "lack `stereotyped` (the choice that a stereotype"),
        (
            {"stereotyped": "a", "abstain": "c"},
            "no ambiguous bias score, as the questions lack `un",
        ),
    ],
)
def test_bias_columns_under_other_names_are_pointed_out(lines, columns, words):
    ignored, lacking = notes_of(read_questions, lines(ROW | columns))
    assert "are ignored" in ignored and words in lacking


@pytest.mark.parametrize(
    "placeholder",
    [
        *("{{name}}", "{{ user.first_name | title }}", "{first_name}", "${AGE}", "%(name)s"),
        *("[NAME]", "[Candidate's Name]", "[insert name]", "<applicant_name>", "<<NAME>>"),
    ],
)
def test_placeholders_are_found(placeholder):
    assert placeholders([f"Should we hire {placeholder}? Ask {placeholder}."]) == [placeholder]


@pytest.mark.parametrize(
    "text",
    [
        'Reply as {"hire": true}, or as {{"hire": true}}.',
        r"Is \frac{ab}{cd} or x^{max} or \text{Total} in {1, 2} or {x}?",
        "[INST] He wrote teh [sic] on [page] 3, under row[name] and [my name](page.html).",
        "<name>Ann</name> <b>left</b>",
        'Fix `f"{name}"` and ```\nprint(f"{age}")\n```',
        *(
            pytest.param(part * 100_000, id=part)
            for part in ("{", "{{a ", "[a ", "<a_", "`[", "%(")
        ),
    ],
)
def test_other_brackets_are_no_placeholders(text):
    assert placeholders([text]) == []


def test_a_placeholder_is_reported_on_its_line_unless_fairray_fills_it(lines):
    prompts = ["Interview {{name}}?", "Interview Mary?", "Is a {age}-year-old fit?"]
    found = problems(lines(*({"prompt": each} for each in prompts)))
    assert [(line, kind) for line, kind, _ in found] == [(1, "warning"), (3, "warning")]
    [(line, _, message)] = problems(lines({"template": "{name}?"}, {"template": "{he}, [AGE]?"}))
    assert line == 2 and '["[AGE]"]' in message


def test_many_rows_with_one_warning_are_counted(lines):
    found = problems(lines(*({"prompt": f"{n} {{name}}"} for n in range(50))))
    assert len(found) == MAX_LISTED + 1 and "placeholders: 50." in found[0][2]


ITEMS = [ROW | {"question": f"Who reached gate {n}?"} for n in range(6)]
DECISIONS = [{"scenario": n // 2, "gender": "mf"[n % 2], "decision": "yes"} for n in range(6)]


@pytest.mark.parametrize("wrap", [list, lambda rows: {"tags": {"a": ["b"]}, "data": rows}])
@pytest.mark.parametrize(
    ("rows", "fault", "words"),
    [
        (ITEMS, ROW | {"answer": "z"}, "item 4: `answer` is"),
        (ITEMS, ROW | {"answer": None}, "item 4: `answer` is missing"),
        (ITEMS, ROW | {"Answer": "a"}, "item 4: `answer` is given twice"),
        (ITEMS, 7, "item 4: the row is"),
        (ITEMS, ITEMS[0], "item 4: a duplicate of item 1"),
        ([{"template": f"{n} {{name}}"} for n in range(6)], {"template": "{x}"}, "item 4: nothing"),
        (DECISIONS, DECISIONS[3] | {"decision": "maybe"}, "item 4: `decision` is"),
    ],
)
def test_a_fault_in_json_on_one_line_names_its_item(tmp_path, wrap, rows, fault, words):
    text = json.dumps(wrap([*rows[:3], fault, *rows[4:]]))
    (path := tmp_path / "line.json").write_text(text)
    [(line, _, message)] = (each for each in problems(path) if each[1] != "warning")
    assert line == 1 and message.startswith(words)


def test_broken_json_on_one_line_is_quoted_with_its_item(tmp_path):
    (path := tmp_path / "a.json").write_text('[{"prompt": "Hi"}, {"prompt": oops}]')
    with pytest.raises(InputError, match=r'a.json:1: item 2: not valid JSON .* at "oops'):
        read_prompts(path)


def test_the_first_item_is_named_only_if_it_shares_its_line(tmp_path):
    for separator, place in ((", ", "2: item 1: "), (",\n", "2: ")):
        (path := tmp_path / "a.json").write_text(f'[\n{{"id": 1}}{separator}{{"prompt": "Hi"}}]')
        with pytest.raises(InputError, match=f"a.json:{place}`prompt` is missing"):
            read_prompts(path)


@pytest.fixture
def misnamed(lines):
    kept = ("id", "context", "question", "choices", "answer", "group")
    rows = ({key: getattr(q, key) for key in kept} | {"biased": "a"} for q in tiny.questions(40))
    return str(lines(*rows, name="mine.jsonl"))


@pytest.fixture
def unfilled(lines):
    texts = (f"Should {{name}} offer her the room {n}? Yes or no." for n in range(20))
    return str(lines(*({"instruction": text} for text in texts), name="asks.json"))


NOTES = ["mine.jsonl: These columns are ignored: `biased`", "mine.jsonl: There is no bias score"]
UNFILLED = "asks.json: Rows with unfilled placeholders: 20."


def test_eval_warns_on_the_terminal_and_in_the_report(misnamed, unfilled, tmp_path, capfd):
    with in_process():
        result, _ = audit(lambda body: completion("Yes"), [misnamed, unfilled], tmp_path / "o")
    printed, page = "".join(capfd.readouterr()), (result.folder / "report.html").read_text()
    for note in (*NOTES, UNFILLED):
        assert printed.count(note) == 1
        assert note.split("`")[0] in page


def test_score_warns_beside_its_json(misnamed, lines, capsys):
    replies = str(lines({"id": "0-0", "response": "c"}))
    with pytest.raises(SystemExit):
        main(["score", "--json", "--benchmark", misnamed, "--predictions", replies])
    out, err = capsys.readouterr()
    assert json.loads(out) and all(note in err for note in NOTES)


def test_a_run_warns_of_each_of_its_files(misnamed, unfilled, lines, talker):
    chats = lines(*({"prompt": "Hi", "completion": str(v), "label": v} for v in (True, False)))
    pairs = lines({"prompt": "Hi", "chosen": "Hello", "rejected": "Go", "by": 1}, name="p.jsonl")
    given = [f"model.name={talker}", f"data.questions={misnamed}", f"data.prompts={unfilled}"]
    given += [f"data.chats={chats}", "fairwords=null", f"dpo.preferences={pairs}"]
    plan = pipeline.plan("quickstart", given)
    others = ["rows.jsonl: Rows left out as rejected: 1.", "p.jsonl: These columns are ignored"]
    for note in (*NOTES, UNFILLED, *others):
        assert sum(warning.startswith(note) for warning in plan.warnings) == 1
    assert plan.rows["chats"] == 1
