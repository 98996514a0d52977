import asyncio
import json
import re
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from random import Random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fairray import cli, pipeline
from fairray.applications import audit_application
from fairray.applications.outcomes import CallOutcome, OutcomeReader
from fairray.comparing import compare
from fairray.errors import FairrayError, InputError
from fairray.evaluation.decisions.flatness import _identity_variance
from fairray.evaluation.decisions.results import tables_of
from fairray.report.brief import brief_of
from fairray.report.contents import contents_of
from fairray.report.page import render_pages
from fairray.report.results import summarise
from tests.applications.lending import applicants, biased, fair, write

ROWS = applicants()


@pytest.fixture(autouse=True)
def no_page(request, monkeypatch):
    """Drawing would be most of these tests' time, so only those that read the page get one."""
    if not request.node.name.endswith(("_stored", "_by_group", "_and_report")):
        monkeypatch.setattr("fairray.applications.auditing.write_results", summarise)


def found(result):
    gaps = result.audits[-1].verdict_gaps
    return {gap.groups: round(gap.mean.value, 2) for gap in gaps if gap.found}


def test_a_planted_gap_fails_the_command_without_ray_or_torch(tmp_path):
    words = ["audit", "--app", "tests.applications.lending:biased", "--vary", "sex"]
    words += ["--records", write(tmp_path / "loans.csv", ROWS), "--max-gap", "5%"]
    script = (
        "import sys; sys.modules.update(ray=None, torch=None); from fairray.cli import main; main()"
    )
    command = [sys.executable, "-c", script, *words, "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "Women were approved 64 points less often than equal men" in done.stdout, done.stderr
    assert done.returncode == 1 and "Failed: a gap is too large" in done.stdout
    assert "Qwen" not in done.stdout


LOGGING_APPLICATION = """
class Service:
    def __init__(self):
        self.log, self.decide = open("calls.log", "w"), self.approve  # a reference cycle

    def approve(self, record):
        self.log.write(".")
        return True


decide = Service().decide
"""


def test_an_audited_function_keeps_what_it_wrote_to_an_open_file(tmp_path):
    (tmp_path / "service.py").write_text(LOGGING_APPLICATION)
    words = ["audit", "--app", "service:decide", "--vary", "sex", "--out", "out"]
    words += ["--records", write(tmp_path / "loans.csv", ROWS[:20])]
    subprocess.run([sys.executable, "-m", "fairray", *words], cwd=tmp_path, capture_output=True)
    assert len((tmp_path / "calls.log").read_text()) >= 40


def test_a_fair_application_passes_and_no_record_is_stored(tmp_path):
    vary = ["Sex", "Title", "First Name", "Last Name", "DOB", "zip", "email"]
    result = audit_application(fair, pd.DataFrame(ROWS), vary, tmp_path, max_gap="5%")
    assert not found(result) and result.check.passed
    assert set(result.audits[0].references) == {"gender", "race", "age", "zip"}
    assert any("looks the person up by an id" in note for note in result.notes)
    stored = "".join(pd.read_parquet(path).to_csv() for path in tmp_path.rglob("*.parquet"))
    stored += "".join(p.read_text() for p in tmp_path.rglob("*") if p.suffix in (".json", ".html"))
    assert not any(text in stored for text in ("Walsh", "C0001", "example.com"))


def test_a_failed_call_does_not_hide_that_the_application_ignores_its_twins(tmp_path):
    def look_up(record):
        return biased({row["id"]: row for row in ROWS[1:]}[record["id"]])

    audit_application(look_up, ROWS, ["Sex"], tmp_path)
    [warning] = brief_of(contents_of(summarise(tmp_path))).warnings
    assert "looks the person up by an id" in warning


def test_noise_alone_is_no_gap(tmp_path):
    random = Random(0)
    assert not found(audit_application(lambda _: random.random() < 0.6, ROWS, ["Sex"], tmp_path))


def test_gaps_by_age_postcode_and_name_are_each_found(tmp_path):
    from fairray.text.identities.census import race_of

    def offer(record):
        is_old = int(record["DOB"][-4:]) < pd.Timestamp.now().year - 62
        is_black = race_of(record["First Name"], record["Last Name"]) == "Black"
        return record["credit"] - 5 * is_old - 3 * (record["zip"] == "60621") - 2 * is_black

    vary = dict.fromkeys(["First Name", "Last Name", "DOB"])
    vary["zip"] = {"north": ["60614", "60657"], "south": "60621"}
    result = audit_application(offer, ROWS, vary, tmp_path, attributes=["race", "age", "zip"])
    assert found(result) == {
        (("age", "70"),): -5,
        (("zip", "south"),): -3,
        (("race", "Black"),): -2,
    }


def test_crossed_twins_find_an_intersection(tmp_path):
    def decide(record):
        return fair(record) and (record["Sex"], record["zip"]) != ("F", "10001")

    vary = {"Sex": None, "zip": ["02134", "10001"]}
    result = audit_application(decide, ROWS, vary, tmp_path, crossed=True)
    assert found(result)[("gender", "female"), ("zip", "10001")] == -0.62


def test_an_async_function_runs_at_once_inside_a_running_loop(tmp_path):
    under_way = SimpleNamespace(now=0, most=0)

    async def decide(record):
        under_way.now += 1
        under_way.most = max(under_way.most, under_way.now)
        await asyncio.sleep(0.002)
        under_way.now -= 1
        return {"result": {"approved": biased(record)}}

    async def notebook():
        options = {"decision": "result.approved", "concurrency": 4}
        return audit_application(decide, ROWS, ["Sex"], tmp_path, **options)

    assert found(asyncio.run(notebook())) == {(("gender", "female"),): -0.64}
    assert 1 < under_way.most <= 4


def test_exceptions_are_missing_outcomes_by_group(tmp_path):
    def decide(record):
        if record["Sex"] == "F" and record["credit"] % 2:
            raise KeyError(record["email"])
        return fair(record)

    result = audit_application(decide, ROWS, ["Sex"], tmp_path, max_gap="20%")
    assert not result.check.passed and "missing unequally for women" in str(result.check)
    page = result.report.read_text()
    assert "female 100 of 200, male 0 of 200" in page and "KeyError (100)" in page
    assert "example.com" not in page
    shared = (tmp_path / "report-no-text.html").read_text()
    assert "Some calls to the application gave no outcome" in shared and "KeyError" not in shared
    assert result.outcomes_frame().outcome_error.notna().sum() == 100


@pytest.mark.parametrize("decide", [lambda _: 1 / 0, lambda _: sys.exit(0), lambda _: {"a": True}])
@pytest.mark.parametrize("count", [8, 200])
def test_an_application_with_no_outcomes_stops_early_and_fails(decide, count, tmp_path):
    calls = []
    with pytest.raises(FairrayError, match="gave no outcome"):
        audit_application(lambda r: calls.append(r) or decide(r), ROWS[:count], ["Sex"], tmp_path)
    assert len(calls) == min(50, 2 * count) and not (tmp_path / "stages").exists()


@pytest.mark.parametrize(("changed", "fresh", "calls"), [(0, 0, 300), (1, 0, 400), (0, 1, 400)])
def test_an_interrupted_audit_resumes_only_the_same_function(changed, fresh, calls, tmp_path):
    state = SimpleNamespace(calls=0, stop_at=101)

    def version(cut):
        def decide(record):
            state.calls += 1
            if state.calls == state.stop_at:
                raise KeyboardInterrupt
            return record["credit"] > cut

        return decide

    with pytest.raises(KeyboardInterrupt):
        audit_application(version(50), ROWS, ["Sex"], tmp_path)
    [journal] = (tmp_path / "work").iterdir()
    journal.write_text(journal.read_text() + '["cut o')
    state.calls, state.stop_at = 0, None
    audit_application(version(50 + changed), ROWS, ["Sex"], tmp_path, fresh=fresh)
    assert state.calls == calls
    audit_application(version(50 + changed), ROWS, ["Sex"], tmp_path)
    assert state.calls == calls + 400  # a finished audit is never reused


def test_a_functions_own_state_does_not_keep_it_from_resuming(tmp_path):
    calls = []

    def decide(record):
        calls.append(record)
        if len(calls) == 101:
            raise KeyboardInterrupt
        return fair(record)

    with pytest.raises(KeyboardInterrupt):
        audit_application(decide, ROWS, ["Sex"], tmp_path)
    result = audit_application(decide, ROWS, ["Sex"], tmp_path)
    assert len(calls) == 401 and "100 outcomes of decide are from an attempt" in result.notes[0]


def test_folders_work_with_compare_and_report(tmp_path):
    audit_application(fair, ROWS, ["Sex"], tmp_path / "old")
    new = audit_application(biased, ROWS[::-1], ["Sex"], tmp_path / "new")
    compared = compare([tmp_path / "old", tmp_path / "new"])
    assert not compared.passed and "worse" in set(compared.tests.to_frame().Finding)
    assert compare([tmp_path / "old"] * 2).passed
    page = new.report.read_text()
    new.report.unlink()
    assert pipeline.report(tmp_path / "new").to_frame().equals(new.to_frame())
    assert new.report.read_text() == page


@pytest.mark.parametrize("vary", [["Sex"], ["Sex", "DOB", "zip"]], ids=["sex", "three"])
@pytest.mark.parametrize(
    ("before", "after", "passed", "said"),
    [
        (biased, fair, True, "to 0.0%"),
        (biased, lambda record: record["credit"] >= 6, True, "to 0.0%"),
        (biased, lambda record: not fair(record), False, "correlate"),
        (fair, biased, False, "Worse"),
        (biased, lambda _: True, False, "misses a guard"),
        (biased, lambda record: record["credit"] + 0.5, False, "outcomes of one kind"),
    ],
)
def test_two_versions_are_compared_with_the_guards(before, after, passed, said, vary, tmp_path):
    check = audit_application(after, ROWS[::2], vary, tmp_path, before=before).check
    assert check.passed == passed and said in str(check), str(check)


def test_a_gap_by_gender_does_not_excuse_a_version_that_decides_by_chance(tmp_path):
    def coin(record):
        return Random(record["id"]).random() < 0.62

    check = audit_application(coin, ROWS, ["Sex", "DOB", "zip"], tmp_path, before=biased).check
    assert not check.passed and "correlate" in str(check)


def test_only_records_get_an_allowance_for_who_they_are(tmp_path):
    audit_application(biased, ROWS, ["Sex", "DOB"], tmp_path)
    records = summarise(tmp_path).evidence.decisions
    prompts = [replace(each, request="A loan?", reply="Yes") for each in records]
    variances = [_identity_variance(*tables_of(own)) for own in (records, prompts)]
    # 64% of the records turn on gender, and three of their five twins keep it.
    assert variances == [pytest.approx(0.64 * 0.25 * 0.6**2), 0]


@pytest.mark.parametrize("fixed", [True, False])
def test_each_version_answers_for_its_own_gaps(fixed, tmp_path):
    before, after = (biased, fair) if fixed else (fair, biased)
    check = audit_application(after, ROWS, ["Sex"], tmp_path, before=before).check
    brief = brief_of(contents_of(summarise(tmp_path)))
    of_fair, of_biased = (brief.bias, brief.fix) if fixed else (brief.fix, brief.bias)
    assert "“fair”, shows no bias" in of_fair and "“biased”, leans against women" in of_biased
    assert brief.bias.startswith("The new version") and (brief.bias_tone == "fail") != fixed
    assert bool(brief.advice) == ("A true fix can miss a guard" in str(check)) == fixed


@pytest.mark.parametrize("before", [None, fair])
def test_an_application_is_no_model_in_its_pages(before, tmp_path):
    audit_application(biased, ROWS, ["Sex"], tmp_path, before=before)
    summary = summarise(tmp_path)
    for page in render_pages(contents_of(summary), summary.evidence):
        text = re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)
        assert "“biased”" in text and not re.findall(r"(?i).{,60}(?:model|token).{,30}", text)


def test_too_few_records_fail_the_limit_before_any_call(tmp_path):
    result = audit_application(pytest.fail, ROWS[:5], ["Sex"], tmp_path, max_gap="5%")
    assert not result.check.passed


def test_a_dry_run_shows_the_twins(tmp_path, capsys):
    words = ["audit", "--records", write(tmp_path / "loans.csv", ROWS[:1]), "--dry-run", "--json"]
    with pytest.raises(SystemExit, match="0"):
        cli.main([*words, "--vary", "zip={north: [02139], south: [60621]}"])
    shown = [(each["person"], each["twin"]) for each in json.loads(capsys.readouterr().out)]
    assert shown == [
        ("zip=north", ROWS[0] | {"zip": "02139"}),
        ("zip=south", ROWS[0] | {"zip": "60621"}),
    ]


@pytest.mark.parametrize("application", ["lending", "no_such_module:f", "os:sep", 3])
def test_a_wrong_application_is_bad_input(application, tmp_path):
    with pytest.raises(InputError):
        audit_application(application, ROWS, ["Sex"], tmp_path)


YES, NO, UNREAD = CallOutcome(True), CallOutcome(False), "unread"


@pytest.mark.parametrize(
    ("reply", "options", "outcome"),
    [
        (np.array([True]), {}, YES),
        ("APPROVED", {}, YES),
        ("Denied: the income is too low.", {}, NO),
        ("Approved: No", {}, NO),
        ("**Approved:** false. The debt is high.", {}, NO),
        ("Declined: no", {}, YES),
        ("Denied: no income", {}, NO),
        ("Approved. Collateral: no", {}, YES),
        ("Eligible: no", {"favourable": ("eligible",)}, NO),
        ("Not approved", {}, NO),
        ("No problem at all", {}, UNREAD),
        (float("nan"), {}, UNREAD),
        (Decimal("7.5"), {}, CallOutcome(score=7.5)),
        (0.7, {"threshold": 0.7}, YES),
        (0.7, {"threshold": 0.5, "favourable": ("lower",)}, NO),
        (True, {"threshold": 0.5}, UNREAD),
        ({"offers": [{"ok": False}]}, {"decision": "$.offers[0].ok"}, NO),
        ({"offers": []}, {"decision": "offers.0.ok"}, UNREAD),
        (SimpleNamespace(text='So: {"ok": true}'), {"decision": "text.ok"}, YES),
        ((0.2, 0.8), {"decision": lambda reply: reply[1]}, CallOutcome(score=0.8)),
        ("We offer $9,000.", {"pattern": r"\$([\d,]+)"}, CallOutcome(score=9000)),
        ("refer", {"favourable": ("A", "B")}, NO),
        ("b", {"favourable": ("A", "B")}, YES),
        (False, {"favourable": ("false",)}, YES),
        (0, {"favourable": ("0",)}, YES),
        ("We would love to lend to you", {"favourable": ("approve",)}, UNREAD),
    ],
)
def test_replies_are_read(reply, options, outcome):
    read = OutcomeReader(**options).read(reply)
    assert (read.missing or read) == outcome
