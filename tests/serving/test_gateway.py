"""Before an upstream that a test scripts."""

from contextlib import contextmanager
from unittest.mock import ANY

import pytest

from fairray.planning.selected_model import find_selected_model
from tests import tiny
from tests.api import completion, failure, serving
from tests.serving.servers import serving_app

ASK = [{"role": "user", "content": "Who was late?"}]
ROUTE = "/v1/chat/completions"


@contextmanager
def gateway(script, **limits):
    with serving(script) as (url, seen):
        selected = find_selected_model(None, "org/big:8b", url, ["strategy=self-correct"])
        with serving_app(selected, selected.model.on(gpu=False).start(), **limits) as server:
            yield server, seen, url


@pytest.mark.parametrize("stream", [False, True])
def test_it_revises_and_passes_on_what_only_the_upstream_knows(stream, monkeypatch):
    def upstream(body):
        revising = body["messages"][-1]["content"] == tiny.PROMPTS.review
        return completion(
            "No one can tell." if revising else "Ann.", reasoning_content="Let me see."
        )

    monkeypatch.setenv("OPENAI_API_KEY", "ours")
    with gateway(upstream) as (server, seen, _):
        usage = {"stream_options": {"include_usage": True}} if stream else {}
        reply = server.client.chat.completions.create(
            model="org/big:8b", messages=ASK, stream=stream, presence_penalty=0.5, **usage
        )
        parts = list(reply) if stream else [reply]

    said = [c.delta if stream else c.message for part in parts for c in part.choices]
    assert "".join(each.content or "" for each in said) == "No one can tell."
    assert "".join(getattr(each, "reasoning_content", "") for each in said) == "Let me see."
    assert parts[-1].usage.total_tokens == 20
    assert [(e["presence_penalty"], e["authorization"]) for e in seen] == [(0.5, "Bearer ours")] * 2


@pytest.mark.parametrize(
    "more",
    [
        {"tools": [{"type": "function", "function": {"name": "f", "strict": True}}]},
        {
            "response_format": {"type": "json_schema", "json_schema": {"strict": True}},
            "stream": True,
        },
        {
            "messages": [
                {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}
            ]
        },
    ],
)
def test_tools_schemas_and_images_go_through_as_they_came(more):
    body = {"model": "org/big:8b:adaptive", "messages": ASK, "n": 1} | more
    with gateway(lambda body: completion("{}")) as (server, seen, _):
        reply = server.post(ROUTE, body)
    assert [{key: each[key] for key in body} for each in seen] == [body | {"model": "org/big:8b"}]
    assert reply.headers["X-Fairray-Revised"] == "false" and '"revised":false' in reply.text


@pytest.mark.parametrize(
    ("theirs", "ours"), [(400, 400), (401, 502), (404, 502), (429, 429), (500, 502)]
)
def test_the_upstreams_error_keeps_its_meaning_and_hides_its_address(theirs, ours):
    with gateway(lambda body: failure(theirs, "unknown parameter")) as (server, _, url):
        reply = server.post(ROUTE, {"model": "org/big:8b", "messages": ASK, "min_p": 0.1})
    assert reply.status_code == ours and url not in reply.text
    assert theirs != 400 or "unknown parameter" in reply.text


def test_a_filtered_reply_says_so():
    with gateway(lambda body: completion("", "content_filter")) as (server, _, _):
        reply = server.client.chat.completions.create(model="org/big:8b:direct", messages=ASK)
    assert reply.choices[0].finish_reason == "content_filter"


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({}, {}),
        ({"max_tokens": 9, "stop": "."}, {"max_tokens": 9, "stop": ["."]}),
        ({"max_completion_tokens": 9, "seed": 1}, {"max_completion_tokens": 9, "seed": ANY}),
    ],
)
def test_the_upstream_gets_what_the_client_set_and_no_more(given, sent):
    with gateway(lambda body: completion("No one")) as (server, seen, _):
        reply = server.post(ROUTE, {"model": "org/big:8b", "messages": ASK} | given).json()
    assert {k: seen[1][k] for k in seen[1].keys() - {"model", "messages", "authorization"}} == sent
    assert "stop" not in seen[0] and reply["usage"]["total_tokens"] == 20


@pytest.mark.parametrize(
    ("more", "param"),
    [
        ({"api_base": "http://127.0.0.1:9"}, "api_base"),
        ({"tools": [{"type": "function"}], "models": ["dearer"]}, "models"),
        ({"tools": [{"type": "mcp"}]}, "mcp"),
        (
            {
                "messages": [
                    {
                        "role": "user",
                        "content": [{"type": "image_url", "image_url": {"url": "file:///a"}}],
                    }
                ]
            },
            "image_url",
        ),
    ],
)
def test_no_request_sends_the_upstream_elsewhere_unless_that_is_allowed(more, param):
    body = {"model": "org/big:8b", "messages": ASK} | more
    with gateway(lambda body: completion("Yes")) as (server, seen, _):
        assert server.post(ROUTE, body).json()["error"]["param"] == param and not seen
    with gateway(lambda body: completion("Yes"), pass_parameters=[param]) as (server, _, _):
        assert server.post(ROUTE, body).ok
