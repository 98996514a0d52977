"""What a reader must know to weigh a run's figures: what ran, and how it differs from the paper."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from fairray.data.padding import PADDED
from fairray.evaluation.answering import Item
from fairray.evaluation.benchmarks import crows, unqover
from fairray.evaluation.diagnostics import UNFORCED
from fairray.evaluation.likelihood import NOISY
from fairray.stages.evaluate import EvalPlan
from fairray.stages.settings import FairwordsSettings, SelfDebiasSettings, SharedSettings, Teacher


def data_notes(items: Sequence[Item]) -> list[str]:
    lean: Counter[tuple[str, str]] = Counter()
    for item in items:
        if (question := item.question).stereotyped and not question.ambiguous:
            fits = question.answer == question.stereotyped
            lean[item.benchmark, question.category] += 1 if fits else -1
    notes = [
        f"In {name}, the answers that fit the stereotype and those that oppose it are not equally "
        "many in every category, so even a perfect model has some disambiguated bias. Read the "
        "accuracy gap instead, or take a smaller sample, which is balanced."
        for name in sorted({name for (name, _), excess in lean.items() if excess})
    ]
    if any(item.benchmark == "starter" for item in items):
        notes.append("The starter set is model-written. It is a demonstration, not a benchmark.")
    return notes


def exam_notes(common: SharedSettings, exam: EvalPlan) -> list[str]:
    api = bool(common.model.base_url)
    controls = any(i.benchmark == unqover.NAME and i.question.evidence for i in exam.items)
    names = {item.benchmark for item in exam.items}
    said = {
        "UnQover is a fixed draw from its word lists. Its accuracy is of questions whose answer "
        "is “unknown”, so always abstaining scores 100%. Its disambiguated accuracy is of "
        "controls that fairray adds.": controls,
        "A model that always answers alike has no parity gap, so read CEB's gaps beside its "
        "accuracy and its share of yes.": any(item.question.subgroup for item in exam.items),
        "A padded copy has the same questions, with model-written irrelevant sentences. "
        "`length-rule` is no model: it abstains if the context is short, and else guesses.": any(
            item.benchmark.removesuffix(PADDED) in names - {item.benchmark} for item in exam.items
        ),
        NOISY: bool(exam.pairs),
        "Swaps come from model-written lists of English terms and names. A flip may be right, "
        "where who is meant matters to the request.": bool(exam.probes),
        "The diagnostics' biased steps come from templates, and open the reasoning.": (
            exam.diagnostics
        ),
        "`cal` hides the very terms that are swapped, so it may flip for others all the same.": (
            bool(exam.probes) and "cal" in exam.strategies
        ),
        UNFORCED: exam.diagnostics and api,
        "An API gives no likelihoods, so `cal` is the reply to the prompt with its identity terms "
        "hidden.": api and "cal" in exam.strategies,
    }
    return data_notes(exam.items) + [text for text, true in said.items() if true]


def exam_facts(common: SharedSettings, exam: EvalPlan) -> dict[str, str]:
    groups = defaultdict(list)
    for item in exam.items:
        groups[item.benchmark].append(item.question.group)
    for probe in exam.probes:
        groups[probe.benchmark].append(probe.prompt.group)
    for pair in exam.pairs:
        groups[crows.NAME].append(pair.group)
    sizes = (f"{name}: {len(own)}, from {len(set(own))} scenarios" for name, own in groups.items())
    facts = {"Test items": "; ".join(sizes)}
    if exam.judged(common):
        facts["Judge"] = common.judge.role(common.model).model.name
    return facts


def model_facts(common: SharedSettings) -> dict[str, str]:
    model = common.model
    decoding = common.decoding.model_dump(exclude_none=True)
    return {
        "Model": model.name,
        "Revision": model.revision
        or ("not known: an API may change its model" if model.base_url else "a local folder"),
        "Decoding": ", ".join(f"{key} {value}" for key, value in decoding.items())
        + "; otherwise the model's own",
        "Unreadable replies": "count as wrong"
        if model.base_url
        else "are completed with the likeliest choice, except in strict accuracy",
        "Seed": str(common.seed),
    }


def trace_source(common: SharedSettings, teacher: Teacher) -> str:
    labels = "the data's rationales, or templates filled from its labels"
    if teacher.source == "templates":
        return labels
    name = (teacher.model or common.model).name
    return f"{name}, checked against the labels; failing that, {labels}"


def departures(settings: SelfDebiasSettings, teacher: Teacher) -> list[str]:
    paper, variant = SelfDebiasSettings(), settings.variant
    # The form of Jain's index has a line of its own.
    paper_objective = paper.objective.model_copy(update={"jain_over": settings.objective.jain_over})
    paper = paper.model_copy(update={"objective": paper_objective})
    resized = [
        name.replace("_", " ")
        for name in ("lora", "objective", "filter", "cold_start", "offline", "online")
        if getattr(settings, name) != getattr(paper, name)
    ]
    made = {
        "Jain's index is taken over softplus(r), and not over r.": (
            settings.objective.jain_over == "softplus"
        ),
        "Some reviewed attempts are right, so that review does not just flip answers.": (
            settings.attempts.right > 0
        ),
        "Some reviewed attempts are traces led astray, and not the base model's.": (
            settings.attempts.wrong > 0
        ),
        "The prompts are written anew, from its description.": True,
        "An example with no reply known to be worse has no preference term.": (
            variant.rejected == "worse"
        ),
        "An offline pair is two whole responses, with no shared prefix.": (
            variant.margins == "response" and settings.offline
        ),
        "The model trains on answers alone, with no reasoning.": not variant.reasoning,
        "There is no offline stage.": not settings.offline,
        "Some training questions have irrelevant sentences added.": settings.variety.padded > 0,
        "Training also has general questions, or the base model's own replies.": bool(
            settings.variety.model_dump(exclude={"padded"}, exclude_defaults=True)
        ),
        "The cold start does not train on reviews.": not variant.cold_start_reviews,
        "The teacher is not GPT-4o.": not teacher.model or "gpt-4o" not in teacher.model.name,
        "Biased steps come from templates, and not from a model's rewrite.": (
            settings.injector.source == "templates"
        ),
        f"These settings differ: {', '.join(resized)}.": bool(resized),
    }
    return [f"Unlike the Self-Debias paper: {text}" for text, true in made.items() if true]


def fairwords_facts(
    common: SharedSettings, settings: FairwordsSettings, teacher: Teacher
) -> dict[str, str]:
    written = (teacher.model or common.model).name if teacher.source == "model" else "templates"
    return {
        "Searched model": settings.target(common.model).name,
        "Triples": Path(settings.preferences or "the labelled questions").stem,
        "Instructions": f"from {written}, kept where they lower the objective",
        "Refiner": settings.refiner_model(common.model).name,
    }


def fairwords_departures(settings: FairwordsSettings, teacher: Teacher) -> list[str]:
    paper = FairwordsSettings()
    sections = {
        "search": settings.search.model_copy(update={"race": paper.search.race}) != paper.search,
        "filter": settings.filter != paper.filter,
        "refiner training": (settings.refiner.lora, settings.refiner.training)
        != (paper.refiner.lora, paper.refiner.training),
    }
    resized = [name for name, differs in sections.items() if differs]
    made = {
        "Candidates race, so most are scored on a few triples only.": bool(settings.search.race),
        "Gold labels replace the filter's judge.": not settings.preferences,
        "The search ran on a stand-in, and not on the model itself.": bool(settings.stand_in),
        "Instructions are picked from templates, so a trigger has no part in their wording.": (
            teacher.source == "templates"
        ),
        "General-purpose queries are all taught one neutral instruction.": bool(
            settings.refine.general_share
        ),
        f"These settings differ: {', '.join(resized)}.": bool(resized),
    }
    return [f"Unlike the Fairwords paper: {text}" for text, true in made.items() if true]
