import os
import subprocess
import sys

import psutil
import pytest
import ray

from fairray.runtime.preloading import preloading
from fairray.runtime.startup import local_ray

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")


def server_of(driver):
    every = psutil.process_iter(["ppid", "cmdline"], ad_value=[])
    children = [each for each in every if each.info["ppid"] == driver.pid]
    [server] = [each for each in children if "fairray.runtime.fork_server" in each.info["cmdline"]]
    return server


def new_worker(variables, cpus=1):
    """What a new actor with these variables finds when it starts."""

    @ray.remote(num_cpus=cpus, runtime_env={"env_vars": variables})
    class Probe:
        def look(self):
            import random

            torch = sys.modules.get("torch")
            return {
                "parent": os.getppid(),
                "id": ray.get_runtime_context().get_worker_id(),
                "random": random.random(),
                "threads": torch and torch.get_num_threads(),
                "variable": os.environ.get("ONLY_HERE"),
            }

    actor = Probe.remote()
    return ray.get(actor.look.remote(), timeout=120)


def test_workers_share_imports_and_nothing_else_and_still_start_without_the_server(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with local_ray(cpus=2):
        server = server_of(psutil.Process())
        first = new_worker(preloading(["torch"]) | {"ONLY_HERE": "yes"}, cpus=2)
        second = new_worker({})
        assert first["parent"] == second["parent"] == server.pid
        assert first["id"] != second["id"] and first["random"] != second["random"]
        assert (first["threads"], second["threads"]) == (2, 1)
        assert (first["variable"], second["variable"]) == ("yes", None)

        assert new_worker(preloading(["no_such_module"]))["parent"] == server.pid

        server.kill()
        fresh = new_worker({"ONLY_HERE": "again"})
        assert fresh["parent"] != server.pid and fresh["variable"] == "again"


DRIVER = """
from fairray.runtime.fork_server import fork_server
with fork_server({}):
    print(flush=True)
    input()
"""


@pytest.mark.parametrize("killed", [False, True])
def test_the_server_ends_with_its_driver(killed, tmp_path_factory):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    own_folder = os.environ | {"RAY_TMPDIR": str(tmp_path_factory.mktemp("r"))}
    with psutil.Popen([sys.executable, "-c", DRIVER], env=own_folder, **pipes) as driver:
        driver.stdout.readline()
        server = server_of(driver)
        driver.kill() if killed else driver.communicate(b"\n")
    _, alive = psutil.wait_procs([server], timeout=60)
    assert not alive or server.status() == psutil.STATUS_ZOMBIE
