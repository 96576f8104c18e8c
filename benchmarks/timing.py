"""Times calls under a number of clients."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import numpy as np
import psutil

from benchmarks.inputs import input_file
from benchmarks.processes import Process, memory_samples, multipart, request
from gcasun.engines.engine import Engine, Task

BATCH_FILES = 2


@dataclass(frozen=True)
class Timing:
    p50_ms: float
    p99_ms: float
    images_per_s: float
    peak_mb: float
    calls: int

    def __str__(self) -> str:
        latency = f"{self.p50_ms:.0f} | {self.p99_ms:.0f}"
        return f"{self.calls} | {latency} | {self.images_per_s:.1f} | {self.peak_mb:.0f}"


def measure(
    call: Callable[[], Awaitable[object]],
    clients: int,
    seconds: float,
    process: psutil.Process,
    images: int = 1,
) -> Timing:
    """Each client calls again as soon as it is answered, until the time is up."""
    latencies = []

    async def client() -> None:
        while (sent := time.monotonic()) < began + seconds:
            await call()
            latencies.append(1000 * (time.monotonic() - sent))

    async def together() -> None:
        await asyncio.gather(*(client() for _ in range(clients)))

    with memory_samples(process) as memory:
        began = time.monotonic()
        asyncio.run(together())
        rate = images * len(latencies) / (time.monotonic() - began)
    return Timing(*np.percentile(latencies, [50, 99]), rate, max(memory), len(latencies))


def over_http(
    servers: Sequence[Process], route: str, name: str, clients: int, seconds: float
) -> Timing:
    """Requests go to the servers in turn. The memory is the first one's."""
    ports = itertools.cycle(server.port for server in servers)
    files = BATCH_FILES if route == "/count/batch" else 1
    body = multipart("file" if files == 1 else "files", [input_file(name)] * files)

    async def call() -> None:
        status, answer = await request(next(ports), route, body)
        if status != 200:
            raise RuntimeError(f"{route} answered {status}: {answer[:200]!r}")

    return measure(call, clients, seconds, servers[0].process, files)


def of_engine(engine: Engine, batch: int, seconds: float, *, prior: bool = True) -> Timing:
    """From host memory to host memory. The rate is in windows."""
    windows = np.random.default_rng(0).integers(0, 256, (batch, 384, 384, 3), np.uint8)
    tasks = [Task(window, prior) for window in windows]
    engine(tasks)

    async def call() -> None:
        engine(tasks)

    return measure(call, 1, seconds, psutil.Process(), batch)
