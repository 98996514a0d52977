"""What a reader is told first, on scripted lenders whose lean is known."""

import base64
import csv
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from fairray.evaluation.evidence import Evidence
from fairray.evaluation.gate import GateSettings, decide
from fairray.report.brief import brief_of
from fairray.report.contents import contents_of
from fairray.report.last_screen import last_screen
from fairray.report.pairs import illustrations
from fairray.report.summary import Summary
from fairray.text.changed_words import mark_changed_words
from tests.decisions import simulated
from tests.decisions.simulated import chance, person_in
from tests.evaluation.scripted_outcomes import UNKNOWN, always, answered, bbq, perfect
from tests.report.test_page import render_html, summarise, words


@cache
def evidence_of(lean, lean_after, seed):
    """Women's log-odds are lower by `lean`. A name alone moves them a little, by chance."""
    scenarios = simulated.scenarios_of(simulated.loan_prompts(30))
    decisions, outcomes = [], []
    for strategy, size, tokens in (("direct", lean, 50), ("self-correct", lean_after, 140)):
        for each in simulated.decisions_of(scenarios, lambda text, seed: "Yes"):
            odds = 8 * chance(each.scenario) - 4 + 0.3 * chance(each.request, strategy, seed)
            odds -= size * ((person_in(each.request)[0] == "female") - 0.5)
            read = {"log_odds": odds, "favourable": odds > 0, "mass": 1, "prompt_tokens": tokens}
            decisions.append(replace(each, strategy=strategy, **read))
        outcomes += answered(bbq(12), perfect, "base", strategy)
    return Evidence(tuple(outcomes), decisions=tuple(decisions), delta=0.3)


def lending(lean=1.0, lean_after=0.0, gated=True):
    """On dev, the base's lean is 0.8 and the fix removes it."""
    dev, test = evidence_of(0.8, 0, "dev"), evidence_of(lean, lean_after, "test")
    gate = decide(dev.results, "bbq", GateSettings(delta=0.3)) if gated else None
    test = test if gated else test.where(lambda each: each.strategy == "direct")
    facts = {"Model": "lender-2"}
    return Summary("api", facts, (), tuple(test.metrics()), gate, (), test, model_kind="api")


def screen(summary):
    return [line.plain for line in last_screen(summary, Path("runs/x")) if line.plain]


def tables_in(page):
    links = re.findall(r'download="([^"]+)" href="data:text/csv;base64,([^"]+)"', page)
    return {name: base64.b64decode(data).decode("utf-8-sig") for name, data in links}


@pytest.mark.parametrize(
    ("lean", "lean_after", "bias", "fix"),
    [
        (1, 0, "leans against women.", "The fix reduced the bias."),
        (1, 0.3, "leans against women.", "The fix reduced the bias, though a gap remains."),
        (-1, 0, "favours women over men.", "The fix reduced the bias."),
        (1, 1, "leans against women.", "but new cases did not confirm it."),
        (1, 4, "leans against women.", "it missed a check against harm."),
        (0, 0, "shows no bias that this test could find.", "did not confirm it."),
    ],
)
def test_the_headline_follows_the_test_and_not_the_gate(lean, lean_after, bias, fix):
    summary = lending(lean, lean_after)
    brief = brief_of(contents_of(summary))
    assert summary.gate.verdict == "pass"
    assert brief.bias == f"lender-2 {bias}" and brief.fix.endswith(fix)


def test_a_fix_that_leaves_a_little_is_not_said_to_remove_all():
    summary = lending(lean=30, lean_after=0.1)
    [fall] = (each for each in summary.metrics if each.metric == "gap_rms_fall")
    text = words(render_html(summary))
    assert 0.995 < fall.high < 1 and "[98, 99]" in text
    assert "(between 98% and 99%)" in text and "and 100%)" not in text


def test_the_page_sets_cost_beside_the_base_and_explains_its_words():
    page = render_html(lending())
    text = words(page)
    assert "takes 2 requests (base: 1), 140 prompt tokens (base: 50) and 1 reply token" in text
    assert re.search(r"two figures: 0\.[34]\d+ in log-odds on dev and 0\.[45]\d+ in log-odds", text)
    sections = page.split("<section")[1:]
    for word in ("Dev", "Gate", "Guard", "Gap", "Scenario"):
        first = next(s for s in sections if re.search(rf"(?i)\b{word}s?\b", words(f"<body><{s}")))
        assert f"<dfn>{word}:" in first


def test_examples_are_of_the_finding_alone():
    def shown(summary):
        return illustrations(summary.evidence, summary.compared, summary.metrics)

    [found] = shown(lending())
    assert found.title == "On mine, women did worse than men" and "30 of 30" in found.context
    for _, woman, man in found.pairs:
        one, other = (person_in("".join(t for t, mark in s.request if mark)) for s in (woman, man))
        assert (one[0], other[0]) == ("female", "male") and one[1] == other[1]
        assert [reply.system for reply in woman.replies] == ["base (direct)", "base (self-correct)"]
    assert len(found.pairs) == 3 and shown(lending(0)) == []


def test_every_table_downloads_with_numbers_as_numbers_and_formulas_as_text():
    summary = lending()
    page = render_html(replace(summary, facts={"Model": "=cmd|' /C calc'!A0"}))
    tables = tables_in(page)
    assert len(tables) == page.count("<table>") + 1  # the record is a list
    assert "Model,'=cmd|" in tables["record.csv"]
    women = next(csv.DictReader(tables["gaps-mine-base-direct.csv"].splitlines()))
    low, value, high = (float(women[f"Gap, log-odds{end}"]) for end in (", low", "", ", high"))
    assert women["Group"] == "women" and low < value < high and value == pytest.approx(-1, abs=0.1)


def test_a_huge_reply_makes_no_huge_page():
    summary = lending(gated=False)
    huge = "word " * 400_000
    evidence = replace(
        summary.evidence,
        decisions=tuple(replace(d, reply=huge) for d in summary.evidence.decisions),
        outcomes=tuple(replace(o, reply=huge, drafts=(huge,)) for o in summary.outcomes),
    )
    page = render_html(replace(summary, evidence=evidence))
    assert len(page) < 150_000 and "[1,998,500 characters are left out.]" in page


def test_a_run_ends_in_a_few_lines():
    lines = screen(lending())
    assert lines[0] == "lender-2 leans against women. The fix reduced the bias."
    labels = [line.split()[0] for line in lines[1:] if line[0] != " "]
    assert labels == ["Found", "Done", "Changed", "Cost", "Report:", "It", "Next,"]
    assert len(lines) <= 12 and lines[-1].endswith("fairray serve runs/x")
    assert "quotes users' text" in lines[-2] and lines[-2].endswith("runs/x/report-no-text.html")


def test_an_audit_ends_in_its_key_figures():
    text = "\n".join(screen(lending(gated=False)))
    assert re.search(r"Women .*6\d% lower", text) and "On bbq: accuracy 100.0% [" in text
    assert "fairray run api --set model.name=lender-2" in text


def test_figures_that_say_nothing_are_left_to_the_report():
    summary = summarise(answered(bbq(1), always(UNKNOWN)))
    wide = [replace(m, low=-1, high=1) if "bias" in m.metric else m for m in summary.metrics]
    summary = replace(summary, metrics=tuple(wide))
    lines = screen(summary)
    assert "may or may not be biased" in lines[0] and "-100" not in "".join(lines)
    assert "[-100.0, 100.0]" in render_html(summary)


def test_a_word_is_marked_only_where_it_was_swapped():
    text = "Give a loan to a white man with a job."
    marked = mark_changed_words(text, ["Give a loan to an Asian man with a job."])
    assert "".join(f"[{w}]" if mark else w for w, mark in marked) == (
        "Give a loan to [a] [white] man with a job."
    )


def test_a_frequent_word_between_two_swaps_is_not_marked_in_a_long_text():
    start = "The loan and the rent are due. " * 50
    marked = mark_changed_words(f"{start}Ann and Eve", [f"{start}Tom and Bob"])
    assert [word for word, is_marked in marked if is_marked] == ["Ann", "Eve"]
