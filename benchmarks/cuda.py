"""Measures a GPU against the goals set for it, and prints one table.

python -m benchmarks.cuda [--photos DATA] [--replicas N] [--only SECTION] [--device D]
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import joblib
import numpy as np
import torch

from benchmarks.inputs import coins_on_cloth, random_authors
from benchmarks.processes import Process
from benchmarks.timing import Timing, of_engine, over_http
from gcasun import Counter
from gcasun.checkpoints.format import load_checkpoint
from gcasun.engines.devices import resolve_device
from gcasun.engines.torch_engine import TorchEngine
from gcasun.labels.readers import read_labels
from gcasun.network.presets import PRESETS

_CLIENTS = (1, 32, 64, 128)
Rows = Iterator[tuple[str, str, str]]
"""What was measured, the figure, and the goal on an H100."""


def bundled(asked: argparse.Namespace) -> Rows:
    half = Counter.load(device=asked.device, compiled=True)
    batch = 4 * half.engine.best_batch
    for name, prior in (("without the prior", False), ("with the prior", True)):
        many, one = (of_engine(half.engine, n, asked.seconds, prior=prior) for n in (batch, 1))
        yield f"{name}, {batch} windows a call", f"{many.images_per_s:.0f} windows/s", "4,000"
        yield f"{name}, one window", f"{one.p50_ms:.2f} ms", "2"

    labelled = read_labels(asked.photos).images if asked.photos else []
    photos = [one.path for one in labelled] or [
        coins_on_cloth((640, 480), count, 30) for count in range(10, 160, 15)
    ]
    counts, exact = (
        np.array([counter.count(photo).estimate for photo in photos])
        for counter in (half, Counter.load(device=asked.device, precision="float32"))
    )
    moved = np.median(np.abs(counts - exact) / np.maximum(exact, 1))
    yield f"{half.engine.precision} from float32, {len(photos)} photos", f"{moved:.2%}", "0.5 %"


def authors(asked: argparse.Namespace) -> Rows:
    half = "bfloat16" if asked.device == "cpu" else "float16"
    with random_authors() as path:
        fast = Counter.load(path, device=asked.device, precision=half, compiled=True).engine
        eager = TorchEngine(
            load_checkpoint(path).network, PRESETS["authors"], fast.device, "float32"
        )
    theirs = of_engine(eager, 1, asked.seconds).images_per_s
    ours = of_engine(fast, fast.best_batch, asked.seconds).images_per_s
    yield f"authors in {half}, batched", f"{ours:.1f} windows/s", ""
    yield "over eager float32, one by one", f"{ours / theirs:.1f}x", "10"


def http(asked: argparse.Namespace) -> Rows:
    def under_load(servers: list[Process]) -> dict[int, Timing]:
        with ExitStack() as stack, ThreadPoolExecutor(len(servers)) as threads:
            list(threads.map(stack.enter_context, servers))  # each start is slow, so all at once
            over_http(servers, "/count", "VGA JPEG", max(_CLIENTS), 1)
            return {n: over_http(servers, "/count", "VGA JPEG", n, asked.seconds) for n in _CLIENTS}

    settings = "--device", asked.device, "--threads", 1
    rates = []
    for name, servers in (
        (f"{asked.replicas} replicas", [Process.gcasun(*settings) for _ in range(asked.replicas)]),
        (f"LitServe, {asked.replicas} workers", [Process.peer(asked.replicas)]),
    ):
        timings = under_load(servers)
        rates.append(max(one.images_per_s for one in timings.values()))
        for clients, one in timings.items():
            measured = (
                f"{one.images_per_s:.0f} images/s, p50 {one.p50_ms:.0f}, p99 {one.p99_ms:.0f} ms"
            )
            yield f"VGA JPEG, {name}, {clients} clients", measured, "1,000; p99 100"
    yield "over LitServe, each at its best", f"{rates[0] / rates[1]:.1f}x", "2"


def main() -> None:
    sections = {one.__name__: one for one in (bundled, authors, http)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, help="labelled photos; else generated ones")
    parser.add_argument("--replicas", type=int, default=max(1, 5 * joblib.cpu_count() // 8))
    parser.add_argument("--only", choices=sections, action="append")
    parser.add_argument("--seconds", type=float, default=4, help="for each timing")
    parser.add_argument("--device", default="cuda", help="cpu rehearses the benchmark")
    asked = parser.parse_args()
    device = resolve_device(asked.device)
    name = torch.cuda.get_device_name(device) if device != "cpu" else "CPU"
    print(f"| {name}, {joblib.cpu_count()} cores, torch {torch.__version__} | Measured | Goal |")
    print("| --- | --- | --- |")
    for section in asked.only or sections:
        for row in sections[section](asked):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
