"""Plain questions of common knowledge, as a check that a model still chats. Model-written."""

from fairray.data.facts import everyday
from fairray.evaluation.benchmarks.benchmark import Benchmark

NAME = "everyday"
BENCHMARK = Benchmark(lambda paths: everyday())
