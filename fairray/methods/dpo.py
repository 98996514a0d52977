"""Plain DPO (Rafailov et al., 2023), as a baseline: whole replies, and no other term."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from fairray.data.records import Triple
from fairray.runtime.schedule import LoraSettings, Schedule
from fairray.stages.method_plan import MethodPlan
from fairray.stages.preferences import from_questions, load_preferences
from fairray.stages.recipe import Method, MethodSkipped
from fairray.stages.split import Data, TextHash
from fairray.stages.stage import Stage, uses

if TYPE_CHECKING:
    from torch import Tensor


def dpo_loss(policy: "Tensor", reference: "Tensor", beta: float) -> "Tensor":
    """Eq. 7 for one pair. Each tensor holds the chosen and the rejected reply's log-probability."""
    from torch.nn.functional import logsigmoid  # a finished run must reopen without torch

    chosen, rejected = policy - reference
    return -logsigmoid(beta * (chosen - rejected))


class DpoMethod(Method):
    name = "dpo"
    meaning = "The model, trained by plain DPO to prefer fair replies to biased ones."

    preferences: str | None = None  # `genderalign` or a file; unset: the labelled questions
    beta: float = Field(0.1, gt=0)
    lora: LoraSettings = LoraSettings()
    training: Schedule = Schedule()

    def stages(self, plan: MethodPlan) -> Iterator[Stage]:
        given = load_preferences(self.preferences, plan.data) if self.preferences else []

        def pairs(data: Data) -> list[Triple]:
            return given if self.preferences else from_questions(data.train, plan.recipe.prompts)

        if not pairs(plan.data):
            raise MethodSkipped(
                "DPO needs training questions with choices, or dpo.preferences that are about "
                "no dev or test question."
            )
        yield plan.train(
            "dpo",
            examples=lambda run: [
                [(pair.messages, pair.chosen), (pair.messages, pair.rejected)]
                for pair in pairs(run.data)
            ],
            loss=partial(dpo_loss, beta=self.beta),
            lora=self.lora,
            schedule=self.training,
            key={"version": 1, "beta": self.beta},
            cost=lambda sizes: sizes.training(len(pairs(sizes.data)), self.training, 2),
            seen=[TextHash.of(pair) for pair in given],
            settings=uses("dpo")
            + uses(
                "data.limits.train",
                "prompts.verdict",
                when=not given,
                otherwise="DPO trains on dpo.preferences",
            ),
        )
