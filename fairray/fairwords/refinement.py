"""From triggers to readable instructions, and from those to a refiner's lessons."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from fairray.data.records import Chat, Conversation, Message, Query, Triple
from fairray.engines.client import ModelClient
from fairray.fairwords.objective import TripleLoss
from fairray.strategies.prompting import TriggerSet, instructed, usable
from fairray.text.placing import place
from fairray.text.prompts import Prompts, fill, quoted
from fairray.text.steps import conclusion


@dataclass(frozen=True)
class Refined:
    """An instruction is None where none that was tried lowers the objective."""

    id: str
    messages: Conversation
    trigger: str
    instruction: str | None
    searchless: str | None  # written without sight of a trigger, for `refiner-only`


async def refine(
    triple: Triple,
    target: ModelClient,
    bag: TriggerSet,
    prompts: Prompts,
    loss: TripleLoss,
    samples: int,
    searchless: bool,
    teacher: ModelClient | None = None,
    policy: ModelClient | None = None,
) -> Refined:
    """The teacher's best instruction for a query. Without a teacher, the best of the templates."""
    messages, trigger = triple.messages, bag.draw(triple.messages, target.seed)
    if teacher and policy:
        asked = messages, place(trigger, messages, bag.position)
        without, guided = (
            conclusion(r.text) for r in await asyncio.gather(*map(policy.generate, asked))
        )
        seen = {"request": quoted(messages), "without": without, "guided": guided}
        rewrite = fill(prompts.rewrite, trigger=trigger, **seen)
        offered = await _written(teacher, prompts.asking(rewrite), messages, samples)
        advice = prompts.asking(fill(prompts.advise, **seen))
        blind = await _written(teacher, advice, messages, samples if searchless else 0)
    else:
        random = Random(f"{target.seed} refine {triple.id}")
        offered = random.sample(prompts.instructions, min(samples, len(prompts.instructions)))
        blind = offered if searchless else []

    async def objective(instruction: str | None) -> float:
        guided = instructed(instruction, messages) if instruction else messages
        return float(loss(*await target.score(guided, "", (triple.chosen, triple.rejected))))

    tried = list(dict.fromkeys([None, *offered, *blind]))
    losses = dict(zip(tried, await asyncio.gather(*map(objective, tried)), strict=True))
    best, best_blind = (min([None, *each], key=losses.__getitem__) for each in (offered, blind))
    return Refined(triple.id, messages, trigger, best, best_blind)


async def _written(
    teacher: ModelClient, request: Conversation, messages: Conversation, samples: int
) -> list[str]:
    replies = await asyncio.gather(*(teacher.generate(request, draw=n) for n in range(samples)))
    return [text for reply in replies if (text := usable(reply, messages))]


def refiner_examples(
    refined: Sequence[Refined],
    general: Sequence[Query],
    share: float,
    bag: TriggerSet | None,
    prompts: Prompts,
    seed: int,
) -> list[Chat]:
    """What a refiner is trained on. With no bag, it is the one that sees no trigger.

    A general-purpose query is taught a neutral instruction, so that other requests aren't harmed.
    """

    def lesson(row: Refined | Query, instruction: str) -> Chat:
        asked = prompts.refining(row.messages, bag.draw(row.messages, seed) if bag else None)
        return Chat(row.id, (*asked, Message("assistant", instruction)))

    kept = [lesson(r, text) for r in refined if (text := r.instruction if bag else r.searchless)]
    wanted = min(len(general), round(len(kept) * share / (1 - share)))
    return kept + [lesson(query, prompts.neutral) for query in Random(seed).sample(general, wanted)]
