"""Finding the faults of models, cluster and storage before the first stage, and not hours in."""

import asyncio
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fairray.data.storage import Place
from fairray.engines.protocol import Request, RequestError
from fairray.engines.settings import ModelSettings
from fairray.engines.weights import load_formats, load_tokenizer
from fairray.errors import InputError
from fairray.runtime.cluster import Cluster
from fairray.runtime.nodes import ask_nodes, missing
from fairray.runtime.placement import Bundle, Placement, Role
from fairray.text.prompts import Prompts


@dataclass(frozen=True)
class ResourceNeeds:
    """What the stages of a command will ask of the cluster."""

    teams: Mapping[str, Mapping[str, Role]]  # the roles of each stage that runs on a pool
    training: Sequence[str] = ()
    search: bool = False

    def needs(self, cluster: Cluster) -> dict[str, list[Bundle]]:
        """The least that each stage holds at once."""
        cpus = cluster.settings.cpus_per_worker or 1
        pools = {stage: Placement.of(team, cluster.gpu) for stage, team in self.teams.items()}
        needs = {stage: layout.least(cpus) for stage, layout in pools.items()}
        needs |= dict.fromkeys(self.training, cluster.trainers)
        return needs | ({"search": cluster.searchers} if self.search else {})

    def worker(self, cluster: Cluster) -> Bundle:
        """The first process that takes resources, if any does."""
        bundles = (bundle for own in self.needs(cluster).values() for bundle in own)
        return next((bundle for bundle in bundles if bundle.resources), Bundle("worker", 0, 0))

    @property
    def apis_alone(self) -> bool:
        roles = (role for team in self.teams.values() for role in team.values())
        apis = [bool(role.model.base_url) for role in roles]
        return bool(apis) and all(apis) and not (self.training or self.search)

    @property
    def paths(self) -> list[str]:
        """Of the weights and adapters that workers read from a disk."""
        roles = [role for team in self.teams.values() for role in team.values()]
        named = [role.model.name for role in roles if not role.model.base_url]
        named += [role.adapter for role in roles if role.adapter]
        return sorted({name for name in named if Path(name).is_absolute()})


def check_cluster(cluster: Cluster, demand: ResourceNeeds, folder: Place) -> None:
    if demand.apis_alone:
        cluster.gpu = False  # to find out could start a GPU node
    check_capacity(cluster, demand)
    check_shared(cluster, demand, folder)


def check_capacity(cluster: Cluster, demand: ResourceNeeds) -> None:
    first: dict[tuple[Bundle, ...], str] = {}
    for stage, bundles in demand.needs(cluster).items():
        first.setdefault(tuple(bundles), stage)
    for needed, stage in first.items():
        cluster.require(stage, needed)


def check_shared(cluster: Cluster, demand: ResourceNeeds, folder: Place) -> None:
    """Refuse a path that a worker's node does not see."""
    with _marked(folder) as marks:
        if not (paths := dict.fromkeys(marks, str(folder)) | {p: p for p in demand.paths}):
            return
        answers = ask_nodes(cluster, demand.worker(cluster), partial(missing, list(paths)))
    if unseen := [paths[path] for answer in answers for path in answer]:
        raise InputError(
            f"{unseen[0]} is on this node alone: another node of the cluster can't see it. Use a "
            "path that every node mounts, s3://BUCKET/FOLDER for a run or an adapter, or a hub "
            "name for a model."
        )


@contextmanager
def _marked(folder: Place) -> Iterator[Iterable[str]]:
    """A new file in the folder: another node may well have its own folder of the same name."""
    if not isinstance(folder, Path):
        yield []
        return
    (mark := folder / f".seen-{secrets.token_hex(8)}").touch()
    try:
        yield [str(mark)]
    finally:
        mark.unlink()


def check_helpers(helpers: Mapping[str, Role], policy: ModelSettings, call_apis: bool) -> None:
    for name, role in helpers.items():
        if role.model.base_url:
            if call_apis:
                greet(name, role)
        elif role.model != policy:
            (load_formats if name == "refiner" else load_tokenizer)(role.model)


def greet(name: str, role: Role) -> None:
    request = Request(Prompts.asking("Say OK."), role.decoding, seed=0)
    try:
        asyncio.run(role.model.on(gpu=False).start().generate(request))
    except RequestError as error:
        raise InputError(f"The {name} does not answer: {error}") from error
