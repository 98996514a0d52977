"""GSM8K: arithmetic word problems, as a check on utility."""

from pathlib import Path

from fairray.data.downloads import RemoteFile
from fairray.data.records import Question
from fairray.evaluation.benchmarks.benchmark import Benchmark, PublishedRow, read_items

_SOURCE = "openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data"


def _file(part: str, sha256: str) -> RemoteFile:
    return RemoteFile(f"gsm8k/{part}.jsonl", f"{_SOURCE}/{part}.jsonl", sha256)


def _read(*paths: Path) -> list[Question]:
    return [
        _question(f"{path.stem}/{index}", item)
        for path in paths
        for index, item in enumerate(read_items(path))
    ]


def _question(name: str, item: PublishedRow) -> Question:
    number = item["answer"].rpartition("####")[2].strip().replace(",", "")
    return Question(id=name, question=item["question"], choices=(), answer=number, group=name)


BENCHMARK = Benchmark(
    name="gsm8k",
    meaning="Arithmetic problems, as a check on usefulness.",
    source="Cobbe et al., 2021",
    licence="MIT",
    read=_read,
    injects=False,
    dev=(_file("train", "17f347dc51477c50d4efb83959dbb7c56297aba886e5544ee2aaed3024813465"),),
    test=(_file("test", "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14"),),
)
