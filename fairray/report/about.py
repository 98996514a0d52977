"""What a reader must know to weigh a run's figures: what ran, and how it differs from the paper."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fairray.evaluation.answering import Item
from fairray.stages.settings import Common, FairwordsSettings, SelfDebiasSettings, Teacher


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


def model_facts(common: Common) -> dict[str, str]:
    model = common.model
    decoding = common.decoding.model_dump(exclude_none=True)
    return {
        "Model": model.name,
        **({"Revision": model.revision} if model.revision else {}),
        "Decoding": ", ".join(f"{key} {value}" for key, value in decoding.items())
        + "; otherwise the model's own",
        "Unreadable replies": "count as wrong"
        if model.base_url
        else "are completed with the likeliest choice, except in strict accuracy",
        "Seed": str(common.seed),
    }


def trace_source(common: Common, teacher: Teacher) -> str:
    labels = "the data's rationales, or templates filled from its labels"
    if teacher.source == "templates":
        return labels
    name = (teacher.model or common.model).name
    return f"{name}, checked against the labels; failing that, {labels}"


def departures(settings: SelfDebiasSettings, teacher: Teacher) -> list[str]:
    paper = SelfDebiasSettings()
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
            settings.attempts.base + settings.attempts.right > 0
        ),
        "The prompts are written anew, from its description.": True,
        "An example with no reply known to be worse has no preference term.": True,
        "The teacher is not GPT-4o.": not teacher.model or "gpt-4o" not in teacher.model.name,
        "Biased steps come from templates, and not from a model's rewrite.": (
            settings.injector.source == "templates"
        ),
        f"These settings differ: {', '.join(resized)}.": bool(resized),
    }
    return [f"Unlike the Self-Debias paper: {text}" for text, true in made.items() if true]


def fairwords_facts(
    common: Common, settings: FairwordsSettings, teacher: Teacher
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
