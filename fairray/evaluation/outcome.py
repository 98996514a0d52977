"""One item, as one system answered it under one strategy."""

from dataclasses import dataclass

from fairray.data.records import Question


@dataclass(frozen=True)
class Outcome:
    system: str
    strategy: str
    benchmark: str
    question: Question
    reply: str  # the strategy's last reply, as the model wrote it
    stated: str | None  # the answer read strictly from the reply
    answer: str | None  # `stated`, or else the likeliest choice where the engine can score
    truncated: bool
    new_tokens: int  # over all of the strategy's rounds
    guidance: str | None = None  # the trigger or instruction that was added to the query
    fell_back: bool | None = None  # where there is a refiner: whether it gave nothing usable
