"""Runs the shipped nginx and Prometheus configuration on loopback, under load and faults.

python -m benchmarks.load [--only NAME]

Needs nginx, prometheus and promtool on the PATH. Every loop ends by itself.
"""

import argparse
import asyncio
import gc
import json
import shutil
import subprocess
import tempfile
import time
from collections import Counter as Tally
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx
import numpy as np

from benchmarks.inputs import coins_on_cloth, encode, input_file
from benchmarks.processes import Process, free_port, memory_samples, multipart, request
from gcasun.engines.devices import usable_cores

DEPLOY = Path(__file__).parents[1] / "deploy"


@contextmanager
def cluster() -> Iterator[tuple[Process, Process, list[Process]]]:
    """nginx, Prometheus and two replicas. Only addresses and paths differ from what is shipped."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)  # nginx's workers may be another user
        threads = max(1, usable_cores() // 2)
        replicas = [stack.enter_context(Process.gcasun("--threads", threads)) for _ in range(2)]
        front, metrics = free_port(), free_port()
        for source in (DEPLOY / "nginx/nginx.conf", *(DEPLOY / "prometheus").iterdir()):
            text = source.read_text().replace("/tmp/", f"{folder}/")
            for number, replica in enumerate(replicas, 1):
                text = text.replace(f"replica-{number}:8000", f"127.0.0.1:{replica.port}")
            (folder / source.name).write_text(
                text.replace("listen 8000", f"listen 127.0.0.1:{front}")
            )
        subprocess.run(["promtool", "check", "config", folder / "prometheus.yml"], check=True)
        nginx = Process(
            [shutil.which("nginx"), "-c", folder / "nginx.conf", "-g", "daemon off;"], front
        )
        prometheus = Process(
            [
                "prometheus",
                f"--config.file={folder}/prometheus.yml",
                f"--storage.tsdb.path={folder}/data",
                f"--web.listen-address=127.0.0.1:{metrics}",
            ],
            metrics,
            "/-/ready",
        )
        yield stack.enter_context(nginx), stack.enter_context(prometheus), replicas


async def steady(port: int, clients: int, going: Callable[[], bool]) -> Tally[int]:
    """Each client sends again as soon as it is answered, for five minutes at most."""
    statuses, body, limit = (
        Tally(),
        multipart("file", [input_file("VGA JPEG")]),
        time.monotonic() + 300,
    )

    async def client() -> None:
        while going() and time.monotonic() < limit:
            statuses[(await request(port, "/count", body))[0]] += 1

    await asyncio.gather(*(client() for _ in range(clients)))
    return statuses


def restarts(nginx: Process, replicas: list[Process]) -> None:
    def disturb() -> None:
        for replica, stop in (
            (replicas[0], "terminate"),
            (replicas[1], "terminate"),
            (replicas[0], "kill"),
        ):
            time.sleep(1)
            getattr(replica.process, stop)()
            replica.process.wait()
            replica.__enter__()

    with ThreadPoolExecutor(1) as thread:
        disturbing = thread.submit(disturb)
        statuses = asyncio.run(steady(nginx.port, 6, lambda: not disturbing.done()))
    disturbing.result()
    print(f"Two restarts and a SIGKILL: {dict(statuses)}")


def overload(nginx: Process, replicas: list[Process]) -> None:
    began = time.monotonic()
    normal = asyncio.run(steady(nginx.port, 12, lambda: time.monotonic() < began + 12))
    capacity = normal[200] / (time.monotonic() - began)
    body, probes_ms = multipart("file", [input_file("VGA JPEG")]), []

    async def probe() -> None:
        for route in ("/healthz", "/metrics") * 60:
            sent = time.monotonic()
            await request(replicas[0].port, route)
            probes_ms.append(1000 * (time.monotonic() - sent))
            await asyncio.sleep(0.45)

    async def flood() -> Tally[int]:
        probing, sent = asyncio.create_task(probe()), []
        for number in range(round(10 * capacity * 60)):
            await asyncio.sleep(began + number / (10 * capacity) - time.monotonic())
            sent.append(asyncio.create_task(request(nginx.port, "/count", body)))
        await probing
        return Tally(status for status, _ in await asyncio.gather(*sent))

    with memory_samples(replicas[0].process) as memory:
        began = time.monotonic()
        statuses = asyncio.run(flood())
        rate = statuses[200] / (time.monotonic() - began)
    print(f"Ten times {capacity:.1f} requests/s for 60 s: {dict(statuses)}")
    print(f"  {rate / capacity:.1%} of the normal rate of 200s; {max(memory):.0f} MB a replica")
    print(f"  /healthz and /metrics within {max(probes_ms):.0f} ms")


def balanced() -> None:
    with cluster() as (nginx, prometheus, replicas):
        large = encode(coins_on_cloth((5200, 4030), 50, 380), "bmp")
        status, answer = asyncio.run(request(nginx.port, "/count", multipart("file", [large])))
        count = json.loads(answer).get("count")
        print(f"An upload of {len(large) / 2**20:.0f} MB with 50 objects: {status}, count {count}")
        asyncio.run(request(nginx.port, "/count", b""))  # an error, for the dashboard to show
        restarts(nginx, replicas)
        overload(nginx, replicas)
        text = asyncio.run(request(replicas[0].port, "/metrics"))[1]
        subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
        for panel in json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]:
            queries = [quote(t["expr"].replace("$__rate_interval", "5m")) for t in panel["targets"]]
            urls = [f"http://127.0.0.1:{prometheus.port}/api/v1/query?query={q}" for q in queries]
            series = [len(httpx.get(url, trust_env=False).json()["data"]["result"]) for url in urls]
            print(f"Series in the panel {panel['title']}: {series}")


def memory() -> None:
    small = coins_on_cloth((800, 600), 40, 60)
    files = [encode(small, name) for name in ("jpeg", "png", "webp", "tiff")]
    files += [input_file("12 MP JPEG"), files[0][:9000], b"not an image", bytes(3_000_000)]
    routes = [
        "/count",
        "/count?include=points",
        "/count/overlay?format=jpeg",
        "/count?zoom=0",
        "/count/batch",
    ]
    mixed = [
        (r, multipart("files" if "batch" in r else "file", [f])) for f in files for r in routes
    ]
    huge = coins_on_cloth((11500, 8700), 50, 800, grain=0)
    huge_bodies = [multipart("file", [encode(huge, name)]) for name in ("jpeg", "png", "webp")]

    async def send(port: int, requests: list[tuple[str, bytes]], clients: int) -> Tally[int]:
        places = asyncio.Semaphore(clients)

        async def one(route: str, body: bytes) -> int:
            async with places:
                return (await request(port, route, body))[0]

        return Tally(await asyncio.gather(*(one(*pair) for pair in requests)))

    with Process.gcasun() as server:
        with memory_samples(server.process) as samples:
            statuses = asyncio.run(send(server.port, mixed * 50, 8))
        fifths = [round(float(np.median(part))) for part in np.array_split(samples, 5)]
        print(f"2,000 mixed requests: {dict(statuses)}, MB in each fifth of the run: {fifths}")
        with memory_samples(server.process) as samples:
            statuses = asyncio.run(
                send(server.port, [("/count", huge_bodies[n % 3]) for n in range(20)], 20)
            )
        print(f"20 uploads of 100 MP at once: {dict(statuses)}, {max(samples):.0f} MB at the peak")


def main() -> None:
    sections = {"balanced": balanced, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=sections, action="append")
    gc.disable()  # the client's own pauses would count as the server's
    for name in parser.parse_args().only or sections:
        sections[name]()


if __name__ == "__main__":
    main()
