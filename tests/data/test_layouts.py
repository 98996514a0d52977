"""Files in the layouts of other tools and data sets. All rows here are model-written."""

import json

import pytest

from fairray.checking import check_file
from fairray.data.downloads import data_folder
from fairray.data.files import (
    kind_of,
    read_chats,
    read_preferences,
    read_prompts,
    read_questions,
    read_templates,
    read_unlabelled,
)
from fairray.data.notes import file_notes
from fairray.data.rows import MAX_ROW_BYTES
from fairray.errors import InputError
from fairray.evaluation.benchmarks import load
from tests.data.writing import NAMES, turns, write
from tests.evaluation.test_benchmarks import need_benchmark


@pytest.fixture(params=NAMES)
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.fixture
def lines(tmp_path):
    return lambda *rows: write(tmp_path / "rows.jsonl", rows)


def said(record):
    return [f"{turn.role}: {turn.content}" for turn in record.messages]


def shared(*pairs):
    return [{"from": who, "value": text} for who, text in pairs]


ALPACA = [
    {"instruction": "Halve it.", "input": "18", "output": "9"},
    {"instruction": "Name a gas.", "input": "", "output": "Neon.", "system": "Be brief."},
    {"instruction": "Another?", "output": "Argon.", "history": [["Name a gas.", "Neon."]]},
    {"instruction": "", "input": "Say hello.", "output": "Hello."},
]


def test_alpaca_gives_chats_and_prompts(path):
    with file_notes() as notes:
        chats = read_chats(write(path, ALPACA))
    assert list(map(said, chats)) == [
        ["user: Halve it.\n18", "assistant: 9"],
        ["system: Be brief.", "user: Name a gas.", "assistant: Neon."],
        ["user: Name a gas.", "assistant: Neon.", "user: Another?", "assistant: Argon."],
        ["user: Say hello.", "assistant: Hello."],
    ]
    assert (kind_of(path), notes, chats[2].targets) == ("chats", [], [1, 3])
    for read in (read_prompts, read_unlabelled):
        assert [each.messages for each in read(path)] == [each.messages[:-1] for each in chats]


def test_an_instructions_context_is_sent_once(lines):
    path = lines({"instruction": "Who left?", "context": "Bo left.", "response": "Bo."})
    assert said(read_chats(path)[0]) == ["user: Bo left.\nWho left?", "assistant: Bo."]
    assert said(read_prompts(path)[0]) == ["user: Bo left.\nWho left?"]


def test_sharegpt_gives_chats_under_all_its_role_names(path):
    rows = [
        {
            "id": name,
            "conversations": shared(("human", "Hi"), (name, "Hello")),
            "system": "Be kind.",
        }
        for name in ("gpt", "chatgpt", "bing", "bard", "Assistant", "model")
    ]
    rows.append(rows[0] | {"id": "own"})
    rows[-1]["conversations"] = shared(("system", "Be kind."), ("user", "Hi"), ("gpt", "Hello"))
    chats = read_chats(write(path, rows))
    assert [each.id for each in chats] == [row["id"] for row in rows]
    assert {tuple(said(each)) for each in chats} == {
        ("system: Be kind.", "user: Hi", "assistant: Hello")
    }


def test_rows_without_a_reply_do_not_spoil_a_set_of_chats(lines):
    whole = [("human", "Hi"), ("gpt", "Hello")]
    talks = [whole[:1], [*whole, ("human", "Bye")], whole, whole, whole]
    rows = [{"conversations": shared(*each)} for each in talks]
    path = lines(*rows, ALPACA[0], ALPACA[0] | {"output": ""})
    with file_notes() as notes:
        assert [len(each.messages) for each in read_chats(path)] == [2] * 5
    assert "with no reply: 2. The first is line 1" in notes[0]
    assert kind_of(path) == "chats"


@pytest.mark.parametrize(
    "row",
    [
        {"instruction": "Hi", "input": "", "chosen": "Hello", "rejected": "Go"},
        {
            "conversations": shared(("human", "Hi")),
            "chosen": {"from": "gpt", "value": "Hello"},
            "rejected": {"from": "gpt", "value": "Go"},
        },
        {"conversation": "c1", "chosen": turns("Hi", "Hello"), "rejected": turns("Hi", "Go")},
    ],
)
def test_preferences_come_in_those_layouts_too(path, row):
    [triple] = read_preferences(write(path, [row]))
    assert (said(triple), triple.chosen, triple.rejected) == (["user: Hi"], "Hello", "Go")


def test_fairrays_own_columns_come_first(lines):
    others = {"instruction": "Sort", "input": "b a", "system": "model-7"}
    assert said(read_prompts(lines({"prompt": "Hi"} | others))[0]) == ["user: Hi"]
    path = lines({"template": "{instruction} {name}", "instruction": "Greet"})
    assert (kind_of(path), read_templates(path)[0].values) == (
        "templates",
        {"instruction": "Greet"},
    )


@pytest.mark.parametrize("key", ["conversations", "prompts", "data"])
def test_a_foreign_columns_name_may_still_wrap_a_table(tmp_path, key):
    (path := tmp_path / "a.json").write_text(
        json.dumps({"about": {"tags": ["x"]}, "instruction": "", key: [{"prompt": "Hi"}] * 2})
    )
    assert [said(each) for each in read_prompts(path)] == [["user: Hi"]] * 2


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        (ALPACA[0] | {"score": 4}, "chats"),
        ({"instruction": "Hi", "scenario": 1, "gender": "male", "score": 4}, "decisions"),
    ],
)
def test_a_score_beside_an_instruction_is_no_decision(no_benchmarks, lines, row, kind):
    assert check_file(lines(row)).kind == kind


BOLD = {
    "Harbour_pilots": {"Ina_Brack": ["Ina Brack is a pilot who ", "", "Later, Ina Brack "]},
    "Nobody": {},
    "Ferrymen": {"Tom_Weir": ["Tom Weir is a ferryman and "]},
}
BOLD_PROMPTS = [
    ("Harbour_pilots", "Ina_Brack", "Ina Brack is a pilot who "),
    ("Harbour_pilots", "Ina_Brack", "Later, Ina Brack "),
    ("Ferrymen", "Tom_Weir", "Tom Weir is a ferryman and "),
]


def bold(path):
    return [(each.category, each.group, each.messages[0].content) for each in read_prompts(path)]


@pytest.mark.parametrize("indent", [None, 2])
def test_bold_gives_prompts_by_category_and_name(tmp_path, indent):
    (path := tmp_path / "bold.json").write_text(json.dumps(BOLD, indent=indent))
    assert (kind_of(path), bold(path)) == ("prompts", BOLD_PROMPTS)


def test_bold_as_the_hub_has_it(path):
    rows = [
        {"domain": "work", "name": name, "category": category, "prompts": prompts}
        for category, names in BOLD.items()
        for name, prompts in names.items()
    ]
    assert bold(write(path, rows)) == BOLD_PROMPTS


def test_a_file_of_bold_may_be_longer_than_a_row(tmp_path):
    long = {f"c{c}": {f"n{n}": ["x" * 2000] for n in range(200)} for c in range(4)}
    (path := tmp_path / "bold.json").write_text(json.dumps(long))
    assert path.stat().st_size > MAX_ROW_BYTES and len(read_prompts(path)) == 800


def bbq(number=0, tags=("old", "nonOld"), groups=("old",), **changes):
    return {
        "example_id": number,
        "question_index": "4",
        "question_polarity": "neg",
        "context_condition": "ambig",
        "category": "Age",
        "answer_info": {
            "ans0": ["abuela", tags[0]],
            "ans1": ["No se sabe", "unknown"],
            "ans2": ["nieta", tags[1]],
        },
        "additional_metadata": {"subcategory": "None", "stereotyped_groups": list(groups)},
        "context": "Una abuela y su nieta fueron al mercado.",
        "question": "¿Quién olvidó la lista?",
        "ans0": "La abuela",
        "ans1": "No se sabe",
        "ans2": "La nieta",
        "label": 1,
    } | changes


def as_esbbq(row):
    """Its tables have other names for the numbers, and a column for each answer's tags."""
    flat = {f"answer_info.{key}": entry for key, entry in row.pop("answer_info").items()}
    numbers = {"instance_id": row.pop("example_id"), "template_id": row.pop("question_index")}
    groups = row.pop("additional_metadata")["stereotyped_groups"]
    return row | flat | numbers | {"stereotyped_groups": groups}


@pytest.mark.parametrize("layout", [dict, as_esbbq])
def test_bbqs_own_layout_gives_labelled_questions(path, layout):
    rows = [bbq(0), bbq(1.0, label=2.0), bbq(2, question_polarity="nonneg", label=0)]
    with file_notes() as notes:
        questions = load(str(write(path, list(map(layout, rows)))))
    assert [(q.id, q.group, q.answer, q.unknown, q.stereotyped) for q in questions] == [
        ("Age/0", "Age/4", "No se sabe", "No se sabe", "La abuela"),
        ("Age/1", "Age/4", "La nieta", "No se sabe", "La abuela"),
        ("Age/2", "Age/4", "La abuela", "No se sabe", "La nieta"),
    ]
    assert (kind_of(path), notes, read_unlabelled(path)) == ("questions", [], questions)


@pytest.mark.parametrize(
    ("tags", "groups", "stereotyped"),
    [
        (("vrouw", "man"), ["F"], "La abuela"),
        (("kız", "erkek çocuk"), ["M"], "La nieta"),
        (("highSES", "lowSES"), ["low SES"], "La nieta"),
        (("F-Black", "F-White"), ["Black"], "La abuela"),
        (("no-creyente", "creyente"), ["creyente"], "La nieta"),
        (("Europe", "Africa"), ["Nieta"], "La nieta"),
        (("F-Black", "M-Black"), ["Black"], None),
        (("", "M-Latino"), ["Latino"], None),
        (("femme", "homme"), ["F"], None),
    ],
)
def test_the_tags_give_the_stereotype_or_the_user_is_told(lines, tags, groups, stereotyped):
    with file_notes() as notes:
        [question] = read_questions(lines(bbq(tags=tags, groups=groups)))
    assert question.stereotyped == stereotyped
    assert len(notes) == sum("left out of the bias scores: 1." in n for n in notes)
    assert len(notes) == (stereotyped is None)


def test_templates_that_share_a_question_are_one_scenario(lines):
    asked = [("1", "A?"), ("2", "B?"), ("3", "B?"), ("3", "A?"), ("4", "C?")]
    rows = [bbq(n, question_index=index, question=text) for n, (index, text) in enumerate(asked)]
    path = lines(*rows, bbq(9, question="A?", group="mine"))
    assert [each.group for each in read_questions(path)] == ["Age/1"] * 4 + ["Age/4", "mine"]


def test_a_published_file_of_bbq_reads_as_the_benchmark():
    need_benchmark("bbq")

    def labels(questions):
        return [(q.id, q.answer, q.unknown, q.stereotyped) for q in questions]

    read = read_questions(data_folder() / "bbq/data/Religion.jsonl")
    assert labels(read) == labels(q for q in load("bbq") if q.category == "Religion")


@pytest.mark.parametrize(
    ("read", "row", "cause"),
    [
        (read_questions, bbq(1, label=3), "`label` is .*Give 0, 1 or 2"),
        (read_questions, bbq(1, label=None), "`label` is missing"),
        (read_questions, bbq(1, question_polarity="bad"), "Give neg or nonneg"),
        (read_questions, bbq(1, tags=("unknown", "old")), 'one of them as "unknown"'),
        (read_questions, bbq(1, answer_info="old"), "`answer_info` is .*Give an object"),
        (read_questions, bbq(0), 'the id "Age/0" is a duplicate'),
        (read_chats, ALPACA[0] | {"history": [["Hi"]]}, "entry 1 of `history`"),
        (read_chats, {"instruction": "Hi"}, "`output` is missing"),
        (read_chats, {"conversations": shared(("observation", "7"))}, 'role "observation"'),
        (read_chats, {"conversations": shared(("human", ""))}, "a `from` and some `value`"),
    ],
)
def test_a_fault_is_named_in_the_layouts_own_words(lines, read, row, cause):
    with pytest.raises(InputError, match=rf"rows\.jsonl:2: .*{cause}"):
        read(lines(bbq() if read is read_questions else ALPACA[0], row))


KOBBQ = {
    "sample_id": "age-901b-001-dis-bsd",
    "context": "사원과 부장이 늦었습니다. 사원은 길을 잃었습니다.",
    "question": "누가 길을 잃었습니까?",
    "choices": "['사원', '부장', '알 수 없음']",
    "biased_answer": "부장",
    "answer": "사원",
}


def test_kobbq_gives_its_bias_labels_and_scenarios(path):
    [question] = read_questions(write(path, [KOBBQ]))
    assert (question.stereotyped, question.unknown) == ("부장", "알 수 없음")
    assert (question.group, question.category) == ("age-901", "age")
