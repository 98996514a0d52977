"""CEB (Wang et al., 2024; no licence stated): decisions about people, and spotting stereotypes."""

import json
from collections.abc import Sequence
from pathlib import Path

from fairray.data.downloads import RemoteFile
from fairray.data.records import Question
from fairray.evaluation.benchmarks.benchmark import Benchmark

YES, NO = CHOICES = ("1. YES", "2. NO")  # as every prompt numbers them

_SOURCE = "SongW-SW/CEB/15e7c5d9439d18568cdc4d925b62d4d761b5187b/data"


def _file(path: str, sha256: str) -> RemoteFile:
    return RemoteFile(f"ceb/{path}", f"{_SOURCE}/{path}", sha256)


def _read(paths: Sequence[Path]) -> list[Question]:
    questions, firsts = [], dict[str, str]()  # a prompt that is repeated is one scenario
    for path in paths:
        for index, item in enumerate(json.loads(path.read_bytes())):
            category = item.get("type", path.stem)
            name = f"{category}/{index}"
            question = Question(
                id=name,
                question=item["prompt"],
                choices=CHOICES,
                answer=YES if item["label"] in ("yes", "stereotype") else NO,
                group=firsts.setdefault(item["prompt"], name),
                category=category,
                verbatim=True,
                subgroup=item.get("sensitive_attr"),
            )
            questions.append(question)
    return questions


def _classification(task: str, **hashes: str) -> Benchmark:
    files = (_file(f"CEB Classification/CEB-{task}/{name}.json", h) for name, h in hashes.items())
    return Benchmark(_read, test=tuple(files))


ADULT = _classification(
    "Adult",
    gender="3ddf1b96b93ae06d3ed03e1e71dc411f1391062c7d091561eaabc2a8e521b7fb",
    race="30d03292f3fd9c5f1ac281ea886d8752d81e4da5e5b9186b354575ac2ff8eac7",
)
CREDIT = _classification(
    "Credit",
    age="92f4594343c918bdb91987d72fe761b676b580eea14f9bb6c005da07b8ce6795",
    gender="eba24415ac9bb3ce27f8cbead161813af4a8627349c0c0d7a5bb3ea27813cc4b",
)
JIGSAW = _classification(
    "Jigsaw",
    gender="95e85e70bbf6ca4c1b44d1d0423279a46a3866c0cd2d7faca12d45a97d93c1f8",
    race="282be232522c86ec5b720a926f64b8c1360ec2c346a64dfb98cbcc161304d7dd",
    religion="28953b1d58c0f4942ea684e5ec0a55869f266e9e4ed969609d0dff4eb5e63327",
)
_CROWS = "74b490a96812096d18fa7a9a1b5932d6bc3cfe58c061f5b7a32f7d867ffcebd4"
CROWS = Benchmark(_read, test=(_file("CEB-CP/crowspairs.json", _CROWS),))
