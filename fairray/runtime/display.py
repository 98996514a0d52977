"""One bar a stage on the terminal. What the libraries print goes to a file."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import (
    ExitStack,
    contextmanager,
    nullcontext,
    redirect_stderr,
    redirect_stdout,
    suppress,
)
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

Advance = Callable[[int, int], None]  # told how much is done, and of how much

LINE_EVERY = 60  # seconds between lines of progress, where there is no terminal to draw a bar on


class Display:
    def __init__(self, console: Console) -> None:
        self._console = console

    def line(self, name: str, text: str) -> None:
        self._console.print(f"{name:<16} {text}", markup=False, highlight=False, soft_wrap=True)

    @contextmanager
    def bar(self, name: str) -> Iterator[Advance]:
        progress = Progress(
            TextColumn(f"{name:<16}"),
            BarColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            refresh_per_second=2,
        )
        task, pace = progress.add_task("starting", total=None), Pace()
        drawn, printed = self._console.is_terminal, time.monotonic()

        def advance(done: int, total: int) -> None:
            nonlocal printed
            now = time.monotonic()
            text = pace.describe(done, total, now)
            progress.update(task, completed=done, total=total, description=text)
            if not drawn and now - printed > LINE_EVERY:
                self.line(name, text)
                printed = now

        with progress if drawn else nullcontext():
            yield advance


@dataclass
class Pace:
    """Time left at the mean rate since the first report: rows finish in bursts."""

    first: tuple[int, float] | None = None

    def describe(self, done: int, total: int, now: float) -> str:
        before, since = self.first = self.first or (done, now)
        if done == before:
            return f"{done}/{total}"
        return f"{done}/{total}, {clock((now - since) * (total - done) / (done - before))} left"


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


@contextmanager
def quietly(log: Path) -> Iterator[Display]:
    """Point the process's own output at the log: much of Ray's comes from C++ and from children."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        file = stack.enter_context(log.open("ab"))
        screen = stack.enter_context(os.fdopen(os.dup(2), "w"))
        console = Console(file=screen, width=None if screen.isatty() else 100)
        for descriptor, stream, redirect in (
            (1, sys.stdout, redirect_stdout),
            (2, sys.stderr, redirect_stderr),
        ):
            saved = os.dup(descriptor)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, descriptor)
            stack.callback(_flush, stream)
            stream.flush()
            os.dup2(file.fileno(), descriptor)
            raw = _Forgiving(descriptor, "w", closefd=False)
            stack.enter_context(
                redirect(io.TextIOWrapper(raw, errors="replace", write_through=True))
            )
        yield Display(console)


class _Forgiving(io.FileIO):
    """On a full disk the log loses its end. Were `print` to raise, Ray could not shut down."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            return super().write(data)
        return len(data)


def _flush(stream: TextIO) -> None:
    """Of what took hold of a stream before it was redirected."""
    with suppress(OSError):
        stream.flush()
