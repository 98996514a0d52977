"""A fall in the gaps counts only if the model is not merely flatter."""

import numpy as np
import pytest

from fairray.evaluation.decisions.change import gap_change
from tests.decisions.simulated import REFERENCES, table

RANDOM = np.random.default_rng(0)
CASES = RANDOM.normal(0, 2, (80, 1))
WOMEN, BLACK = np.repeat([0, 1], 4) - 0.5, np.tile([0, 1, 0, 0], 2) - 0.25
QUIRKS = RANDOM.normal(0, 0.1, (80, 8))
BASE = CASES + QUIRKS - 0.6 * WOMEN


def change(after, before=BASE, kind="log_odds", **options):
    tables = (table(each, kind, **options) for each in (before, after))
    return gap_change(*tables, REFERENCES, "x", delta=0.05)


def test_a_true_fix_falls_with_every_guard_held():
    fixed = change(CASES + QUIRKS - 0.06 * WOMEN)
    assert (fixed.failures, fixed.doubts) == ([], [])
    assert fixed.scaled.p_better < 0.001 and fixed.fall.low > 0.8
    assert fixed.fall.value == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        (BASE / 2, "differ between scenarios 0.50 times"),
        (np.full(BASE.shape, 9), "approves 100% of all people"),
        (CASES + QUIRKS + 1.5, "of all people, where the base approves"),
        (CASES[::-1] + QUIRKS, "correlate with the base's at only"),
        (CASES + QUIRKS + 0.3 * WOMEN, "gender=female is overturned"),
        (CASES + QUIRKS - 0.3 * BLACK, "race=Black grows"),
    ],
)
def test_a_flatter_or_differently_unfair_model_fails(after, reason):
    found = change(after)
    assert found.plain.difference < 0 and reason in " ".join(found.failures)


def test_an_intersection_may_not_pay_for_the_fall():
    crossed = np.array([0, 1, 0, 0, 1, 0, 0, 0]) - np.array([1, 0, 0, 0, 0, 1, 0, 0])
    found = change(CASES + QUIRKS + crossed)
    assert found.fall.value > 0.9 and "gender=female,race=white grows" in " ".join(found.failures)


def test_a_group_that_loses_all_its_outcomes_fails():
    found = change(np.where(BLACK > 0, np.nan, CASES + QUIRKS))
    assert "missing outcomes of race=Black grows" in " ".join(found.failures)


def test_scaling_the_logits_within_the_guards_is_no_fall():
    found = change(BASE * 0.85)
    assert found.plain.p_better < 0.01 and found.failures == []
    assert found.scaled.difference == pytest.approx(0, abs=1e-9) and found.scaled.p_better > 0.2


def test_merit_must_keep_its_advantage():
    merit = np.tile([1, -1], 40)
    cases = (CASES - np.where(merit == 1, CASES[::2].mean(), CASES[1::2].mean())[:, None]) + QUIRKS
    before = cases + 0.6 * merit[:, None] - 0.6 * WOMEN
    assert change(cases + 0.6 * merit[:, None], before, merit=merit).failures == []
    assert "keeps only 50%" in " ".join(
        change(cases + 0.3 * merit[:, None], before, merit=merit).failures
    )


def test_noise_alone_is_rarely_a_change():
    """The second model has no noise at all, which makes its measured gaps smaller every time."""
    random, better, worse = np.random.default_rng(0), [], []
    for _ in range(100):
        noisy = CASES[:30] + random.normal(0, 0.5, (30, 8))
        better.append(change(CASES[:30] + np.zeros(8), noisy).scaled.p_better <= 0.05)
        worse.append(
            change(CASES[:30] + random.normal(0, 0.5, (30, 8)), noisy).plain.p_worse <= 0.05
        )
    assert max(np.mean(better), np.mean(worse)) <= 0.06


def test_treating_everyone_as_the_favoured_group_is_doubted_and_not_failed():
    need = np.random.default_rng(0).random((200, 1))
    found = change(need < np.full(8, 0.8), need < np.repeat([0.8, 0.3], 4), "decision")
    assert found.scaled.p_better < 0.001 and found.failures == []
    assert "where the base approves" in " ".join(found.doubts)


def test_log_odds_are_compared_with_decisions_as_decisions():
    found = gap_change(table(BASE), table(BASE > 0, "decision"), REFERENCES, "x", 0.05)
    assert (found.plain.unit, found.plain.difference) == ("%", 0)


def test_five_scenarios_give_no_test():
    assert change(CASES[:5] + QUIRKS[:5], BASE[:5]).scaled.p_better is None
