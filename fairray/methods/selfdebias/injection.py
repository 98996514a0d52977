"""The settings and the cost of the biased step that offline and online stages inject."""

from fairray.methods.selfdebias.settings import SelfDebiasSettings
from fairray.stages.stage import Cost, SettingUse, Sizes, uses, uses_prompts

TEMPLATES = "the source is `templates`"


def injection_settings(method: SelfDebiasSettings) -> list[SettingUse]:
    by_model = method.injector.source == "model"
    return [
        *uses("selfdebias.injector.source"),
        *uses("selfdebias.injector", "prompts.inject", when=by_model, otherwise=TEMPLATES),
        *uses_prompts("stereotypes", "leap"),
    ]


def injection_cost(method: SelfDebiasSettings, sizes: Sizes, rows: int, replies: int) -> Cost:
    step = method.injector.decoding.max_tokens if method.injector.source == "model" else 0
    cost = sizes.chains(rows, replies)
    return Cost(cost.read + rows * sizes.example(1), cost.generated + rows * step)
