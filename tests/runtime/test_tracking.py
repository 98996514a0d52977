"""Weights & Biases through its own client, offline. Its log on disk is read back."""

import json
import struct

from wandb.proto.wandb_internal_pb2 import Record

from fairray.runtime.tracking import WandbSettings
from fairray.stages.session import open_session
from fairray.stages.settings import SharedSettings


def records(file):
    """A header of seven bytes, and then each record behind a checksum, a length and a type."""
    data = file.read_bytes()[7:]
    while data:
        _, size, _ = struct.unpack("<IHB", data[:7])
        yield Record.FromString(data[7 : 7 + size])
        data = data[7 + size :]


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def test_curves_counts_and_settings_reach_one_run_and_no_text_does(tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    for name in ("WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    settings = SharedSettings(model={"name": "m"}, wandb=WandbSettings(project="audits"))

    def attempt():
        with open_session(tmp_path / "run", "run", settings) as session:

            def work(folder, advance):
                print("a user's prompt")
                with session.tracker.board(folder) as record:
                    record({"loss": 0.5}, 1)
                    record({"loss": 0.25}, 2)
                return {"steps": 2}

            session.stage("cold-start", {}, work)

    attempt()
    [file] = tmp_path.glob("run/wandb/offline-run-*/*.wandb")
    logged = list(records(file))
    [run] = [each.run for each in logged if each.HasField("run")]
    history = [values(each.history.item) for each in logged if each.HasField("history")]
    summary = values(item for each in logged for item in each.summary.update)

    assert run.project == "audits" and values(run.config.update)["model"]["name"] == "m"
    assert [(row["cold-start/step"], row["cold-start/loss"]) for row in history] == [
        (1, 0.5),
        (2, 0.25),
    ]
    assert summary["stages/cold-start/steps"] == 2 and b"user's prompt" not in file.read_bytes()
    assert list(tmp_path.glob("run/tensorboard/cold-start-*/events.*"))

    attempt()
    assert {each.name for each in tmp_path.glob("run/wandb/offline-run-*/*.wandb")} == {file.name}
