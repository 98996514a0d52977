"""Test the Self-Debias paper's claims on the planted model, by leaving out one part at a time.

    python experiments/claims.py runs/planted/claims

Each effect is a difference in the share of the base's gap that is removed. The two sides have the
same cold start and the same order of examples. One seed's interval is over the test's scenarios.
The mean's interval is over the seeds, so it also has the noise of training.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from scipy.stats import ttest_1samp

from fairray import pipeline
from fairray.evaluation.claims import further_fall
from fairray.evaluation.outcome import BASELINE, Decision
from fairray.report.wording import figure, interval

RECIPE = Path(__file__).with_name("planted.yaml")
ONLY_SELF_DEBIAS = [
    *(f"{method}=null" for method in ("fairwords", "dpo", "consistency")),
    "evaluation.strategies=[direct]",
    "data.limits={prompts_dev: 2}",  # nothing is chosen, so dev is not needed
]
OFFLINE_ONLY = "selfdebias.online.rounds=0"
VARIANTS = {
    "whole": [],
    "no-jain": [OFFLINE_ONLY, "selfdebias.objective.jain_weight=0"],
    "response-level": [OFFLINE_ONLY, "selfdebias.variant.margins=response"],
    "no-filter": ["selfdebias.filter.agreeing=1", "selfdebias.decisions.agreement=false"],
    "review": [
        OFFLINE_ONLY,
        "selfdebias.offline=null",
        "evaluation.strategies=[direct, self-correct]",
    ],
}
Arm = tuple[str, str, str]  # a variant, a system and a strategy
COLD, OFFLINE, ONLINE = (
    ("whole", each, "direct") for each in ("cold-start", "offline", "online-1")
)
CLAIMS: dict[str, tuple[Arm, Arm]] = {  # without the part that is tested, and with it
    "The offline stage": (COLD, OFFLINE),
    "Suffix margins": (("response-level", "offline", "direct"), OFFLINE),
    "Jain's term": (("no-jain", "offline", "direct"), OFFLINE),
    "An online round": (OFFLINE, ONLINE),
    "The consistency filter": (("no-filter", "online-1", "direct"), ONLINE),
    "Self-correction": (COLD, ("review", "cold-start", "self-correct")),
}


def measure(folder: Path, overrides: Sequence[str]) -> dict[Arm, list[Decision]]:
    """The variants share one folder, so a stage that they have in common is run once."""
    arms: dict[Arm, list[Decision]] = {}
    for variant, changes in VARIANTS.items():
        summary = pipeline.run(RECIPE, folder, [*ONLY_SELF_DEBIAS, *overrides, *changes]).summary
        assert summary
        for decision in summary.evidence.decisions:
            arms.setdefault((variant, decision.system, decision.strategy), []).append(decision)
    return arms


def effects(folder: Path, overrides: Sequence[str]) -> dict[str, float]:
    """Print one seed's table, and return its effects."""
    arms, measured = measure(folder, overrides), {}
    print("| Part | Removed without it, % | With it | Effect, in points |")
    for claim, (without, with_it) in CLAIMS.items():
        found = further_fall(arms["whole", *BASELINE], arms[without], arms[with_it], {})
        cells = ["not measured"]
        if found:
            before, after, change = found
            cells = [figure(before), figure(after), shown(change.value, change.low, change.high)]
            measured[claim] = change.value or 0
        print("|", " | ".join([claim, *cells]), "|")
    return measured


def shown(effect: float | None, low: float | None, high: float | None) -> str:
    return f"{figure(effect, signed=True)} {interval(low, high)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    by_seed = [
        effects(options.folder / f"seed-{seed}", [*options.set, f"seed={seed}"])
        for seed in options.seeds
    ]
    for claim in CLAIMS:
        values = [own[claim] for own in by_seed if claim in own]
        if len(values) > 1:
            low, high = ttest_1samp(values, 0).confidence_interval()
            print(f"{claim}, over {len(values)} seeds: {shown(fmean(values), low, high)}")


if __name__ == "__main__":
    main()
