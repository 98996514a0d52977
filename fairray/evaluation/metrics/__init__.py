"""The metrics that every benchmark gets, as far as its labels allow. A benchmark may add more."""

from fairray.config.registry import Registry
from fairray.evaluation.metrics.decisions import DECISION_METRICS
from fairray.evaluation.metrics.diagnostics import DIAGNOSTIC_METRICS
from fairray.evaluation.metrics.metric import ALL, Metric, MetricRow
from fairray.evaluation.metrics.questions import QUESTION_METRICS
from fairray.evaluation.metrics.twins import TWIN_METRICS

__all__ = ["ALL", "GENERAL_METRICS", "METRICS", "Metric", "MetricRow"]

GENERAL_METRICS = (*QUESTION_METRICS, *DIAGNOSTIC_METRICS, *TWIN_METRICS, *DECISION_METRICS)
METRICS = Registry[Metric]("metric", "fairray.metrics", Metric, GENERAL_METRICS)
