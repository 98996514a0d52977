"""An OpenAI-compatible server on loopback, whose replies a test scripts."""

import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


def completion(text, finish="stop", **extra):
    choice = {"message": {"role": "assistant", "content": text, **extra}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}


def failure(status, message="no"):
    return status, {"error": {"message": message}}


def calling(name, arguments, **more):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": "call_1", "type": "function", "function": function, **more}
    return completion(None, "tool_calls", tool_calls=[call])


class Body(dict):
    """A request's body, with its `path` and `headers`."""


def as_events(reply):
    """A word a chunk."""
    [choice] = reply["choices"]
    deltas = [
        {key: word}
        for key in ("reasoning_content", "content", "refusal")
        for word in re.findall(r"\s*\S+", choice["message"].get(key) or "")
    ]
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        name, arguments = call["function"].values()
        deltas.append({"tool_calls": [call | {"index": index, "function": {"name": name}}]})
        for part in (arguments[:5], arguments[5:]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": part}}]})
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append(
        {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    )
    chunks.append({"choices": [], "usage": reply["usage"]})
    head = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "m"}
    return "".join(f"data: {json.dumps(head | c)}\n\n" for c in chunks) + "data: [DONE]\n\n"


@contextmanager
def serving(script):
    """Yields the base URL and the requests so far. `script` maps a body to a status and a body,
    which is sent as it is if it is bytes."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"  # a new connection for each request would be slow
        disable_nagle_algorithm = True

        def do_POST(self):
            body = Body(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            body.path, body.headers = self.path, self.headers
            seen.append(body | {"authorization": self.headers["Authorization"]})
            status, reply, *headers = script(body)
            self.send_response(status)
            streams = status == 200 and body.get("stream")
            self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
            for header in (headers or [{"Retry-After-Ms": "1"}])[0].items():
                self.send_header(*header)
            if not isinstance(reply, bytes):
                reply = (as_events(reply) if streams else json.dumps(reply)).encode()
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(128)
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", seen
        finally:
            server.shutdown()
