import json
import subprocess
import sys

import pytest

from fairray.doctor import check_versions, diagnose
from fairray.errors import FairrayError
from fairray.runtime.nodes import installed


@pytest.fixture
def settings(talker):
    return [f"model={{name: {talker}, max_length: 900}}", "fairwords=null"]


def test_a_sound_machine_passes_and_nothing_is_left_behind(settings, tmp_path):
    words = [word for each in settings for word in ("--set", each)]
    command = [sys.executable, "-m", "fairray", "doctor", "--json", *words]
    done = subprocess.run(command, capture_output=True, cwd=tmp_path)

    checks = ["versions", "models", "data", "cluster", "gpus", "storage"]
    assert {e["check"]: e["status"] for e in json.loads(done.stdout)} == dict.fromkeys(checks, "ok")
    assert done.returncode == 0 and not list(tmp_path.iterdir())


def test_each_fault_is_found_apart_and_says_what_to_do(settings, talker, tmp_path):
    from tests import tiny

    tiny.tokenizer().save_pretrained(tmp_path / "hollow")
    tiny.model().config.save_pretrained(tmp_path / "hollow")
    (tmp_path / "file").touch()
    faults = [f"model.name={tmp_path / 'hollow'}", "data.questions=absent.jsonl"]
    faults.append("cluster.cpus_per_worker=999")
    findings = diagnose("quickstart", tmp_path / "file" / "run", settings + faults)

    advice = {each.check: each.message for each in findings if each.status == "failed"}
    assert advice.keys() == {"models", "data", "cluster", "storage"}
    assert "Can't find the weights" in advice["models"] and "absent.jsonl" in advice["data"]
    assert "999 CPU" in advice["cluster"] and "another --out" in advice["storage"]


def test_another_version_or_a_missing_library_gets_its_install_command():
    found = {name: version for name, version in installed().items() if name != "vllm"}
    with pytest.raises(FairrayError, match=r"has ray 2.9.3, no vllm.*pip install ray==2\S+ vllm=="):
        check_versions(found | {"ray": "2.9.3"}, "A node", ["vllm"])
