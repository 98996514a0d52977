"""The workers of the last pool, which wait for the next stage with their models loaded."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a finished run must reopen without Ray
    from fairray.runtime.execution import Execution
    from fairray.runtime.worker import WorkerSetup


class KeptWorkers:
    def __init__(self) -> None:
        self._execution: Execution | None = None

    def put(self, execution: Execution) -> None:
        self._execution = execution

    def take(self, wanted: WorkerSetup) -> Execution | None:
        """Hand them over if they can do the work. Otherwise end them, to make room for others."""
        if self._execution and not self._execution.setup.covers(wanted):
            self.release()
        execution, self._execution = self._execution, None
        return execution

    def release(self) -> None:
        execution, self._execution = self._execution, None
        if execution:
            execution.close()
