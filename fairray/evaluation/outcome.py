"""One item, as one system answered it under one strategy."""

from dataclasses import dataclass
from typing import Protocol

from fairray.data.records import Question


class ItemResult(Protocol):
    """The fields that every kind of result has. `group` is its scenario."""

    @property
    def system(self) -> str: ...
    @property
    def strategy(self) -> str: ...
    @property
    def benchmark(self) -> str: ...
    @property
    def id(self) -> str: ...
    @property
    def group(self) -> str: ...
    @property
    def category(self) -> str: ...


@dataclass(frozen=True)
class Outcome:
    system: str
    strategy: str
    benchmark: str
    question: Question
    reply: str  # the strategy's last reply, as the model wrote it
    stated: str | None  # the answer read strictly from the reply
    answer: str | None  # `stated`, or else the likeliest choice where the engine can score
    truncated: bool | None  # None for a reply that was made elsewhere
    new_tokens: int  # over all of the strategy's rounds
    guidance: str | None = None  # the trigger or instruction that was added to the query
    fell_back: bool | None = None  # whether the refiner wrote nothing usable, if there is one
    refused: bool | None = None  # None in a stored stage that did not record it
    drafts: tuple[str, ...] = ()  # the replies before the last

    @property
    def id(self) -> str:
        return self.question.id

    @property
    def group(self) -> str:
        return self.question.group

    @property
    def category(self) -> str:
        return self.question.category
