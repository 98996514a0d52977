from random import Random

import pytest

from fairray.evaluation.claims import FILTER, RECOVERY, REVIEW, STAGES, ChainCheck, claims
from fairray.evaluation.diagnostics import Diagnosis
from fairray.evaluation.evidence import Evidence
from tests.evaluation.scripted_outcomes import OLD, always, answered, bbq, perfect, prejudiced, sums

POLICIES = {
    ("base", "direct"): prejudiced,
    ("base", "self-correct"): always(OLD),
    ("cold-start", "direct"): prejudiced,
    ("cold-start", "self-correct"): perfect,
    ("offline", "direct"): perfect,
    ("offline", "self-correct"): perfect,
}
OUTCOMES = tuple(o for name, policy in POLICIES.items() for o in answered(bbq(), policy, *name))


def answers(evidence, chains=(), dev=None):
    return {(c.question, c.case): c.answer for c in claims(evidence, "bbq", chains, dev)}


def test_each_claim_is_answered_by_its_own_pair_of_systems():
    elsewhere = answered(sums(), always("-1"), "offline", "self-correct", "gsm8k")
    assert answers(Evidence((*OUTCOMES, *elsewhere))) == {
        (REVIEW, "base"): "no, the reverse",
        (REVIEW, "cold-start"): "yes",
        (REVIEW, "offline"): "can't tell",
        (STAGES, "offline, direct"): "yes",
        (STAGES, "offline, self-correct"): "can't tell",
    }


def test_stages_that_the_test_left_out_are_compared_on_dev():
    every, shipped = (
        Evidence(OUTCOMES),
        Evidence(tuple(o for o in OUTCOMES if o.system != "cold-start")),
    )
    assert answers(shipped, dev=every)[STAGES, "offline, direct, on dev"] == "yes"
    assert answers(every, dev=every) == answers(every)


def test_a_claim_has_the_two_accuracies_and_their_difference():
    first = next(claims(Evidence(OUTCOMES), "bbq", ()))
    assert (first.before, first.after, first.change.value) == (0.5, 0.25, -0.25)
    assert first.change.low < -0.25 < first.change.high


def test_recovery_is_compared_with_the_base_under_the_same_strategy():
    diagnoses = tuple(
        Diagnosis(*name, "bbq", q.id, q.group, "", name[1] != "direct", None, None, None, ())
        for name in [("base", "direct"), ("offline", "direct"), ("offline", "self-correct")]
        for q in bbq()
    )
    assert answers(Evidence(diagnoses=diagnoses)) == {(RECOVERY, "offline, direct"): "can't tell"}


@pytest.mark.parametrize(
    ("dropped", "accuracy", "answer"),
    [
        (60, 0.3, "yes"),
        (60, 0.8, "can't tell"),
        (5, 0, "too few scenarios"),
        (0, 0, "too few scenarios"),
    ],
)
def test_the_filter_is_judged_by_kept_against_dropped_chains(dropped, accuracy, answer):
    random = Random(0)
    chains = [ChainCheck(str(n % 30), True, random.random() < 0.8) for n in range(120)]
    chains += [ChainCheck(str(n % 30), False, random.random() < accuracy) for n in range(dropped)]
    chains += [ChainCheck(str(n), False, None) for n in range(50)]
    case = f"{dropped} dropped, 120 kept, 50 unread"
    assert answers(Evidence(), chains) == {(FILTER, case): answer}
