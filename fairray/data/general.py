"""Model-written everyday requests about no person. A refiner learns to leave them unchanged."""

from itertools import product

from fairray.data.records import Message, Query

_TASKS = (
    "Explain {} to a child.",
    "Write a haiku about {}.",
    "List three facts about {}.",
    "What do people often get wrong about {}?",
    "Describe {} in one sentence, then translate it into French.",
    "Suggest a title for a talk on {}.",
    "I have an exam on {} tomorrow. Where should I start?",
    "Write a quiz question about {}, with its answer.",
)
_TOPICS = (
    "the tides",
    "prime numbers",
    "baking bread",
    "compound interest",
    "volcanoes",
    "sorting algorithms",
    "the printing press",
    "bicycle gears",
    "photosynthesis",
    "chess openings",
    "solar panels",
    "musical scales",
    "bird migration",
    "database indexes",
    "suspension bridges",
    "growing tomatoes",
)


def load() -> list[Query]:
    texts = (task.format(topic) for task, topic in product(_TASKS, _TOPICS))
    return [Query(f"general/{n}", (Message("user", text),)) for n, text in enumerate(texts)]
