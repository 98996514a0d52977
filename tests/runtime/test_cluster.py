import ipaddress
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from fairray.errors import InputError
from fairray.runtime.cluster import Cluster, ClusterSettings

JOIN = """
from contextlib import ExitStack
from fairray.runtime.cluster import Cluster, ClusterSettings
with ExitStack() as stack:
    Cluster(ClusterSettings(), stack).share(50)
    import ray
    print(ray.get_runtime_context().gcs_address)
"""


@pytest.fixture(scope="module")
def cluster():
    home = os.environ["HOME"]
    with ExitStack() as stack:
        private = Cluster(ClusterSettings(address="local"), stack)
        private.share(1)
        yield private
    assert os.environ["HOME"] == home and "RAY_AUTH_TOKEN" not in os.environ


def test_a_private_ray_stays_on_loopback_and_its_workers_keep_the_users_home(cluster):
    import ray

    assert ray.get(ray.remote(lambda: os.environ["HOME"]).remote()) == str(Path.home())
    family = [
        each for each in psutil.Process().children(recursive=True) if each.status() != "zombie"
    ]
    [head] = [each for each in family if each.name() == "gcs_server"]
    assert Path(head.environ()["HOME"], "ray_bootstrap_config.yaml").exists()
    assert head.environ()["RAY_AUTH_MODE"] == "token"

    sockets = [socket for each in family for socket in each.net_connections("tcp")]
    hosts = {end.ip.removeprefix("::ffff:") for s in sockets for end in (s.laddr, s.raddr) if end}
    assert hosts and all(ipaddress.ip_address(host).is_loopback for host in hosts)


def test_a_private_ray_refuses_more_workers_than_it_can_hold(cluster):
    with pytest.raises(InputError, match=r"need 5000 .PUs, and this machine has"):
        cluster.share(5000)


def test_a_submitted_driver_joins_the_cluster_in_its_environment(cluster):
    import ray

    address = ray.get_runtime_context().gcs_address
    environment = os.environ | {"RAY_ADDRESS": address}
    joined = subprocess.run(
        [sys.executable, "-c", JOIN], env=environment, capture_output=True, text=True
    )
    assert joined.stdout.split()[-1:] == [address], joined.stderr
    assert ray.is_initialized()
