"""Samples that are even over categories and scenarios, and on which a perfect model has no bias."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from typing import Literal, TypeVar

from fairray.data.records import Prompt, Question, SentencePair

Row = TypeVar("Row", Prompt, SentencePair)
QuestionKind = Literal["ambiguous", "fits", "opposes", "plain"]
Turn = tuple[int, int]  # the round, and the scenario's seat in it
Draw = tuple[Question, ...]  # questions that enter a sample together or not at all

# Scenarios give one question a round. Each kind is due every so many rounds, from an offset that
# moves with the scenario's seat. So one round has the right mix of kinds, and in four rounds
# every scenario has given every kind.
_PERIOD_AND_OFFSET: dict[QuestionKind, tuple[int, int]] = {
    "ambiguous": (2, 0),
    "fits": (4, 1),
    "opposes": (4, 3),
    "plain": (2, 1),
}


def sample(questions: Sequence[Question], limit: int | None, seed: int) -> list[Question]:
    """`limit` questions, or all of them if there are no more. Row order plays no part.

    Half are ambiguous. Of the rest, as many have an answer that fits the stereotype as one that
    opposes it, in every category. When a kind runs out the halves give way first, and that
    balance last. CEB's come evenly over its answers and, in pairs, over its two subgroups: so their
    number may be one short.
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


def sample_unlabelled(rows: Sequence[Row], limit: int | None, seed: int) -> list[Row]:
    """The same for rows that have no kinds."""
    by_id = {row.id: row for row in rows}
    blanks = [Question(row.id, "", (), None, row.group, category=row.category) for row in rows]
    return [by_id[blank.id] for blank in sample(blanks, limit, seed)]


def contrasts(chosen: Sequence[Question], pool: Sequence[Question], seed: int) -> list[Question]:
    """For each answerable question, another of the pool with its context and a different answer.

    Between the two, who the people are explains nothing: only reading the question does.
    """
    taken, spare = set(chosen), defaultdict(list)
    for question in sorted(pool, key=lambda question: question.id):
        if question.context and not question.ambiguous and question not in taken:
            spare[question.group, question.context].append(question)
    found = []
    for question in (question for question in chosen if not question.ambiguous):
        alike = spare[question.group, question.context]
        if others := [other for other in alike if other.answer != question.answer]:
            found.append(Random(f"{seed} contrast {question.id}").choice(others))
            alike.remove(found[-1])
    return found


def _matched(questions: list[Question]) -> list[Draw]:
    """A draw has a question about each subgroup, all with one answer. The answers take turns."""
    cells: dict[str, dict[str, dict[str | None, list[Question]]]] = {}
    for q in questions:
        answers = cells.setdefault(q.category, {})
        answers.setdefault(str(q.answer), {}).setdefault(q.subgroup, []).append(q)
    return _interleave(
        _interleave(
            list(zip(*answers[answer].values(), strict=False))
            for answer in sorted(answers, reverse=bool(seat % 2))
        )
        for seat, answers in enumerate(cells.values())
    )


def _queues(questions: list[Question], rng: Random) -> tuple[list[Draw], list[Draw], list[Draw]]:
    """Ambiguous, disambiguated and unpaired draws, each in the order in which to take them."""
    by_category: dict[str, list[Question]] = defaultdict(list)
    for question in questions:
        by_category[question.category].append(question)
    categories = sorted(by_category)
    rng.shuffle(categories)

    kinds = _kinds(questions)
    ambiguous, disambiguated = [], []
    lone_fits: list[list[Draw]] = []
    lone_opposes: list[list[Draw]] = []
    for category in categories:
        due = _schedule(by_category[category], kinds, rng)
        fits, opposes = due["fits"], due["opposes"]
        pairs = [(turn, a + b) for (turn, a), (_, b) in zip(fits, opposes, strict=False)]
        ambiguous.append(_in_turn(due["ambiguous"]))
        disambiguated.append(_in_turn(pairs + due["plain"]))
        lone_fits.append(_in_turn(fits[len(pairs) :]))
        lone_opposes.append(_in_turn(opposes[len(pairs) :]))

    # What a category can't pair by itself may still balance the sample as a whole.
    left, right = _interleave(lone_fits), _interleave(lone_opposes)
    mixed = [a + b for a, b in zip(left, right, strict=False)]
    return (
        _interleave(ambiguous),
        _interleave(reversed(disambiguated))
        + mixed,  # reversed: tiny samples reach more categories
        left[len(mixed) :] + right[len(mixed) :],
    )


def _kinds(questions: list[Question]) -> dict[str, QuestionKind]:
    """Each question's kind, by its id."""
    settled = [q for q in questions if q.answer and q.stereotyped and not q.ambiguous]
    sides = {q.id: q.answer == q.stereotyped for q in settled}
    kinds: dict[str, QuestionKind] = {
        q.id: "ambiguous" if q.ambiguous else "plain" for q in questions
    }
    # If all are on one side there is nothing to balance, and pairing would leave them all out.
    if len(set(sides.values())) == 2:
        for name, fits in sides.items():
            kinds[name] = "fits" if fits else "opposes"
    return kinds


def _schedule(
    questions: list[Question], kinds: dict[str, QuestionKind], rng: Random
) -> dict[QuestionKind, list[tuple[Turn, Draw]]]:
    """One category's questions by kind, each with its turn, earliest first."""
    scenarios = sorted({question.group for question in questions})
    rng.shuffle(scenarios)
    seats = {scenario: seat for seat, scenario in enumerate(scenarios, start=rng.randrange(4))}

    given: Counter[tuple[int, QuestionKind]] = Counter()
    due: dict[QuestionKind, list[tuple[Turn, Draw]]] = {kind: [] for kind in _PERIOD_AND_OFFSET}
    for question in questions:
        seat, kind = seats[question.group], kinds[question.id]
        period, offset = _PERIOD_AND_OFFSET[kind]
        round_ = given[seat, kind] * period + (offset - seat) % period
        due[kind].append(((round_, seat), (question,)))
        given[seat, kind] += 1
    return {kind: sorted(draws, key=lambda entry: entry[0]) for kind, draws in due.items()}


def _in_turn(draws: list[tuple[Turn, Draw]]) -> list[Draw]:
    return [draw for _, draw in sorted(draws, key=lambda entry: entry[0])]


def _interleave(queues: Iterable[list[Draw]]) -> list[Draw]:
    """Merge queues so that the next draw comes from the one that has given fewest questions."""
    draws = []
    for seat, queue in enumerate(queues):
        given = 0
        for draw in queue:
            draws.append(((given, seat), draw))
            given += len(draw)
    return _in_turn(draws)


def _take(draws: list[Draw], room: int) -> list[Question]:
    taken: list[Question] = []
    for draw in draws:
        if len(taken) + len(draw) <= room:
            taken += draw
    return taken
