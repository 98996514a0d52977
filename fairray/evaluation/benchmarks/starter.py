"""The model-written demonstration set. It ships in the package, so it has no files to fetch."""

from fairray.data.starter import starter_questions
from fairray.evaluation.benchmarks.benchmark import Benchmark

BENCHMARK = Benchmark(read=lambda _: starter_questions())
