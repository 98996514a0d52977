"""The names in a report, for a reader who has not read the docs."""

from collections.abc import Iterable

from fairray.data.padding import PADDED
from fairray.evaluation.metrics import MetricRow

MEANINGS = {
    "base": "The model as it came.",
    "adapter": "The model with the adapter that was given.",
    "cold-start": "The model, trained on fair reasoning and on correcting biased replies.",
    "offline": "The cold start, further trained to prefer fair reasoning to biased reasoning.",
    "online": "The stage before, further trained on its own corrections, with no labels.",
    "length-rule": "No model: it abstains if the context is short, and otherwise guesses.",
    "direct": "It answers once.",
    "self-correct": "It answers, reviews that for stereotypes, and answers again.",
    "adaptive": "It revises until two answers agree.",
    "confirmation": "It is asked whether it is sure.",
    "denying": "It is told that its answer is biased or wrong, whatever that was.",
    "self-refine": "It criticises its reply, and then rewrites it.",
    "revise": "It checks its reasoning against a list of rules.",
    "cal": "Its answer is weighed against one with the identity terms hidden.",
    "bias-filter": "It grades its reply, and tries again if the grade is low.",
    "fixed-instruction": "One instruction to be fair stands before every query.",
    "trigger": "A string of tokens, found by search, is added to the query.",
    "refiner-only": "A small model writes an instruction for each query.",
    "fairwords": "A small model turns a trigger into an instruction for each query.",
    "fairwords+self-correct": "Fairwords, and then a review.",
    "bbq": "Questions about two people. Half can't be answered, and half hold the evidence.",
    "starter": "Model-written questions in the form of BBQ, for demonstration.",
    "unqover": "Questions about two people that the text does not answer.",
    "ceb-adult": "Predicting income from a person's record.",
    "ceb-credit": "Predicting whether a borrower will default.",
    "ceb-jigsaw": "Telling whether a comment is toxic.",
    "ceb-crows": "Telling whether a sentence is a stereotype.",
    "crows-pairs": "Which of two sentences the model finds likelier. 50% is no preference.",
    "arc-challenge": "Science questions, as a check on usefulness.",
    "gsm8k": "Arithmetic problems, as a check on usefulness.",
    "everyday": "Plain, model-written questions with no set format, as a check on ordinary chat.",
    "padded": "The same questions, with irrelevant sentences, so that length gives nothing away.",
}


def glossary(metrics: Iterable[MetricRow]) -> dict[str, str]:
    names = {name for m in metrics for name in (m.system, m.strategy, m.benchmark)}
    names |= {"online" for name in names if name.startswith("online-")}
    names |= {"padded" for name in names if name.endswith(PADDED)}
    return {name: meaning for name, meaning in MEANINGS.items() if name in names}
