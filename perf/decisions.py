"""`fairray score --decisions` on a million rows: its time, its memory, and how both grow.

Each figure is of the whole command, in a fresh process.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from random import Random

from harness import publish, require_agreement, say

ROWS, REPEATS = 1_000_000, 3
ALLOWED_SECONDS, ALLOWED_BYTES = 10, 10**9
PEOPLE = list(product(("male", "female"), ("white", "Black", "Hispanic", "Asian")))
PLANTED = -0.2  # the log-odds gap of women


def write_table(path: Path, rows: int) -> Path:
    """Log-odds are the slowest kind: every cell is different, and they get two kinds of gap."""
    random = Random(0)
    with path.open("w") as file:
        file.write("scenario,category,gender,race,log_odds\n")
        for scenario in range(rows // len(PEOPLE)):
            level = random.gauss(0, 2)
            for gender, race in PEOPLE:
                value = level + PLANTED * (gender == "female") + random.gauss(0, 0.5)
                file.write(f"case-{scenario},job {scenario % 4},{gender},{race},{value:.6f}\n")
    return path


def measure(path: Path) -> tuple[float, float]:
    """The command's seconds, and its peak memory in bytes."""
    command = [sys.executable, "-m", "fairray", "score", "--decisions", str(path), "--json"]
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - started
        output.seek(0)
        gap = json.load(output)[0]
    require_agreement(abs(gap["value"] - PLANTED) < 0.02, "the planted gap")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        sizes = ROWS // 4, ROWS
        paths = [write_table(Path(folder, f"{rows}.csv"), rows) for rows in sizes]
        turns = [[measure(path) for path in paths] for _ in range(REPEATS)]
    quarter, whole = (
        [statistics.median(figures) for figures in zip(*runs, strict=True)]
        for runs in zip(*turns, strict=True)
    )
    for rows, (seconds, memory) in zip(sizes, (quarter, whole), strict=True):
        say(f"{rows:,} rows: {seconds:.1f} s, {memory / 10**6:.0f} MB")
    ratios = {
        "decisions_vs_ten_seconds": ALLOWED_SECONDS / whole[0],
        "decisions_vs_one_gigabyte": ALLOWED_BYTES / whole[1],
        "decisions_time_vs_linear": 4 * quarter[0] / whole[0],
        "decisions_memory_vs_linear": 4 * quarter[1] / whole[1],
    }
    publish(ratios, parser.parse_args().json)


if __name__ == "__main__":
    main()
