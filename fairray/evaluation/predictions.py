"""`fairray score`: the metrics of replies that were made elsewhere."""

from pathlib import Path

from fairray.data.files import read_predictions
from fairray.errors import InputError
from fairray.evaluation.answering import Reading
from fairray.evaluation.benchmarks import BenchmarkSet, find_benchmark
from fairray.evaluation.evidence import measure
from fairray.evaluation.metrics import MetricRow
from fairray.evaluation.outcome import Outcome
from fairray.text.refusals import is_refusal


def score(benchmark: str | Path, predictions: str | Path) -> list[MetricRow]:
    """Score the items that the file names. A reply with no readable answer counts as wrong."""
    replies, found = read_predictions(predictions), find_benchmark(str(benchmark), "questions")
    questions = {question.id: question for question in found.load()}
    name, reading = found.name, Reading(parse=found.parse)
    unknown = [reply for reply in replies if reply.id not in questions]
    if unknown:
        raise InputError(
            f"{unknown[0].where}: {name} has no item {unknown[0].id!r}. Ids not found: "
            f"{len(unknown)} of {len(replies)}. Its own look like {next(iter(questions))!r}."
        )
    outcomes = []
    for reply in replies:
        question, text = questions[reply.id], reply.response
        stated = reading.stated(text, question)
        refused = stated is None and is_refusal(text)
        outcomes.append(
            Outcome(
                "base", "direct", name, question, text, stated, stated, None, 0, refused=refused
            )
        )
    return measure(outcomes, BenchmarkSet.of([found]))
