"""A local cluster and an S3 server, both on loopback, and the jobs that tests give them."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from random import SystemRandom

import psutil
import pytest
import yaml
from pyarrow import fs

from tests import tiny

ROOT = Path(__file__).parents[2]
DEAD = ("SUCCEEDED", "FAILED", "STOPPED")


def until(condition, seconds=240, every=0.1):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(every)
    return found


def kill_all(family):
    """Kill those that are left. Orphaned, Ray's agents would look for their head for a minute."""
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()


# The system gives out ports from 32768, and a Ray node up to 19999. Either could take such a port
# before the server that it is meant for has started.
_PORTS = cycle(SystemRandom().sample(range(20_000, 32_000), 12_000))


def _is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def free_ports(count):
    return list(islice(filter(_is_free, _PORTS), count))


def need_mounts():
    trial = ["unshare", "--map-root-user", "--mount", "true"]
    if not shutil.which("unshare") or subprocess.run(trial).returncode:
        pytest.skip("needs Linux's mount namespaces")


class S3:
    """SeaweedFS, with the bucket `runs`."""

    def __init__(self, folder, host="127.0.0.1"):
        self.host = host
        self.program = os.environ.get("FAIRRAY_WEED") or shutil.which("weed")
        if not self.program:
            pytest.skip("needs SeaweedFS: set FAIRRAY_WEED, as `make test-cluster` does")
        self.folder, self.ports, key = folder, free_ports(8), secrets.token_hex(8)
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://{host}:{self.ports[0]}",
            "AWS_ACCESS_KEY_ID": "tests",
            "AWS_SECRET_ACCESS_KEY": key,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        credentials = [{"accessKey": "tests", "secretKey": key}]
        user = {"name": "tests", "credentials": credentials, "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))

    def start(self):
        names = [f"{p}.port{g}" for p in ("s3", "master", "volume", "filer") for g in ("", ".grpc")]
        command = [
            *(self.program, "server", "-s3", f"-dir={self.folder}", "-master.telemetry=false"),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-s3.ip.bind={self.host}"),
            *("-s3.port.iceberg=0", "-s3.config=s3.json", "-volume.minFreeSpace=0"),
            *("-master.volumeSizeLimitMB=256", "-volume.max=64"),
            *(f"-{name}={port}" for name, port in zip(names, self.ports, strict=True)),
        ]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        until(self._writable, 90, 0.5)

    def _writable(self):
        with suppress(OSError):
            files = fs.S3FileSystem(
                endpoint_override=self.environment["AWS_ENDPOINT_URL"], allow_bucket_creation=True
            )
            files.create_dir("runs")
            with files.open_output_stream("runs/up") as file:
                file.write(b"up" * 4096)
            return True
        return False

    def stop(self):
        self.process.kill()
        self.process.wait()


def python_without_fairray(folder):
    """An environment with every package of this one but fairray."""
    venv.create(folder, symlinks=True)
    [site] = folder.glob("lib/*/site-packages")
    for each in Path(sysconfig.get_path("purelib")).iterdir():
        if "fairray" not in each.name:
            (site / each.name).symlink_to(each)
    (site / "faster_imports.pth").write_text("import gc; gc.set_threshold(10_000)\n")
    python = folder / "bin" / "python"
    assert subprocess.run(
        [python, "-I", "-c", "import fairray"], cwd=folder, capture_output=True
    ).returncode
    return python


@contextmanager
def local_cluster(folder, *options):
    """`cluster/local.py`, run by a Python that lacks fairray, and a clone to submit from."""
    python, file = python_without_fairray(folder / "python"), folder / "cluster.env"
    path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    process = psutil.Popen(
        [python, ROOT / "cluster" / "local.py", "--env", file, *map(str, options)],
        env=os.environ | {"PYTHONPATH": str(ROOT), "PATH": path},
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        assert "The cluster is up" in process.stdout.readline()
        variables = dict(re.findall(r"export (\w+)=(.*)", file.read_text()))
        yield Rig(process, os.environ | variables, clone(folder / "clone"))
    finally:
        family = process.children(recursive=True)
        process.terminate()
        process.wait(30)
        assert not [p for p in psutil.wait_procs(family, 10)[1] if p.status() != "zombie"]


def clone(folder):
    for name in ("fairray", "configs", "jobs", "docs"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("constraints.txt", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    (folder / "inputs").mkdir()
    return folder


class Rig:
    def __init__(self, process, environment, clone):
        self.process, self.environment, self.clone = process, environment, clone

    def ray(self, *arguments):
        command = [sys.executable, "-m", "ray.scripts.scripts", *map(str, arguments)]
        return self.command(command)

    def command(self, command):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(
            command, env=self.environment, cwd=self.clone, timeout=1500, **options
        )

    def submit(self, *arguments, wait=True):
        """As the docs print it. It gives the finished command, or else the job's id."""
        name = secrets.token_hex(4)
        flags = ["--submission-id", name, *["--no-wait"] * (not wait)]
        script = ["python", f"jobs/{arguments[0]}.py", *arguments[1:]]
        done = self.ray(
            "job", "submit", "--runtime-env", "jobs/runtime-env.yaml", *flags, "--", *script
        )
        assert wait or done.returncode == 0, done.stdout
        return done if wait else name

    def get(self, route, token=True):
        import requests

        headers = {"Authorization": f"Bearer {self.environment['RAY_AUTH_TOKEN']}"} if token else {}
        url = self.environment["RAY_API_SERVER_ADDRESS"] + route
        return requests.get(url, headers=headers, timeout=60)

    def job(self, name):
        return self.get(f"/api/jobs/{name}").json()

    def logs(self, name):
        return self.get(f"/api/jobs/{name}/logs").json()["logs"]

    def finish(self, name, seconds=1200):
        return until(lambda: (status := self.job(name)["status"]) in DEAD and status, seconds, 1)

    def running(self, words):
        """The cluster's own processes whose command line has these words."""
        found = []
        for process in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if words in " ".join(process.cmdline()) and process.status() != "zombie":
                    found.append(process)
        return found

    def nodes(self):
        return self.running("cluster/nodes.py 1")

    def drivers(self):
        return [each for each in self.running("python jobs/") if "python" in each.name()]


def write_recipe(folder, talker, **changes):
    """A user's recipe and data."""
    tiny.write_questions(folder / "mine.jsonl", tiny.questions(40))
    schedule = {"learning_rate": 1e-4, "batch_size": 4, "epochs": 1}
    settings = {
        "extends": "quickstart",
        "model": {"name": talker, "max_length": 320, "concurrency": 4},
        "decoding": {"max_tokens": 48},
        "data": {
            "questions": "inputs/mine.jsonl",
            "limits": {"train": 48, "online": 8, "dev": 8, "test": 8},
        },
        "selfdebias": {
            "lora": {"rank": 4, "alpha": 8},
            "cold_start": schedule | {"epochs": 2},
            "offline": schedule,
            "online": {"rounds": 0},
        },
        "fairwords": None,
        "evaluation": {"test": "shipped", "strategies": ["direct"]},
        "cluster": {"checkpoint_steps": 4},
    }
    (folder / "tiny.yaml").write_text(yaml.safe_dump(settings | changes))
    return "inputs/tiny.yaml"
