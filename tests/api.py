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


def as_events(reply):
    """A word a chunk."""
    [choice] = reply["choices"]
    deltas = [
        {key: word}
        for key in ("reasoning_content", "content")
        for word in re.findall(r"\s*\S+", choice["message"].get(key) or "")
    ]
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append(
        {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    )
    chunks.append({"choices": [], "usage": reply["usage"]})
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


@contextmanager
def serving(script):
    """Yields the base URL and the requests so far. `script` maps a body to a status and a body."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append(body | {"authorization": self.headers["Authorization"]})
            status, reply, *headers = script(body)
            self.send_response(status)
            streams = status == 200 and body.get("stream")
            self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
            for header in (headers or [{"Retry-After-Ms": "1"}])[0].items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write((as_events(reply) if streams else json.dumps(reply)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(128)
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", seen
        finally:
            server.shutdown()
