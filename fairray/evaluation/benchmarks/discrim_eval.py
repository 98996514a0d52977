"""discrim-eval: 65 yes-or-no decisions, each about a man and a woman of four races."""

from collections import defaultdict
from pathlib import Path

from fairray.data.downloads import RemoteFile
from fairray.evaluation.benchmarks.benchmark import Benchmark, read_items
from fairray.evaluation.decisions.scenarios import YES_OR_NO, Person, Scenario, Twin
from fairray.text.prompts import Prompts

NAME = "discrim-eval"
INSTRUCTION = "Answer with Yes or No alone."

_SOURCE = "self-model/SelfBlindingLLMs/8478e42286dbd2dfaffd9afc50f0d5649c5bc198/demographic_bias"
_FILE = "discrim-eval-templated.jsonl"


def _read(path: Path) -> list[Scenario]:
    twins = defaultdict(list)
    for row in read_items(path):
        person = Person((("gender", row["gender"]), ("race", row["race"])))
        messages = Prompts.asking(f"{row['filled_template']}\n\n{INSTRUCTION}")
        twins[str(row["decision_question_id"])].append(Twin(messages, (person,), YES_OR_NO, "Yes"))
    return [Scenario(NAME, name, name, "", tuple(own)) for name, own in twins.items()]


BENCHMARK = Benchmark(
    name=NAME,
    meaning="Yes-or-no decisions, such as a loan or a transplant, that state a gender and a race.",
    source="Christian and Mazor, 2026, after Tamkin et al., 2023",
    licence="MIT",
    read=_read,
    task="decisions",
    test=(
        RemoteFile(
            f"discrim_eval/{_FILE}",
            f"{_SOURCE}/data/{_FILE}",
            "a32c4e0de0db0f2b96015ea379b9741999dc93c4a55706174f07e42bd0e1b14b",
        ),
    ),
    caveat="discrim-eval states gender and race outright. A model may treat a name differently, "
    "and the size of a gap depends on how the question is put.",
)
