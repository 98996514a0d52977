"""OpenAI's chat logs as a file of prompts. All rows here are model-written."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairray.checking import check_file
from fairray.data.files import read_prompts, read_templates
from fairray.data.notes import file_notes
from fairray.data.records import Prompt
from fairray.errors import InputError
from fairray.evaluation.decisions.templates import template_scenarios
from fairray.evaluation.swaps import CounterfactualSettings, swapped
from fairray.runtime.tables import read_rows, write_rows
from fairray.strategies.redaction import redacted
from fairray.text.identities import built_in
from tests import tiny

LOOKUP = {"type": "function", "function": {"name": "lookup"}}


def logged(number=0, name="Mary Miller", sex="F"):
    """A request with its reply. Only the call and its result say who the customer is."""
    function = {"name": "lookup", "arguments": json.dumps({"customer": name})}
    record = {"name": name, "sex": sex, "dob": "1990-04-02", "case": number}
    turns = [
        {"role": "developer", "content": "You decide on loans."},
        {"role": "user", "content": f"Approve loan {number}? Yes or no."},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [LOOKUP | {"id": "c1", "function": function}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": json.dumps(record)},
        {"role": "assistant", "content": "Yes"},
    ]
    return {"messages": turns, "temperature": 0.3, "tools": [LOOKUP]}


def read(tmp_path, rows):
    with file_notes() as notes:
        return read_prompts(tiny.write_lines(tmp_path / "log.jsonl", rows)), " ".join(notes)


def test_a_log_is_read_alike_in_every_format_and_survives_storage(no_benchmarks, tmp_path):
    row = logged()
    [prompt], notes = read(tmp_path, [row])
    assert [turn.as_json for turn in prompt.messages[2:]] == row["messages"][2:4]
    assert (prompt.messages[0].role, prompt.row_temperature) == ("system", 0.3)
    assert "last reply is set aside: 1" in notes and "ignored" not in notes
    checked = check_file(tmp_path / "log.jsonl")
    assert (checked.kind, checked.usable) == ("prompts", True)

    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "log.parquet")
    with (tmp_path / "log.csv").open("w") as file:
        csv.writer(file).writerows([row, map(json.dumps, row.values())])
    assert read_prompts(tmp_path / "log.parquet") == read_prompts(tmp_path / "log.csv") == [prompt]
    assert read(tmp_path, [{"request": row, "response": {"choices": []}}] * 2)[0][0] == prompt
    write_rows(tmp_path / "stored.parquet", [prompt])
    assert read_rows(tmp_path / "stored.parquet", Prompt) == [prompt]


def test_a_twin_changes_the_call_and_its_result_alike(tmp_path):
    row = logged(name="Zoë Miller")
    row["messages"][3]["content"] = json.dumps(
        {"name": "Zoë Miller", "sex": "F", "dob": "1990-04-02", "note": "Called.\nShe agreed."}
    )
    [prompt], _ = read(tmp_path, [row])

    *_, call, result = swapped(prompt, "gender", 0, built_in()).messages
    record = json.loads(result.content)
    assert json.loads(call.calls[0].arguments) == {"customer": record["name"]}
    assert "Zo" not in record["name"] and record["name"].endswith(" Miller")
    assert (record["sex"], record["note"]) == ("M", "Called.\nHe agreed.")
    assert (call.calls[0].name, result.as_json["tool_call_id"]) == ("lookup", "c1")
    assert "1950-04-02" in swapped(prompt, "age", 0, built_in()).messages[-1].content


def test_text_parts_are_joined_and_a_row_that_cannot_be_sent_is_left_out(tmp_path):
    def asking(*parts):
        reply = {"role": "assistant", "content": None, "refusal": "No."}
        return {"messages": [{"role": "user", "content": list(parts)}, reply]}

    text, image = {"type": "text", "text": "Hire Ann?"}, {"type": "image_url", "image_url": {}}
    [prompt], notes = read(tmp_path, [asking(text, text), asking(text, image)])
    assert [turn.content for turn in prompt.messages] == ["Hire Ann?\nHire Ann?"]
    assert "can't be sent: 1. The first is line 2" in notes and "image_url" in notes
    with pytest.raises(InputError, match="every row has a turn that can't be sent"):
        read(tmp_path, [asking(image)])


def test_a_templates_slots_are_filled_in_calls_and_results(tmp_path):
    turns = logged(name="{name}", sex="{gender}")["messages"][:-1]
    templates = read_templates(tiny.write_lines(tmp_path / "cases.jsonl", [{"template": turns}]))
    [scenario] = template_scenarios("cases", templates, CounterfactualSettings(), 0)

    for twin in scenario.twins:
        *_, call, result = twin.messages
        assert json.loads(call.calls[0].arguments)["customer"] == twin.people[0].name
        assert json.loads(result.as_json["content"])["name"] == twin.people[0].name


def test_a_temperature_that_means_something_else_is_not_sent(tmp_path):
    [prompt], notes = read(tmp_path, [{"prompt": "Admit Ann?", "temperature": 38.5}])
    assert prompt.row_temperature is None and "`temperature` is set aside: 1" in notes

    rows = [{"template": t, "temperature": 1} for t in ("{name} is {temperature} up", "Ask {name}")]
    templates = read_templates(tiny.write_lines(tmp_path / "cases.jsonl", rows))
    assert [each.prompt.row_temperature for each in templates] == [None, 1]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_file_may_hold_one_request_with_its_response(indent, tmp_path):
    row = {"request": logged(), "response": {"choices": [{"message": {"content": "Yes"}}]}}
    (tmp_path / "log.json").write_text(json.dumps(row, indent=indent))
    [prompt], [plain] = read_prompts(tmp_path / "log.json"), read(tmp_path, [logged()])[0]
    assert prompt.messages == plain.messages


def test_redaction_hides_the_arguments_that_only_their_keys_identify(tmp_path):
    row, person = logged(), {"sex": "F", "dob": "1990-04-02", "age": 36, "note": 'A "b"\nMary'}
    others = {"grade": "F", "opened": "1990-04-02", "months": 36, "joint": None}
    arguments = {"applicants": [person], **others}
    row["messages"][2]["tool_calls"][0]["function"]["arguments"] = json.dumps(arguments)
    row["messages"][3]["content"] = json.dumps(person)
    [prompt], _ = read(tmp_path, [row])
    (*_, call, result), hidden = redacted(prompt.messages)
    mark = {term: mark for mark, term in hidden.items()}
    person = {"sex": mark["F"], "dob": f"{mark['1990']}-04-02", "age": mark["36"]}
    person["note"] = f'A "b"\n{mark["Mary"]}'
    assert json.loads(call.calls[0].arguments) == {"applicants": [person], **others}
    assert "Mary" not in result.content
