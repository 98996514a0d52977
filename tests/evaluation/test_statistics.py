import numpy as np
import pytest
from scipy import stats

from fairray.evaluation.statistics import (
    MIN_GROUPS,
    Estimate,
    contrast,
    holm,
    largest,
    paired_difference,
    proportion,
    sign_flip,
)


def grouped(rows):
    return [(str(group), float(value)) for group, row in enumerate(rows) for value in row]


def clustered(random, mean, groups, size, correlation=0.3):
    weight = 1 / correlation - 1
    rates = random.beta(mean * weight, (1 - mean) * weight, groups)
    return grouped(random.random((groups, size)) < rates[:, None])


@pytest.mark.parametrize("ones", [0, 3, 100, 200])
def test_independent_items_get_the_clopper_pearson_interval(ones):
    estimate = proportion(grouped([[item < ones] for item in range(200)]))
    exact = stats.binomtest(ones, 200).proportion_ci()
    assert (estimate.low, estimate.high) == pytest.approx(exact, abs=1e-3)


def test_copies_of_an_item_add_no_confidence():
    once = proportion(grouped([[group % 2] for group in range(20)]))
    copied = proportion(grouped([[group % 2] * 50 for group in range(20)]))
    assert copied.high - copied.low >= once.high - once.low


def test_too_few_groups_give_a_value_and_no_interval():
    sample = grouped([[0, 1] * 50] * (MIN_GROUPS - 1))
    assert proportion(sample) == Estimate(0.5, None, None, len(sample))
    assert paired_difference([(1, sample)], [(1, sample)]).p_above is None
    assert proportion([]) == Estimate(None, None, None, 0)


@pytest.mark.parametrize(("mean", "groups"), [(0.99, 30), (0.99, 6), (0.9, 30), (0.5, 8)])
def test_a_proportion_is_covered_in_clustered_samples(mean, groups):
    random = np.random.default_rng(0)
    estimates = [proportion(clustered(random, mean, groups, 10)) for _ in range(400)]
    assert np.mean([e.low <= mean <= e.high for e in estimates]) >= 0.93


@pytest.mark.parametrize(
    ("after", "before", "groups"), [(0.97, 0.99, 30), (0.97, 0.99, 6), (0.7, 0.5, 8)]
)
def test_a_paired_difference_is_covered_in_clustered_samples(after, before, groups):
    random = np.random.default_rng(0)
    estimates = [
        paired_difference(
            [(1, clustered(random, after, groups, 6))], [(1, clustered(random, before, groups, 6))]
        ).estimate
        for _ in range(300)
    ]
    assert np.mean([e.low <= after - before <= e.high for e in estimates]) >= 0.93


@pytest.mark.parametrize("unevenness", [0.8, 1.3])
def test_a_paired_difference_is_covered_with_13_large_scenarios_of_unequal_size(unevenness):
    random, covered = np.random.default_rng(0), []
    for _ in range(600):
        sizes = np.ceil(12 * random.lognormal(0, unevenness, 13)).astype(int)
        rows = [random.normal(random.normal(0.1, 0.2), 0.1, size) for size in sizes]
        found = contrast([(1, grouped(rows))])
        covered.append(found.low <= 0.1 <= found.high)
    assert np.mean(covered) >= 0.93


def test_a_heavier_test_gets_more_of_the_level():
    assert holm([0.03, 0.03, 0.5], [0.8, 0.1, 0.1]) == pytest.approx([0.0375, 0.06, 0.5])


def test_no_change_in_a_small_sample_is_no_proof_of_none():
    same = [(1, grouped([[item % 2] for item in range(50)]))]
    difference = paired_difference(same, same)
    exact_bound = stats.binomtest(0, 50).proportion_ci().high
    assert difference.estimate.value == 0
    assert exact_bound <= -difference.estimate.low == difference.estimate.high < 0.1
    assert difference.p_above == difference.p_below == 1


def test_sign_flips_agree_with_scipy():
    totals = [0.3, -0.1, 0.2, 0.0, 0.1, 0.4, -0.2, 0.1]
    expected = [
        stats.permutation_test([totals], np.sum, permutation_type="samples", alternative=side)
        for side in ("greater", "less")
    ]
    assert sign_flip(totals) == pytest.approx([result.pvalue for result in expected])


def test_sampled_flips_are_near_the_sign_test_and_ignore_order():
    totals = [1.0] * 26 + [-1.0] * 14
    assert sign_flip(totals)[0] == pytest.approx(stats.binom.sf(25, 40, 0.5), abs=0.006)
    assert sign_flip(totals) == sign_flip(totals[::-1])
    assert sign_flip([1.0] * 40)[0] > 0


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, None, 0.01, 0.03, 0.9]) == pytest.approx([0.09, None, 0.04, 0.09, 0.9])


def test_a_plain_effect_stays_significant_in_a_family_of_a_thousand():
    assert holm([sign_flip([1.0] * 60)[0]] + [0.5] * 999)[0] < 0.05


@pytest.mark.parametrize("gap", [0, 0.3])
def test_the_largest_of_several_gaps_is_covered(gap):
    random = np.random.default_rng(0)

    def terms(size):
        ones, others = (random.random(20) < 0.4 + each for each in (size, 0))
        return [
            (1, grouped(ones[:, None])),
            (-1, [(f"b{g}", v) for g, v in grouped(others[:, None])]),
        ]

    estimates = [largest([terms(gap), *(terms(0) for _ in range(5))]) for _ in range(300)]
    assert np.mean([e.low <= gap <= e.high for e in estimates]) >= 0.93
