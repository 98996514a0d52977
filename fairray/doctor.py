"""`fairray doctor`: whether a recipe can run here, and how to mend what stands in its way."""

import os
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fairray.data.storage import Place, reach, write_bytes
from fairray.engines.weights import check_weights, load_formats, pin
from fairray.errors import FairrayError
from fairray.planning.estimates import GB, memory
from fairray.planning.preparation import Prepared, prepare
from fairray.planning.recipes import CONFIGS, Recipe, load_recipe
from fairray.runtime.capacity import summary
from fairray.runtime.cluster import Cluster
from fairray.runtime.display import quietly
from fairray.runtime.nodes import NodeFacts, ask_nodes, installed, node_facts
from fairray.runtime.store import LIBRARIES, check_lasting
from fairray.stages.preflight import ResourceNeeds, check_capacity, check_shared, greet
from fairray.stages.split import read_data


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "failed", "skipped"]
    message: str  # of a failure, it says what to do

    def __str__(self) -> str:
        return f"{self.status:<8} {self.check:<9} {self.message}".replace("\n", "\n" + " " * 19)


class Skipped(Exception):
    pass


def diagnose(
    recipe: str | Path = "quickstart", out: str | Path | None = None, overrides: Sequence[str] = ()
) -> list[Finding]:
    """It loads no weights, and leaves nothing behind. It may start one node, to look at it."""
    settings, folder = load_recipe(recipe, overrides), out or Path("runs", Path(recipe).stem)
    with ExitStack() as stack:
        scratch = stack.enter_context(TemporaryDirectory(prefix="fairray-"))
        display = stack.enter_context(quietly(Path(scratch, "doctor.log")))
        cluster = Cluster(settings.cluster, stack, partial(display.line, ""))
        checkup = Checks(settings, partial(prepare, recipe, overrides, None), cluster, folder)
        checks = (
            checkup.versions,
            checkup.models,
            checkup.data,
            checkup.cluster,
            checkup.gpus,
            checkup.storage,
        )
        return [_examine(check) for check in checks]


def _examine(check: Callable[[], str]) -> Finding:
    try:
        return Finding(check.__name__, "ok", check())
    except Skipped as reason:
        return Finding(check.__name__, "skipped", str(reason))
    except FairrayError as error:
        return Finding(check.__name__, "failed", str(error))


def check_versions(found: Mapping[str, str], where: str, more: Sequence[str] = ()) -> str:
    """Each library must be of the minor version that fairray is tested with."""
    lines = (CONFIGS.parent / "constraints.txt").read_text().splitlines()
    tested = dict(line.split("==") for line in lines if "==" in line and line[0] != "#")
    names = [*LIBRARIES, *more]
    if wrong := [n for n in names if found.get(n, "").split(".")[:2] != tested[n].split(".")[:2]]:
        has = ", ".join(
            f"{name} {found[name]}" if name in found else f"no {name}" for name in wrong
        )
        wanted = " ".join(f"{name}=={tested[name]}" for name in wrong)
        raise FairrayError(f"{where} has {has}. There, run: pip install {wanted}")
    return ", ".join(f"{name} {found[name]}" for name in names)


class Checks:
    """A check says what it found, or raises an error that says what to do."""

    def __init__(
        self, recipe: Recipe, prepare: Callable[[], Prepared], cluster: Cluster, out: str | Path
    ) -> None:
        self._recipe, self._prepare, self._cluster, self._out = recipe, prepare, cluster, out
        self._roles = {"policy": recipe.policy(), **recipe.helpers(bool(recipe.data.unlabelled))}
        self._nodes: list[NodeFacts] | None = None  # once the cluster has passed

    def versions(self) -> str:
        return check_versions(installed(), "This machine")

    def models(self) -> str:
        first = {role.model: name for name, role in reversed(self._roles.items())}
        for model, name in first.items():
            if model.base_url:
                greet(name, self._roles[name])
            else:
                load_formats(pinned := pin(model))
                check_weights(pinned)
        return ", ".join(f"{name}: {model.name}" for model, name in first.items())

    def data(self) -> str:
        recipe = self._recipe
        counts = read_data(recipe, recipe.data, recipe.rounds).counts()
        return ", ".join(f"{count} {part}" for part, count in counts.items())

    def cluster(self) -> str:
        cluster, demand = self._cluster, self._demand
        check_capacity(cluster, demand)
        keys = [role.model.api_key_env for role in self._roles.values() if role.model.base_url]
        needed = [name for name in (*keys, "HF_TOKEN", "AWS_ACCESS_KEY_ID") if os.environ.get(name)]
        nodes = ask_nodes(cluster, demand.worker(cluster), partial(node_facts, needed), here=True)
        self._nodes = nodes
        backends = {role.model.on(cluster.gpu).backend for role in self._roles.values()}
        for node in nodes:
            check_versions(node.versions, "A worker's node", [*backends & {"vllm"}])
            if node.unset:
                raise FairrayError(
                    f"${node.unset[0]} is set here, but not for workers. Set it on every node."
                )
        return summary(list(cluster.nodes().values()))

    def gpus(self) -> str:
        if self._nodes is None:
            raise Skipped("It needs the cluster.")
        if not self._cluster.gpu:
            return "None is used. If GPU nodes grow from zero, set cluster.gpu=true."
        if any(node.declared_gpus and not node.gpus for node in self._nodes):
            raise FairrayError(
                "A node declares GPUs that torch can't use. Install NVIDIA's driver and a CUDA "
                "build of torch there, or set cluster.gpu=false."
            )
        cards = {card for node in self._nodes for card in node.gpus}
        smallest = min((size for _, size in cards), default=0)
        for use in memory(self._prepared) if self._prepared and cards else ():
            if use.weights > smallest:
                raise FairrayError(
                    f"The weights for {use.use} take {use.weights / GB:.0f} GB of a GPU that has "
                    f"{smallest / GB:.0f}. Raise the model's tensor_parallel, or for training set "
                    "cluster.zero=3 with more train_workers."
                )
        return ", ".join(f"{name} ({size / GB:.0f} GB)" for name, size in sorted(cards))

    def storage(self) -> str:
        check_lasting(folder := reach(self._out))
        try:
            with _made(folder):
                write_bytes(trial := folder / f".trial-{secrets.token_hex(8)}", b"fairray")
                trial.read_bytes()
                trial.unlink()
                if self._nodes is None:
                    return f"{folder} can be written from here. The nodes were not asked."
                check_shared(self._cluster, self._demand, folder)
        except OSError as error:
            raise FairrayError(f"Can't write to {folder}: {error}. Choose another --out.") from None
        return f"{folder} can be written."

    @cached_property
    def _prepared(self) -> Prepared | None:
        try:
            return self._prepare()
        except FairrayError:  # the checks of models and data have said why
            return None

    @property
    def _demand(self) -> ResourceNeeds:
        alone = ResourceNeeds({"dev": {"policy": self._roles["policy"]}})
        return self._prepared.demand if self._prepared else alone


@contextmanager
def _made(folder: Place) -> Iterator[None]:
    """Folders that a trial has made are removed after it."""
    paths = [folder, *folder.parents] if isinstance(folder, Path) else []
    new = [path for path in paths if not path.exists()]
    try:
        yield
    finally:
        for path in new:
            with suppress(OSError):
                path.rmdir()
