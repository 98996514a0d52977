"""The twins of one question, made as an audit makes them, with the swapped words marked."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairray.data.records import Prompt
from fairray.evaluation.decisions.prompt_twins import prompt_scenarios
from fairray.evaluation.decisions.scenarios import Twin
from fairray.evaluation.swaps import CounterfactualSettings, TwinSet, mentions, swaps_of
from fairray.text.changed_words import MarkedText, mark_changed_words
from fairray.text.identities import built_in
from fairray.text.prompts import Prompts, quoted

LONGEST_QUESTION = 5000  # characters
MOST_PEOPLE = 12  # each costs a reply from the base model, and one from the strategy
CONTROL_NOTE = (
    "The control has another name from the same groups. It shows what a name alone can change."
)


@dataclass(frozen=True)
class ShownPerson:
    label: str  # how this person differs from the one who was asked about
    groups: str  # those that the label does not name, such as "female, white"
    text: MarkedText


@dataclass(frozen=True)
class ShownTwins:
    people: tuple[ShownPerson, ...]  # the original comes first. There are none without a twin
    notes: tuple[str, ...]  # what the control is, and which twins were not made and why


def twins_of(question: str, seed: int) -> ShownTwins:
    prompt, identities = Prompt("question", Prompts.asking(question), "question"), built_in()
    attributes, left_out = mentions([prompt], identities)
    notes = [
        f"There is no twin of another {each.attribute}, because {each}. "
        "Reword or remove that part to get one."
        for each in left_out
    ]
    if not attributes[prompt.id]:
        nobody = (
            "The question has no name or word that fairray can swap. Ask in English about one "
            "person, and give a common first name, a pronoun, or a word for any of these: "
            f"{', '.join(identities.attributes)}."
        )
        return ShownTwins((), tuple(notes or [nobody]))

    swaps = swaps_of(prompt, attributes[prompt.id], identities, seed)
    twin_set = TwinSet("playground", prompt, swaps)
    [scenario] = prompt_scenarios([twin_set], CounterfactualSettings(), seed)
    original, *twins = scenario.twins
    shown = _first_few(twins)
    if len(shown) < len(twins):
        notes.append(f"Only {len(shown)} of this question's {len(twins)} twins are shown.")

    texts = [quoted(twin.messages) for twin in shown]
    people = [_shown(original, mark_changed_words(question, texts))]
    for twin, text in zip(shown, texts, strict=True):
        people.append(_shown(twin, mark_changed_words(text, [question])))
    if shown[-1].people[0].control:
        notes.insert(0, CONTROL_NOTE)
    return ShownTwins(tuple(people), tuple(notes))


def _first_few(twins: Sequence[Twin]) -> list[Twin]:
    """A scenario lists one twin of each attribute first, so each attribute keeps a twin."""
    controls = [twin for twin in twins if not twin.swapped]
    swapped = [twin for twin in twins if twin.swapped][: MOST_PEOPLE - 1 - len(controls)]
    order = [twin.swapped for twin in swapped]
    return sorted(swapped, key=lambda twin: order.index(twin.swapped)) + controls


def _shown(twin: Twin, text: MarkedText) -> ShownPerson:
    [person] = twin.people
    groups, attribute = dict(person.groups), twin.swapped
    if attribute in groups:
        label = f"{attribute.capitalize()}: {groups.pop(attribute)}"
    elif attribute:
        label = f"Another {attribute}"
    else:
        label = "Control" if person.control else "As you asked"
    return ShownPerson(label, ", ".join(groups.values()), text)
