"""An audit and a gateway before llama.cpp's and vLLM's own servers, which run the tiny model."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import replace

import jsonschema
import openai
import psutil
import pytest
import requests

from fairray import pipeline
from fairray.planning.selected_model import find_selected_model
from fairray.runtime.store import finished_stages
from perf.llama_cpp import write_gguf
from tests import tiny
from tests.cluster.rig import free_ports, kill_all, until
from tests.inline import in_process
from tests.serving.servers import as_messages, serving_app
from tests.serving.test_gateway import complete
from tests.serving.test_protocol import DECISION, strictly

CONTEXT = 768
ASK = as_messages(tiny.questions(1)[1])


@contextmanager
def running(command, log):
    def is_up():
        assert process.poll() is None, log.read_text()[-3000:]
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/health", timeout=30).ok

    [port] = free_ports(1)
    url, environment = f"http://127.0.0.1:{port}", os.environ | {"VLLM_NO_USAGE_STATS": "1"}
    command = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as output:
        process = psutil.Popen(command, env=environment, stdout=output, stderr=subprocess.STDOUT)
    try:
        until(is_up, 600, 0.5)
        yield f"{url}/v1"
    finally:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            process.terminate()
            kill_all(psutil.wait_procs(family, 30)[1])


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("llama.cpp", marks=pytest.mark.llama_cpp),
        pytest.param("vllm", marks=pytest.mark.vllm),
    ],
)
def url(request, talker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    if request.param == "vllm":
        command = [sys.executable, "-m", "vllm.entrypoints.openai.api_server", "--model", talker]
        grammars = {"backend": "guidance", "disable_any_whitespace": True}
        command += ["--enforce-eager", "--structured-outputs-config", json.dumps(grammars)]
        command += ["--served-model-name", "tiny", "--max-model-len", CONTEXT, "--dtype", "float32"]
    else:
        # llama.cpp infers a model's reasoning from its template, and misreads the tiny switch.
        switch = "{% if enable_thinking is false %}<think></think>{% endif %}"
        file = write_gguf(talker, folder / "tiny.gguf", tiny.TEMPLATE.replace(switch, ""))
        command = ["llama-server", "--model", file, "--offline"]
        command += ["--ctx-size", CONTEXT, "--parallel", 1, "--threads", 1]
    with running(command, folder / "log") as address:
        yield address


@pytest.fixture
def gateway(url):
    settings = ["strategy=self-correct", "decoding={max_tokens: 64, temperature: 0}"]
    selected = find_selected_model(None, "tiny", url, settings)
    with serving_app(selected, selected.model.on(gpu=False).start()) as server:
        yield server


def test_an_audit_gets_the_answers_of_the_local_engine_and_keeps_a_row_that_is_too_long(
    url, talker, tmp_path
):
    rows = tiny.questions(2)
    long = replace(rows[0], id="long", context="? " * 2 * CONTEXT)
    file = str(tiny.write_questions(tmp_path / "mine.jsonl", [*rows, long]))
    settings = ["decoding={max_tokens: 64, temperature: 0, top_k: 5}"]
    settings.append("cluster.max_failure_rate=0.2")
    with in_process():
        served = pipeline.evaluate("tiny", [file], tmp_path / "a", base_url=url, overrides=settings)
        settings.append(f"model.max_length={CONTEXT}")
        local = pipeline.evaluate(talker, [file], tmp_path / "b", overrides=settings)

    answers = [{o.id: o.stated for o in each.summary.outcomes} for each in (served, local)]
    assert answers[0] == answers[1] and len(answers[0]) == 8 and all(answers[0].values())
    assert any("lacks 1 of 9" in note for note in served.summary.notes)
    assert not [note for note in served.summary.notes if "did not honour" in note]


def test_an_audit_finds_that_the_server_lists_log_probabilities(url, tmp_path):
    options = {"base_url": url, "limit": 1, "overrides": ["decoding.max_tokens=4"]}
    with in_process():
        result = pipeline.evaluate("tiny", ["unlisted-cues"], tmp_path, **options)
    [found] = finished_stages(result.folder)["logprobs-test"].rows(dict)
    assert found == {"top_logprobs": 20}


@pytest.mark.parametrize("stream", [False, True])
def test_a_revision_keeps_to_its_schema(gateway, stream):
    options = {"model": "tiny", "messages": ASK, "store": False, "max_tokens": 250}
    choice = complete(gateway, stream, response_format=strictly(DECISION), **options)
    jsonschema.validate(json.loads(choice.message.content), DECISION)


@pytest.mark.parametrize("stream", [False, True])
def test_a_prompt_that_is_too_long_keeps_that_meaning(gateway, stream):
    with pytest.raises(openai.BadRequestError) as caught:
        complete(gateway, stream, model="tiny", messages=[{"role": "user", "content": "? " * 2000}])
    assert caught.value.code == "context_length_exceeded"


def test_a_response_streams(gateway):
    *_, last = gateway.client.responses.create(model="tiny:direct", input=ASK, stream=True)
    response = last.response
    assert response.output_text.startswith("Answer:") and response.usage.output_tokens > 0
