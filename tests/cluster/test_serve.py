"""The configs in serve/, on a cluster."""

import sys
from pathlib import Path

import pytest
import yaml
from ray.serve.schema import ServeDeploySchema

from fairray.serving.application import Arguments
from tests.api import completion, serving
from tests.cluster.rig import ROOT, free_ports, local_cluster, until
from tests.serving.servers import Server

ASK = {"model": "my-model", "messages": [{"role": "user", "content": "Who?"}]}


@pytest.mark.parametrize("path", sorted(ROOT.glob("serve/*.yaml")), ids=lambda path: path.name)
def test_each_config_is_one_that_serve_and_fairray_accept(path):
    [application] = ServeDeploySchema(**yaml.safe_load(path.read_text())).applications
    given = Arguments(**application.args)
    assert application.import_path == "fairray.serving:build" and (given.run or given.model)


@pytest.mark.slow
def test_serve_run_and_serve_deploy_start_the_app_and_an_open_one_needs_a_key(
    tmp_path, monkeypatch
):
    monkeypatch.delenv("FAIRRAY_API_KEY", raising=False)
    [port], program = free_ports(1), Path(sys.executable).with_name("serve")
    with serving(lambda body: completion("Anyone.")) as (url, seen), local_cluster(tmp_path) as rig:
        config = yaml.safe_load((ROOT / "serve" / "gateway.yaml").read_text())
        [application], server = config["applications"], Server(port)
        application["args"]["base_url"] = url
        application["runtime_env"] = {"env_vars": {"PYTHONPATH": str(rig.clone)}}
        config["http_options"]["port"] = port
        dashboard = ("-a", rig.environment["RAY_API_SERVER_ADDRESS"])

        def serve(*words):
            (rig.clone / "config.yaml").write_text(yaml.safe_dump(config))
            done = rig.command([program, *words])
            assert done.returncode == 0, done.stdout
            return done.stdout

        serve("run", "--non-blocking", "config.yaml")
        until(server.healthy, every=0.5)
        assert server.client.chat.completions.create(**ASK).choices[0].message.content == "Anyone."
        assert len(seen) == 2
        status = serve("status", *dashboard)  # an API's engine runs in the ingress
        assert "ingress:" in status and "meter:" in status and "model:" not in status
        serve("shutdown", "--yes", *dashboard)
        until(lambda: not rig.running("ray::ServeController"))

        # No proxy runs, so that this test itself opens no port to the network.
        config |= {"proxy_location": "Disabled", "http_options": {"host": "0.0.0.0", "port": port}}
        serve("deploy", "config.yaml", *dashboard)
        until(
            lambda: "set $FAIRRAY_API_KEY" in " ".join(serve("status", *dashboard).split()), every=3
        )
        application["runtime_env"]["env_vars"]["FAIRRAY_API_KEY"] = "sesame"
        serve("deploy", "config.yaml", *dashboard)
        until(lambda: "status: RUNNING" in serve("status", *dashboard), every=3)
