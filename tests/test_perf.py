"""That the benchmarks run, and find their two sides to agree. Nothing is timed here."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

PERF = Path(__file__).parents[1] / "perf"


def test_the_gpu_benchmark_needs_nothing_of_fairrays_other_dependencies():
    script = (
        "import sys, gpu; gpu.main();"
        "assert not {'fairray.config.settings', 'ray', 'deepspeed'} & sys.modules.keys()"
    )
    options = ["--small", "--layers", "2", "--repeats", "1", "--json"]
    done = subprocess.run([sys.executable, "-c", script, *options], cwd=PERF, capture_output=True)

    assert done.returncode == 0, done.stderr.decode()
    ratios = json.loads(done.stdout)["ratios"]
    assert ratios.keys() == {"gpu_gcg_vs_plain", "gpu_selfdebias_vs_plain"}


@pytest.fixture
def harness(monkeypatch):
    monkeypatch.syspath_prepend(PERF)
    return __import__("harness")


def test_peak_memory_is_the_most_held_at_once(harness):
    import torch

    def work():
        kept = torch.empty(1000, dtype=torch.uint8)
        for size in (5000, 3000):
            torch.empty(size, dtype=torch.uint8)
        return kept

    assert harness.peak_bytes(work) == 6000


def test_the_sampler_counts_a_forward_pass_as_work_and_nothing_else(tmp_path):
    script = """
import os, time, torch

class Waiting(torch.nn.Module):
    def forward(self):
        while not os.path.exists(os.environ["TICK_FILE"]):
            time.sleep(0.01)

time.sleep(0.2)
assert not os.path.exists(os.environ["TICK_FILE"])
Waiting()()
"""
    ticks = tmp_path / "ticks"
    sampled = {"PYTHONPATH": str(PERF / "sampler"), "TICK_FILE": str(ticks), "TICK_SECONDS": "0.01"}
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | sampled, check=True, timeout=300
    )

    assert ticks.exists()
