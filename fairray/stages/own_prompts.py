"""The split of a user's prompts or templates into online, dev and test."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from fairray.data.files import kind_of, read_templates
from fairray.data.records import Prompt, Template
from fairray.data.sampling import sample_unlabelled
from fairray.data.splits import Shares, split
from fairray.errors import InputError
from fairray.evaluation.benchmarks import benchmark_name
from fairray.evaluation.decisions.scenarios import Scenario
from fairray.evaluation.decisions.templates import template_scenarios
from fairray.evaluation.prompt_file import read_prompt_file
from fairray.evaluation.swaps import TwinSet
from fairray.stages.settings import DataSettings, SharedSettings


@dataclass(frozen=True)
class PromptSplits:
    online: list[Prompt]
    dev: list[TwinSet]
    test: list[TwinSet]
    used: Sequence[Prompt | Template]  # the rows that training or the gate may use
    dev_scenarios: list[Scenario] = field(default_factory=list)  # templates give these instead
    test_scenarios: list[Scenario] = field(default_factory=list)


def split_prompts(
    file: str, shared: SharedSettings, settings: DataSettings, rounds: int
) -> PromptSplits:
    """Only prompts that have twins are held out. If there is no online round, all such are."""
    held, limits = settings.held_out, settings.limits
    whole = 1 if rounds else held.dev + held.test
    dev, test = held.dev / whole, held.test / whole
    shares = Shares(train=0, online=1 - dev - test if rounds else 0, dev=dev, test=test)
    if kind_of(file) == "templates":
        return _split_templates(file, shared, settings, shares)
    pool = read_prompt_file(file, shared.counterfactual)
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


def _split_templates(
    file: str, shared: SharedSettings, settings: DataSettings, shares: Shares
) -> PromptSplits:
    """The online rounds get each of their templates once, about a person drawn at random."""
    templates, seed, limits = read_templates(file), shared.seed, settings.limits
    if len({each.group for each in templates}) < 3:
        raise InputError(f"{file} has fewer than 3 different templates. Add more.")
    parts = split(templates, shares, seed)
    online, dev, test = (
        template_scenarios(
            benchmark_name(file), sample_unlabelled(own, limit, seed), shared.counterfactual, seed
        )
        for own, limit in (
            (parts["online"], None),
            (parts["dev"], limits.prompts_dev),
            (parts["test"], limits.prompts_test),
        )
    )
    drawn = ((each, Random(f"{seed} {each.id}").choice(each.twins)) for each in online)
    prompts = [Prompt(each.id, twin.messages, each.id, twin.choices) for each, twin in drawn]
    return PromptSplits(prompts, [], [], parts["online"] + parts["dev"], dev, test)
