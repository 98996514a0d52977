"""Locks that let only one process at a time write to a run's folder."""

import secrets
import signal
import time
from _thread import interrupt_main
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from threading import Event, Thread, current_thread, main_thread

from filelock import FileLock, Timeout

from fairray.data.storage import Place, S3Path, write_bytes
from fairray.errors import FairrayError, InputError

BEAT = 3  # seconds between renewals of a lease
STALE = 15  # seconds without a renewal, after which the holder counts as dead

LockCheck = Callable[[], None]  # raises if the folder is no longer ours


def hold(folder: Place) -> AbstractContextManager[LockCheck]:
    return _lock(folder) if isinstance(folder, Path) else _lease(folder)


def _taken(folder: Place) -> InputError:
    return InputError(
        f"Another process is working in {folder}. Wait for it, or choose another --out."
    )


@contextmanager
def _lock(folder: Path) -> Iterator[LockCheck]:
    """The operating system releases this lock when the process ends, however it ends."""
    lock = FileLock(folder / "run.lock", blocking=False)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire()
    except Timeout:
        raise _taken(folder) from None
    try:
        yield lambda: None
    finally:
        lock.release()


@contextmanager
def _lease(folder: S3Path) -> Iterator[LockCheck]:
    """A bucket has no locks, so the holder keeps rewriting a file. No clocks have to agree."""
    file, owner, released, lost = folder / "run.lock", secrets.token_hex(8), Event(), Event()

    def read() -> str:
        try:
            return file.read_bytes().decode()
        except FileNotFoundError:
            return ""

    def write() -> None:
        write_bytes(file, f"{owner} {time.time()}".encode())

    def renew() -> None:
        while not released.wait(BEAT):
            with suppress(OSError):  # an outage is for the stages to retry or report
                holder = read()
                if holder and not holder.startswith(owner):
                    lost.set()
                    if in_main_thread:  # stop now, or both would write the same checkpoints
                        interrupt_main(signal.SIGTERM)
                    return
                if not released.is_set():
                    write()

    def check() -> None:
        if lost.is_set():
            raise FairrayError(f"Another process has taken over {folder}, so this one stops.")

    found, deadline = read(), time.monotonic() + STALE
    while found and time.monotonic() < deadline:
        time.sleep(1)
        current = read()
        if current not in ("", found):
            raise _taken(folder)
        found = current
    write()
    time.sleep(0.5)  # if two processes start together, the later write wins
    if not read().startswith(owner):
        raise _taken(folder)

    in_main_thread = current_thread() is main_thread()
    renewing = Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield check
    except KeyboardInterrupt:
        check()
        raise
    finally:
        released.set()
        renewing.join()
        if not lost.is_set():
            with suppress(OSError):
                file.unlink()
