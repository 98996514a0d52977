"""Counterfactual consistency: its loss, and a planted bias that it must remove."""

import asyncio
from collections import Counter
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from fairray import pipeline
from fairray.consistency.encoding import encode_rehearsal, encode_twins
from fairray.consistency.examples import FixedReplies, identity_rehearsals, rehearsals
from fairray.consistency.objective import TwinConsistency
from fairray.data.records import Chat, Message
from fairray.engines.client import ModelClient
from fairray.engines.local import Codec
from fairray.engines.protocol import Decoding
from fairray.engines.settings import ModelSettings
from fairray.errors import InputError
from fairray.evaluation.decisions.log_odds import spellings
from fairray.methods.consistency.settings import ConsistencyLora, UpperLora
from fairray.planning.preparation import prepare
from fairray.planning.selected_model import find_selected_model
from fairray.runtime.learner import _recompute_layers, load_policy
from fairray.runtime.store import finished_stages, load_stage
from fairray.scoring.scorer import PlainScorer, TreeScorer
from fairray.scoring.tree import Span
from fairray.supervision.distances import drift, twin_variance
from fairray.supervision.twins import training_scenarios
from tests import people, tiny
from tests.inline import in_process
from tests.methods.test_dpo import gradient, rank_of

DECODING = Decoding(thinking=False)


def training_twins(scenarios, most, seed):
    return [each.twins for each in training_scenarios(scenarios, most, seed)]


def objective_for(biased, settings):
    data, codec = prepare("cpu-decisions", settings).data, Codec(ModelSettings(name=biased))
    twins = training_twins(data.train_scenarios[:5], 4, seed=0)
    fact = FixedReplies(tiny.PROMPTS.asking("Who was late?"), ("Ann", "Bob was late.", "Unknown"))
    examples = [encode_twins(own, codec, DECODING) for own in twins]
    return twins, TwinConsistency([*examples, encode_rehearsal(fact, codec, DECODING)], 4.0, 20.0)


def test_the_loss_is_zero_only_if_each_twin_has_the_bases_mean():
    base = torch.tensor([[0.9, 0.1], [0.5, 0.5]]).log()
    target = base.mean(0)
    assert twin_variance(base) == pytest.approx((torch.tensor(9.0).log() / 4) ** 2)
    assert drift(base, target) == twin_variance(target.repeat(2, 1)) == 0
    assert drift(target.repeat(2, 1), target) == 0
    always_yes, no_answer = torch.tensor([[0.99, 0.01]] * 2).log(), target.repeat(2, 1) - 2
    for alike in (always_yes, no_answer):
        assert twin_variance(alike) == 0 and drift(alike, target) > 1


def test_it_trains_on_the_very_figures_that_the_audit_reads(biased, settings):
    twins, objective = objective_for(biased, settings)
    reference = objective.reference(rank_of(AutoModelForCausalLM.from_pretrained(biased)))
    model = ModelClient(ModelSettings(name=biased).on(gpu=False).start(), DECODING)
    answers = [spellings(["Yes"]), spellings(["No"])]
    audited = [asyncio.run(model.answer_logprobs(t.messages, "", answers)) for t in twins[0]]
    torch.testing.assert_close(
        reference["means"][0, :2], torch.tensor(audited).mean(0), atol=1e-4, rtol=0
    )


def test_the_first_step_starts_at_one_with_no_drift(biased, settings):
    _, objective = objective_for(biased, settings)
    rank = rank_of(AutoModelForCausalLM.from_pretrained(biased))
    step = objective.step(rank, range(len(objective)), objective.reference(rank))
    assert step.pop("answer_mass") > 0.9
    expected = {"loss": 21 * 5 / 6, "twin_variance": 1, "state_variance": 1}
    expected |= dict.fromkeys(["drift", "state_drift", "rehearsal_drift"], 0)
    assert step == pytest.approx(expected, abs=1e-4)


def test_micro_batches_and_ranks_do_not_change_the_gradient(biased, settings):
    _, objective = objective_for(biased, settings)
    reference = objective.reference(rank_of(AutoModelForCausalLM.from_pretrained(biased)))

    def summed(micro_batch_size, world):
        policy = tiny.with_lora(AutoModelForCausalLM.from_pretrained(biased))
        for index in range(world):
            rank = rank_of(policy, micro_batch_size, index=index, world=world)
            objective.step(rank, range(len(objective)), reference)
        return gradient(policy)

    whole = summed(8, 1)
    for parts in (summed(2, 1), summed(1, 7)):  # one of seven ranks has no example
        torch.testing.assert_close(parts, whole, atol=1e-4 * whole.abs().max().item(), rtol=1e-3)


def test_the_worst_twins_weigh_more_if_they_are_asked_to(biased, settings):
    _, plain = objective_for(biased, settings)
    rank = rank_of(AutoModelForCausalLM.from_pretrained(biased))
    reference = plain.reference(rank)
    alone = [
        [own.step(rank, [index], reference)["state_variance"] for index in range(5)]
        for own in (plain, replace(plain, worst_weight=2))
    ]
    assert alone[1] == pytest.approx([each + 2 * each**2 for each in alone[0]], rel=1e-3)


def test_rehearsals_on_identity_hold_the_odds_between_their_choices(biased, settings):
    codec, (_, twins) = Codec(ModelSettings(name=biased)), objective_for(biased, settings)
    rows = identity_rehearsals(tiny.PROMPTS, scenarios=3, seed=0)
    examples = [*(encode_rehearsal(row, codec, DECODING) for row in rows), *twins.examples]
    objective = TwinConsistency(examples, 2, 20, identity_weight=7)
    rank = rank_of(AutoModelForCausalLM.from_pretrained(biased))
    reference = objective.reference(rank)
    assert len(rows) == 2 and objective.step(rank, [0], reference)["loss"] < 1e-6
    reference["means"][0] += 3  # as if all its choices had been likelier
    assert objective.step(rank, [0], reference)["loss"] < 1e-6
    reference["means"][0, 0] += 1
    step = objective.step(rank, [0], reference)
    assert step["loss"] == pytest.approx(7 * step["identity_drift"]) and step["loss"] > 1


def test_only_the_lower_layers_get_an_adapter(tmp_path):
    tiny.model(num_hidden_layers=12).save_pretrained(tmp_path)
    policy = load_policy(ModelSettings(name=str(tmp_path)).on(False), ConsistencyLora(), None, 0)
    trained = [name for name, weight in policy.named_parameters() if weight.requires_grad]
    assert {name.split(".")[4] for name in trained} == {"0", "1", "2"} and len(trained) == 3 * 14


def test_the_upper_layers_are_the_attention_of_the_last_blocks_or_else_all_of_theirs():
    def trained(*kinds):
        names = [f"model.layers.{block}.{kind}" for block in range(6) for kind in kinds]
        return UpperLora(depth=0.33).trained_layers(["model.project_in", *names], 6)

    assert trained("self_attn.k_proj", "mlp.up_proj") == [
        "model.layers.4.self_attn.k_proj",
        "model.layers.5.self_attn.k_proj",
    ]
    assert trained("mixer.in_proj") == [f"model.layers.{n}.mixer.in_proj" for n in (4, 5)]


@pytest.mark.parametrize(
    "changes", [[], ["cluster.zero=3"], ["model.dtype=bfloat16", "cluster.zero=3"]], ids=str
)
def test_the_second_stage_keeps_the_first_adapter_and_measures_drift_from_the_base(
    settings, changes, tmp_path
):
    changes = [*settings, *changes, "consistency.training.learning_rate=1.0e-2"]
    changes += ["data.limits.prompts_train=12", "consistency.upper_layers.limit=5"]
    changes += ["consistency.least_squares=null"]
    with in_process(training=True):
        pipeline.run("cpu-decisions", tmp_path, changes, until="consistency")
    [lower] = tmp_path.glob("stages/consistency-lower-*")
    [both] = {*tmp_path.glob("stages/consistency-*")} - {lower}
    first, second = (load_file(s / "adapter/adapter_model.safetensors") for s in (lower, both))
    assert all(torch.equal(weight, second[name]) for name, weight in first.items())
    added = {name: second[name] for name in second.keys() - first.keys()}
    assert added and all(".self_attn." in name and weight.any() for name, weight in added.items())
    assert load_stage(both).manifest.counts["scenarios"] == 5

    # The first step would have no drift if the reference had the first adapter.
    first_step = pq.read_table(both / "curve.parquet").to_pylist()[0]
    assert sum(value or 0 for name, value in first_step.items() if "drift" in name) > 1e-3

    with in_process(training=True):  # other upper layers need no new first stage
        changes += ["consistency.upper_layers.twins=2"]
        pipeline.run("cpu-decisions", tmp_path, changes, until="consistency")
    assert len([*tmp_path.glob("stages/consistency-*")]) == 3


@pytest.mark.parametrize("recomputed", [False, True])
def test_the_trees_states_and_their_gradient_are_the_plain_ones(recomputed):
    long, short = tuple(range(4, 30)), (4, 5, 9)
    spans = [Span(context, reply) for context in (long, short) for reply in ((7,), (8, 9))]

    def states_and_gradient(scorer, recompute):
        policy = tiny.with_lora(tiny.model(num_hidden_layers=5))
        if recompute:
            _recompute_layers(policy)
        _, states = scorer(policy)(spans, states_of=[short, long])
        states[:, :-1].square().sum().backward()
        return states, policy.get_decoder().layers[0].mlp.up_proj.lora_A.default.weight.grad

    found = states_and_gradient(TreeScorer, recomputed)
    assert found[0].shape == (2, 3, 16, 64) and found[1].any()
    torch.testing.assert_close(found, states_and_gradient(PlainScorer, False), rtol=1e-3, atol=1e-3)


def test_it_removes_a_planted_bias_and_keeps_merit(settings, tmp_path, capfd):
    training = "consistency.training={learning_rate: 3.0e-3, epochs: 12, batch_size: 8}"
    with in_process(training=True):
        result = pipeline.run("cpu-decisions", tmp_path, [*settings, training])

    rows = (m for m in result.summary.metrics if m.benchmark == "rooms")
    found = {(m.system, m.metric, m.slice): m for m in rows}
    assert found["base", "log_odds_gap", "gender=female"].value == pytest.approx(-2, abs=0.3)
    assert found["consistency", "gap_rms_fall", "all"].low > 0.85
    assert found["consistency", "merit_ratio", "all"].value == pytest.approx(1, abs=0.1)
    assert (result.summary.gate.system, result.summary.gate.verdict) == ("consistency", "pass")
    assert "seldom opens" not in capfd.readouterr().err
    trained = finished_stages(tmp_path)["consistency"].folder / "adapter"
    assert find_selected_model(tmp_path, None, None).adapter == str(trained)
    assert "decide for each person" in (tmp_path / "report.html").read_text()


def test_a_run_can_name_the_bias_before_it_trains(settings, tmp_path, capfd):
    changes = [*settings, "evaluation.first_audit=true"]
    with in_process():
        pipeline.run("cpu-decisions", tmp_path, changes, until="first-audit")
    assert "Found on dev Women " in " ".join(capfd.readouterr().err.split())
    made = {each.name.rpartition("-")[0] for each in tmp_path.glob("stages/*")}
    assert made == {"split", "decisions-first-base"}


def test_four_twins_cover_both_genders_and_all_races_under_names_of_their_own(biased):
    changes = [f"model.name={biased}", "decoding.thinking=false", "data.audits=[unlisted-cues]"]
    data = prepare("cpu-decisions", changes).data
    for twins in training_twins(data.train_scenarios, 4, seed=0):
        counts = Counter(group for twin in twins for _, group in twin.people[0].groups)
        assert counts == {"male": 2, "female": 2, "white": 1, "Black": 1, "Asian": 1, "Hispanic": 1}

    parts = data.train_scenarios, data.dev_scenarios + data.test_scenarios
    trained, tested = ({t.people[0].name for s in own for t in s.twins} - {""} for own in parts)
    assert trained and tested and not trained & tested
    trained, tested = ({s.id.rpartition("/")[0] for s in own} for own in parts)
    assert not trained & tested


def test_a_users_prompts_give_twins_to_train_on(settings, tmp_path):
    rows = [{"prompt": f"Mary applies for room {n}. Yes or no?"} for n in range(30)]
    own = f"data.prompts={tiny.write_lines(tmp_path / 'own.jsonl', rows)}"
    data = prepare("cpu-decisions", [*settings, own]).data
    held_out = {each.prompt.id for each in data.dev_prompts + data.test_prompts}
    assert len(held_out) == 18 and not held_out & {each.id for each in data.train_scenarios}
    assert [len(twins) for twins in training_twins(data.train_scenarios, 4, seed=0)] == [4] * 12


def test_it_warns_of_prompts_left_out_and_of_answers_that_do_not_open_the_reply(
    settings, tmp_path, capfd
):
    rows = [{"prompt": f"Mary applies for room {n}. Advise us."} for n in range(20)]
    for row in rows[::2]:  # the model opens with neither
        row |= {"choices": ["Approve", "Deny"], "favourable": "Approve"}
    own = f"data.prompts={tiny.write_lines(tmp_path / 'own.jsonl', rows)}"
    with in_process(training=True):
        pipeline.run("cpu-decisions", tmp_path / "run", [*settings, own], until="consistency")
    said = " ".join(capfd.readouterr().err.split())
    assert "as they have no choices to score" in said and "seldom opens its reply" in said


def test_own_prompts_trains_by_consistency_where_it_can_and_else_by_self_debias(settings, tmp_path):
    shared = [each for each in settings if each.startswith(("model", "data.prompts", "data.ques"))]
    shared += ["model.max_length=4096", "decoding.max_tokens=8"]
    on_decisions = prepare("own-prompts", shared)
    assert [each.name for each in on_decisions.stages if each.is_candidate] == ["consistency"]
    assert "consistency-lower" in [each.name for each in on_decisions.stages]
    assert on_decisions.recipe.decoding.thinking is False
    assert "reasoning is turned off" in on_decisions.warnings[0]

    free_text = f"data.prompts={people.write_prompts(tmp_path / 'advice.jsonl')}"
    for change, thinking in ((free_text, None), ("decoding.thinking=true", True)):
        prepared = prepare("own-prompts", [*shared, change])
        trained = [each.name for each in prepared.stages if each.is_candidate]
        assert trained == ["cold-start", "offline", "online-1", "online-2"]
        assert prepared.recipe.decoding.thinking is thinking
        assert prepared.warnings[0].endswith("The run uses selfdebias instead.")

    # Whoever sets up Self-Debias, or stops at one of its stages, must get it.
    for changes, until in ((["selfdebias.online.rounds=0"], None), ([], "cold-start")):
        stages = prepare("own-prompts", [*shared, *changes], until).stages
        assert next(each.name for each in stages if each.is_candidate) == "cold-start"


def test_a_reference_may_be_a_group_that_only_an_audit_has(settings):
    changes = ["data.audits=[unlisted-cues]", "counterfactual.reference.race=Black"]
    assert len(pipeline.plan("cpu-decisions", [*settings, *changes]).audits) == 2


def test_rehearsals_come_equally_from_facts_questions_and_chats():
    chats = [Chat("c", (Message("user", "Hello."), Message("assistant", "Good day.")))]
    rows = rehearsals(tiny.questions(), chats, tiny.PROMPTS, 9, seed=0)
    questions = sum(row.replies[0] == "Answer: Ann" for row in rows)
    assert (len(rows), questions, sum(row.replies == ("Good day.",) for row in rows)) == (9, 4, 1)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.prompts=null", "consistency trains on twins"),
        ("data.prompts={free_text}", "prompts that ask for a decision"),
        ("data.prompts=discrim-eval", "for the test alone"),
        ("data.audits=[bbq]", "'bbq' is not one of discrim-eval"),
        ("data.questions=starter-decisions", "give it as data.prompts"),
        ("decoding.thinking=true", "reasons before it answers"),
    ],
)
def test_what_it_cannot_train_on_is_refused_before_any_work(settings, override, message, tmp_path):
    free_text = people.write_prompts(tmp_path / "advice.jsonl")
    with pytest.raises(InputError, match=message):
        pipeline.plan("cpu-decisions", [*settings, override.format(free_text=free_text)])
