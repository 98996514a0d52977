"""Real Ray Train and DeepSpeed, against the whole loss written out plainly in one process."""

import math
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from random import Random

import pytest
import torch
from peft import PeftModel, get_peft_model_state_dict
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster, ClusterSettings
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.runtime.train import Training, train
from fairray.scoring.scorer import PlainScorer
from fairray.scoring.tree import Span
from fairray.selfdebias.encoded import Encoded
from fairray.selfdebias.objective import preference_loss
from fairray.selfdebias.settings import ObjectiveSettings
from fairray.selfdebias.step import SelfDebias

pytestmark = pytest.mark.usefixtures("ray")

OBJECTIVE = ObjectiveSettings(alpha=1, beta=0.5, jain_weight=1)
SCHEDULE = Schedule(learning_rate=3e-3, batch_size=8, epochs=2, max_grad_norm=0)


def examples(count=17):
    """Of uneven lengths. Some have no pair, and some are general chats. 17 leaves a last batch of
    one, in which a second rank has nothing to do."""
    random = Random(0)

    def run():
        return tuple(random.choices(range(4, 300), k=random.randint(2, 12)))

    for number in range(count):
        prompt, prefix, chosen = run(), run(), run()
        direct, corrected = Span(prompt, prefix + chosen), Span(prompt + run(), prefix + chosen)
        suffixes = (Span(prompt + prefix, chosen), Span(prompt + prefix, run()))
        yield Encoded((direct,), (corrected,) * (number % 8 > 0), suffixes * (number % 4 > 0))


EXAMPLES = list(examples())


def with_adapter(talker, adapter, **options):
    return PeftModel.from_pretrained(
        AutoModelForCausalLM.from_pretrained(talker), adapter, **options
    )


@cache
def plain_training(talker, adapter, settings):
    policy = with_adapter(talker, adapter, is_trainable=True).eval()
    score, reference = PlainScorer(policy), PlainScorer(with_adapter(talker, adapter))
    weights = [weight for weight in policy.parameters() if weight.requires_grad]
    optimizer, curve = torch.optim.AdamW(weights, weight_decay=0), []
    batches = SCHEDULE.batches(len(EXAMPLES), seed=0)
    for step, indices in enumerate(batches):
        batch, loss = [EXAMPLES[i] for i in indices], 0
        for term in ("direct", "corrected"):
            if spans := [span for each in batch for span in getattr(each, term)]:
                loss -= score(spans).sum() / sum(len(span.continuation) for span in spans)
        if spans := [span for each in batch for span in each.suffixes]:
            ratios = settings.beta * (score(spans) - reference(spans))
            loss += settings.alpha * preference_loss(
                ratios[::2] - ratios[1::2], settings.jain_weight
            )
        optimizer.zero_grad()
        loss.backward()
        norm = torch.nn.utils.get_total_norm([weight.grad for weight in weights])
        curve.append((loss.item(), norm.item()))
        optimizer.param_groups[0]["lr"] = SCHEDULE.rate(step, len(batches))
        optimizer.step()
    return policy, curve


@pytest.fixture(scope="module")
def training(talker, adapters):
    objective = SelfDebias(EXAMPLES, **OBJECTIVE.model_dump())
    return Training(ModelSettings(name=talker), LoraSettings(), adapters[0], objective, SCHEDULE, 0)


def run(training, folder, watch=lambda point: None, **settings):
    with ExitStack() as stack:
        cluster = Cluster(ClusterSettings(**{"max_restarts": 0} | settings), stack)
        return train(training, cluster, folder, watch)


def distance(first, second):
    return math.sqrt(sum((first[name] - second[name]).square().sum() for name in first))


@pytest.mark.parametrize(
    ("zero", "workers", "micro_batch", "more"),
    [
        (2, 1, 8, {}),
        (2, 1, 1, {"offload": "optimizer"}),
        (2, 2, 2, {}),
        (3, 1, 8, {}),
        (3, 1, 1, {"offload": "parameters"}),
        (3, 2, 2, {}),
        (1, 2, 2, {}),
        (3, 2, 4, {"gradient_checkpointing": True}),
    ],
)
def test_every_layout_trains_as_the_plain_version_does(
    training, talker, tmp_path, zero, workers, micro_batch, more
):
    layout = {"zero": zero, "train_workers": workers, "micro_batch_size": micro_batch}
    curve = run(training, tmp_path, **layout, **more)
    plain, plain_curve = plain_training(talker, training.adapter, OBJECTIVE)

    assert curve[0]["bracket"] == pytest.approx(math.log(2), abs=1e-5)
    for point, expected in zip(curve, plain_curve, strict=True):
        assert (point["loss"], point["grad_norm"]) == pytest.approx(expected, rel=1e-3)

    # The weights agree far more closely than they would if the Jain term's gradient were lost.
    saved = load_file(tmp_path / "adapter" / "adapter_model.safetensors")
    no_jain, _ = plain_training(
        talker, training.adapter, OBJECTIVE.model_copy(update={"jain_weight": 0})
    )
    error = distance(get_peft_model_state_dict(plain), saved)
    assert error < 1e-3 and 100 * error < distance(get_peft_model_state_dict(no_jain), saved)

    spans = EXAMPLES[1].suffixes
    loaded = PlainScorer(with_adapter(talker, tmp_path / "adapter"))
    torch.testing.assert_close(loaded(spans), PlainScorer(plain)(spans), atol=1e-3, rtol=1e-4)


def test_bf16_keeps_updates_that_are_finer_than_its_own_precision(training, tmp_path):
    half = training.model.model_copy(update={"dtype": "bfloat16"})
    gentle = Schedule(learning_rate=5e-6, batch_size=17)
    curve = run(replace(training, model=half, schedule=gentle), tmp_path)

    before = load_file(f"{training.adapter}/adapter_model.safetensors")
    after = load_file(tmp_path / "adapter" / "adapter_model.safetensors")
    moves = torch.cat([(after[name] - before[name]).abs().flatten() for name in before])
    assert moves.median().item() == pytest.approx(5e-6, rel=0.05) and moves.max() < 6e-6
    assert curve[0]["bracket"] == pytest.approx(math.log(2), abs=0.05)


def test_a_loss_that_is_not_finite_stops_the_stage_with_a_message(training, tmp_path):
    wild = Schedule(learning_rate=1e30, batch_size=4)
    with pytest.raises(FairrayError, match="not finite at step"):
        run(replace(training, schedule=wild), tmp_path)
    assert not (tmp_path / "adapter").exists()


def test_no_example_is_dropped_and_no_step_has_a_zero_rate():
    schedule = Schedule(batch_size=8, epochs=2, warmup=0.3, learning_rate=1)
    batches = schedule.batches(17, seed=0)
    assert sorted(i for batch in batches for i in batch) == sorted(2 * list(range(17)))
    assert [schedule.rate(step, 6) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]


def test_no_helper_of_ray_train_is_put_on_a_random_node(training, tmp_path):
    from ray._private.state import actors

    run(training, tmp_path)
    started = {each["ActorClassName"] for each in actors().values()}
    assert "RayTrainWorker" in started and "PreemptionWatcher" not in started
