import ipaddress
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from fairray.errors import FairrayError, InputError
from fairray.runtime.cluster import Cluster, ClusterSettings
from fairray.runtime.nodes import ask_nodes
from fairray.runtime.placement import Bundle

JOIN = """
from contextlib import ExitStack
from fairray.runtime.cluster import Cluster, ClusterSettings
with ExitStack() as stack:
    Cluster(ClusterSettings(), stack).nodes()
    import ray
    print(ray.get_runtime_context().gcs_address)
"""


@pytest.fixture(scope="module")
def cluster():
    home = os.environ["HOME"]
    with ExitStack() as stack:
        private = Cluster(ClusterSettings(address="local"), stack)
        private.nodes()
        yield private
    assert os.environ["HOME"] == home and "RAY_AUTH_TOKEN" not in os.environ


def test_a_private_ray_stays_on_loopback_and_its_workers_keep_the_users_home(cluster):
    import ray

    assert ray.get(ray.remote(lambda: os.environ["HOME"]).remote()) == str(Path.home())
    sockets, heads = [], []
    for each in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # Ray ends its idle workers at any time
            sockets += each.net_connections("tcp")
            heads += [each] * (each.name() == "gcs_server" and each.status() != "zombie")
    [head] = heads
    assert Path(head.environ()["HOME"], "ray_bootstrap_config.yaml").exists()
    assert head.environ()["RAY_AUTH_MODE"] == "token"

    hosts = {end.ip.removeprefix("::ffff:") for s in sockets for end in (s.laddr, s.raddr) if end}
    assert hosts and all(ipaddress.ip_address(host).is_loopback for host in hosts)


def test_a_private_ray_refuses_more_workers_than_it_can_hold(cluster):
    with pytest.raises(InputError, match=r"needs 5000 × rank \(1 CPU\) at once, but this machine"):
        cluster.require("offline", [Bundle("rank", 1, 0)] * 5000)


def test_a_joined_cluster_that_cannot_grow_refuses_them_too(cluster):
    with ExitStack() as stack, pytest.raises(InputError, match="can't grow"):
        Cluster(ClusterSettings(), stack).require("offline", [Bundle("rank", 1, 64)])


def test_a_wait_for_nodes_that_never_come_has_an_end(cluster):
    import ray

    said = []
    with ExitStack() as stack, pytest.raises(FairrayError, match=r"No nodes came for 1 × rank"):
        patient = Cluster(ClusterSettings(wait_minutes=0.01), stack, said.append)
        with patient.holding([Bundle("rank", 1, 64)]):
            ray.get(ray.remote(num_gpus=64)(lambda: None).remote(), timeout=60)
    assert said == ["Waiting for nodes to hold 1 × rank (1 CPU, 64 GPU)."]


def test_a_submitted_driver_joins_the_cluster_in_its_environment(cluster):
    import ray

    address = ray.get_runtime_context().gcs_address
    environment = os.environ | {"RAY_ADDRESS": address}
    joined = subprocess.run(
        [sys.executable, "-c", JOIN], env=environment, capture_output=True, text=True
    )
    assert address in joined.stdout.splitlines(), joined.stderr  # the autoscaler may print too
    assert ray.is_initialized()


def test_a_node_that_has_just_left_is_not_answered_for_by_the_head(cluster, monkeypatch):
    import ray

    def held():
        return ray.get_runtime_context().get_assigned_resources()

    [head], gone = cluster.nodes(), ray.NodeID.from_random().hex()
    monkeypatch.setattr(cluster, "nodes", lambda: {head: {}, gone: {"CPU": 1}})
    assert ask_nodes(cluster, Bundle("worker", 1, 0), held) == [{"CPU": 1}]
