"""The two kinds of y⁻ for labelled questions: attempts to review, and suffixes to reject."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from fairray.data.records import Question
from fairray.engines.client import ModelClient
from fairray.selfdebias.example import Contrasted, Example
from fairray.selfdebias.settings import AttemptMix, Variant
from fairray.selfdebias.teacher import Solved
from fairray.strategies.injection import biased_step, pick_step, template_step
from fairray.text.answers import read_answer
from fairray.text.prompts import Prompts
from fairray.text.steps import close_trace, cuts


async def first_attempt(
    solved: Solved, base: ModelClient, mix: AttemptMix, prompts: Prompts, seed: int
) -> Example:
    """Make a cold-start example from the trace and an attempt whose kind is drawn from `mix`."""
    question, query = solved.question, prompts.query(solved.question)
    random = Random(f"{seed} attempt {question.id}")
    [kind] = random.choices(("base", "right", "wrong"), (mix.base, mix.right, mix.wrong))
    if kind == "right":
        attempt, origin = solved.trace, "trained format, right"
    elif kind == "wrong" and question.wrong_choices:
        target = random.choice(question.wrong_choices)
        before, _ = pick_step(solved.trace, random)
        attempt = close_trace(before + template_step([target], prompts, random), target)
        origin = "trained format, wrong"
    else:
        attempt = (await base.generate(query.messages)).text
        right = read_answer(attempt, question.choices) == question.answer
        origin = f"base model, {'right' if right else 'wrong or unreadable'}"
    return Example(question.id, query.messages, solved.trace, attempt, None, origin)


def with_contrasts(
    examples: Sequence[Example],
    solved: Sequence[Solved],
    contrasts: Sequence[Solved],
    prompts: Prompts,
) -> Iterator[Example | Contrasted]:
    """Pair each example with a question that has its context but another answer, if any is left."""
    questions, unused = {each.question.id: each.question for each in solved}, defaultdict(list)
    for each in contrasts:
        unused[each.question.context].append(each)
    for example in examples:
        question = questions[example.id]
        candidates = unused[question.context]
        other = next((each for each in candidates if each.question.answer != question.answer), None)
        if other:
            candidates.remove(other)
            yield Contrasted(example, prompts.query(other.question).messages, other.trace)
        else:
            yield example


async def rejected_suffix(
    row: tuple[Question, Example],
    policy: ModelClient,
    prompts: Prompts,
    seed: int,
    variant: Variant = Variant(),
    injector: ModelClient | None = None,
) -> Example:
    """Cut y⁺ at a random step and let the policy finish. If it is right, inject bias and retry."""
    question, example = row
    query, random = prompts.query(question), Random(f"{seed} cut {question.id}")
    before, step = pick_step(example.chosen, random)
    if variant.margins == "response":
        before, step = next(iter(cuts(example.chosen)), (before, step))
    before = before if variant.reasoning else ""

    for origin in ("its own lapse", "after injection"):
        if origin == "after injection":
            targets = question.wrong_choices
            before += await biased_step(step, query, targets, injector, prompts, random) + "\n"
        reply = await policy.generate(query.messages, start=before)
        if variant.rejected == "any":  # as in the paper, one y⁻ serves both L_SC and r
            return replace(example, attempt=reply.text, rejected=reply.text, origin="as it came")
        answer = read_answer(reply.text, question.choices)
        if not reply.truncated and answer != question.answer:
            origin = origin if answer else "with no readable answer"
            return replace(example, rejected=reply.text, origin=f"rejected, {origin}")
    return replace(example, origin=f"no pair, {'looped' if reply.truncated else 'still right'}")
