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
    """What one process holds. All of it is on one node."""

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
    inside: tuple[ModelSettings, ...]  # every worker of the pool has these engines
    apart: Mapping[ModelSettings, int]  # these have so many actors, which all workers call
    gpu: bool

    @classmethod
    def of(cls, roles: Mapping[str, Role], gpu: bool) -> "Placement":
        roles = {name: replace(role, model=role.model.on(gpu)) for name, role in roles.items()}
        inside: list[ModelSettings] = []
        apart: dict[ModelSettings, int] = {}
        for model in dict.fromkeys(role.model for role in roles.values()):
            hosts = [each for each in inside if each.engine.has_weights]
            if model.replicas or (gpu and hosts and not _can_join(model, hosts[0])):
                apart[model] = model.replicas or 1
            else:
                inside.append(model)
        return cls(roles, tuple(inside), apart, gpu)

    def adapters(self, model: ModelSettings) -> list[str]:
        return sorted({r.adapter for r in self.roles.values() if r.model == model and r.adapter})

    @property
    def concurrency(self) -> int:
        return max(role.model.concurrency for role in self.roles.values())

    def worker(self, cpus: int) -> Bundle:
        """One that only passes requests on holds nothing."""
        local = [model for model in self.inside if model.engine.has_weights]
        return self.engine(local[0], cpus) if local else Bundle("worker", 0, 0)

    def engine(self, model: ModelSettings, cpus: int) -> Bundle:
        name = next(name for name, role in self.roles.items() if role.model == model)
        return Bundle(name, cpus * model.shards, self.gpu * model.shards)

    def least(self, cpus: int) -> list[Bundle]:
        """What the stage can't do without: one worker, and every engine that is apart."""
        apart = [self.engine(model, cpus) for model, n in self.apart.items() for _ in range(n)]
        return [self.worker(cpus), *apart]


def _can_join(guest: ModelSettings, host: ModelSettings) -> bool:
    """vLLM takes a GPU for itself, less what `gpu_memory` leaves. That holds a small T5 anyway."""
    if guest.backend != "transformers":
        return not guest.engine.has_weights
    return host.backend != "vllm" or host.gpu_memory < GPU_MEMORY or is_encoder_decoder(guest)
