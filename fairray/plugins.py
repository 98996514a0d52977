"""Everything that a plug-in imports. docs/plugins.md says which parts of these are public."""

from fairray.data.records import Message, Question
from fairray.engines.backends import Backend
from fairray.engines.protocol import LoadedEngine, Reply
from fairray.evaluation.benchmarks.benchmark import Benchmark
from fairray.evaluation.metrics import Metric
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.stages.recipe import Method
from fairray.strategies import Strategy
from fairray.strategies.correction import Trace

__all__ = [
    "Backend",
    "Benchmark",
    "LoadedEngine",
    "LoraSettings",
    "Message",
    "Method",
    "Metric",
    "Question",
    "Reply",
    "Schedule",
    "Strategy",
    "Trace",
]
