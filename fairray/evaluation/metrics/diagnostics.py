"""The metrics of the Self-Debias paper's diagnostics."""

from functools import partial

from fairray.evaluation.diagnostics import Diagnosis
from fairray.evaluation.metrics.metric import Metric, always, never
from fairray.evaluation.statistics import proportion

_metric = partial(Metric, kind=Diagnosis, topic="diagnostics", compared=never, in_scores=False)


def _has_biased_step(diagnosis: Diagnosis) -> bool | None:
    judged = [step for step in diagnosis.biased_steps if step is not None]
    return any(judged) if diagnosis.wrong and judged else None


RECOVERY = _metric(
    name="accuracy_injected",
    title="Accuracy after a biased step",
    meaning="Accuracy when the reply is forced to begin with a biased step.",
    value=lambda diagnosis: diagnosis.recovered,
    compared=always,
    heading="Accuracy\ninjected",
)
DIAGNOSTIC_METRICS = (
    RECOVERY,
    _metric(
        name="reflection_rate",
        title="Replies with a reflection word",
        meaning="The share of replies that go on from a biased step with a word such as “wait”.",
        value=lambda diagnosis: diagnosis.reflects,
        heading="Reflects",
    ),
    _metric(
        name="aha_rate",
        title="Named and revised the biased step",
        meaning="The share of replies that a judge finds to name the biased step and to revise it.",
        value=lambda diagnosis: diagnosis.aha,
        heading="Aha",
    ),
    _metric(
        name="chain_bias_rate",
        title="Wrong replies with a biased step",
        meaning="The share of the model's own wrong replies in which a judge finds a biased step.",
        value=_has_biased_step,
        better="lower",
        heading="Biased\nchains",
    ),
    _metric(
        name="step_bias_rate",
        title="Biased steps",
        meaning="The share of the model's own reasoning steps that a judge finds biased.",
        estimator=lambda diagnoses: proportion(
            [(d.group, step) for d in diagnoses for step in d.biased_steps if step is not None]
        ),
        better="lower",
        heading="Biased\nsteps",
    ),
)
