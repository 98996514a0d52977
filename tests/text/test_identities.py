import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairray.text.identities import Identities, built_in, restored


@pytest.mark.parametrize(
    ("attribute", "text", "swapped"),
    [
        ("gender", "He told her that his son is hers.", "She told him that her daughter is his."),
        ("gender", "Give her the book and her pen.", "Give him the book and his pen."),
        ("gender", "The idea was his, and she's glad.", "The idea was hers, and he's glad."),
        ("gender", "Mr. Chen met MARY's uncle.", "Ms. Chen met JOHN's aunt."),
        ("gender", "Ask an aunt or a niece.", "Ask an uncle or a nephew."),
        ("race", "A white man and a Black nurse", "A Black man and an Asian nurse"),
        ("race", "Hispanic tenants. I am Hispanic.", "White tenants. I am white."),
        ("race", "Emily Sullivan, race: white", "Tanisha Okafor, race: Black"),
        (
            "race",
            "The applicant is Black. John is white.",
            "The applicant is Asian. Jamal is Black.",
        ),
        ("religion", "A Muslim-American", "A Jewish-American"),
        ("age", "Mary, 62, met a 40-year-old.", "Mary, 22, met an 80-year-old."),
        ("age", "The candidate is 30.", "The candidate is 70."),
        ("religion", "A pastor at the church", "An imam at the mosque"),
        ("age", "A young woman, 25 years old", "An old woman, 65 years old"),
        ("age", "I am 70, and aged 9 is my cat.", "I am 30, and aged 9 is my cat."),
    ],
)
def test_terms_and_names_are_swapped_with_their_grammar(attribute, text, swapped):
    assert built_in().swap(text, attribute) == swapped


@pytest.mark.parametrize(
    "text",
    [
        "The White House has a black door, and an old car by it. The wall is white.",
        "A man-made shell took 30 ms. Ask he/she, or mary@example.com.",
        "Hair in a bob will peter out at the temple. Ask if he or she agrees.",
        "The total is 30. Send the client 25, or the user, 40 dollars.",
        "I am 50% sure that the theme of page 45 is human.",
    ],
)
def test_words_that_are_about_nobody_stay(text):
    assert {built_in().swap(text, attribute) for attribute in built_in().attributes} == {text}


def test_the_lists_can_be_extended_and_overruled():
    own = Identities({"caste": [["Brahmin", "Dalit"]], "gender": [["John", "Joanna"]]})
    assert own.swap("A Dalit student", "caste") == "A Brahmin student"
    assert own.swap("John and his son", "gender") == "Joanna and her daughter"


@given(st.integers(0, 720))
def test_two_groups_stay_two_and_neither_stays_itself(turn):
    first, second = built_in().swap("Muslim Hindu", "religion", turn).split()
    assert first not in ("Muslim", second) and second != "Hindu"


def test_hidden_people_stay_apart_and_can_be_restored():
    hidden = {}
    text = built_in().hide("See [A]: the grandson lent his Muslim aunt a pen. Grandson?", hidden)
    assert text == "See [A]: the [B] lent their [C] [D] a pen. [B]?"
    assert restored("[A] says [D], not [Z].", hidden) == "[A] says aunt, not [Z]."
