"""The local cluster's node provider. Each process that runs this file is one Ray node."""

import os
import runpy
import shlex
import socket
import subprocess
import sys
from contextlib import suppress
from ipaddress import ip_address
from itertools import count
from pathlib import Path
from typing import Any

import ray  # noqa: F401 (it brings its own psutil, which the next line finds)

# isort: split
import psutil
from ray.autoscaler.node_provider import NodeProvider
from ray.autoscaler.tags import TAG_RAY_NODE_KIND, TAG_RAY_USER_NODE_TYPE

HEAD = "head"
OBJECT_STORE = 2**30  # bytes per node


def end_descendants(pid: int) -> None:
    """End a process's descendants, and nothing else: `ray stop` would end every Ray here."""
    with suppress(psutil.NoSuchProcess):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def bridge_address(bridge: str) -> str:
    addresses = psutil.net_if_addrs().get(bridge, [])
    found = [each.address for each in addresses if each.family == socket.AF_INET]
    return found[0] if found else sys.exit(f"There is no bridge {bridge} with an IPv4 address.")


def on_own_network(command: list[str], bridge: str, link: str, address: str) -> list[str]:
    """Run the command in a new network namespace. `ip link set LINK down` cuts it off."""
    here = str(os.getpid())
    steps = [
        ["ip", "link", "add", bridge, "type", "veth", "peer", "name", link, "netns", here],
        ["nsenter", "--target", here, "--net", "ip", "link", "set", link, "master", bridge, "up"],
        ["ip", "address", "add", f"{address}/24", "dev", bridge],
        ["ip", "link", "set", bridge, "up"],
        ["ip", "link", "set", "lo", "up"],
        ["exec", *command],
    ]
    return ["unshare", "--net", "sh", "-c", " && ".join(map(shlex.join, steps))]


class LocalNodes(NodeProvider):
    def __init__(self, provider_config: dict[str, Any], cluster_name: str) -> None:
        super().__init__(provider_config, cluster_name)
        self._tags = {HEAD: {TAG_RAY_NODE_KIND: "head", TAG_RAY_USER_NODE_TYPE: HEAD}}
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._numbers = count(1)

    def non_terminated_nodes(self, tag_filters: dict[str, str]) -> list[str]:
        return [
            node
            for node, tags in list(self._tags.items())
            if tag_filters.items() <= tags.items() and self.is_running(node)
        ]

    def is_running(self, node_id: str) -> bool:
        return node_id == HEAD or self._processes[node_id].poll() is None

    def node_tags(self, node_id: str) -> dict[str, str]:
        return self._tags[node_id]

    def create_node_with_resources_and_labels(
        self,
        node_config: dict[str, Any],
        tags: dict[str, str],
        count: int,
        resources: dict[str, float],
        labels: dict[str, str],
    ) -> None:
        for _ in range(count):
            node = f"node-{next(self._numbers)}"
            self._processes[node] = self._start(node, tags[TAG_RAY_USER_NODE_TYPE], resources)
            self._tags[node] = dict(tags)

    def terminate_node(self, node_id: str) -> None:
        if self.is_running(node_id):
            end_descendants(self._processes[node_id].pid)
            self._processes[node_id].kill()

    def _start(self, node: str, kind: str, resources: dict[str, float]) -> subprocess.Popen[bytes]:
        state = Path(self.provider_config["state"])
        (disk := state / node).mkdir()
        sizes = (str(resources[kind]) for kind in ("CPU", "GPU"))
        bridge, host = self.provider_config["bridge"], "127.0.0.1"
        if bridge:
            host = str(ip_address(bridge_address(bridge)) + len(self._processes) + 1)
        command = [sys.executable, __file__, self.provider_config["address"], host, *sizes]
        if private := self.provider_config["private"]:
            # Also hide the head's copy of a job's code, so that the node must fetch its own.
            hidden = [*private, str(state / "session_latest" / "runtime_resources")]
            mounts = [shlex.join(["mount", "-t", "tmpfs", "none", folder]) for folder in hidden]
            script = " && ".join([*mounts, f"exec {shlex.join(command)}"])
            command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
        if bridge:
            command = on_own_network(command, bridge, node, host)
        variables = {"RAY_CLOUD_INSTANCE_ID": node, "RAY_NODE_TYPE_NAME": kind, "TMPDIR": str(disk)}
        with (state / f"{node}.log").open("w") as log:
            return subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)


def run_node(address: str, host: str, cpus: str, gpus: str) -> None:
    # A node may lack fairray until a job uploads it, so load this one module by its path.
    internals = runpy.run_path(str(Path(__file__).parents[1] / "fairray/runtime/ray_internals.py"))
    internals["run_worker_node"](
        node_ip_address=host,
        gcs_address=address,
        num_cpus=int(cpus),
        num_gpus=int(gpus),
        object_store_memory=OBJECT_STORE,
        min_worker_port=0,
        max_worker_port=0,
        dashboard_agent_listen_port=0,
        include_log_monitor=False,  # all nodes share one folder of logs, which the head watches
    )


if __name__ == "__main__":
    run_node(*sys.argv[1:])
