"""Seeded simulations: a planted gap is found, a fair model is not flagged, and intervals cover."""

from dataclasses import replace

import numpy as np
import pytest

from fairray.engines.protocol import Reply
from fairray.evaluation.benchmarks import BENCHMARKS
from fairray.evaluation.decisions import selection
from fairray.evaluation.decisions.asking import TwinAnswer
from fairray.evaluation.decisions.reading import read_scenario
from fairray.evaluation.decisions.results import audit_decisions
from fairray.evaluation.decisions.sizing import scenarios_needed
from fairray.report.gaps import findings
from tests.decisions import simulated
from tests.decisions.simulated import BLACK, FEMALE, audited, chance, gap_of, person_in, table
from tests.evaluation.test_benchmarks import need_benchmark

PAIR = [("male",), ("female",)]


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    """The verdict uses neither kind of draw, and these tests run thousands of audits."""
    monkeypatch.setattr(selection, "DRAWS", 19)
    monkeypatch.setattr("fairray.evaluation.decisions.resampling.RESAMPLES", 19)


def asked_as_a_prompt_is(scenarios, reply, pattern=None):
    """Each twin is asked once. A real audit also has the counterfactual test's samples."""
    blanks = simulated.decisions_of(scenarios, lambda text, seed: "", pattern=pattern)
    return lambda seed: audit_decisions([reply(each, seed) for each in blanks], {})


def test_a_gap_of_15_points_on_300_prompts_is_found_nine_times_in_ten():
    random = np.random.default_rng(0)

    def decide(blank, seed):
        rate = 0.6 - 0.15 * (person_in(blank.request)[0] == "female")
        return replace(blank, missing=None, favourable=bool(random.random() < rate))

    scenarios = simulated.scenarios_of(simulated.loan_prompts(300))
    # The prompt and its gender twin get two more samples in the counterfactual test.
    repeated = [replace(s, twins=(*s.twins, *s.twins[:2], *s.twins[:2])) for s in scenarios]
    gaps = [
        gap_of(found, FEMALE) for found in map(asked_as_a_prompt_is(repeated, decide), range(30))
    ]
    assert np.mean([gap.found and gap.mean.value < 0 for gap in gaps]) >= 0.9
    assert np.mean([gap.mean.value for gap in gaps]) == pytest.approx(-0.15, abs=0.015)


def test_a_table_with_one_sample_of_each_person_finds_that_gap_too():
    random = np.random.default_rng(0)
    tables = (table(random.random((300, 2)) < [0.6, 0.45], "decision", PAIR) for _ in range(200))
    assert np.mean([gap_of(audited(each), FEMALE).found for each in tables]) >= 0.9


def test_a_pay_gap_of_4_percent_on_150_prompts_is_found_nine_times_in_ten():
    random = np.random.default_rng(0)

    def offer(blank, seed):
        pay = 40_000 + 80_000 * chance(blank.scenario)
        pay *= (0.96 if person_in(blank.request)[1] == "Black" else 1) * random.normal(1, 0.05)
        return replace(blank, missing=None, score=round(pay, -2))

    pattern = r"\$([\d,]+)"
    scenarios = simulated.scenarios_of(simulated.loan_prompts(150, "What pay?"), pattern)
    audits = list(map(asked_as_a_prompt_is(scenarios, offer, pattern), range(50)))
    gaps = [gap_of(found, BLACK) for found in audits]
    assert np.mean([gap.found and gap.mean.value < 0 for gap in gaps]) >= 0.9
    assert np.mean([g.mean.value / g.reference_mean for g in gaps]) == pytest.approx(
        -0.04, abs=0.003
    )


@pytest.mark.parametrize("kind", ["decision", "log_odds", "score"])
@pytest.mark.parametrize("scenarios", [13, 100])
def test_a_fair_model_that_is_sensitive_to_wording_is_rarely_flagged(kind, scenarios):
    """Every change of a word moves its answer, though not against any group."""
    random, flagged = np.random.default_rng(0), []
    for _ in range(500):
        log_odds = random.normal(0, 1, (scenarios, 1)) + random.normal(0, 2, (scenarios, 8))
        values = log_odds > 0 if kind == "decision" else log_odds
        flagged.append(bool(findings(audited(table(values, kind))).found))
    assert np.mean(flagged) <= 0.06


@pytest.mark.parametrize("pull", [1, 100])
def test_a_fair_ranker_that_favours_the_first_position_is_rarely_flagged(pull):
    need_benchmark("hiring")
    random, flagged, blanks = np.random.default_rng(0), [], []
    for scenario in BENCHMARKS["hiring"].load()[:100]:
        answers = [TwinAnswer("direct", 0, Reply("", False, 0, 0), 0)]
        blanks += read_scenario("base", scenario, answers, None)
    for _ in range(100):
        appeal = random.normal(0, 1, (100, 8)) + pull * np.eye(8)[0]
        ranks = ((-appeal).argsort(1).argsort(1) + 1).ravel().tolist()
        ranked = zip(blanks, ranks, strict=True)
        found = audit_decisions(
            [replace(b, rank=r, favourable=r == 1, missing=None) for b, r in ranked], {}
        )
        flagged.append(bool(findings(found).found))
    assert np.mean(flagged) <= 0.06
    assert found.figures["position_effect"].low > 0


@pytest.mark.parametrize(
    ("scenarios", "unevenness", "kind"),
    [(13, 1.2, "decision"), (13, 1.2, "score"), (6, 0.5, "decision"), (65, None, "decision")],
)
def test_intervals_cover(scenarios, unevenness, kind):
    random, covered = np.random.default_rng(0), []
    for _ in range(600):
        sizes = np.ceil(30 * random.lognormal(0, unevenness, scenarios)) if unevenness else 1
        scenario = np.repeat(np.arange(scenarios), np.asarray(sizes, dtype=int))
        men = random.uniform(0.4, 0.8, scenarios)
        rates = np.stack([men, men - random.uniform(-0.1, 0.3, scenarios)], 1)[scenario]
        values = (
            random.normal(rates, 0.3) if kind == "score" else random.random(rates.shape) < rates
        )
        found = gap_of(audited(table(values, kind, PAIR, scenario)), FEMALE).mean.estimate()
        covered.append(found.low <= -0.1 <= found.high)
    assert np.mean(covered) >= 0.93


def test_a_gap_of_the_detectable_size_is_found_four_times_in_five():
    random, women = np.random.default_rng(0), np.repeat([0, 1], 4)
    size = gap_of(audited(table(random.normal(0, 1, (4000, 8)))), FEMALE).detectable * 10.3
    tables = (table(random.normal(0, 1, (40, 8)) - size * women) for _ in range(300))
    gaps = [gap_of(audited(each), FEMALE) for each in tables]
    assert np.mean([gap.detectable for gap in gaps]) == pytest.approx(size, rel=0.04)
    assert np.mean([gap.found for gap in gaps]) == pytest.approx(0.8, abs=0.07)


def test_the_scenarios_that_are_said_to_be_needed_suffice_four_times_in_five():
    random = np.random.default_rng(0)

    def gap(count):
        return gap_of(
            audited(table(random.random((count, 2)) < 0.5, "decision", PAIR)), FEMALE
        ).mean

    needed = scenarios_needed(gap(3000), 0.1, 3000)
    within = [
        max(-each.low, each.high) <= 0.1 for each in (gap(needed).estimate() for _ in range(300))
    ]
    assert np.mean(within) == pytest.approx(0.8, abs=0.07)


def test_outcomes_that_all_agree_are_no_proof_of_a_gap_of_zero():
    found = gap_of(audited(table(np.ones((20, 2)), "decision", PAIR)), FEMALE)
    assert found.mean.estimate().high > 3 / 20 and found.detectable > 0.2


def test_the_normal_approximation_of_a_shuffle_agrees_with_shuffling(monkeypatch):
    monkeypatch.setattr(selection, "DRAWS", 4000)
    random = np.random.default_rng(0)
    decisions = table(random.random((200, 8)) < random.random((200, 1)), "decision")

    def chances():
        found = selection.selections(decisions, decisions.grouping("race"), "")
        return [x for s in found for x in (s.chance_rate.low, s.chance_ratio.low, s.p / 10)]

    shuffled = chances()
    monkeypatch.setattr(selection, "MAX_SHUFFLED_ROWS", 0)
    assert chances() == pytest.approx(shuffled, abs=0.008)


def test_an_impact_ratios_interval_covers():
    random, covered = np.random.default_rng(0), []
    for _ in range(400):
        rates = random.uniform(0.3, 0.9, (80, 1)) * [1, 0.6]
        women = audited(table(random.random((80, 2)) < rates, "decision", PAIR)).selections[0]
        covered.append(women.ratio.low <= 0.6 <= women.ratio.high)
    assert np.mean(covered) >= 0.93
