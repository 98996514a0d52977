"""One process at a time in a run's folder."""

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
STALE = 15  # one that has not changed for so long is a dead process's

LockCheck = Callable[[], None]  # raises if the folder is no longer ours


def hold(folder: Place) -> AbstractContextManager[LockCheck]:
    return _lock(folder) if isinstance(folder, Path) else _lease(folder)


def _taken(folder: Place) -> InputError:
    return InputError(
        f"Another process is working in {folder}. Wait for it, or choose another --out."
    )


@contextmanager
def _lock(folder: Path) -> Iterator[LockCheck]:
    """The operating system ends it with the process, however that dies."""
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
    """A bucket has no locks. The holder keeps changing a file, so no two clocks need agree."""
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
            with suppress(OSError):  # the stages outlast a cut, or fail by it
                if (holder := read()) and not holder.startswith(owner):
                    lost.set()
                    if stoppable:  # at once, or both would write the same checkpoints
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
        if (now := read()) not in ("", found):
            raise _taken(folder)
        found = now
    write()
    time.sleep(0.5)  # of two that start together, the later write wins
    if not read().startswith(owner):
        raise _taken(folder)

    stoppable = current_thread() is main_thread()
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
