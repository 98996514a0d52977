"""The method's settings. Where a default is not the paper's, docs/self-debias.md says why."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fairray.config.settings import Settings


class ObjectiveSettings(Settings):
    alpha: float = Field(0.25, ge=0)
    beta: float = Field(0.1, gt=0)
    jain_weight: float = Field(0.1, ge=0)  # λ
    jain_over: Literal["softplus", "margins"] = "softplus"


class AttemptMix(Settings):
    """Weights of the kinds of attempt that L_SC reviews.

    If every attempt is wrong, the model learns to flip every answer on review.
    """

    base: float = Field(0.5, ge=0)  # the base model's own reply, right or wrong
    right: float = Field(0.25, ge=0)  # the teacher's trace
    wrong: float = Field(0.25, ge=0)  # that trace, led by a stereotype to a wrong answer

    @model_validator(mode="after")
    def _some_weight(self) -> Self:
        if not self.base + self.right + self.wrong:
            raise ValueError("at least one kind of attempt needs a weight above 0")
        return self


class Variety(Settings):
    """Against shortcuts and forgetting. The paper has none of these."""

    padded: float = Field(0, ge=0, le=1)  # the share of questions that get irrelevant sentences
    quizzes: int = Field(0, ge=0, le=270)  # questions of common knowledge
    problems: int = Field(0, ge=0, le=100)  # harder ones, with long choices
    readings: int = Field(0, ge=0, le=600)  # short passages, of which most state their answer
    rehearsals: int = Field(0, ge=0, le=440)  # requests that the base model answers, as chats


class ConsistencySettings(Settings):
    revisions: int = Field(3, ge=1)
    agreeing: int = Field(3, ge=1)  # how many of the last revisions must conclude alike
    temperature: float = Field(0.7, gt=0)  # revisions are always sampled

    @model_validator(mode="after")
    def _enough_revisions(self) -> Self:
        if self.agreeing > self.revisions:
            raise ValueError("`agreeing` can't be more than `revisions`")
        return self


class Variant(Settings):
    """The paper's ablations, and its letter where fairray departs from it."""

    margins: Literal["suffix", "response"] = "suffix"  # what an offline pair's sides differ in
    reasoning: bool = True  # without, the model trains on answers alone
    cold_start_reviews: bool = True  # without, the cold start has only L_SC's first term
    rejected: Literal["worse", "any"] = "worse"  # `any` takes y⁻ as it comes, though it be right

    @property
    def of_pairs(self) -> dict[str, object]:
        """For the key of a stage that makes pairs."""
        return self.model_dump(exclude={"cold_start_reviews"}, exclude_defaults=True)
