import shutil

import psutil
import pytest
import torch

from fairray import pipeline
from fairray.planning.selected_model import SelectedModel
from fairray.runtime.startup import local_ray
from fairray.runtime.tables import write_json
from tests import tiny
from tests.cluster.rig import until
from tests.engines.contract import LocalEngineContract
from tests.families import FAMILIES, check_engine
from tests.serving.servers import as_messages, serving_command

# vLLM takes these families only in the forms that their published models have.
AS_PUBLISHED = {
    "qwen2": {"use_sliding_window": False, "layer_types": None},
    "gemma2": {"tie_word_embeddings": True},
    "phi4": {"head_dim": 128, "hidden_size": 512, "initializer_range": 0.04},
}


@pytest.mark.vllm
class TestVllm(LocalEngineContract):
    backend = "vllm"


@pytest.mark.vllm
@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_runs_with_its_adapter(family, tmp_path):
    if FAMILIES[family].with_vision:
        pytest.importorskip("torchvision")  # the CPU build of vLLM must go without it
    if family in ("qwen3-moe", "gpt-oss") and not torch.cuda.is_available():
        pytest.skip("with an adapter, vLLM runs experts on Triton, which needs a GPU")
    check_engine(family, "vllm", tmp_path, 0.25, "bfloat16", **AS_PUBLISHED.get(family, {}))


def vllm_processes():
    return {each for each in psutil.process_iter(["name"]) if each.info["name"].startswith("VLLM")}


@pytest.mark.vllm
def test_a_pool_runs_vllm_and_ends_its_processes_and_a_server_says_the_same(
    talker, adapters, tmp_path
):
    file, before = tiny.write_questions(tmp_path / "q.jsonl", tiny.questions(1)), vllm_processes()
    settings = ["model={backend: vllm, max_length: 256, concurrency: 4}", "decoding.max_tokens=32"]
    with local_ray(cpus=2):
        result = pipeline.evaluate(
            talker, [str(file)], tmp_path / "out", adapter=adapters[0], overrides=settings
        )
        until(lambda: vllm_processes() <= before, 30)

    export = shutil.copytree(adapters[0], tmp_path / "export")
    write_json(
        export / "fairray.json", SelectedModel(name="tiny", model={"name": talker}, adapter=".")
    )
    with serving_command(
        export, *(word for each in settings for word in ("--set", each))
    ) as server:
        for outcome in result.summary.outcomes:
            chunks = server.client.chat.completions.create(
                model="tiny",
                messages=as_messages(outcome.question),
                stream=True,
                extra_body={"fairray": {"trace": True}},
            )
            assert list(chunks)[-1].fairray["choices"][0]["drafts"] == [outcome.reply]
