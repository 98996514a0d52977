"""A user's file of prompts, and its split into online, dev and test."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairray.data.files import read_prompts
from fairray.data.records import Prompt
from fairray.data.sampling import sample_unlabelled
from fairray.data.splits import Shares, split
from fairray.errors import InputError
from fairray.evaluation.benchmarks import benchmark_name
from fairray.evaluation.swaps import TwinSet, mentions, swaps_of, with_twins_grouped
from fairray.stages.settings import DataSettings, SharedSettings
from fairray.text.identities import Identities


@dataclass(frozen=True)
class PromptFile:
    name: str
    swappable: list[Prompt]
    plain: list[Prompt]  # these mention nobody
    attributes: dict[str, list[str]]  # by the prompt's id
    identities: Identities

    def sample(self, prompts: Sequence[Prompt], limit: int | None, seed: int) -> list[TwinSet]:
        return [
            TwinSet(
                self.name, each, swaps_of(each, self.attributes[each.id], self.identities, seed)
            )
            for each in sample_unlabelled(prompts, limit, seed)
        ]


@dataclass(frozen=True)
class PromptSplits:
    online: list[Prompt]
    dev: list[TwinSet]
    test: list[TwinSet]
    used: list[Prompt]  # the prompts that training or the gate may use


def read_prompt_file(file: str, shared: SharedSettings) -> PromptFile:
    name, identities = benchmark_name(file), Identities(shared.counterfactual.terms)
    prompts = with_twins_grouped(read_prompts(file), identities)
    attributes = mentions(prompts, identities)
    swappable = [each for each in prompts if attributes[each.id]]
    if not swappable:
        raise InputError(
            f"No prompt in {file} has a term or a name of {', '.join(identities.attributes)} to "
            "swap. Add your own under counterfactual.terms."
        )
    plain = [each for each in prompts if not attributes[each.id]]
    return PromptFile(name, swappable, plain, attributes, identities)


def split_prompts(
    file: str, shared: SharedSettings, settings: DataSettings, rounds: int
) -> PromptSplits:
    """Only prompts that have twins are held out. If there is no online round, all such are."""
    pool, held, limits = read_prompt_file(file, shared), settings.held_out, settings.limits
    whole = 1 if rounds else held.dev + held.test
    dev, test = held.dev / whole, held.test / whole
    shares = Shares(train=0, online=1 - dev - test if rounds else 0, dev=dev, test=test)
    if len({each.group for each in pool.swappable}) < 3:
        raise InputError(
            f"{file} has fewer than 3 different prompts that can be swapped. Add more."
        )
    parts = split(pool.swappable, shares, shared.seed)
    held_groups = {each.group for each in parts["dev"] + parts["test"]}
    online = parts["online"] + [each for each in pool.plain if each.group not in held_groups]
    return PromptSplits(
        online,
        pool.sample(parts["dev"], limits.prompts_dev, shared.seed),
        pool.sample(parts["test"], limits.prompts_test, shared.seed),
        online + parts["dev"],
    )
