"""The correction that ends counterfactual consistency, which is solved for by least squares."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random
from threading import Barrier

import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from fairray import pipeline
from fairray.consistency.encoding import ScoredChoices
from fairray.consistency.least_squares import LeastSquares, ridge_solution
from fairray.consistency.objective import choice_table
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import load_model
from fairray.methods.consistency.settings import OutputLora
from fairray.runtime.cluster import ClusterSettings
from fairray.runtime.correcting import Correcting, add_rank
from fairray.runtime.learner import _recompute_layers, load_policy
from fairray.runtime.store import load_stage
from fairray.scoring.rank import RankOne
from fairray.scoring.scorer import scorer_for
from fairray.scoring.tree import Span
from tests import tiny
from tests.families import FAMILIES
from tests.inline import in_process, one_rank
from tests.methods.test_consistency import objective_for
from tests.methods.test_dpo import rank_of

LORA = OutputLora(rank=4, alpha=8, depth=1)


@pytest.fixture(scope="module")
def solver(biased, settings):
    _, objective = objective_for(biased, settings)
    return LeastSquares(objective.examples[:5], drift_weight=2, ridge=1e-3)


def policy_of(biased):
    return load_policy(ModelSettings(name=biased).on(gpu=False), LORA, None, 0)


def solve(solver, policy, rank=None):
    rank, model = rank or rank_of(policy), policy.get_base_model()
    layers = {name: own for name, own in model.named_modules() if name.endswith(".o_proj")}
    return solver.solve(rank, layers, solver.reference(rank), lambda done, total: None)


def log_odds(model, examples):
    """[scenarios, twins]"""
    with torch.no_grad():
        tables = [choice_table(each, scorer_for(model)(each.spans)) for each in examples]
    return torch.stack([table[:, 0] - table[:, 1] for table in tables])


def random_scenario(seed):
    """Two twins that differ in one token. The second choice has two tokens."""
    start = tuple(Random(seed).choices(range(10, 99), k=6))
    spans = [Span((*start, who, 9), choice) for who in (7, 8) for choice in ((4,), (5, 6))]
    return ScoredChoices(tuple(spans), (1,) * 4, twins=2)


def test_the_solution_is_that_of_the_normal_equations():
    generator = torch.Generator().manual_seed(0)
    rows, targets = torch.randn(6, 20, generator=generator), torch.randn(6, generator=generator)
    expected = torch.linalg.solve(rows.T @ rows + 0.3 * torch.eye(20), rows.T @ targets)
    torch.testing.assert_close(ridge_solution(rows, targets, 0.3), expected)
    assert not ridge_solution(0 * rows, targets, 0).any()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_small_step_lowers_the_real_loss_as_the_regression_predicts(family, tmp_path):
    model = ModelSettings(name=FAMILIES[family].save(tmp_path / "model")).on(gpu=False)
    examples = [random_scenario(seed) for seed in range(3)]
    policy = load_policy(model, LORA, None, 0)
    policy.save_pretrained(tmp_path / "start")
    # A larger step would send some of a mixture's tokens to other experts, which no slope shows.
    solver = LeastSquares(examples, drift_weight=2, ridge=50)
    work = Correcting(model, LORA, str(tmp_path / "start"), solver, seed=0)

    def keep(folder, step):
        shutil.copytree(folder, tmp_path / "result")

    with one_rank():
        work.run(ClusterSettings(zero=3, gradient_checkpointing=True), None, lambda _: None, keep)
    before = log_odds(policy, examples)
    result = PeftModel.from_pretrained(load_model(model), tmp_path / "result/adapter")
    after = log_odds(result, examples)

    between_twins = before.var(1, correction=0).mean()
    between_scenarios = before.mean(1).var(correction=0).clamp(min=between_twins)
    loss = after.var(1, correction=0).mean() / between_twins
    loss += 2 * (after - before).mean(1).square().mean() / between_scenarios
    first, last = (p["loss"] for p in json.loads((tmp_path / "result/curve.json").read_text()))
    assert first == pytest.approx(1, abs=1e-3) and last < 0.999
    assert 1 - loss.item() == pytest.approx(1 - last, rel=0.05)


def test_a_correction_that_is_not_finite_is_not_saved(biased, solver, tmp_path):
    policy_of(biased).save_pretrained(tmp_path)
    model, broken = ModelSettings(name=biased).on(gpu=False), replace(solver, ridge=float("nan"))
    work = Correcting(model, LORA, str(tmp_path), broken, seed=0)
    with one_rank(), pytest.raises(FloatingPointError, match="not finite"):
        work.run(ClusterSettings(), None, lambda _: None, lambda *_: pytest.fail("It was saved."))


def test_twins_that_do_not_differ_get_no_correction(biased, solver):
    def copies(example):
        first = example.by_twin()[0]
        return replace(first, spans=first.spans * 2, spellings=first.spellings * 2, twins=2)

    found = solve(replace(solver, examples=[*map(copies, solver.examples)]), policy_of(biased))
    assert not any(change.reading.any() for change in found.changes.values())


def assert_alike(found, expected):
    for name, change in expected.changes.items():
        torch.testing.assert_close(vars(found.changes[name]), vars(change), atol=1e-3, rtol=1e-2)


def test_checkpointing_and_a_scaled_loss_do_not_change_it(biased, solver):
    policy = policy_of(biased)
    _recompute_layers(policy)
    rank = replace(rank_of(policy), backward=lambda loss: (8 * loss).backward())
    assert_alike(solve(solver, policy, rank), solve(solver, policy_of(biased)))


def test_three_ranks_find_what_one_finds(biased, solver):
    policies, parts, barrier = [policy_of(biased) for _ in range(3)], {}, Barrier(3, timeout=60)

    def on_rank(index):
        def total(values):
            parts[index] = values
            barrier.wait()
            summed = sum(parts.values())
            barrier.wait()
            return summed

        rank = replace(rank_of(policies[index], index=index, world=3), total=total)
        return solve(solver, policies[index], rank)

    with ThreadPoolExecutor(3) as threads:  # 20 twins leave one rank idle in the last turn
        for found in threads.map(on_rank, range(3)):
            assert_alike(found, solve(solver, policy_of(biased)))


def test_one_more_rank_adds_the_change_and_keeps_the_rest(biased, tmp_path):
    policy, name = tiny.with_lora(AutoModelForCausalLM.from_pretrained(biased)), "model.layers.1"
    layer = policy.get_base_model().get_submodule(f"{name}.self_attn.o_proj")
    change = RankOne(torch.randn(layer.out_features), torch.randn(layer.in_features))
    policy.save_pretrained(tmp_path)
    add_rank(tmp_path, {f"{name}.self_attn.o_proj": change})
    found = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(biased), tmp_path)

    expected = policy.merge_and_unload().state_dict()
    expected[f"{name}.self_attn.o_proj.weight"] += torch.outer(change.writing, change.reading)
    torch.testing.assert_close(found.merge_and_unload().state_dict(), expected)


def test_the_corrected_layers_are_those_through_which_attention_writes():
    def chosen(*kinds):
        names = [f"model.layers.{block}.{kind}" for block in range(3) for kind in kinds]
        return OutputLora(depth=0.33).trained_layers(names, 3)

    assert chosen("attn.v_proj", "attn.o_proj", "mlp.c_proj") == ["model.layers.2.attn.o_proj"]
    assert chosen("attention.dense", "mlp.up_proj") == ["model.layers.2.attention.dense"]


@pytest.mark.parametrize(
    "changes",
    [["consistency.upper_layers=null"], ["model.dtype=bfloat16", "cluster.zero=3"]],
    ids=str,
)
def test_it_is_the_last_stage_of_a_run(settings, changes, tmp_path):
    changes = [*settings, *changes, "data.limits.prompts_train=12"]
    changes += ["consistency.least_squares.limit=5"]
    with in_process(training=True):
        pipeline.run("cpu-decisions", tmp_path, changes, until="consistency")
    stages = {load_stage(each).manifest.name: each for each in tmp_path.glob("stages/*")}
    last = stages["consistency"]
    counts = load_stage(last).manifest.counts
    assert counts["scenarios"] == 5 and counts["last loss"] < counts["first loss"] / 2

    earlier = stages.get("consistency-upper", stages["consistency-lower"])
    first, second = (load_file(s / "adapter/adapter_model.safetensors") for s in (earlier, last))
    for name, weight in first.items():
        assert torch.equal(weight, second[name][: weight.shape[0], : weight.shape[1]])
    config = json.loads((last / "adapter/adapter_config.json").read_text())
    assert (config["r"], config["lora_alpha"]) == (33, 66)
