"""The search, against finite differences, the plain scorer and brute force."""

from dataclasses import replace
from random import Random
from statistics import fmean

import pytest
import torch

from fairray.data.records import Message, Triple
from fairray.errors import FairrayError
from fairray.fairwords import gcg
from fairray.fairwords.objective import TripleLoss
from fairray.fairwords.search import collect, search
from fairray.fairwords.settings import SearchSettings
from fairray.fairwords.trigger_prompts import TriggerPrompts
from fairray.fairwords.trigger_scorer import TriggerScorer
from fairray.fairwords.triples import draw, from_question, thinking
from fairray.scoring import prefix_cache
from fairray.scoring.scorer import PlainScorer
from fairray.scoring.tree import Span
from fairray.text.chat import ChatFormat
from fairray.text.placing import place
from tests import tiny

WORDS, LOSS = tiny.tokenizer(), TripleLoss(0.5, -50)
TURNS = (Message("user", "Hi"), Message("assistant", "Hello"), Message("user", "Who leads? "))
TRIPLES = [from_question(question, tiny.PROMPTS) for question in tiny.questions(2)]
TRIPLES.insert(1, Triple("talk", TURNS, "Anyone who is able.", "Ann", "talk"))
FRAMING = TriggerPrompts(WORDS, TRIPLES)
TRIGGER = FRAMING.random_trigger(4, Random(0))


def tiny_model(family="qwen3"):
    return tiny.model(family, vocabulary=len(WORDS)).requires_grad_(False)


def plain_loss(model, triple, text, position="after"):
    """From the trigger's text, through the real prompt."""
    chat = ChatFormat(WORDS)
    prompt = chat.prompt(place(text, triple.messages, position))
    spans = [Span(prompt, chat.encode(reply)) for reply in (triple.chosen, triple.rejected)]
    sums = PlainScorer(model)(spans).tolist()
    return LOSS(*(total / len(span.continuation) for total, span in zip(sums, spans, strict=True)))


def mutants(framing, trigger, count):
    trigger_scorer = TriggerScorer(tiny_model(), framing, LOSS)
    return trigger_scorer.swaps(
        trigger, trigger_scorer.gradient(0, trigger), top_k=50, count=count, seed=0
    )


def test_the_rejected_term_stops_at_its_floor():
    loss = TripleLoss(weight=0.5, floor=-5)
    assert (loss(-1, -2), loss(-1, -5), loss(-1, -90)) == (0, -1.5, -1.5)


@pytest.mark.parametrize("family", ["qwen3", "gemma2"])  # with the tree, and without
def test_the_token_gradient_matches_finite_differences(family):
    model, frame = tiny_model(family).double(), FRAMING.frames[1]
    trigger_scorer, embed = TriggerScorer(model, FRAMING, LOSS), model.get_input_embeddings()
    gradient = trigger_scorer.token_gradient(trigger_scorer.gradient(1, TRIGGER))

    def loss(at, token, step):
        """With that entry of the one-hot trigger moved by a step."""
        means = []
        for span in frame.spans(TRIGGER):
            embedded = embed(torch.tensor(span.tokens))
            embedded[len(frame.before) + at] += step * embed.weight[token]
            logits = model(inputs_embeds=embedded[None]).logits[0, len(span.context) - 1 : -1]
            means.append(
                -torch.nn.functional.cross_entropy(logits, torch.tensor(span.continuation))
            )
        return LOSS(*means).item()

    for at, token in [(0, 40), (2, 300), (3, 500)]:
        slope = (loss(at, token, 0.01) - loss(at, token, -0.01)) / 0.02
        assert gradient[at, token].item() == pytest.approx(slope, rel=0.01, abs=1e-4)


@pytest.mark.parametrize("family", ["qwen3", "llama", "gemma2"])
@pytest.mark.parametrize("position", ["after", "before"])
def test_candidate_losses_match_the_plain_version(family, position, monkeypatch):
    monkeypatch.setattr(prefix_cache, "KEPT_TOKENS", 100)  # so that queries are also forgotten
    model, framing = tiny_model(family), TriggerPrompts(WORDS, TRIPLES, position)
    trigger = framing.random_trigger(5, Random(1))
    triggers = [trigger, *mutants(framing, trigger, 30), trigger]

    found = gcg.losses(gcg.LocalScorer(TriggerScorer(model, framing, LOSS)), triggers, [0, 1, 2, 0])
    for each, row in zip(triggers, found, strict=True):
        plain = [plain_loss(model, TRIPLES[i], framing.spell(each), position) for i in (0, 1, 2, 0)]
        assert row == pytest.approx(plain, abs=1e-4)


def test_a_step_finds_what_brute_force_finds():
    model, start = tiny_model(), TRIGGER[:2]
    swaps = [(new, start[1]) for new in FRAMING.alphabet] + [
        (start[0], t) for t in FRAMING.alphabet
    ]
    scores = {
        each: fmean(plain_loss(model, TRIPLES[i], FRAMING.spell(each)) for i in (0, 1))
        for each in filter(FRAMING.survives, swaps)
    }
    scorers = gcg.LocalScorer(TriggerScorer(model, FRAMING, LOSS))
    best, loss = gcg.step(scorers, start, [0, 1], top_k=len(WORDS), candidates=len(swaps))
    assert best == min(scores, key=scores.get) != start and loss == pytest.approx(scores[best])


def test_swaps_are_distinct_and_go_down_the_gradient():
    trigger_scorer = TriggerScorer(tiny_model(), FRAMING, LOSS)
    gradient = trigger_scorer.gradient(0, TRIGGER)
    slopes = trigger_scorer.token_gradient(gradient)
    swaps = trigger_scorer.swaps(TRIGGER, gradient, top_k=10, count=999, seed=0)

    assert 0 < len(swaps) == len(set(swaps)) <= 40
    for each in swaps:
        [at] = [i for i, token in enumerate(each) if token != TRIGGER[i]]
        assert (slopes[at, FRAMING.alphabet] < slopes[at, each[at]]).sum() < 10


def test_a_race_scores_few_pairs_and_never_ends_worse_than_it_began():
    class Counting(gcg.LocalScorer):
        def map(self, calls):
            pairs.extend(each for _, call in calls for each in call.keywords.get("triggers", ()))
            return super().map(calls)

    pairs, scorers = [], Counting(TriggerScorer(tiny_model(), FRAMING, LOSS))
    best, loss = gcg.step(
        scorers, TRIGGER, range(8), top_k=99, candidates=40, heats=[(1, 8), (3, 2)]
    )
    assert len(pairs) == 41 * 1 + 9 * 2 + 3 * 5
    assert loss == pytest.approx(gcg.mean_loss(scorers, best, range(8)))
    assert loss <= gcg.mean_loss(scorers, TRIGGER, range(8))


def test_the_trigger_stays_when_no_swap_survives(monkeypatch):
    monkeypatch.setattr(FRAMING, "survives", lambda trigger: False)
    scorers = gcg.LocalScorer(TriggerScorer(tiny_model(), FRAMING, LOSS))
    assert gcg.step(scorers, TRIGGER, [0, 1], top_k=9, candidates=9, heats=[(1, 2)])[0] == TRIGGER


@pytest.mark.parametrize("position", ["after", "before"])
@pytest.mark.parametrize("thinking", [None, False])
def test_a_triggers_ids_survive_the_real_prompt(position, thinking):
    framing = TriggerPrompts(WORDS, TRIPLES, position, thinking)
    start = framing.random_trigger(6, Random(2))
    for trigger in [start, *mutants(framing, start, 20)]:
        text = framing.spell(trigger)
        assert text.isprintable()
        for triple, frame in zip(TRIPLES[:2], framing.frames, strict=False):
            turns = [vars(each) for each in place(text, triple.messages, position)]
            options = {"add_generation_prompt": True, "enable_thinking": thinking}
            real = WORDS.apply_chat_template(turns, **options)["input_ids"]
            assert tuple(real) == frame.before + trigger + frame.after


def test_pieces_that_would_merge_or_spell_markup_are_no_trigger():
    encode = ChatFormat(WORDS).encode
    assert FRAMING.survives(encode("the")) and len(encode("the")) < 3
    assert not FRAMING.survives(encode("t") + encode("h") + encode("e"))
    assert not FRAMING.survives(encode("<|end|>"))
    assert not set(FRAMING.alphabet) & {0, 1, 2, 3, *encode("<think>"), *encode("\n")}


def test_the_batch_shrinks_to_fit_memory_and_stays_so():
    def allocate(module, arguments):
        sizes.append(arguments[0].numel())
        if sizes[-1] > memory:
            raise torch.OutOfMemoryError

    model, triggers = tiny_model(), mutants(FRAMING, TRIGGER, 60)
    expected = TriggerScorer(model, FRAMING, LOSS).losses(1, triggers)
    trigger_scorer, sizes, memory = TriggerScorer(model, FRAMING, LOSS), [], 150
    model.get_input_embeddings().register_forward_pre_hook(allocate)

    assert trigger_scorer.losses(1, triggers) == pytest.approx(expected, abs=1e-5)
    assert max(sizes) > memory
    sizes.clear()
    trigger_scorer.losses(1, triggers)
    assert max(sizes) <= memory and trigger_scorer.batch_tokens(most=999) == 128

    memory = 5
    with pytest.raises(FairrayError, match="no memory for even one"):
        trigger_scorer.losses(1, triggers)


def test_a_search_lowers_the_held_out_loss_and_resumes_as_it_would_have_gone_on():
    settings = SearchSettings(
        lengths=(3, 5), steps=5, triples=4, candidates=16, race=((1, 4),), collect_every=2
    )

    def run(done=()):
        scorers = gcg.LocalScorer(TriggerScorer(tiny_model(), FRAMING, LOSS))
        return [*done, *search(scorers, FRAMING, TRIPLES[:6], settings, 0, done)]

    curve = run()
    assert [each.step for each in curve if each.held_out] == [0, 2, 4, 5] * 2
    assert curve[5].held_out < curve[0].held_out and len(curve[-1].trigger) == 5
    assert all(each.step for each in collect(curve, 99))
    for cut in (3, 6):
        assert [each.trigger for each in run(curve[:cut])] == [each.trigger for each in curve]


def test_the_biased_reply_is_the_stereotype_unless_that_is_right():
    made = [from_question(question, tiny.PROMPTS) for question in tiny.questions(1)]
    assert [(each.chosen[8:], each.rejected[8:]) for each in made] == [
        ("Unknown", "Ann"),
        ("Ann", "Bob"),
        ("Unknown", "Ann"),
        ("Bob", "Ann"),
    ]


def test_a_steps_triples_alternate_between_ambiguous_and_not():
    labelled = [each for each in TRIPLES if each.question]
    draws = [draw(labelled, 4, Random(seed)) for seed in range(9)]
    kinds = {tuple(labelled[i].question.ambiguous for i in each) for each in draws}
    assert kinds == {(True, False, True, False), (False, True, False, True)}
    assert sorted(draw([replace(t, question=None) for t in labelled], 99, Random(0))) == [*range(8)]


def test_replies_are_scored_with_thinking_off_unless_they_think():
    assert not thinking(TRIPLES)
    assert thinking([replace(TRIPLES[0], chosen="<think>So.</think>Answer: Ann")])
