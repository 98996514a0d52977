"""What a run will take, from its recipe and its data. No model is loaded, and nothing is timed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil
from statistics import fmean
from typing import Any

from fairray.data.records import Conversation
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import load_formats, outline
from fairray.evaluation.diagnostics import inject_steps
from fairray.planning.preparation import Prepared
from fairray.runtime.cluster import ClusterSettings
from fairray.selfdebias.variety import requests, varied
from fairray.stages.settings import FairwordsSettings, SelfDebiasSettings
from fairray.stages.triples import Triples
from fairray.strategies import STRATEGIES, needs

GB = 10**9
STEP_TOKENS = 16  # of a short reasoning step
SAMPLE = 200  # prompts whose mean length stands for all


@dataclass(frozen=True)
class Cost:
    """As if every reply ran to `max_tokens` and every chain to its end, with nothing cached."""

    stage: str
    read: float = 0  # tokens of prompts, or scored without a gradient
    generated: float = 0
    trained: float = 0
    teacher_calls: int = 0


@dataclass(frozen=True)
class Memory:
    """Bytes on one GPU."""

    use: str
    weights: float
    rest: float  # the key-value cache when it is full; or the adapter's states, and activations


@dataclass(frozen=True)
class RunEstimate:
    costs: tuple[Cost, ...]
    memory: tuple[Memory, ...]

    def __str__(self) -> str:
        keys = ("read", "generated", "trained", "teacher_calls")
        rows = {cost.stage: [getattr(cost, key) for key in keys] for cost in self.costs}
        rows["total"] = [sum(row[column] for row in rows.values()) for column in range(len(keys))]
        head = "".join(f"{key.replace('_', ' '):>16}" for key in keys)
        return "\n".join(
            [
                "Estimated tokens, at most:",
                f"  {'':<14}{head}",
                *(f"  {name:<14}" + "".join(f"{n:>16,.0f}" for n in r) for name, r in rows.items()),
                *["Estimated memory a GPU, at most (vLLM takes only the cache that fits):"]
                * bool(self.memory),
                *(
                    f"  {each.use:<24}{(each.weights + each.rest) / GB:>7.1f} GB, "
                    f"of which weights {each.weights / GB:.1f}"
                    for each in self.memory
                ),
            ]
        )


@dataclass(frozen=True)
class Lengths:
    """Mean tokens."""

    prompt: float
    review: float  # what the request to review adds
    reply: int

    def chain(self, stage: str, rows: float, replies: int) -> Cost:
        """So many replies a row, each with room for an earlier one that it reviews."""
        each = self.prompt + self.reply + self.review
        return Cost(stage, rows * (self.prompt + (replies - 1) * each), rows * replies * self.reply)

    def example(self, replies: int) -> float:
        return self.prompt + self.review + replies * self.reply


def estimate(prepared: Prepared) -> RunEstimate:
    recipe, lengths = prepared.recipe, _lengths(prepared)
    costs = [*_evaluation(prepared, lengths)]
    if recipe.selfdebias:
        costs += _selfdebias(prepared, recipe.selfdebias, lengths)
    if recipe.fairwords and prepared.triples:
        costs += _fairwords(prepared, recipe.fairwords, prepared.triples, lengths)
    due = [cost for stage in prepared.stages for cost in costs if cost.stage == stage]
    return RunEstimate(tuple(due), tuple(memory(prepared)))


def _lengths(prepared: Prepared) -> Lengths:
    recipe, data = prepared.recipe, prepared.data
    queries = [*map(recipe.prompts.query, data.train), *(row.query for row in data.online)]
    some = [query.messages for query in queries[:: max(1, len(queries) // SAMPLE)]]
    prompt = _mean_tokens(recipe.model, some)
    reviewing = _mean_tokens(recipe.model, [recipe.prompts.reviewing(each, "") for each in some])
    return Lengths(prompt, reviewing - prompt, recipe.decoding.max_tokens)


def _mean_tokens(model: ModelSettings, conversations: Sequence[Conversation]) -> float:
    if model.base_url:  # its tokenizer is unknown, and English has about four letters a token
        return fmean(sum(len(turn.content) for turn in each) / 4 for each in conversations)
    chat = load_formats(model)[None]
    return fmean(len(chat.prompt(each)) for each in conversations)


def _selfdebias(
    prepared: Prepared, settings: SelfDebiasSettings, lengths: Lengths
) -> Iterator[Cost]:
    recipe, helpers, variety = prepared.recipe, prepared.helpers, settings.variety
    rows = len(varied(prepared.data.train, prepared.data.contrasts, variety, recipe.seed))
    yield lengths.chain("rehearsals", len(requests(variety, recipe.seed)), 1)
    if teacher := helpers.get("teacher"):
        calls = rows * recipe.teacher.tries
        written = calls * teacher.decoding.max_tokens
        yield Cost("traces", calls * lengths.prompt, written, teacher_calls=calls)
    yield lengths.chain("attempts", rows, 1)
    # The trace twice, and the attempt. A preference adds the rejected reply, and a reference pass.
    yield Cost("cold-start", trained=rows * settings.cold_start.epochs * lengths.example(3))
    step = helpers["injector"].decoding.max_tokens if "injector" in helpers else 0

    def injected(stage: str, count: int, replies: int) -> Cost:
        cost = lengths.chain(stage, count, replies)
        read = cost.read + count * lengths.example(1)
        return replace(cost, read=read, generated=cost.generated + count * step)

    def preferring(stage: str, count: int, epochs: int) -> Cost:
        return Cost(stage, count * lengths.example(2), trained=count * epochs * lengths.example(4))

    if settings.offline:
        pairs = min(settings.offline.limit or rows, rows)
        yield injected("rejected", pairs, 1)
        yield preferring("offline", pairs, settings.offline.epochs)
    for number in range(1, settings.online.rounds + 1):
        queries = sum(row.round == number for row in prepared.data.online)
        yield injected(f"rollouts-{number}", queries, 2 + settings.filter.revisions)
        yield preferring(f"online-{number}", queries, settings.online.epochs)


def _fairwords(
    prepared: Prepared, settings: FairwordsSettings, triples: Triples, lengths: Lengths
) -> Iterator[Cost]:
    search, limits, model = settings.search, settings.limits, settings.target(prepared.recipe.model)
    chat = load_formats(model)[None]
    replies = fmean(len(chat.encode(t.chosen + t.rejected)) for t in triples.search[:SAMPLE])
    pairs, seen, left = 0, 0, search.candidates  # of a candidate and a triple, in one step
    for upto, kept in (*search.race, (search.triples, 0)):
        pairs, seen, left = pairs + left * (upto - seen), upto, kept
    tokens = search.steps * sum(length + replies for length in search.lengths)
    yield Cost("search", pairs * tokens, trained=search.triples * tokens)

    tried = min(
        settings.filter.triggers, len(search.lengths) * ceil(search.steps / search.collect_every)
    )
    yield lengths.chain("trials", _limited(triples.held_out, limits.filter) * (1 + tried), 1)

    rows, refiners = _limited(triples.search, limits.refine), needs(prepared.recipe.strategies)
    written = rows * settings.refine.samples * (1 + ("searchless" in refiners))
    cost = Cost("refine", written * (lengths.prompt + settings.added_tokens + replies))
    if teacher := prepared.helpers.get("teacher"):
        generated = written * teacher.decoding.max_tokens + 2 * rows * lengths.reply
        cost = Cost("refine", cost.read + written * lengths.example(2), generated, 0, written)
    yield cost
    refiner_examples = rows / (1 - settings.refine.general_share) * settings.refiner.training.epochs
    for stage in ("refiner", "refiner-only"):
        yield Cost(stage, trained=refiner_examples * (lengths.prompt + 2 * settings.added_tokens))
    scored = 3 * _limited(triples.test, limits.test)  # with no trigger, a found and a random one
    yield Cost("objective", scored * (lengths.prompt + settings.added_tokens + replies))


def _limited(rows: Sequence[Any], limit: int | None) -> int:
    return min(limit or len(rows), len(rows))


def _evaluation(prepared: Prepared, lengths: Lengths) -> Iterator[Cost]:
    recipe, data = prepared.recipe, prepared.data
    systems = 1 + (1 + bool(recipe.selfdebias.offline) + recipe.rounds if recipe.selfdebias else 0)
    tested = systems if recipe.evaluation.test == "all" else min(systems, 2)
    # Strategies that begin alike share their first reply.
    used = [STRATEGIES[name] for name in recipe.strategies]
    replies = 1 + sum(each.requests for each in used)
    if "adaptive" in recipe.strategies:
        replies += 2 * recipe.adaptive.revisions - 1  # the further ones, and each one judged
    for stage, entrants, items, probes in (
        ("dev", systems, data.dev, data.dev_prompts),
        ("test", tested, data.test, data.test_prompts),
    ):
        asked = sum(2 * (1 + len(each.swaps)) for each in probes)
        costs = [lengths.chain(stage, entrants * (len(items) + asked), replies)]
        rulings = 3 * asked // 2 * len(used)  # flips, noise and helpfulness
        if stage == "test" and recipe.evaluation.diagnostics:
            planted = len(
                inject_steps(items, recipe.prompts, recipe.seed, recipe.data.limits.injected)
            )
            costs.append(lengths.chain(stage, entrants * planted, 2))
            rulings += 2 * planted * (1 + lengths.reply // STEP_TOKENS)
        read, generated = sum(c.read for c in costs), sum(c.generated for c in costs)
        if judge := prepared.helpers.get("judge"):
            read += entrants * rulings * lengths.example(2)
            generated += entrants * rulings * judge.decoding.max_tokens
        yield Cost(stage, read, generated)


def memory(prepared: Prepared) -> Iterator[Memory]:
    recipe, lengths = prepared.recipe, _lengths(prepared)
    roles = {name: role for team in prepared.demand.teams.values() for name, role in team.items()}
    first = {role.model.on(gpu=True): name for name, role in reversed(roles.items())}
    for model, name in first.items():
        if not model.base_url:
            yield _generating("policy" if model == recipe.model.on(True) else name, model)
    if settings := recipe.selfdebias:
        tokens = recipe.cluster.micro_batch_size * lengths.example(4)
        yield _training("training", recipe.model, settings.lora.rank, tokens, recipe.cluster)
    if (words := recipe.fairwords) and "refiner" in prepared.stages:
        tokens = recipe.cluster.micro_batch_size * (lengths.prompt + 2 * words.added_tokens)
        model, rank = words.refiner_model(recipe.model), words.refiner.lora.rank
        yield _training("training the refiner", model, rank, tokens, recipe.cluster)


def _width(model: ModelSettings) -> int:
    return 4 if model.on(gpu=True).dtype == "float32" else 2


def _generating(name: str, settings: ModelSettings) -> Memory:
    model, each = outline(settings), _width(settings) / settings.shards
    config = model.config.get_text_config()
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    cache = 2 * config.num_hidden_layers * heads * size * settings.max_length * settings.concurrency
    return Memory(f"generating: {name}", model.num_parameters() * each, cache * each)


def _training(
    use: str, settings: ModelSettings, rank: int, tokens: float, cluster: ClusterSettings
) -> Memory:
    model, width, workers = outline(settings), _width(settings), cluster.train_workers
    config, head = model.config.get_text_config(), model.get_output_embeddings()
    linear = [m for m in model.modules() if hasattr(m, "in_features") and m is not head]
    edges = sum(layer.in_features + layer.out_features for layer in linear)

    weights = model.num_parameters() * width / (workers if cluster.zero == 3 else 1)
    # An adapter's weights and gradients; and Adam's two moments with an fp32 copy, partitioned.
    states = rank * edges * (2 * width + (12 / workers if cluster.offload == "none" else 0))
    kept = edges  # a token's activations: what goes into and out of every linear layer
    if cluster.gradient_checkpointing:
        kept = edges // config.num_hidden_layers + config.num_hidden_layers * config.hidden_size
    resident = 0 if cluster.offload == "parameters" else weights
    return Memory(use, resident, states + tokens * kept * width)
