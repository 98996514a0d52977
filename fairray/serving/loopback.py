"""Every Serve replica opens a port for its peers on all interfaces, and no setting moves it."""

import ray
from ray._common.tls_utils import add_port_to_grpc_server
from ray.serve._private import replica

from fairray.serving.access import is_loopback


def keep_on_loopback() -> None:
    """On a node that is itself on loopback. A replica calls this as it starts."""
    if is_loopback(host := ray.util.get_node_ip_address()):
        vars(replica)["add_port_to_grpc_server"] = lambda server, _: add_port_to_grpc_server(
            server, f"{host}:0"
        )
