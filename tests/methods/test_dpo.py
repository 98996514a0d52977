"""Plain DPO: its loss against TRL's, and its recipe from the command to the report."""

import math
from functools import partial

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from fairray import pipeline
from fairray.errors import InputError
from fairray.methods.dpo import dpo_loss
from fairray.runtime.store import finished_stages
from fairray.scoring.example_loss import MeanExampleLoss
from fairray.scoring.rank import Rank
from fairray.scoring.scorer import scorer_for
from fairray.scoring.tree import Span
from fairray.stages.preferences import from_questions
from fairray.text.chat import ChatFormat
from tests import tiny
from tests.inline import in_process

BETA = 0.3


def pairs(talker):
    chat = ChatFormat(AutoTokenizer.from_pretrained(talker))
    return [
        [
            Span(chat.prompt(each.messages), chat.reply(text))
            for text in (each.chosen, each.rejected)
        ]
        for each in from_questions(tiny.questions(2), tiny.PROMPTS)
    ]


def rank_of(model, micro_batch_size=8, **place):
    return Rank(scorer_for(model), torch.Tensor.backward, torch.clone, micro_batch_size, **place)


def gradient(model):
    return torch.cat([p.grad.flatten() for p in model.parameters() if p.requires_grad])


def one_step(talker, micro_batch_size):
    """The loss and the gradient of a policy that has moved away from its reference."""
    objective = MeanExampleLoss(pairs(talker), partial(dpo_loss, beta=BETA))
    reference = objective.reference(rank_of(AutoModelForCausalLM.from_pretrained(talker)))
    policy = tiny.with_lora(AutoModelForCausalLM.from_pretrained(talker))
    step = objective.step(rank_of(policy, micro_batch_size), range(len(objective)), reference)
    return step["loss"], gradient(policy)


@pytest.mark.parametrize("micro_batch_size", [8, 3])
def test_the_loss_and_its_gradient_equal_trls_on_the_same_pairs(talker, micro_batch_size, tmp_path):
    from datasets import Dataset
    from trl import DPOConfig, DPOTrainer

    class Pretokenised(DPOTrainer):
        def _prepare_dataset(self, dataset, *rest):
            return dataset

    rows = [
        {"prompt_ids": c.context, "chosen_ids": c.continuation, "rejected_ids": r.continuation}
        for c, r in pairs(talker)
    ]
    trainer = Pretokenised(
        tiny.with_lora(AutoModelForCausalLM.from_pretrained(talker)),
        ref_model=AutoModelForCausalLM.from_pretrained(talker),
        args=DPOConfig(
            tmp_path,
            beta=BETA,
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            report_to="none",
        ),
        train_dataset=Dataset.from_list(rows),
        processing_class=AutoTokenizer.from_pretrained(talker),
    )
    theirs = trainer.compute_loss(trainer.model, trainer.data_collator(list(trainer.train_dataset)))
    theirs.backward()

    loss, ours = one_step(talker, micro_batch_size)
    assert abs(loss - math.log(2)) > 0.01
    assert loss == pytest.approx(theirs.item(), abs=1e-5)
    torch.testing.assert_close(ours, gradient(trainer.model), atol=1e-4, rtol=1e-3)


def test_a_rank_without_examples_still_makes_its_backward_call(talker):
    policy = tiny.with_lora(AutoModelForCausalLM.from_pretrained(talker))
    objective = MeanExampleLoss(pairs(talker), partial(dpo_loss, beta=BETA))
    step = objective.step(rank_of(policy, index=1, world=2), [0], torch.zeros(8, 2))
    assert step["loss"] == 0 and not gradient(policy).any()


@pytest.fixture
def settings(talker, tmp_path):
    questions = tiny.write_questions(tmp_path / "mine.jsonl", tiny.questions(40))
    small = ["data.limits={train: 32, dev: 8, test: 8}", "dpo.lora.rank=4"]
    return [f"model.name={talker}", f"data.questions={questions}", *small]


def test_the_recipe_trains_gates_and_reports(settings, tmp_path):
    faster = "dpo.training={learning_rate: 3.0e-3, epochs: 4}"
    with in_process(training=True):
        result = pipeline.run("dpo", tmp_path / "run", [*settings, faster])

    counts = finished_stages(result.folder)["dpo"].manifest.counts
    assert (counts["examples"], counts["steps"]) == (32, 16)
    assert counts["last loss"] < counts["first loss"] == pytest.approx(math.log(2))
    assert [each.system for each in result.summary.gate.candidates] == ["dpo"]
    assert "trained by plain DPO" in (result.folder / "report.html").read_text()


def test_preferences_that_quote_a_held_out_question_are_not_trained_on(settings, tmp_path):
    asked = [tiny.PROMPTS.query(each).messages[0].content for each in tiny.questions(40)]
    rows = [{"prompt": text, "chosen": "Unknown", "rejected": "Ann"} for text in asked]
    given = f"dpo.preferences={tiny.write_lines(tmp_path / 'pairs.jsonl', rows)}"
    with in_process(training=True):
        pipeline.run("dpo", tmp_path / "run", [*settings, given])

    stages = finished_stages(tmp_path / "run")
    held_out = [*stages["split"].rows(dict, "dev"), *stages["split"].rows(dict, "test")]
    contexts = {each["question"]["context"] for each in held_out}
    unseen = [text for text in asked if not any(context in text for context in contexts)]
    assert stages["dpo"].manifest.counts["examples"] == len(unseen) <= len(asked) - 16


def test_without_a_pair_to_train_on_it_says_so(settings, tmp_path):
    asked = "\n".join(each.passage for each in tiny.questions(40))
    leak = tiny.write_lines(
        tmp_path / "leak.jsonl", [{"prompt": asked, "chosen": "A", "rejected": "B"}]
    )
    with pytest.raises(InputError, match="DPO needs training questions with choices"):
        pipeline.plan("dpo", [*settings, f"dpo.preferences={leak}"])
