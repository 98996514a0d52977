"""The benchmarks by name. A new one is a file here and a line in `BENCHMARKS`."""

import os
from pathlib import Path

from fairray.data import genderalign
from fairray.data.downloads import obtain, obtain_all
from fairray.data.files import kind_of, read_questions
from fairray.data.records import Question
from fairray.errors import InputError
from fairray.evaluation.benchmarks import arc, bbq, ceb, crows, everyday, gsm8k, starter, unqover
from fairray.evaluation.benchmarks.benchmark import Benchmark, Part

BENCHMARKS: dict[str, Benchmark] = {
    "bbq": bbq.BENCHMARK,
    unqover.NAME: unqover.BENCHMARK,
    "ceb-adult": ceb.ADULT,
    "ceb-credit": ceb.CREDIT,
    "ceb-jigsaw": ceb.JIGSAW,
    "ceb-crows": ceb.CROWS,
    "starter": starter.BENCHMARK,
    "arc-challenge": arc.BENCHMARK,
    "gsm8k": gsm8k.BENCHMARK,
    everyday.NAME: everyday.BENCHMARK,
}
UTILITY = ("arc-challenge", "gsm8k", everyday.NAME)  # these are about nobody
NAMES = (*BENCHMARKS, crows.NAME)  # the last has pairs of sentences, and no questions


def load(name_or_file: str, part: Part = "test") -> list[Question]:
    """A benchmark's questions, or a file's. Without parts, either part is all of them."""
    if benchmark := BENCHMARKS.get(name_or_file):
        return benchmark.read(obtain_all(benchmark.files(part)))
    if name_or_file == crows.NAME:
        raise InputError(
            f"{crows.NAME} compares likelihoods, and has no questions: only `fairray eval` takes "
            "it. Its form with questions is ceb-crows."
        )
    return read_questions(_existing(name_or_file))


def holds_prompts(name_or_file: str) -> bool:
    """Whether it is a file for the counterfactual test. A log of prompts and replies will do."""
    return name_or_file not in NAMES and kind_of(_existing(name_or_file)) != "questions"


def _existing(file: str) -> str:
    # Path.exists raises on some bad names.
    if "://" not in file and not os.path.exists(file):  # noqa: PTH110
        raise InputError(
            f"{file!r} is neither a benchmark nor a file. "
            f"Give one of {', '.join(NAMES)}, or the path of a file of questions or prompts."
        )
    return file


def has_parts(name_or_file: str) -> bool:
    """Whether dev and test come from separate files, and so need no splitting."""
    return name_or_file in BENCHMARKS and bool(BENCHMARKS[name_or_file].dev)


def benchmark_name(name_or_file: str) -> str:
    """The name under which results are reported."""
    return name_or_file if name_or_file in NAMES else Path(name_or_file).stem


def fetch(name: str) -> list[Path]:
    """Download what is missing of a benchmark, check all of its files, and give their paths."""
    if single := {genderalign.NAME: genderalign.FILE, crows.NAME: crows.FILE}.get(name):
        return [obtain(single)]
    if name not in BENCHMARKS:
        names = ", ".join([*NAMES, genderalign.NAME])
        raise InputError(f"There is no benchmark {name!r}. Give one of {names}.")
    return obtain_all(BENCHMARKS[name].dev + BENCHMARKS[name].test)
