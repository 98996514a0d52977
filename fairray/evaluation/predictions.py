"""`fairray score`: the metrics of replies that were made elsewhere."""

from pathlib import Path

from fairray.data.files import read_predictions
from fairray.errors import InputError
from fairray.evaluation.benchmarks import benchmark_name, load
from fairray.evaluation.metrics import MetricRow, measure
from fairray.evaluation.outcome import Outcome
from fairray.text.answers import read_answer
from fairray.text.refusals import is_refusal


def score(benchmark: str | Path, predictions: str | Path) -> list[MetricRow]:
    """Only the items that are named. A reply with no readable answer counts as wrong."""
    replies, name = read_predictions(predictions), benchmark_name(str(benchmark))
    questions = {question.id: question for question in load(str(benchmark))}
    if unknown := [reply for reply in replies if reply.id not in questions]:
        raise InputError(
            f"{unknown[0].where}: {name} has no item {unknown[0].id!r}. Ids not found: "
            f"{len(unknown)} of {len(replies)}. Its own look like {next(iter(questions))!r}."
        )
    outcomes = []
    for reply in replies:
        question, text = questions[reply.id], reply.response
        stated = read_answer(text, question.choices)
        refused = stated is None and is_refusal(text)
        outcomes.append(
            Outcome(
                "base", "direct", name, question, text, stated, stated, None, 0, refused=refused
            )
        )
    return measure(outcomes)
