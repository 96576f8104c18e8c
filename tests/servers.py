"""Starts the real server process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

BIN = Path(sys.executable).parent


@dataclass
class Server:
    process: subprocess.Popen
    log: Path
    client: httpx.Client = None

    @property
    def url(self):
        return str(self.client.base_url).rstrip("/")

    def log_lines(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    def post(self, data, route="/count", **params):
        return self.client.post(route, files={"file": ("photo", data)}, params=params)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


def wait_for(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


@contextmanager
def serving(*arguments, command=(BIN / "gcasun-serve",), env=None):
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            [*command, "--port", "0", *map(str, arguments)],
            stderr=log,
            env=os.environ | (env or {}),
        )
        server = Server(process, Path(log.name))
        try:
            wait_for(lambda: '"ready"' in server.log.read_text() or process.poll() is not None, 600)
            assert process.poll() is None, server.log.read_text()
            url = wait_for(lambda: [line["url"] for line in server.log_lines() if "url" in line])[0]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as server.client:
                yield server
        finally:
            process.kill()
            process.wait()
