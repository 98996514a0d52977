"""Where each role's engine runs, and what a stage must therefore hold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fairray.engines.protocol import Decoding
from fairray.engines.settings import GPU_MEMORY, ModelSettings
from fairray.engines.weights import is_encoder_decoder


@dataclass(frozen=True)
class Role:
    model: ModelSettings
    decoding: Decoding
    adapter: str | None = None


@dataclass(frozen=True)
class Bundle:
    """The resources of one process. They must all be on one node."""

    holder: str
    cpus: int
    gpus: int

    @property
    def resources(self) -> dict[str, float]:
        return {kind: amount for kind, amount in (("CPU", self.cpus), ("GPU", self.gpus)) if amount}


def describe(bundles: Sequence[Bundle]) -> str:
    def amounts(bundle: Bundle) -> str:
        return ", ".join(f"{amount:g} {kind}" for kind, amount in bundle.resources.items())

    counted = Counter(bundle for bundle in bundles if bundle.resources)
    return " and ".join(f"{n} × {each.holder} ({amounts(each)})" for each, n in counted.items())


@dataclass(frozen=True)
class Placement:
    """Roles that name the same model share one engine."""

    roles: Mapping[str, Role]  # with every `auto` decided
    in_worker: tuple[ModelSettings, ...]  # every worker of the pool starts these engines itself
    replicas: tuple[ModelSettings, ...]  # one entry for each engine in an actor of its own
    gpu: bool

    @classmethod
    def of(cls, roles: Mapping[str, Role], gpu: bool) -> "Placement":
        roles = {name: replace(role, model=role.model.on(gpu)) for name, role in roles.items()}
        in_worker: list[ModelSettings] = []
        replicas: list[ModelSettings] = []
        for model in dict.fromkeys(role.model for role in roles.values()):
            loaded = [each for each in in_worker if each.engine.has_weights]
            if model.replicas or (gpu and loaded and not _can_share_gpu(model, loaded[0])):
                replicas += [model] * (model.replicas or 1)
            else:
                in_worker.append(model)
        return cls(roles, tuple(in_worker), tuple(replicas), gpu)

    def adapters(self, model: ModelSettings) -> list[str]:
        return sorted({r.adapter for r in self.roles.values() if r.model == model and r.adapter})

    def covers(self, other: "Placement") -> bool:
        """Whether a worker with these engines has all the models and adapters of the other."""
        return self.concurrency == other.concurrency and all(
            model in self.in_worker and {*other.adapters(model)} <= {*self.adapters(model)}
            for model in other.in_worker
        )

    @property
    def concurrency(self) -> int:
        return max(role.model.concurrency for role in self.roles.values())

    @property
    def rows_at_once(self) -> int:
        """The rows that a worker has under way. Half of them wait, to take any slot that frees."""
        return 2 * self.concurrency

    def worker(self, cpus: int) -> Bundle:
        """The resources of one worker. A worker that only calls other engines needs none."""
        local = [model for model in self.in_worker if model.engine.has_weights]
        return self.engine(local[0], cpus) if local else Bundle("worker", 0, 0)

    def engine(self, model: ModelSettings, cpus: int) -> Bundle:
        name = next(name for name, role in self.roles.items() if role.model == model)
        return Bundle(name, cpus * model.shards, self.gpu * model.shards)

    def least(self, cpus: int) -> list[Bundle]:
        """The least that the stage needs: one worker, and every replica."""
        return [self.worker(cpus), *(self.engine(model, cpus) for model in self.replicas)]


def _can_share_gpu(model: ModelSettings, first: ModelSettings) -> bool:
    """vLLM takes `gpu_memory` of its GPU. By default, only a small T5 fits in the rest."""
    if model.backend != "transformers":
        return not model.engine.has_weights
    return first.backend != "vllm" or first.gpu_memory < GPU_MEMORY or is_encoder_decoder(model)
