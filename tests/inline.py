"""Whole commands with the workers in this process, where Ray's start-up would be most of the time.

The stages, the engines, the objective and the run's folder are the real ones. Ray Data and
DeepSpeed are not: tests/test_pipeline.py and tests/runtime run those.
"""

import asyncio
import pickle
from contextlib import contextmanager, nullcontext

import pytest

from fairray.errors import FairrayError
from fairray.runtime import pool
from fairray.runtime.cluster import Cluster
from fairray.runtime.worker import Worker
from fairray.stages import preflight


def _stream(tasks, layout, apart, keys, *_):
    worker = Worker(pool._jobs(tasks), layout, apart)
    with asyncio.Runner() as runner:
        for block in pool._packed(tasks, keys, len(keys)):
            done = pickle.loads(runner.run(worker(block))["rows"])
            if isinstance(done, FairrayError):
                raise done
            yield done


def _train(training, cluster, folder, watch):
    import torch

    from fairray.runtime.learner import load_policy
    from fairray.scoring.rank import Rank
    from fairray.scoring.scorer import scorer_for

    policy = load_policy(training.model.on(False), training.lora, training.adapter, training.seed)
    optimizer = torch.optim.AdamW(policy.parameters(), training.schedule.learning_rate)
    rank = Rank(scorer_for(policy), torch.Tensor.backward, torch.clone, micro_batch_size=8)
    objective, curve = training.objective, []
    reference = objective.reference(rank)
    for step, batch in enumerate(training.schedule.batches(len(objective), training.seed), 1):
        curve.append(objective.step(rank, batch, reference) | {"step": step})
        optimizer.step()
        optimizer.zero_grad()
    policy.save_pretrained(folder / "adapter")
    return curve


@contextmanager
def in_process(training=False):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Cluster, "nodes", lambda self: {"here": {"CPU": 2}})
        patch.setattr(Cluster, "holding", lambda self, bundles: nullcontext())
        patch.setattr(preflight, "ask_nodes", lambda *arguments: [])
        patch.setattr(pool, "_stream", _stream)
        if training:
            patch.setattr("fairray.runtime.train.train", _train)
        yield
