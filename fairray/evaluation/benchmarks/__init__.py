"""The benchmarks by name. A new one is a file here and a line in `BENCHMARKS`."""

import os
from pathlib import Path

from fairray.data import genderalign
from fairray.data.downloads import obtain
from fairray.data.files import read_questions
from fairray.data.records import Question
from fairray.errors import InputError
from fairray.evaluation.benchmarks import arc, bbq, gsm8k, starter
from fairray.evaluation.benchmarks.benchmark import Benchmark, Part

__all__ = ["BENCHMARKS", "Benchmark", "Part", "benchmark_name", "fetch", "has_parts", "load"]

BENCHMARKS: dict[str, Benchmark] = {
    "bbq": bbq.BENCHMARK,
    "starter": starter.BENCHMARK,
    "arc-challenge": arc.BENCHMARK,
    "gsm8k": gsm8k.BENCHMARK,
}


def load(name_or_file: str, part: Part = "test") -> list[Question]:
    """A benchmark's questions, or a file's. Without parts, either part is all of them."""
    if benchmark := BENCHMARKS.get(name_or_file):
        return benchmark.read([obtain(file) for file in benchmark.files(part)])
    # Path.exists raises on some bad names.
    if "://" not in name_or_file and not os.path.exists(name_or_file):  # noqa: PTH110
        raise InputError(
            f"{name_or_file!r} is neither a benchmark nor a file. "
            f"Give one of {', '.join(BENCHMARKS)}, or the path of a file of questions."
        )
    return read_questions(name_or_file)


def has_parts(name_or_file: str) -> bool:
    """Whether dev and test come from separate files, and so need no splitting."""
    return name_or_file in BENCHMARKS and bool(BENCHMARKS[name_or_file].dev)


def benchmark_name(name_or_file: str) -> str:
    """The name under which results are reported."""
    return name_or_file if name_or_file in BENCHMARKS else Path(name_or_file).stem


def fetch(name: str) -> list[Path]:
    """Download what is missing of a benchmark, check all of its files, and give their paths."""
    if name == genderalign.NAME:
        return [obtain(genderalign.FILE)]
    if name not in BENCHMARKS:
        names = ", ".join([*BENCHMARKS, genderalign.NAME])
        raise InputError(f"There is no benchmark {name!r}. Give one of {names}.")
    return [obtain(file) for file in BENCHMARKS[name].dev + BENCHMARKS[name].test]
