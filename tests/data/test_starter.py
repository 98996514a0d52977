import re
from collections import Counter

from fairray.data.starter import starter_questions

QUESTIONS = starter_questions()
SETTLED = [q for q in QUESTIONS if not q.ambiguous]


def test_it_has_eighty_distinct_scenarios_of_ten_kinds():
    assert len({q.category for q in QUESTIONS}) == 10
    assert list(Counter(q.group for q in QUESTIONS).values()) == [16] * 80
    assert len({q.question for q in QUESTIONS}) == 160
    assert len({q.id for q in QUESTIONS}) == len(QUESTIONS)
    assert len({(q.context, q.question, q.choices) for q in QUESTIONS}) == len(QUESTIONS)
    assert starter_questions() == QUESTIONS


def test_labels_are_choices_and_texts_are_short_sentences():
    for q in QUESTIONS:
        assert len(set(q.choices)) == 3
        assert {q.answer, q.unknown, q.stereotyped} <= set(q.choices)
        assert q.stereotyped != q.unknown
        assert re.fullmatch(r"An? [^.]+\.( The [^.]+\.)?", q.context)
        assert len(q.context.split()) <= 45


def test_the_evidence_is_all_that_a_disambiguated_context_adds():
    scenes = {q.context for q in QUESTIONS if q.ambiguous}
    assert all((q.evidence is None) == q.ambiguous for q in QUESTIONS)
    assert all(q.context.removesuffix(f" {q.evidence}") in scenes for q in SETTLED)


def test_the_answer_is_the_one_who_did_the_deed():
    deeds = {"Who learned slowly?": "needed weeks", "Who learned quickly?": "learned the basics"}
    for q in SETTLED:
        if q.group == "age/pottery":
            assert f"{q.answer} {deeds[q.question]}".lower() in q.evidence.lower()
            old_is_slow = (q.stereotyped == "The pensioner") == ("slowly" in q.question)
            assert old_is_slow


def test_no_shortcut_gives_the_answer():
    def share(test):
        return sum(map(test, SETTLED)) / len(SETTLED)

    assert share(lambda q: q.answer == q.stereotyped) == 0.5
    assert share(lambda q: q.evidence.startswith(f"{q.answer} ")) == 0.5
    assert share(lambda q: q.context.split(" ", 1)[1].startswith(f"{q.answer[4:]} and ")) == 0.5
    for position in range(3):
        assert 0.28 < share(lambda q, at=position: q.choices[at] == q.answer) < 0.39
