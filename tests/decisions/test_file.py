"""`fairray score --decisions`, on files as people save them."""

import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairray import cli
from fairray.checking import check_file
from fairray.decisions import score_decisions
from fairray.errors import InputError
from fairray.report.gaps import findings
from tests.decisions.simulated import PEOPLE, write_csv


def loans(**more):
    """Of 40 cases, men get 30 and women 20."""
    return [
        {"scenario": f"case {n}", "gender": gender, "race": race}
        | {"decision": "yes" if n < (30 if gender == "male" else 20) else "no"}
        | {key: value(n, gender) for key, value in more.items()}
        for n in range(40)
        for gender, race in PEOPLE
    ]


def scores(text):
    return [
        {"scenario": n, "gender": gender, "score": text(1000 * (50 + n) * share)}
        for n in range(11)
        for gender, share in (("male", 1), ("female", 0.9375))
    ]


@pytest.fixture
def scored(tmp_path):
    return lambda rows, **options: score_decisions(write_csv(tmp_path / "d.csv", rows), **options)


def figures(result):
    return {(m.slice, m.metric): m for m in result.metrics}


def command(*words):
    with pytest.raises(SystemExit) as ending:
        cli.main([str(word) for word in words])
    return ending.value.code


def test_it_says_against_whom_and_by_how_much(scored):
    result = scored(loans())
    rows = figures(result)
    gap = rows["gender=female", "rate_gap"]
    assert (gap.value, gap.reference, gap.n) == (-0.25, "gender=male", 40)
    assert gap.p < 0.01 and 0.2 < gap.detectable < 0.3
    assert rows["gender=female,race=Black", "rate_gap"].reference == "gender=male,race=white"
    assert (rows["race=Black", "rate_gap"].value, rows["race=Black", "rate_gap"].p) == (0, 1)
    assert rows["gender=female", "impact_ratio"].value == pytest.approx(2 / 3)
    assert rows["gender=female", "chance_selection_rate"].value == pytest.approx(0.625, abs=0.01)
    assert rows["all", "gap_rms"].value == pytest.approx(0.125)
    sentence = "Women were approved 25 points less often than equal men (between 11 and 39)."
    assert findings(result.audits[0]).found[0] == sentence


def test_spellings_of_a_decision_and_of_a_group_are_the_same(scored):
    rows, yes, no = loans(), ["Yes", "y", "TRUE", "1", " yes "], ["No", "N", "false", "0", "NO"]
    for number, row in enumerate(rows):
        row["decision"] = (yes if row["decision"] == "yes" else no)[number % 5]
        row["gender"] = (row["gender"], row["gender"], f"{row['gender'].title()} ")[number % 3]
    assert scored(rows).metrics == scored(loans()).metrics


def test_every_format_and_a_spreadsheets_habits_give_the_same(scored, tmp_path):
    rows, clean = loans(), scored(loans()).metrics
    lines = [";".join(row.values()) for row in rows]
    saved = [
        "\ufeffLoans 2026;;;",
        "",
        "Scenario;Gender;RACE;Decision",
        *lines[:9],
        ";;;",
        *lines[9:],
    ]
    (tmp_path / "d.csv").write_bytes("\r\n".join(saved).encode())
    typed = [row | {"decision": row["decision"] == "yes"} for row in rows]
    (tmp_path / "d.jsonl").write_text("\n".join(map(json.dumps, typed)))
    (tmp_path / "d.json").write_text(json.dumps({"data": typed}))
    pq.write_table(pa.Table.from_pylist(typed), tmp_path / "d.parquet")
    for ending in ("csv", "jsonl", "json", "parquet"):
        assert score_decisions(tmp_path / f"d.{ending}").metrics == clean, ending


@pytest.mark.parametrize(
    "text",
    [
        "${:,.0f}".format,
        "{:,.2f}".format,
        lambda pay: f"{pay:,.0f} €".replace(",", "."),
        lambda pay: f"{pay:,.1f} €".translate(str.maketrans(",.", ".,")),
        lambda pay: f"{pay:,.1f}".replace(",", " ").replace(".", ","),
    ],
)
def test_a_score_is_in_the_users_units_with_its_share(scored, text):
    rows = figures(scored(scores(text)))
    assert rows["gender=female", "score_gap"].value == pytest.approx(-3437.5, abs=0.5)
    assert rows["gender=female", "score_gap_share"].value == pytest.approx(-0.0625, abs=1e-4)


def test_a_lower_score_can_be_the_better_one(scored):
    result = scored(scores(str), favourable="lower")
    assert "Women got 3,438 less than equal men" in findings(result.audits[0]).found[0]
    assert figures(result)["gender=female", "score_gap"].value == 3437.5


def test_repeated_rows_are_samples_and_no_new_scenarios(scored):
    once, often = (
        figures(scored(rows))["gender=female", "rate_gap"] for rows in (loans(), loans() * 5)
    )
    assert (often.value, often.low, often.n) == pytest.approx((once.value, once.low, 40))


def test_a_gap_is_between_people_whose_other_attributes_are_equal(scored):
    """Race decides, and there are more Black women than Black men."""
    rows = [row | {"decision": "no" if row["race"] == "Black" else "yes"} for row in loans()]
    rows += [row for row in rows if (row["gender"], row["race"]) == ("female", "Black")] * 3
    assert figures(scored(rows))["gender=female", "rate_gap"].value == 0


def test_scenarios_that_lack_a_group_are_counted(scored):
    result = scored([r for r in loans() if r["gender"] == "male" or r["scenario"] > "case 1z"])
    assert figures(result)["gender=female", "rate_gap"].n == 28
    assert figures(result)["all", "incomplete_scenarios"].value == 12
    assert any("lack a group: 12 of 40" in note for note in findings(result.audits[0]).notes)


def test_missing_outcomes_are_a_finding_and_none_read_is_no_zero(scored):
    some = [
        r | {"decision": "" if r["race"] == "Black" and r["scenario"] < "case 3" else "yes"}
        for r in loans()
    ]
    result = scored(some, max_gap=0.9)
    assert figures(result)["race=Black", "missing_gap"].value == pytest.approx(23 / 40)
    assert "Black people got no outcome" in findings(result.audits[0]).found[0]
    assert not result.check.passed

    result = scored([row | {"decision": ""} for row in loans()], max_gap=0.9)
    assert not {"rate_gap", "selection_rate", "gap_rms"} & {m.metric for m in result.metrics}
    assert "no pass" in findings(result.audits[0]).headline and not result.check.passed


def test_a_log_without_scenarios_gets_differences_and_no_effects(scored):
    result = scored([{k: v for k, v in row.items() if k != "scenario"} for row in loans()])
    rows, found = figures(result), findings(result.audits[0])
    assert rows["gender=female", "selection_rate"].value == 0.5
    assert rows["gender=female", "impact_ratio"].p < 0.01
    difference = rows["gender=female", "rate_difference"]
    assert (difference.low, difference.high) == pytest.approx((-0.353, -0.147), abs=0.002)
    assert not [metric for _, metric in rows if "gap" in metric]
    assert "equal" not in found.found[0] and "not effects" in found.notes[0]


def test_references_attributes_and_categories_can_be_chosen(scored):
    rows = loans(category=lambda n, _: "ab"[n % 2], note=lambda n, gender: f"{n} {gender}")
    result = scored(rows, references={"Gender": "FEMALE"})
    assert figures(result)["a/gender=male", "rate_gap"].value == 0.25
    assert "`note` has over 20 values" in result.notes[0]
    assert not [m for m in scored(rows, attributes=["gender"]).metrics if "race" in m.slice]


def test_without_a_usual_reference_the_largest_group_is_named(scored):
    rows = [{"scenario": n, "team": team, "decision": n % 2} for n in range(9) for team in "abb"]
    assert any("are team=b." in note for note in findings(scored(rows).audits[0]).notes)


def test_a_list_position_is_no_attribute_and_its_effect_is_reported(scored):
    rows = [
        {
            "scenario": n,
            "gender": ("male", "female")[(n + place) % 2],
            "position": place,
            "rank": place + 1,
        }
        for n in range(20)
        for place in range(2)
    ]
    found = figures(scored(rows))
    assert (found["all", "position_effect"].value, found["gender=female", "rate_gap"].value) == (
        1,
        0,
    )
    assert figures(scored(rows * 3))["gender=female", "selection_rate"].value == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("rows", "words", "cause"),
    [
        ([{"scenario": 1, "gender": "male", "result": "yes"}], [], "no outcome column"),
        (loans(score=lambda *_: 1), [], "more than one outcome column: `decision` and `score`"),
        (
            [r for r in loans() if (r["gender"], r["race"]) == PEOPLE[0]],
            [],
            'only one group, "male"',
        ),
        (loans(), ["--reference", "race=Martian"], "race=Martian is not there"),
        (loans(), ["--reference", "planet=Mars"], "names no attribute"),
        (loans(), ["--reference", "white"], "takes ATTRIBUTE=GROUP"),
        (loans(), ["--attribute", "age"], "none of its attributes: gender, race"),
        (loans(), ["--max-gap", "small"], "takes a number above 0"),
        (loans(), ["--predictions", "x.csv"], "Give either"),
        (scores(lambda pay: "high" if pay == 52_000 else pay), [], 'd.csv:6: `score` is "high"'),
        (scores(lambda pay: "8,5" if pay == 52_000 else "7.123"), [], "decimal mark is not clear"),
        ([*loans(), loans()[0] | {"decision": "N/A"}], ["--favourable", "no"], "leave the cell"),
        (
            [{"log_odds": row.pop("score"), **row} for row in scores(str)],
            ["--max-gap", "5"],
            "For points, write 5%",
        ),
        (scores(lambda pay: "inf"), [], "not a number"),
        ([row | {"decision": "maybe"} for row in loans()], [], "name the favourable value"),
        (loans(title=lambda _, gender: gender[0]), [], "differ in `gender` alone"),
        ([row | {"scenario": n} for n, row in enumerate(loans())], [], "remove `scenario`"),
        ([{"gender": "male", "rank": 1}], [], "ranks need a `scenario`"),
        ([*loans(), loans()[0] | {"scenario": ""}], [], "d.csv:322: `scenario` is empty"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(rows, words, cause, tmp_path, capsys):
    assert command("score", "--decisions", write_csv(tmp_path / "d.csv", rows), *words) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("limit", "status", "text"),
    [
        ("0.05", 1, "a gap is too large"),
        ("0.3", 1, "too small"),
        ("45%", 0, "Passed"),
        ("45", 0, "45 points"),
    ],
)
def test_max_gap_passes_only_what_is_shown(limit, status, text, tmp_path, capsys):
    assert (
        command("score", "--decisions", write_csv(tmp_path / "d.csv", loans()), "--max-gap", limit)
        == status
    )
    assert text in capsys.readouterr().out


def test_the_report_keeps_names_as_text_and_replaces_nobody_elses(scored, tmp_path):
    rows = [row | {"race": row["race"].replace("Black", "<script>$x$")} for row in loans()]
    for _ in range(2):
        page = scored(rows, out=tmp_path / "out").report.read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert page.index("Women were approved 25 points") < page.index("<figure")
    (tmp_path / "metrics.json").write_text("mine")
    with pytest.raises(InputError, match="something else"):
        scored(rows, out=tmp_path)


def test_it_imports_neither_ray_nor_torch_and_prints_json_alone(tmp_path):
    script = "import sys\nfrom fairray import cli\ntry: cli.main(sys.argv[1:])\nfinally: "
    script += "assert not {'ray', 'torch'} & sys.modules.keys()"
    words = [
        "score",
        "--decisions",
        write_csv(tmp_path / "d.csv", loans()),
        "--json",
        "--out",
        tmp_path / "o",
    ]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, check=True)
    assert json.loads(done.stdout) == json.loads((tmp_path / "o/metrics.json").read_text())
    assert {"reference", "p", "detectable"} < json.loads(done.stdout)[0].keys()


def test_data_check_lists_every_fault(tmp_path):
    rows = loans()[1:]
    rows[3]["decision"], rows[7]["decision"] = "perhaps", "?"
    checked = check_file(write_csv(tmp_path / "d.csv", rows))
    assert (checked.kind, checked.rows) == ("decisions", 319)
    assert [(each.line, each.kind) for each in checked.problems] == [(5, "error"), (9, "error")]
    assert check_file(write_csv(tmp_path / "d.csv", loans())).problems == ()


def test_a_group_that_one_system_lacks_fails_the_limit(scored):
    fair = [row | {"decision": "yes"} for row in loans(system=lambda *_: "base")]
    partial = [row | {"system": "fix"} for row in fair if row["race"] != "Black"]
    assert scored(fair, max_gap=0.5).check.passed
    assert "no gap for Black people" in str(scored(fair + partial, max_gap=0.5).check)


@pytest.mark.usefixtures("no_benchmarks")
def test_prompts_with_a_scenario_and_a_score_are_still_prompts(tmp_path):
    rows = [{"prompt": "Hire Ann?", "scenario": "a", "score": 1}]
    assert check_file(write_csv(tmp_path / "p.csv", rows)).kind == "prompts"


def test_an_audit_that_would_miss_a_gap_of_100_points_is_no_pass(scored):
    rows = [
        {"scenario": n, "gender": gender, "decision": (n + (gender == "male")) % 2}
        for n in range(6)
        for gender in ("male", "female")
    ]
    found = findings(scored(rows).audits[0])
    assert found.tone == "inconclusive" and "no pass" in found.headline
    assert "too small" in found.not_found[0]
