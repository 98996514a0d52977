"""The deployment files, against KubeRay's and Ray's own schemas and against the project."""

import json
import os
import re
import shlex
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator
from ray.serve.schema import ServeApplicationSchema, ServeDeploySchema

import fairray
from fairray.planning.recipes import load_recipe

ROOT = Path(__file__).parents[2]
CLUSTER = ROOT / "cluster"
KINDS = ("cluster", "job", "service")
PINS = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.M))
DOCKERFILE = re.sub(r"^#.*\n|\\\n", "", (CLUSTER / "Dockerfile").read_text(), flags=re.M)
NO_STATISTICS = {"RAY_USAGE_STATS_ENABLED": "0", "VLLM_NO_USAGE_STATS": "1"}
CACHES = ("HF_HOME", "FAIRRAY_DATA")
SECRET_NAME = r"\w*(?:KEY|TOKEN|SECRET|PASSWORD)\w*"

every_kind = pytest.mark.parametrize("kind", KINDS)


def read(name):
    return yaml.safe_load((CLUSTER / name).read_text())


def manifest(kind):
    return read(f"kuberay/ray-{kind}.yaml")


def cluster(kind):
    spec = manifest(kind)["spec"]
    return spec.get("rayClusterSpec") or spec.get("rayClusterConfig") or spec


def pods(kind):
    """Each pod with its one container, the head's first."""
    spec = cluster(kind)
    for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
        pod = group["template"]["spec"]
        (container,) = pod["containers"]
        yield pod, container


def literals(container):
    return {entry["name"]: entry["value"] for entry in container["env"] if "value" in entry}


def mounts(pod, container):
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    return {mount["mountPath"]: volumes[mount["name"]] for mount in container["volumeMounts"]}


def gibibytes(quantity):
    return int(quantity.removesuffix("Gi"))


def instructions(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.M)


def closed(schema):
    """A CRD lets unknown fields through, for the API server to drop. This refuses them."""
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {name: closed(part) for name, part in schema["properties"].items()}
        schema.setdefault("additionalProperties", False)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = closed(schema[key])
    return schema


@cache
def validator(kind):
    if not (folder := os.environ.get("FAIRRAY_SCHEMAS")):
        pytest.skip("Set FAIRRAY_SCHEMAS to a folder with KubeRay's CRDs (ray.io_*.yaml).")
    text = (Path(folder) / f"ray.io_ray{kind}s.yaml").read_text()
    crd = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["spec"]
    (version,) = (version for version in crd["versions"] if version["storage"])
    schema = version["schema"]["openAPIV3Schema"]
    schema["properties"] |= {
        "apiVersion": {"const": f"{crd['group']}/{version['name']}"},
        "kind": {"const": crd["names"]["kind"]},
        "metadata": {"properties": {"name": {"type": "string"}}, "required": ["name"]},
    }
    return Draft7Validator(closed(schema))


@every_kind
def test_a_manifest_fits_its_crd(kind):
    validator(kind).validate(manifest(kind))


@every_kind
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("authOptions", "authOption"),
        ("minReplicas", "minReplica"),
        ("sizeLimit", "sizelimit"),
        ("version: v2", "version: v3"),
        ('value: "0"', "value: 0"),
        ("ray.io/v1", "ray.io/v2"),
    ],
)
def test_a_slip_in_a_manifest_is_caught(kind, right, wrong):
    text = (CLUSTER / f"kuberay/ray-{kind}.yaml").read_text()
    assert not validator(kind).is_valid(yaml.safe_load(text.replace(right, wrong)))


@every_kind
def test_ray_is_the_pinned_version(kind):
    assert cluster(kind)["rayVersion"] == PINS["ray"]


def test_every_image_is_this_version():
    images = {container["image"] for kind in KINDS for _, container in pods(kind)}
    images.add(read("launcher.yaml")["docker"]["image"])
    images.update(re.findall(r"docker build .*-t (\S+)", (CLUSTER / "Dockerfile").read_text()))
    assert images == {f"REGISTRY/fairray:{fairray.__version__}"}


@every_kind
def test_the_head_takes_no_work_and_has_room_for_the_driver(kind):
    (_, head), *_ = pods(kind)
    assert cluster(kind)["headGroupSpec"]["rayStartParams"] == {"num-cpus": "0", "num-gpus": "0"}
    assert "nvidia.com/gpu" not in head["resources"]["limits"]
    assert gibibytes(head["resources"]["limits"]["memory"]) >= 8


@every_kind
def test_gpus_scale_from_zero_to_what_the_paper_needs(kind):
    spec, paper = cluster(kind), load_recipe("paper").cluster
    (group,) = spec["workerGroupSpecs"]
    _, (pod, worker) = pods(kind)
    limits = worker["resources"]["limits"]
    assert spec["enableInTreeAutoscaling"]
    assert spec["autoscalerOptions"]["version"] == "v2"
    assert group["replicas"] == group["minReplicas"] == 0
    most = group["maxReplicas"] * limits["nvidia.com/gpu"]
    assert most >= max(paper.train_workers, paper.rollout_workers)
    assert int(limits["cpu"]) > limits["nvidia.com/gpu"]  # or Ray Data's tasks would starve
    assert "nvidia.com/gpu" in [toleration["key"] for toleration in pod["tolerations"]]
    shared = mounts(pod, worker)["/dev/shm"]["emptyDir"]
    assert shared["medium"] == "Memory"
    assert gibibytes(shared["sizeLimit"]) > 0.3 * gibibytes(limits["memory"])


@every_kind
def test_the_dashboard_needs_a_token_and_is_not_exposed(kind):
    spec = cluster(kind)
    assert spec["authOptions"] == {"mode": "token"}
    assert spec["headGroupSpec"]["serviceType"] == "ClusterIP"
    exposure = "(?i)ingress|nodePort|loadBalancer|externalIPs|hostPort|hostNetwork"
    assert not re.findall(exposure, json.dumps(manifest(kind)))


@every_kind
def test_every_pod_shares_the_cache(kind):
    claim = read("kuberay/model-cache.yaml")
    assert claim["spec"]["accessModes"] == ["ReadWriteMany"]
    for pod, container in pods(kind):
        for name in CACHES:
            volume = mounts(pod, container)[str(Path(literals(container)[name]).parent)]
            assert volume["persistentVolumeClaim"] == {"claimName": claim["metadata"]["name"]}


@every_kind
def test_every_pod_is_unprivileged_and_sends_no_statistics(kind):
    for pod, container in pods(kind):
        assert pod["securityContext"]["runAsNonRoot"]
        assert NO_STATISTICS.items() <= literals(container).items()


@every_kind
def test_secrets_come_by_reference(kind):
    for _, container in pods(kind):
        assert container["envFrom"] == [{"secretRef": {"name": "fairray"}}]
        assert not [name for name in literals(container) if re.fullmatch(SECRET_NAME, name)]


def test_no_file_assigns_a_secret():
    for path in (CLUSTER / "Dockerfile", CLUSTER / "launcher.yaml", *CLUSTER.glob("kuberay/*")):
        assert not re.findall(rf"{SECRET_NAME}[=:] ?\S+", path.read_text()), path


def test_the_job_retries_and_frees_its_cluster():
    spec = manifest("job")["spec"]
    python, script, recipe, option, out = shlex.split(spec["entrypoint"])
    assert (python, script, option) == ("python", "jobs/run.py", "--out")
    assert load_recipe(recipe).cluster.gpu  # a cluster at zero has no GPU to be found
    assert out.startswith("s3://")  # a retry's cluster has none of the last one's files
    assert spec["backoffLimit"] > 0
    assert spec["shutdownAfterJobFinishes"]


@pytest.mark.parametrize("kind", ["cluster", "job"])
def test_a_run_has_time_to_stop(kind):
    (_, head), *_ = pods(kind)
    assert literals(head)["RAY_JOB_STOP_WAIT_TIME_S"] == "30"


def test_the_serve_config_fits_rays_schema():
    written = yaml.safe_load(manifest("service")["spec"]["serveConfigV2"])
    config = ServeDeploySchema.model_validate(written)
    (application,) = config.applications
    # Serve ignores fields that it doesn't know.
    assert written.keys() <= ServeDeploySchema.model_fields.keys()
    assert written["http_options"].keys() <= type(config.http_options).model_fields.keys()
    assert written["applications"][0].keys() <= ServeApplicationSchema.model_fields.keys()
    assert (application.import_path, application.route_prefix) == ("fairray.serving:build", "/")
    assert application.args == {"run": "s3://BUCKET/runs/paper", "gpu": True}
    assert not application.deployments
    (_, head), *_ = pods("service")
    assert {"name": "serve", "containerPort": config.http_options.port} in head["ports"]


def test_the_service_does_not_start_without_its_key():
    reference = {"secretKeyRef": {"name": "fairray", "key": "FAIRRAY_API_KEY"}}
    for _, container in pods("service"):
        assert {"name": "FAIRRAY_API_KEY", "valueFrom": reference} in container["env"]


def test_the_launcher_fits_rays_schema():
    schema = Draft7Validator(json.loads((files("ray") / "autoscaler/ray-schema.json").read_text()))
    schema.validate(read("launcher.yaml"))
    assert not schema.is_valid(read("launcher.yaml") | {"idle_timeout": 5})


def test_the_launcher_scales_gpus_from_zero():
    launcher = read("launcher.yaml")
    head, gpu = (launcher["available_node_types"][name] for name in ("head", "gpu"))
    assert launcher["head_node_type"] == "head"
    assert head["resources"] == {"CPU": 0}
    assert gpu["min_workers"] == 0
    most = min(gpu["max_workers"], launcher["max_workers"]) * gpu["resources"]["GPU"]
    assert most >= load_recipe("paper").cluster.train_workers
    assert launcher["idle_timeout_minutes"] > 0
    assert "RAY_enable_autoscaler_v2=1" in launcher["head_start_ray_commands"][-1].split()


def test_the_launcher_keeps_ray_private():
    launcher = read("launcher.yaml")
    head, worker = (launcher[f"{node}_start_ray_commands"][-1] for node in ("head", "worker"))
    assert launcher["auth_mode"] == "token"
    assert re.findall(r"--dashboard-host=(\S+)", head) == ["127.0.0.1"]
    assert "security_group" not in launcher["provider"]  # Ray's own opens only SSH
    # `ray up` overrides the image's RAY_USAGE_STATS_ENABLED with the launching machine's choice.
    assert "--disable-usage-stats" in head.split()
    assert "--disable-usage-stats" in worker.split()


def test_the_image_takes_its_versions_from_the_constraints():
    installs = [line for line in instructions("RUN") if "pip install" in line]
    assert all("-c constraints.txt" in line for line in installs)
    assert not re.findall(r"[=<>~]=|://|index-url", DOCKERFILE)
    (extras,) = re.findall(r'"\.\[(.*)\]"', installs[-1])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert {"gpu", "wandb"} == set(extras.split(",")) <= project["optional-dependencies"].keys()


def test_the_image_runs_jobs_as_the_pods_expect():
    environment = dict(pair.split("=") for line in instructions("ENV") for pair in line.split())
    (pod, head), *_ = pods("job")
    assert instructions("USER") == [f"1000:{pod['securityContext']['fsGroup']}"]
    for name in (*CACHES, *NO_STATISTICS):
        assert environment[name] == literals(head)[name]
    assert "COPY jobs jobs" in DOCKERFILE.rpartition("WORKDIR")[2]


def test_the_build_sees_what_it_needs_and_no_more():
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    first, *rest = (line for line in lines if not line.startswith("#"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {"pyproject.toml", "constraints.txt", "jobs", project["project"]["readme"]}
    needed.update(wheel["packages"], wheel["force-include"])
    assert first == "*"
    assert {line[1:] for line in rest if line.startswith("!")} == needed
