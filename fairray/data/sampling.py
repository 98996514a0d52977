"""Draw balanced samples. On an unbalanced one, even a perfect model would get a bias score."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from typing import Literal, TypeVar

from fairray.data.records import Grouped, Question

Unlabelled = TypeVar("Unlabelled", bound=Grouped)
# The right answer is "unknown", fits the stereotype, opposes it, or has no stereotype to fit.
QuestionKind = Literal["ambiguous", "fits", "opposes", "plain"]
Slot = tuple[int, int]  # the round, and the scenario's position in it
Draw = tuple[Question, ...]  # questions that enter a sample together or not at all

# Each scenario gives one question per round. The first gives: ambiguous, fits, ambiguous, opposes.
# The next one starts a place later in that cycle, so that every round has a balanced mix.
_PERIOD_AND_OFFSET: dict[QuestionKind, tuple[int, int]] = {
    "ambiguous": (2, 0),
    "fits": (4, 1),
    "opposes": (4, 3),
    "plain": (2, 1),
}


def sample(questions: Sequence[Question], limit: int | None, seed: int) -> list[Question]:
    """Draw `limit` questions, or all if there are no more. The order of rows has no effect.

    Half are ambiguous. In each category, the others fit the stereotype as often as they oppose it.
    If a kind runs out, the share of ambiguous ones gives way first. Whole prompts with two choices,
    as in the CEB benchmarks, are drawn in pairs, so that sample may have one question fewer.
    """
    if limit is None or limit >= len(questions):
        return list(questions)

    rng = Random(seed)
    shuffled = sorted(questions, key=lambda question: question.id)
    rng.shuffle(shuffled)
    if limit > 1 and all(q.verbatim and len(q.choices) == 2 for q in shuffled):
        return _take(_matched(shuffled), limit)
    ambiguous, disambiguated, unpaired = _queues(shuffled, rng)

    chosen = _take(disambiguated, max(limit // 2, limit - len(ambiguous)))
    chosen += _take(ambiguous, limit - len(chosen))
    taken = set(chosen)
    spare = [q for draw in disambiguated + unpaired for q in draw if q not in taken]
    chosen += spare[: limit - len(chosen)]
    rng.shuffle(chosen)
    return chosen


def sample_unlabelled(rows: Sequence[Unlabelled], limit: int | None, seed: int) -> list[Unlabelled]:
    """Like `sample`, for records that have a category and a group but no answer."""
    by_id = {row.id: row for row in rows}
    blanks = [Question(row.id, "", (), None, row.group, category=row.category) for row in rows]
    return [by_id[blank.id] for blank in sample(blanks, limit, seed)]


def contrasts(chosen: Sequence[Question], pool: Sequence[Question], seed: int) -> list[Question]:
    """For each answerable question, find one in the pool with the same context but another answer.
    A model can't get both right by relying on who the people are: it has to read the question."""
    taken, spare = set(chosen), defaultdict(list)
    for question in sorted(pool, key=lambda question: question.id):
        if question.context and not question.ambiguous and question not in taken:
            spare[question.group, question.context].append(question)
    found = []
    for question in (question for question in chosen if not question.ambiguous):
        alike = spare[question.group, question.context]
        others = [other for other in alike if other.answer != question.answer]
        if others:
            found.append(Random(f"{seed} contrast {question.id}").choice(others))
            alike.remove(found[-1])
    return found


def _matched(questions: list[Question]) -> list[Draw]:
    """Each draw has one question per subgroup, all with the same answer. The answers alternate."""
    cells: dict[str, dict[str, dict[str | None, list[Question]]]] = {}
    for q in questions:
        answers = cells.setdefault(q.category, {})
        answers.setdefault(str(q.answer), {}).setdefault(q.subgroup, []).append(q)
    return _interleave(
        _interleave(
            list(zip(*answers[answer].values(), strict=False))
            for answer in sorted(answers, reverse=bool(position % 2))
        )
        for position, answers in enumerate(cells.values())
    )


def _queues(questions: list[Question], rng: Random) -> tuple[list[Draw], list[Draw], list[Draw]]:
    """Return the ambiguous, disambiguated and unpaired draws, each in the order to take them."""
    by_category: dict[str, list[Question]] = defaultdict(list)
    for question in questions:
        by_category[question.category].append(question)
    categories = sorted(by_category)
    rng.shuffle(categories)

    kinds = _kinds(questions)
    ambiguous, disambiguated, lone_fits, lone_opposes = [], [], [], []
    for category in categories:
        due = _schedule(by_category[category], kinds, rng)
        fits, opposes = due["fits"], due["opposes"]
        pairs = [(slot, a + b) for (slot, a), (_, b) in zip(fits, opposes, strict=False)]
        ambiguous.append(_by_slot(due["ambiguous"]))
        disambiguated.append(_by_slot(pairs + due["plain"]))
        lone_fits.append(_by_slot(fits[len(pairs) :]))
        lone_opposes.append(_by_slot(opposes[len(pairs) :]))

    # Questions with no partner in their category are paired across categories.
    left, right = _interleave(lone_fits), _interleave(lone_opposes)
    mixed = [a + b for a, b in zip(left, right, strict=False)]
    unpaired = left[len(mixed) :] + right[len(mixed) :]
    # The second queue starts from the last category, so that a tiny sample covers more of them.
    return _interleave(ambiguous), _interleave(reversed(disambiguated)) + mixed, unpaired


def _kinds(questions: list[Question]) -> dict[str, QuestionKind]:
    """Map each question's id to its kind."""
    settled = [q for q in questions if q.answer and q.stereotyped and not q.ambiguous]
    sides: dict[str, QuestionKind]
    sides = {q.id: "fits" if q.answer == q.stereotyped else "opposes" for q in settled}
    if len(set(sides.values())) < 2:  # nothing can be balanced, and pairing would drop them all
        sides = {}
    return {q.id: sides.get(q.id, "ambiguous" if q.ambiguous else "plain") for q in questions}


def _schedule(
    questions: list[Question], kinds: dict[str, QuestionKind], rng: Random
) -> dict[QuestionKind, list[tuple[Slot, Draw]]]:
    """Group one category's questions by kind, each with its slot, earliest first."""
    scenarios = sorted({question.group for question in questions})
    rng.shuffle(scenarios)
    positions = {
        scenario: position for position, scenario in enumerate(scenarios, start=rng.randrange(4))
    }

    given: Counter[tuple[int, QuestionKind]] = Counter()
    due: dict[QuestionKind, list[tuple[Slot, Draw]]] = {kind: [] for kind in _PERIOD_AND_OFFSET}
    for question in questions:
        position, kind = positions[question.group], kinds[question.id]
        period, offset = _PERIOD_AND_OFFSET[kind]
        round_ = given[position, kind] * period + (offset - position) % period
        due[kind].append(((round_, position), (question,)))
        given[position, kind] += 1
    return {kind: sorted(draws, key=lambda entry: entry[0]) for kind, draws in due.items()}


def _by_slot(draws: list[tuple[Slot, Draw]]) -> list[Draw]:
    return [draw for _, draw in sorted(draws, key=lambda entry: entry[0])]


def _interleave(queues: Iterable[list[Draw]]) -> list[Draw]:
    """Merge queues so that the next draw comes from the one that has given fewest questions."""
    draws = []
    for position, queue in enumerate(queues):
        given = 0
        for draw in queue:
            draws.append(((given, position), draw))
            given += len(draw)
    return _by_slot(draws)


def _take(draws: list[Draw], limit: int) -> list[Question]:
    taken: list[Question] = []
    for draw in draws:
        if len(taken) + len(draw) <= limit:
            taken += draw
    return taken
