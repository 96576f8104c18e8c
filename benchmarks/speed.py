"""Times every interface on every input, and the peer, in one run. Prints Markdown tables.

python -m benchmarks.speed [--only SECTION] [--seconds S]
"""

import argparse
import asyncio
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.inputs import INPUTS, input_file, random_authors
from benchmarks.processes import (
    BIN,
    Process,
    memory_samples,
    multipart,
    request,
    resident_mb,
)
from benchmarks.timing import BATCH_FILES, measure, of_engine, over_http
from gcasun import Counter
from gcasun.checkpoints.format import load_checkpoint
from gcasun.engines.devices import usable_cores
from gcasun.engines.torch_engine import TorchEngine
from gcasun.network.presets import PRESETS

_CLIENTS = (1, 16)
_HEADLINE_INPUTS = ("VGA JPEG", "12 MP JPEG")
_STAGES = ("decode", "queue", "model", "encode")


def stage_seconds(server: Process) -> np.ndarray:
    families = text_string_to_metric_families(
        asyncio.run(request(server.port, "/metrics"))[1].decode()
    )
    sums = {
        s.labels["stage"]: s.value
        for f in families
        for s in f.samples
        if s.name == "gcasun_stage_seconds_sum"
    }
    return np.array([sums.get(stage, 0) for stage in _STAGES])


def heading(*columns: str) -> None:
    columns = (*columns, "Clients", "Calls", "p50 ms", "p99 ms", "Images/s", "Peak MB")
    print(f"\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")


def routes(seconds: float) -> None:
    with Process.gcasun("--deadline-s", 110) as server:
        heading("Route", "Input", "Decode, queue, model, encode ms")
        for route in ("/count", "/count/batch", "/count/overlay"):
            for name in INPUTS:
                for clients in _CLIENTS:
                    before = stage_seconds(server)
                    timing = over_http([server], route, name, clients, seconds / 4)
                    images = timing.calls * (BATCH_FILES if route == "/count/batch" else 1)
                    stages = ", ".join(
                        f"{1000 * s / images:.0f}" for s in stage_seconds(server) - before
                    )
                    print(f"| {route} | {name} | {stages} | {clients} | {timing} |", flush=True)


def python(seconds: float) -> None:
    counter = Counter.load()
    heading("Python", "Count", "Zoom")
    with ThreadPoolExecutor(max(_CLIENTS)) as threads:
        for name in INPUTS:
            result = counter.count(file := input_file(name))
            for clients in _CLIENTS:
                timing = measure(
                    lambda file=file: asyncio.wrap_future(threads.submit(counter.count, file)),
                    clients,
                    seconds / 4,
                    psutil.Process(),
                )
                print(
                    f"| {name} | {result.count} | {result.zoom:.1f} | {clients} | {timing} |",
                    flush=True,
                )


def marks(seconds: float) -> None:
    counter = Counter.load()
    heading("Python, asked for", "Input", "Count")
    for name in (*_HEADLINE_INPUTS, "dense"):
        plain = counter.count(file := input_file(name))
        clicks = plain.points[:5].tolist()
        for label, options in {
            "nothing": {},
            "kinds": {"include": ["kinds"]},
            "one box": {"examples": plain.boxes[:1].tolist()},
            "five named clicks": {"examples": {str(n): [one] for n, one in enumerate(clicks)}},
        }.items():
            call = partial(counter.count, file, **options)
            timing = measure(partial(asyncio.to_thread, call), 1, seconds / 4, psutil.Process())
            print(f"| {label} | {name} | {call().count} | 1 | {timing} |", flush=True)


def command(seconds: float) -> None:
    print("\n| Command | Files | Seconds | Peak MB |\n| --- | --- | --- | --- |")
    for name, files in [*((name, 1) for name in INPUTS), ("VGA JPEG", 100), ("12 MP JPEG", 50)]:
        with tempfile.TemporaryDirectory() as folder:
            for number in range(files):
                Path(folder, f"{number}.jpg").write_bytes(input_file(name))
            began = time.monotonic()
            process = psutil.Popen([BIN / "gcasun", "count", folder], stdout=subprocess.DEVNULL)
            with memory_samples(process) as memory:
                if process.wait():
                    raise RuntimeError("gcasun count failed.")
            print(
                f"| {name} | {files} | {time.monotonic() - began:.1f} | {max(memory):.0f} |",
                flush=True,
            )


def peer(seconds: float) -> None:
    servers = {
        "gcasun": Process.gcasun(),
        "gcasun, float32": Process.gcasun("--precision", "float32"),
    }
    for workers in sorted({1, usable_cores()}):
        servers[f"LitServe, workers: {workers}"] = Process.peer(workers)
    heading("Server", "Ready s", "Idle MB", "Input", "Estimate")
    for label, server in servers.items():
        with server:
            idle = f"{server.start_s:.1f} | {resident_mb(server.process):.0f}"
            for name in _HEADLINE_INPUTS:
                over_http([server], "/count", name, 4, 0.1)  # so that every worker is warm
                answer = asyncio.run(
                    request(server.port, "/count", multipart("file", [input_file(name)]))
                )
                estimate = json.loads(answer[1])["estimate"]
                for clients in _CLIENTS:
                    timing = over_http([server], "/count", name, clients, seconds)
                    print(
                        f"| {label} | {idle} | {name} | {estimate:.1f} | {clients} | {timing} |",
                        flush=True,
                    )


def extremes(seconds: float) -> None:
    """The easiest and the hardest photo over HTTP, beside the authors' network."""
    heading("What")
    with Process.gcasun("--deadline-s", 110) as server:  # to show by how much the default is missed
        for name, clients in (("12 MP JPEG", 1), ("dense", 1), ("dense", 4)):
            timing = over_http([server], "/count", name, clients, seconds)
            print(f"| /count, {name} | {clients} | {timing} |", flush=True)
    with random_authors() as path:
        fast = Counter.load(path).engine
        eager = TorchEngine(
            load_checkpoint(path).network, PRESETS["authors"], fast.device, "float32"
        )
    for label, engine in (("eager float32", eager), ("gcasun's engine", fast)):
        timing = of_engine(engine, 1, seconds)
        print(f"| One window of authors, {label} | 1 | {timing} |", flush=True)


def main() -> None:
    sections = {one.__name__: one for one in (peer, routes, command, python, marks, extremes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=sections, action="append")
    parser.add_argument("--seconds", type=float, default=4, help="for a row that makes a ratio")
    arguments = parser.parse_args()
    with Process.gcasun() as first:  # fills the cache, so that later starts are second starts
        print(asyncio.run(request(first.port, "/model"))[1].decode(), f"on {usable_cores()} cores")
    for name in arguments.only or sections:
        sections[name](arguments.seconds)


if __name__ == "__main__":
    main()
