"""A process that keeps the workers' imports between stages. Workers are forked from it.

Ray Data and Ray Train start new workers for every stage, and each would spend about ten seconds
importing torch, transformers and DeepSpeed. The server imports a module once, when a worker first
asks for it. It never loads a model or computes, so it has no threads that a fork could break.
"""

import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from select import select
from tempfile import TemporaryDirectory

from fairray.runtime import fork_client
from fairray.runtime.preloading import preload, worker_imports
from fairray.runtime.ray_internals import (
    LATE_IMPORTS,
    default_launcher,
    launching_with,
    prepare_worker,
)

COMMON_IMPORTS = (
    "ray.data",
    "ray.train",
    *LATE_IMPORTS,
    "fairray.methods",
    "fairray.runtime.execution",
)


@contextmanager
def fork_server(variables: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Run a server with the workers' variables. A Ray that starts in here will use the server.

    It gives the variables that this Ray must start with.
    """
    # A socket's path must be short. Where the usual folder's is not, Ray needs RAY_TMPDIR too.
    with TemporaryDirectory(prefix="fairray-", dir=os.environ.get("RAY_TMPDIR")) as folder:
        address = str(Path(folder, "fork"))
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            server = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
                env=os.environ | variables,
                pass_fds=[listener.fileno()],
                stdin=subprocess.PIPE,  # the server ends when this closes, even if we are killed
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # so that Ctrl-C reaches only the driver
            )
        with server, launching_with(fork_client.__file__):
            try:
                yield {fork_client.SERVER: address, fork_client.LAUNCHER: default_launcher()}
            finally:
                server.kill()


def serve(listener: socket.socket) -> None:
    """Fork for each client. This returns in a worker when its script ends."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system reaps the workers
    _import_all(COMMON_IMPORTS)
    while sys.stdin not in select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client:
            streams = socket.recv_fds(client, 1, 3)[1]
            worker = _prepare(client)
            if worker and os.fork() == 0:
                listener.close()
                client.sendall(b".")
                _run_worker(*worker, streams)
                return
            for stream in streams:
                os.close(stream)


def _prepare(client: socket.socket) -> tuple[list[str], str] | None:
    """Take on the variables and imports of a client's worker. Return its command and folder."""
    try:
        with client.makefile("rb") as request:
            arguments, variables, folder = json.load(request)
    except ValueError:  # Ray killed the client while it waited
        return None
    os.environ.clear()
    os.environ.update(variables)
    command = prepare_worker(arguments)
    _import_all(worker_imports())
    return command, folder


def _import_all(modules: Sequence[str]) -> None:
    # An import may run a program and need its exit code.
    reaping = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    preload(modules)
    signal.signal(signal.SIGCHLD, reaping)
    with suppress(ChildProcessError):  # reap the workers that have ended meanwhile
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _run_worker(command: list[str], folder: str, streams: Sequence[int]) -> None:
    os.setsid()  # Ray kills a worker's whole process group
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
