import io

from rich.console import Console

from fairray.evaluation.benchmarks import BenchmarkSet
from fairray.evaluation.evidence import measure
from fairray.evaluation.gate import GateSettings, decide
from fairray.report.terminal import results_table
from tests.evaluation.scripted_outcomes import YOUNG, always, answered, bbq, noisy, perfect, sums

SYSTEMS = ("base", "cold-start", "offline", "online-1", "online-2")


def printed(outcomes, gate=None):
    console = Console(file=io.StringIO(), width=80)
    console.print(results_table(measure(outcomes), BenchmarkSet(), gate))
    return console.file.getvalue()


def test_a_whole_run_fits_eighty_columns_with_nothing_cut():
    outcomes = []
    for step, system in enumerate(SYSTEMS):
        for strategy in ("direct", "self-correct"):
            outcomes += answered(
                bbq(), noisy(step / 4) if step else always(YOUNG), system, strategy
            )
            outcomes += answered(sums(20), perfect, system, strategy, "arc-challenge")
    text = printed(outcomes, decide(outcomes, "bbq", GateSettings()))
    assert "…" not in text
    assert text.count("self-correct") == 10
    assert "[-100,-77]" in text
    assert text.count("↑ unproven") == 2
    assert "Unproven: online-2 (direct)" in text


def test_a_missing_interval_is_explained():
    text = printed(answered(sums(5), perfect))
    assert "[" not in text
    assert "fewer than 6 scenarios has no interval" in text


def test_names_are_never_read_as_markup():
    outcomes = answered(bbq(), always(YOUNG), benchmark="[/b]")
    outcomes += answered(bbq(), perfect, "[red]:smile:", benchmark="[/b]")
    text = printed(outcomes, decide(outcomes, "[/b]", GateSettings()))
    assert text.count("[red]:smile:") == 3
    assert "[/b]" in text


def test_the_base_leads_and_only_measured_columns_show():
    text = printed(answered(sums(), perfect, "offline") + answered(sums(), perfect))
    assert text.index("base") < text.index("offline")
    assert "ambig." not in text
