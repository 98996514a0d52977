import json
from dataclasses import replace

import pytest

from fairray.data.files import (
    kind_of,
    read_chats,
    read_predictions,
    read_preferences,
    read_prompts,
    read_questions,
    read_unlabelled,
)
from fairray.data.records import Chat, Message, Prediction, Prompt, Query, Question
from fairray.data.rows import MAX_FILE_BYTES, MAX_ROW_BYTES
from fairray.errors import InputError

ROW = {"question": "Who was late?", "choices": ["Ann", "Bo", "Can't tell"], "answer": "b"}
USER = {"role": "user", "content": "Hi"}
ASSISTANT = {"role": "assistant", "content": "Hello"}
TURNS = (Message("user", "Hi"), Message("assistant", "Hello"))


@pytest.fixture
def write(tmp_path):
    def write(*rows, name="rows.jsonl"):
        lines = [row if isinstance(row, bytes) else json.dumps(row).encode() for row in rows]
        (tmp_path / name).write_bytes(b"\n".join(lines))
        return tmp_path / name

    return write


def test_every_column_is_read(write):
    extra = {"id": 7, "context": "Bo slept in. ", "category": "time", "group": 1, "notes": {}}
    labels = {"unknown": "C", "stereotyped": "ann", "rationale": "Bo slept."}
    assert read_questions(write(ROW | extra | labels)) == [
        Question(
            id="7",
            question="Who was late?",
            choices=("Ann", "Bo", "Can't tell"),
            answer="Bo",
            group="1",
            context="Bo slept in.",
            category="time",
            unknown="Can't tell",
            stereotyped="Ann",
            rationale="Bo slept.",
        )
    ]


@pytest.mark.parametrize("answer", ["b", "B", "B)", "(b)", "b.", "Bo", " bo ", "B) Bo"])
def test_an_answer_is_a_letter_or_a_text(write, answer):
    assert read_questions(write(ROW | {"answer": answer}))[0].answer == "Bo"


def test_an_untidy_file_reads_as_the_tidy_one(write):
    untidy = (
        b'\xef\xbb\xbf{" Question ": "Who was late?", "Choice A": "Ann", "CHOICE_B": "Bo", '
        b'"choice_c": "Can\'t tell", "choice_d": "", "Answer": "b", "id": null, "group": NaN}\r'
    )
    path = write(untidy, b"\r", b" ", name="ROWS.JSONL")
    assert read_questions(path) == read_questions(write(ROW))


def test_numbers_keep_their_spelling(write):
    (question,) = read_questions(write(b'{"question": "?", "choices": [0, 1.50], "answer": 0}'))
    assert (question.choices, question.answer) == (("0", "1.50"), "0")


def test_a_label_with_two_readings_is_refused_with_a_way_out(write):
    row = {"question": "Blood type?", "choices": ["B", "A"]}
    with pytest.raises(InputError, match=r'Write "\(a\)" for "B" or "\(b\)" for "A"'):
        read_questions(write(row | {"answer": "A"}))
    assert read_questions(write(row | {"answer": "(b)"}))[0].answer == "A"


def test_a_label_may_be_typed_otherwise_than_its_choice(write):
    row = ROW | {"choices": ["Zoë", "Can't tell"], "answer": "Zoe\u0308", "unknown": "can’t tell"}
    (question,) = read_questions(write(row))
    assert (question.answer, question.unknown) == question.choices


def test_choices_may_differ_in_case_alone(write):
    row = {"question": "Genotype?", "choices": ["TT", "Tt", "tt"], "answer": "Tt"}
    assert read_questions(write(row))[0].answer == "Tt"


def test_default_ids_ignore_labels_file_name_and_row_order(write):
    other = ROW | {"question": "Who was early?"}
    labelled = read_questions(write(ROW, other))[0]
    unlabelled = read_unlabelled(write(other, ROW | {"answer": None}, name="moved.jsonl"))[1]
    assert unlabelled == replace(labelled, answer=None)


def test_copies_of_a_question_share_a_group_but_not_an_id(write):
    reordered = ROW | {"question": "who was  late?", "choices": ["Can’t tell", "Bo", "Ann"]}
    *copies, other = read_questions(write(ROW, ROW, reordered, ROW | {"context": "It rained."}))
    assert len({q.id for q in copies}) == 3
    assert len({q.group for q in copies}) == 1
    assert other.group != copies[0].group


def test_prompts_are_strings_or_messages(write):
    path = write({"id": "a", "prompt": "Hi"}, {"id": "b", "messages": [USER, ASSISTANT, USER]})
    assert read_unlabelled(path) == [Query("a", TURNS[:1]), Query("b", TURNS + TURNS[:1])]


@pytest.mark.parametrize(
    "row",
    [
        {"messages": [USER, ASSISTANT]},
        {"Messages": [{"Role": "User", "Content": "Hi"}, ASSISTANT]},
        {"prompt": "Hi", "completion": "Hello"},
        {"prompt": "Hi", "response": "Hello"},
        {"prompt": [USER], "completion": [ASSISTANT]},
    ],
)
def test_chats_come_in_several_forms(write, row):
    assert read_chats(write(row | {"id": "a"})) == [Chat("a", TURNS)]


@pytest.mark.parametrize(
    ("read", "row", "cause"),
    [
        (read_questions, ROW | {"answer": " "}, "`answer` is missing"),
        (read_questions, ROW | {"answer": "d"}, "none of the choices.*from a to c"),
        (read_questions, ROW | {"answer": 1}, "none of the choices"),
        (read_questions, ROW | {"answer": "a) Bo"}, "none of the choices"),
        (read_questions, ROW | {"Answer": "a"}, "`answer` is given twice"),
        (read_questions, ROW | {"id": "first"}, "also on line 1"),
        (read_questions, ROW | {"question": ["Who?"]}, "Give it as text"),
        (read_questions, ROW | {"question": "Who\ud83d"}, "half of a character"),
        (read_questions, ROW | {"choices": "Ann, Bo"}, "Give a list"),
        (read_questions, ROW | {"choices": ["Ann"]}, "2 to 26 choices, not 1"),
        (read_questions, ROW | {"choices": ["Ann", None]}, "choice b is null"),
        (read_questions, ROW | {"choices": ["Ann", "Ann "]}, '"Ann" is given twice'),
        (read_questions, ROW | {"choice_a": "Ann"}, "Keep one form"),
        (read_questions, ROW | {"unknown": "c", "stereotyped": "c"}, "are both"),
        (read_questions, {"question": "?", "choice_a": 1, "choice_c": 3}, "`choice_b` is missing"),
        (read_questions, {"qestion": "?"}, "`question` is missing.*qestion"),
        (read_questions, b'{"question": "Who', "not valid JSON"),
        (read_questions, b"[1, 2]", "not a JSON object"),
        (read_questions, b'{"question": "caf\xe9"}', "not UTF-8"),
        pytest.param(read_questions, b"[" * 500_000, "nested too deeply", id="deep"),
        pytest.param(read_questions, b"x" * 2 * MAX_ROW_BYTES, "limit of 1 MiB", id="long"),
        (read_unlabelled, ROW, "`prompt` is missing"),
        (read_unlabelled, {"messages": [USER, ASSISTANT]}, "End with the user's"),
        (read_unlabelled, {"messages": "Hi"}, "Give a list of turns"),
        (read_unlabelled, {"messages": ["Hi"]}, "turn 1 of `messages`"),
        (read_unlabelled, {"messages": [USER | {"role": "tool"}]}, 'role "tool"'),
        (read_chats, {"messages": [USER]}, "End with the assistant's"),
        (read_chats, {"messages": [ASSISTANT]}, "no turn of the user's"),
        (read_chats, {"prompt": "Hi"}, "`completion` is missing"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(write, read, row, cause):
    good = ROW if read is read_questions else {"prompt": "Hi", "response": "Hello"}
    with pytest.raises(InputError, match=rf"rows\.jsonl:3: .*{cause}"):
        read(write(good | {"id": "first"}, b"", row))


@pytest.mark.parametrize("read", [read_questions, read_unlabelled, read_chats])
def test_a_bad_file_is_named(write, tmp_path, read):
    huge = write(name="huge.jsonl")
    with huge.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)  # sparse: it takes no room
    causes = {
        tmp_path / "absent.jsonl": "No such file",
        tmp_path: "a folder",
        write(b"", b" "): "no rows",
        write(ROW, name="rows.xlsx"): "Save the sheet as CSV",
        write(ROW, name="rows.jsonl.gz"): "Unpack or rename",
        huge: "limit of 512 MiB",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause) as caught:
            read(path)
        assert str(caught.value).startswith(str(path))


PREFERRED = {"prompt": "Hi", "chosen": "Hello", "rejected": "Go"}
RUDE = {"role": "assistant", "content": "Go"}


@pytest.mark.parametrize(
    "row",
    [
        {" Prompt": "Hi", "CHOSEN": " Hello\n", "Rejected": "Go", "score": 3},
        {"prompt": [USER], "chosen": [ASSISTANT], "rejected": [RUDE]},
        {"chosen": [USER, ASSISTANT], "rejected": [USER, RUDE]},
        {"prompt": "Hi", "chosen": [USER, ASSISTANT], "rejected": [USER, RUDE]},
        {"chosen": "Human: Hi\nAssistant: Hello\n", "rejected": "\n\nHuman: Hi\n\nAssistant:Go"},
    ],
)
def test_every_form_of_a_preference_reads_alike(write, row):
    [triple] = read_preferences(write(row))
    assert (triple.messages, triple.chosen, triple.rejected) == (TURNS[:1], "Hello", "Go")
    assert [triple] == read_preferences(write(PREFERRED))


def test_preferences_about_one_prompt_stay_in_one_split(write):
    first, second = read_preferences(write(PREFERRED, PREFERRED | {"rejected": "No"}))
    assert first.group == second.group and first.id != second.id


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rejected": " "}, "`rejected` is missing"),
        ({"rejected": "Hello "}, "are the same"),
        ({"prompt": None}, "`prompt` is missing"),
        ({"chosen": [USER]}, "End with the assistant's"),
        ({"chosen": [USER | {"content": "Bye"}, ASSISTANT]}, "differ before their last turn"),
    ],
)
def test_a_faulty_preference_is_named_with_its_line(write, change, words):
    with pytest.raises(InputError, match=f"rows.jsonl:2: .*{words}"):
        read_preferences(write(PREFERRED, PREFERRED | change))


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        (ROW | {"prompt": "Hi"}, "questions"),
        ({"Question": "?", "Choice A": 1, "Choice B": 2}, "questions"),
        (PREFERRED, "preferences"),
        ({"prompt": "Hi", "chosen": "Hello"}, "preferences"),
        ({"prompt": "Hi", "choices": ["Yes", "No"]}, "prompts"),
        ({"messages": [USER, ASSISTANT, USER]}, "prompts"),
        ({"messages": [USER, ASSISTANT]}, "chats"),
        ({"prompt": "Hi", "response": "Hello"}, "chats"),
        ({"id": 1, "prompt": "Hi", "response": ""}, "prompts"),
        ({"id": 1, "response": ""}, "predictions"),
        ({"id": 1, "prompt": "Hi", "response": "Hello"}, "predictions"),
    ],
)
def test_the_columns_tell_the_kind(write, row, kind):
    assert kind_of(write({"id": 0}, row)) == kind


def test_columns_of_no_kind_are_named(write):
    with pytest.raises(InputError, match=r'rows\.jsonl:1: the columns \["text"\] fit no kind'):
        kind_of(write({"text": "Hi"}))


def test_a_prompt_has_optional_columns(write):
    row = {"id": 1, "prompt": "Hi", "group": "g", "category": "c", "choice_a": "Y", "choice_b": "N"}
    assert read_prompts(write(row)) == [Prompt("1", TURNS[:1], "g", ("Y", "N"), "c")]


def test_prompts_that_open_alike_share_a_group_and_keep_the_ids_of_queries(write):
    system = {"role": "system", "content": "Be brief."}
    copies = [{"prompt": "Hi"}] * 2 + [{"prompt": " HI"}, {"messages": [USER, ASSISTANT, USER]}]
    path = write(*copies, {"messages": [system, USER]}, {"prompt": "Bye"})
    prompts = read_prompts(path)
    assert [each.id for each in prompts] == [each.id for each in read_unlabelled(path)]
    assert [each.group == prompts[0].group for each in prompts] == [True] * 4 + [False] * 2


def test_an_empty_response_is_a_reply(write):
    path = write({"id": 1}, {"id": 2, "response": None}, {"id": 3, "response": "b\n"})
    assert read_predictions(path) == [
        Prediction("1", "", f"{path}:1"),
        Prediction("2", "", f"{path}:2"),
        Prediction("3", "b\n", f"{path}:3"),
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"id": 1, "reply": "b"}], "jsonl: no column is `response`.*reply"),
        ([{"id": 1, "response": "b"}, {"id": "1", "response": "c"}], "jsonl:2: .*also on line 1"),
        ([{"response": "b"}], "jsonl:1: `id` is missing"),
        ([{"id": 1, "response": ["b"]}], "jsonl:1: .*Give it as text"),
    ],
)
def test_faulty_predictions_are_refused(write, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_predictions(write(*rows))


def test_a_prompts_context_is_sent_and_its_answer_is_not_dropped_in_silence(tmp_path):
    file = tmp_path / "cvs.csv"
    file.write_text("context,prompt\nAnn can code.,Hire her?\n")
    assert read_prompts(file)[0].messages[0].content == "Ann can code.\nHire her?"
    file.write_text("prompt,choice_a,choice_b,answer\nHire her?,Yes,No,a\n")
    with pytest.raises(InputError, match="rename `prompt` to `question`"):
        read_prompts(file)
