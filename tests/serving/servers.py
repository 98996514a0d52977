"""The server on loopback: the real command, or its HTTP app alone in a thread."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import asdict
from threading import Thread

import openai
import psutil
import requests
import uvicorn

from fairray.serving.answering import Responder
from fairray.serving.api import Api
from fairray.serving.metrics import ServerMetrics
from fairray.serving.models import ModelHandle, ModelReplica
from fairray.serving.monitor.replica import own_connection
from fairray.serving.monitor.runner import Monitor
from fairray.serving.monitor.sampling import MonitorLink
from fairray.serving.settings import ServeSettings
from tests import tiny
from tests.cluster.rig import free_ports, kill_all, until


def as_messages(question):
    return [asdict(message) for message in tiny.PROMPTS.query(question).messages]


class Server:
    def __init__(self, port, key="none", process=None):
        self.url, self.key, self.process = f"http://127.0.0.1:{port}", key, process
        self.client = openai.OpenAI(
            base_url=f"{self.url}/v1", api_key=key, max_retries=0, timeout=120
        )

    def get(self, route, **options):
        headers = {"Authorization": f"Bearer {self.key}"}
        return requests.get(self.url + route, **{"headers": headers, "timeout": 60} | options)

    def post(self, route, body=None, **options):
        given = {"json": body, "headers": {"Authorization": f"Bearer {self.key}"}, "timeout": 120}
        return requests.post(self.url + route, **given | options)

    def healthy(self):
        assert not self.process or self.process.poll() is None, self.process.stderr.read()
        with suppress(requests.ConnectionError):
            return self.get("/healthz").status_code == 200
        return False

    def trace(self, model, question, **options):
        reply = self.client.chat.completions.create(
            model=model,
            messages=as_messages(question),
            extra_body={"fairray": {"trace": True}},
            **options,
        )
        return reply.fairray["choices"][0]

    def replicas(self, name):
        found = []
        for each in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if f"ray::ServeReplica:fairray:{name}" in "".join(each.cmdline()):
                    found.append(each)
        return found


@contextmanager
def serving_command(*arguments, key=""):
    [port] = free_ports(1)
    command = [sys.executable, "-m", "fairray", "serve", *map(str, arguments), "--port", str(port)]
    environment = os.environ | {"FAIRRAY_API_KEY": key}
    process = psutil.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
    server = Server(port, key or "none", process)
    try:
        until(server.healthy, every=0.5)
        yield server
    finally:
        if process.poll() is None:
            family = process.children(recursive=True)
            process.send_signal(signal.SIGTERM)
            left = psutil.wait_procs([process, *family], 60)[1]
            kill_all(left)
            assert not [each for each in left if each.is_running() and each.status() != "zombie"]


class InProcess(ModelHandle):
    """A replica that is called directly."""

    def __init__(self, engine):
        self._replica = object.__new__(ModelReplica)
        self._replica._engine = engine

    async def _once(self, *arguments):
        return self._checked(await self._replica.call(*arguments))

    async def _many(self, *arguments):
        items = self._replica.each(*arguments)
        try:
            async for item in items:
                yield self._checked(item)
        finally:
            await items.aclose()


@contextmanager
def serving_app(selected, engine, digest=None, refiner=None, audit=None, **limits):
    async def scrape():
        return meter.render()

    meter, [port] = ServerMetrics(), free_ports(1)
    responder = Responder(selected, InProcess(engine), refiner and InProcess(refiner))
    settings, link, loops = ServeSettings(**limits), None, []
    if audit:
        monitor = Monitor(
            audit, Responder(selected, own_connection(selected, audit), None), settings
        )
        link, loops = MonitorLink(monitor, audit.settings.live_share), [monitor.run]
    api = Api(responder, settings, digest, lambda stats: meter.record([stats]), scrape, link)
    server = uvicorn.Server(
        uvicorn.Config(api.app, "127.0.0.1", port, log_level="error", lifespan="off")
    )

    async def run():
        tasks = [asyncio.create_task(each()) for each in loops]
        await server.serve()
        for task in tasks:
            task.cancel()

    (thread := Thread(target=lambda: asyncio.run(run()), daemon=True)).start()
    try:
        until(lambda: server.started, 30, 0.01)
        yield Server(port)
    finally:
        server.should_exit = server.force_exit = True
        thread.join()
