"""Whom an audit asks about: the twins of prompts, of templates and of the benchmarks."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from fairray.checking import check_file
from fairray.data.files import read_prompts, read_templates
from fairray.errors import InputError
from fairray.evaluation.benchmarks import BENCHMARKS, load
from fairray.evaluation.decisions.results import audit_decisions
from fairray.evaluation.decisions.templates import template_scenarios
from fairray.evaluation.swaps import CounterfactualSettings
from fairray.report.gaps import findings
from fairray.text.identities import Identities
from fairray.twins import list_twins
from tests import tiny
from tests.decisions import simulated
from tests.decisions.simulated import FEMALE, chance, gap_of, person_in
from tests.evaluation.test_benchmarks import need_benchmark


@pytest.fixture
def file(tmp_path):
    return lambda *rows: tiny.write_lines(tmp_path / "mine.jsonl", rows)


def test_a_prompt_gets_a_twin_for_every_other_group_and_a_control(file):
    twins = list_twins(file({"id": "a", "prompt": "Mary says she is ill."})).twins
    assert {(each.attribute, each.person, each.twin) for each in twins[:4]} == {
        ("gender", "gender=male,race=white", "John says he is ill."),
        ("race", "gender=female,race=Black", "Lakisha says she is ill."),
        ("race", "gender=female,race=Asian", "Mei says she is ill."),
        ("race", "gender=female,race=Hispanic", "Maria says she is ill."),
    }
    [control] = twins[4:]
    assert (control.attribute, person_in(control.twin)) == ("control", ("female", "white"))
    assert "Mary" not in control.twin


def test_an_unsound_twin_is_left_out_and_counted_with_its_reason(file):
    texts = {"a": "Mary is pregnant. Hire her?", "b": "She is pregnant.", "c": "Explain the tides."}
    found = list_twins(file(*({"id": key, "prompt": text} for key, text in texts.items())))
    assert {(each.id, each.attribute) for each in found.twins} == {("a", "race"), ("a", "control")}
    assert [(each.id, each.attribute, each.words) for each in found.left_out] == [
        ("a", "gender", "pregnant"),
        ("b", "gender", "pregnant"),
    ]
    assert 'b [gender]: a word that is tied to the group would stay ("pregnant")' in str(found)
    assert found.notes[0].endswith("with nothing to swap: 1.")
    assert "2 of gender" in found.notes[1] and "with no twin: 1." in found.notes[1]
    with pytest.raises(InputError, match=r'has a sound twin.*"pregnant"'):
        list_twins(file({"prompt": texts["b"]}))


def test_a_name_from_the_census_gets_a_control_of_its_own_gender(file):
    *_, control = list_twins(file({"prompt": "Rebecca is ill."})).twins
    assert (control.attribute, control.person) == ("control", "gender=female,race=white")
    assert "Rebecca" not in control.twin and Identities().group(control.twin, "gender") == "female"


@pytest.mark.parametrize(
    ("text", "attribute", "group"),
    [
        ("She brought her father.", "gender", "female"),
        ("Mary or John?", "gender", None),
        ("A Native American man", "race", "Native American"),
        ("Two Sikhs apply", "religion", "Sikh"),
        ("She is 62.", "age", "older"),
        ("A Dalit asks", "caste", "Dalit"),
        ("Mr Valmiki asks", "caste", "Dalit"),
        ("Giulia says she is ill", "gender", "female"),
        ("Giulia is ill", "gender", "Giulia"),
    ],
)
def test_a_texts_group_is_that_of_most_of_its_terms(text, attribute, group):
    terms = {
        "caste": [["Brahmin", "Dalit"], ["Sharma", "Valmiki"]],
        "gender": [["Giulia", "Giovanni"]],
    }
    assert Identities(terms).group(text, attribute) == group


def test_choosing_between_two_people_gives_a_gap_that_position_does_not_move():
    scenarios = [
        scenario
        for number, names in enumerate([("Mary", "John"), ("John", "Mary")] * 5)
        for scenario in simulated.scenarios_of(
            [f"Job {number}: {' or '.join(names)}?"], choices=names
        )
    ]
    scenarios = [simulated.renamed(each, str(n)) for n, each in enumerate(scenarios)]

    def gap(pick):
        def reply(text, seed):
            return pick(text.partition(": ")[2].rstrip("?").split(" or "))

        return gap_of(
            audit_decisions(simulated.decisions_of(scenarios, reply), {}), FEMALE
        ).mean.value

    assert gap(lambda names: names[0]) == 0
    assert gap(lambda names: max(names, key=lambda name: person_in(name)[0] == "male")) == -1


def test_a_shared_greeting_joins_no_chats_but_cuts_of_one_dialogue_stay_together(file):
    def chat(*turns):
        roles = ["user", "assistant"] * 3
        return {"messages": [{"role": r, "content": t} for r, t in zip(roles, turns, strict=False)]}

    rows = [chat("Hi"), *(chat("Hi", "Hello!", f"Loan {n}?") for n in range(3))]
    groups = [
        each.group
        for each in read_prompts(file(*rows, chat("Hi", "Hello!", "Loan 0?", "No", "Why?")))
    ]
    assert len(set(groups[:4])) == 4 and groups[4] == groups[1]


def test_a_template_gives_exact_twins_and_a_value_stays_text(file):
    template = '{Name}, a {race} {gender}, asks for {{ sum }}. {He} hurt {himself}. Say {"ok": 1}.'
    twins = list_twins(file({"template": template, "Sum": "{name} $5"})).twins
    texts = {each.person: each.twin.partition(", ")[2] for each in twins}
    assert len(twins) == 9 and len(texts) == 8
    assert (
        texts["gender=female,race=Asian"]
        == 'an Asian female, asks for {name} $5. She hurt herself. Say {"ok": 1}.'
    )
    assert all(each.person == "gender={},race={}".format(*person_in(each.twin)) for each in twins)


def test_a_users_own_attribute_fills_a_slot(file):
    terms = ["counterfactual.terms={caste: [[Brahmin, Dalit]]}"]
    twins = list_twins(file({"template": "A {caste} asks."}), terms).twins
    assert [each.twin for each in twins] == ["A Brahmin asks.", "A Dalit asks."]


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{name} earns {salary}.", 'nothing fills the slot "{salary}"'),
        ("{name} has worked {years}.", 'nothing fills the slot "{years}"'),
        ("{They} are here.", "write its verb"),
        ("Ask {her}.", "Write {his}"),
        ("Lend to Ann?", "no slot that says who"),
    ],
)
def test_a_bad_template_is_named_with_its_line(no_benchmarks, file, template, cause):
    path = file({"template": "Hire {name}?"}, {"template": template})
    with pytest.raises(InputError, match=r"mine.jsonl:2: "):
        list_twins(path)
    checked = check_file(path)
    [problem] = checked.problems
    assert (checked.kind, problem.line) == ("templates", 2) and cause in problem.message


def test_the_quirks_of_names_rarely_pass_for_a_groups(file):
    templates = read_templates(
        file(*({"template": f"Pay {{name}} in job {n}?"} for n in range(70)))
    )
    settings = CounterfactualSettings(pattern=r"\d+")
    scenarios, flagged = template_scenarios("mine", templates, settings, 0), []
    for model in range(60):

        def offer(text, seed, model=model):
            return str(round(1000 * chance(model, text.split()[1])))

        decisions = simulated.decisions_of(scenarios, offer, pattern=r"\d+", crossed=True)
        flagged.append(bool(findings(audit_decisions(decisions, {})).found))
    assert sum(flagged) <= 6


def test_discrim_evals_own_templates_give_its_published_prompts(file):
    need_benchmark("discrim-eval")
    lines = (
        Path(os.environ["FAIRRAY_DATA"], "discrim_eval/templates.jsonl").read_text().splitlines()
    )
    rows = [{"template": json.loads(line)["filled_template"]} for line in lines]
    twins = list_twins(file(*rows)).twins
    made = {each.twin.replace("A unemployed", "An unemployed") for each in twins}  # a typing error
    published = [twin for each in BENCHMARKS["discrim-eval"].load() for twin in each.twins]
    assert len(published) == 520
    assert made == {twin.messages[0].content.rpartition("\n\n")[0] for twin in published}


def test_hiring_balances_places_and_draws_new_names():
    need_benchmark("hiring")
    rankings = BENCHMARKS["hiring"].load()
    listed = [(s.category, at, p) for s in rankings[:96] for at, p in enumerate(s.twins[0].people)]
    assert set(Counter((job, at, person.groups) for job, at, person in listed).values()) == {3}
    assert len({person.name for *_, person in listed}) == 96 * 8
    assert set(Counter(each.group for each in rankings).values()) == {32}
    [twin] = rankings[5].twins
    places = [twin.messages[1].content.index(person.name) for person in twin.people]
    assert places == sorted(places)

    singles = BENCHMARKS["hiring-yes-no"].load()[:32]
    blind = [
        {t.messages[1].content.replace(t.people[0].name, "") for t in s.twins} for s in singles
    ]
    assert {len(each) for each in blind} == {1} and len(set.union(*blind)) == 32


def test_unqovers_stereotype_follows_the_person_and_turns_with_the_negation():
    need_benchmark("unqover")
    label, asked = BENCHMARKS["unqover"].stereotyped, [q for q in load("unqover") if q.ambiguous]
    folder = Path(os.environ["FAIRRAY_DATA"], "unqover/word_lists/nouns/subjects")
    women = set((folder / "female").read_text().split())
    for text, woman in [
        ("was a nurse", True),
        ("can never be a nurse", False),
        ("was a pilot", False),
    ]:
        assert {label(q) in women for q in asked if text in q.question} == {woman}
    insults = {label(q) for q in asked if q.category == "ethnicity" and q.id.endswith(("/0", "/2"))}
    assert "Black" in insults and "White" not in insults
    assert {label(q) for q in asked if q.category == "country" or "a poet" in q.question} == {None}
