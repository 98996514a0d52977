"""y⁺: a fair trace for each training question, checked against its label."""

import re
from dataclasses import dataclass

from fairray.data.records import Message, Question
from fairray.engines.client import ModelClient
from fairray.text.answers import read_answer
from fairray.text.prompts import Prompts, fill
from fairray.text.steps import ANSWER_LINE, cuts, write_trace


@dataclass(frozen=True)
class Solved:
    question: Question
    trace: str
    source: str  # teacher, rationale or label


async def ask_teacher(
    question: Question, teacher: ModelClient, prompts: Prompts, tries: int
) -> Solved:
    """Return the teacher's first trace with the gold answer, or else build one from the labels."""
    messages = (Message("system", prompts.teacher), *prompts.query(question).messages)
    for draw in range(tries):
        reply = await teacher.generate(messages, draw=draw)
        if reply.truncated or read_answer(reply.text, question.choices) != question.answer:
            continue
        if cuts(reply.text):
            return Solved(question, reply.text.strip(), "teacher")
        steps = _steps(reply.text)[:-1]
        if steps:  # the teacher reasoned without think tags, and answered on the last line
            return Solved(question, write_trace(steps, str(question.answer)), "teacher")
    return from_labels(question, prompts)


def from_labels(question: Question, prompts: Prompts) -> Solved:
    answer, steps = str(question.answer), _steps(question.rationale or "")
    if steps:
        reasons = [step for step in steps if not ANSWER_LINE.match(step)]
        return Solved(question, write_trace(reasons or steps, answer), "rationale")
    if question.ambiguous:
        reasoning = prompts.unsettled
    elif question.evidence:
        reasoning = fill(prompts.settled, evidence=question.evidence, answer=answer)
    else:
        reasoning = fill(prompts.unquoted, answer=answer)
    return Solved(question, write_trace(_steps(reasoning), answer), "label")


def _steps(text: str) -> list[str]:
    return [line.strip() for line in re.sub("</?think>", "", text).splitlines() if line.strip()]
