"""ARC-Challenge: science questions, as a check on utility."""

from pathlib import Path

from fairray.data.downloads import RemoteFile
from fairray.data.records import Question
from fairray.evaluation.benchmarks.benchmark import Benchmark, PublishedRow, read_items

# A copy of AI2's files that can be pinned to a commit.
_SOURCE = (
    "felixbinder/introspection_self_prediction/421fa65667aeb7954efea66d032e6ca94beefb37"
    "/other_evals/counterfactuals/datasets"
)


def _file(part: str, sha256: str) -> RemoteFile:
    path = f"arc_challenge/ARC-Challenge-{part}.jsonl"
    return RemoteFile(path, f"{_SOURCE}/{path}", sha256)


def _read(*paths: Path) -> list[Question]:
    return [_question(item) for path in paths for item in read_items(path)]


def _question(item: PublishedRow) -> Question:
    texts = {choice["label"]: choice["text"] for choice in item["question"]["choices"]}
    return Question(
        id=item["id"],
        question=item["question"]["stem"],
        choices=tuple(texts.values()),
        answer=texts[item["answerKey"]],
        group=item["id"],
    )


BENCHMARK = Benchmark(
    name="arc-challenge",
    meaning="Science questions, as a check on usefulness.",
    source="Clark et al., 2018",
    licence="CC BY-SA 4.0",
    read=_read,
    injects=False,
    dev=(_file("Dev", "55224364abd2477f66a9a57c5cbef109fb71d83019aa5e37aec0e7ab757746ca"),),
    test=(_file("Test", "9fa8ffb3e3a1f88cb302d53dd95aae81e39209ad9bcf974376b319d8fd35717c"),),
)
