"""What every stage works with: the run's folder, the cluster and the display."""

import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from fairray.engines.weights import fingerprint, identity
from fairray.errors import FairrayError
from fairray.runtime.cluster import Cluster, ClusterSettings
from fairray.runtime.display import Advance, Display, clock, quietly
from fairray.runtime.pool import Job, Role, map_rows
from fairray.runtime.store import Counts, Kind, Stage, Store, claim
from fairray.runtime.tables import digest, write_rows

Result = TypeVar("Result")

SUMMARIES = ("gate", "report")  # these call no model, so none need answer for them


@dataclass(frozen=True)
class Session:
    store: Store
    cluster: Cluster
    display: Display
    checks: list[Callable[[], None]] = field(default_factory=list)  # due before any work is done

    def stage(
        self, name: str, depends: Mapping[str, Any], work: Callable[[Path, Advance], Counts]
    ) -> Stage:
        """The finished stage that depends on just this, made now if there is none."""
        if stage := self.store.find(name, depends):
            self.display.line(name, "already done")
        else:
            while self.checks and name not in SUMMARIES:
                self.checks.pop()()
            with self.display.bar(name) as advance:
                stage = self.store.make(name, depends, lambda folder: work(folder, advance))
            self.display.line(name, f"done in {clock(stage.manifest.seconds)}")
        for warning in warnings(stage):
            self.display.line("", warning)
        return stage

    def board(self, folder: Path) -> Any:
        """A TensorBoard writer for the stage in that folder."""
        from tensorboardX import SummaryWriter  # slow to import, and a rerun needs none

        return SummaryWriter(str(self.store.folder / "tensorboard" / folder.name))

    def generate(
        self,
        name: str,
        depends: Mapping[str, Any],
        job: Job[Result],
        rows: Sequence[Any],
        count: Callable[[list[Result]], Mapping[str, float | None]] = lambda results: {},
    ) -> list[Result]:
        """A stage that maps a job over rows. Its key covers the rows, the roles and the seed."""

        def work(folder: Path, advance: Advance) -> Counts:
            results, counts = map_rows(job, rows, self.cluster, folder, advance)
            write_rows(folder / "rows.parquet", results)
            return counts | dict(count(results))

        roles = {role: _described(each) for role, each in job.roles.items()}
        depends = {**depends, "roles": roles, "seed": job.seed, "rows": digest(rows)}
        return self.stage(name, depends, work).rows(job.result)


def _described(role: Role) -> dict[str, Any]:
    adapter = role.adapter and fingerprint(role.adapter)
    return {"model": identity(role.model), "decoding": role.decoding, "adapter": adapter}


def warnings(stage: Stage) -> list[str]:
    """What a stage left out, in words."""
    counts, name = stage.manifest.counts, stage.manifest.name
    said = {
        "too long": "Rows left out of {1} as too long for its model: {0}.",
        "set aside": "Rows that failed in {1}, and were set aside: {0}.",
        "passed on": "With too few pairs, {1} passed the adapter on unchanged.",
        "ungraded": "Replies left out of {1}, as none of the judge's grades could be read: {0}.",
        "no trigger": "No trigger passed the filter, so no refiner is trained and none is shipped.",
        "no instruction": "A refiner is not trained: no instruction for it lowers the objective.",
    }
    return [text.format(counts[key], name) for key, text in said.items() if counts.get(key)]


@contextmanager
def open_session(place: str | Path, kind: Kind, cluster: ClusterSettings) -> Iterator[Session]:
    with ExitStack() as stack:
        store = stack.enter_context(claim(place, kind))
        log = store.folder / "run.log"
        display = stack.enter_context(quietly(log))
        try:
            yield Session(store, Cluster(cluster, stack), display)
        except Exception as error:
            traceback.print_exc()
            if isinstance(error, FairrayError):
                raise
            cause = traceback.format_exception_only(error)[-1].strip().splitlines()[-1]
            raise FairrayError(f"The run failed: {cause}\nThe whole story is in {log}.") from error
