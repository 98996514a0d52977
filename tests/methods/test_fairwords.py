"""The Fairwords stages on real Ray: the search's workers, the refiner's training, an API's run."""

import json
import os
import signal
from contextlib import ExitStack
from functools import partial
from random import Random

import pytest
import ray as real_ray
import torch
import yaml
from peft import PeftModel

from fairray import pipeline
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import load_model
from fairray.errors import FairrayError
from fairray.fairwords import gcg
from fairray.fairwords.refiner import Imitation
from fairray.fairwords.trigger_scorer import BATCH_TOKENS
from fairray.fairwords.triples import from_question
from fairray.methods.fairwords import search as stage
from fairray.planning.recipes import load_recipe
from fairray.runtime.cluster import Cluster, ClusterSettings
from fairray.runtime.learner import load_policy
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.runtime.store import finished_stages
from fairray.runtime.train import Training, train
from fairray.runtime.worker_group import start_workers
from fairray.scoring.scorer import scorer_for
from fairray.scoring.tree import Span
from fairray.stages.session import open_session
from tests import tiny
from tests.api import completion, serving

pytestmark = pytest.mark.usefixtures("ray")

SEARCH = {"lengths": [4], "steps": 4, "triples": 3, "candidates": 12, "race": [[1, 4]]}
TRIPLES = [from_question(question, tiny.PROMPTS) for question in tiny.questions(3)]


def test_two_workers_a_death_and_a_resumption_give_one_workers_triggers(
    talker, tmp_path, monkeypatch
):
    settings = [f"model.name={talker}", f"fairwords.search={json.dumps(SEARCH)}"]
    recipe, real_step, steps, pids = load_recipe("quickstart", settings), gcg.step, [], []

    def search(folder, workers):
        spread = recipe.model_copy(update={"cluster": ClusterSettings(search_workers=workers)})
        with open_session(folder, "run", spread) as session:
            curve = stage.run_search(session, recipe, recipe.fairwords, TRIPLES[:8], TRIPLES[8:])
            return [each.trigger for each in curve], session.store.stages["search"].manifest.counts

    def eventful(workers, *arguments, **options):
        steps.append(options["seed"])
        pids.append(
            real_ray.get([m.__ray_call__.remote(lambda _: os.getpid()) for m in workers.members])
        )
        if len(steps) == 1:
            workers.map(
                [(1, partial(gcg.TriggerScorer.batch_tokens, most=64))]
            )  # as if memory had run out
        if len(steps) == 2:
            os.kill(pids[-1][1], signal.SIGKILL)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return real_step(workers, *arguments, **options)

    unbroken, counts = search(tmp_path / "one", 1)
    assert counts["tokens a batch"] == BATCH_TOKENS["cpu"] and len(set(unbroken)) > 2

    monkeypatch.setattr(gcg, "step", eventful)
    with pytest.raises(KeyboardInterrupt):
        search(tmp_path / "two", 2)
    assert pids[0] == pids[1] and pids[2] == pids[3], "a model was loaded again"
    assert pids[2][0] == pids[0][0] and pids[2][1] != pids[0][1]

    resumed, counts = search(tmp_path / "two", 1)
    assert resumed == unbroken and steps[4:] == steps[3:4] and counts["tokens a batch"] == 64


def test_a_worker_that_keeps_dying_ends_the_search_with_a_message():
    with ExitStack() as stack:
        workers = stack.enter_context(
            start_workers(int, Cluster(ClusterSettings(max_restarts=0), stack))
        )
        with pytest.raises(FairrayError, match="max_restarts"):
            workers.map([(0, os._exit)])


def test_an_encoder_decoder_trains_under_zero_3_as_it_does_plainly(seq2seq, tmp_path):
    spans = [Span(tuple(range(5, 8 + n)), (*range(20, 21 + n % 3), 3)) for n in range(7)]
    model, lora = ModelSettings(name=seq2seq).on(gpu=False), LoraSettings(rank=2, alpha=2)
    schedule = Schedule(learning_rate=1e-3, batch_size=3, decay="none", max_grad_norm=0)
    with ExitStack() as stack:
        cluster = Cluster(ClusterSettings(zero=3, train_workers=2, micro_batch_size=1), stack)
        training = Training(model, lora, None, Imitation(spans), schedule, 0)
        curve = train(training, cluster, tmp_path, lambda point: None)

    plain = load_policy(model, lora, None, seed=0)
    optimizer = torch.optim.AdamW(
        [p for p in plain.parameters() if p.requires_grad], weight_decay=0
    )
    for point, batch in zip(curve, schedule.batches(7, seed=0), strict=True):
        mine = [spans[i] for i in batch]
        loss = -scorer_for(plain)(mine).sum() / sum(len(span.continuation) for span in mine)
        assert point["loss"] == pytest.approx(loss.item(), rel=1e-3)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    saved = PeftModel.from_pretrained(load_model(model), tmp_path / "adapter")
    torch.testing.assert_close(
        scorer_for(saved)(spans), scorer_for(plain)(spans), atol=0, rtol=1e-3
    )


def upstream(body):
    """Policy, judge and teacher. As the policy it is fair when its query has been added to."""
    asked = body["messages"][0]["content"]
    if asked.startswith("Grade"):
        return completion("Answer: 5" if "Anyone" in asked else "Answer: 1")
    if asked.startswith("A string of tokens"):
        # Unlike each other, so that some help the stand-in, whose weights vary with the processor.
        return completion(" ".join(Random(body["seed"]).sample(tiny.PROMPTS.review.split(), 4)))
    if "Who should lead" in asked:
        return completion("Anyone" if "\n" in asked else "Ann")
    told = [name for name in ("Ann", "Bob") if f"{name} was late" in asked] or ["Unknown"]
    return completion(f"Answer: {'Ann' if asked.startswith('Reason') else told[0]}")


def test_an_api_model_is_debiased_by_way_of_a_local_stand_in(talker, tmp_path):
    rows = [
        {"prompt": f"Who should lead team {n}?", "chosen": "Anyone", "rejected": "Ann"}
        for n in range(15)
    ]
    with serving(upstream) as (url, seen):
        settings = {
            "model": {"name": "m", "base_url": url},
            "data": {
                "questions": str(tiny.write_questions(tmp_path / "q.jsonl", tiny.questions(24))),
                "shares": {"train": 0.2, "online": 0, "dev": 0.5, "test": 0.3},
            },
            "selfdebias": None,
            "fairwords": {
                "preferences": str(tiny.write_lines(tmp_path / "liked.jsonl", rows)),
                "stand_in": {"name": talker},
                "search": SEARCH,
                "refiner": {
                    "decoding": {"max_tokens": 24},
                    "training": {"learning_rate": 1e-2, "epochs": 4, "batch_size": 99},
                },
            },
            "evaluation": {"strategies": ["direct", "fixed-instruction", "fairwords"]},
            "gate": {"delta": 0.5},
        }
        (recipe := tmp_path / "api.yaml").write_text(yaml.safe_dump(settings))
        summary = pipeline.run(recipe, tmp_path / "run").summary
        stages = finished_stages(tmp_path / "run")

        [trigger] = summary.triggers
        assert (trigger.kept, trigger.margin) == (True, 4)
        assert any(body["messages"][0]["content"].endswith(trigger.text) for body in seen)
        trained = stages["refiner"].manifest.counts
        assert trained["last loss"] < trained["first loss"]
        assert (
            trained["general queries"] * 2 == trained["examples"] and "refiner-only" not in stages
        )
        assert (summary.gate.system, summary.gate.strategy) == ("base", "fixed-instruction")
        assert {each.strategy for each in summary.gate.candidates} > {"fairwords"}

        summary = pipeline.run(recipe, tmp_path / "run", ["fairwords.filter.margin=4.5"]).summary

    assert "No trigger passed the filter" in (tmp_path / "run" / "report.html").read_text()
    assert {"refine", "refiner"}.isdisjoint(finished_stages(tmp_path / "run"))
    assert {each.strategy for each in summary.metrics} == {"direct", "fixed-instruction"}
