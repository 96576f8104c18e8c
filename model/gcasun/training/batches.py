"""Feeds a run: loader processes make samples, and echoes make up for those that are late."""

import itertools
import math
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterable, Iterator

import cv2
import joblib
import torch
from torch import distributed
from torch.utils.data import DataLoader

from gcasun.engines.devices import usable_cores
from gcasun.errors import DataError
from gcasun.training.echo import Echo
from gcasun.training.samples import Sample, Samples

_PARTS = 8  # of a batch that may be echoed; each comes from the loaders by itself


def batches(
    samples: Samples, first: int, size: int, echoes: int, device: torch.device
) -> Iterator[Sample]:
    """This process's share of batches of `size` samples, from sample number `first` on."""
    rank, ranks = 0, 1
    if distributed.is_initialized():
        rank, ranks = distributed.get_rank(), distributed.get_world_size()
    if size % ranks:
        raise DataError(f"A batch of {size} samples cannot be shared among {ranks} processes.")
    own = size // ranks
    parts = 1 if echoes == 1 else math.gcd(own, _PARTS)
    numbers = itertools.count(first + rank, ranks)
    on_gpu = device.type == "cuda"
    cores = joblib.cpu_count() - ranks if on_gpu else usable_cores() // 4
    loader = DataLoader(
        samples,
        batch_sampler=(list(itertools.islice(numbers, own // parts)) for _ in itertools.count()),
        num_workers=max(1, cores // ranks),
        worker_init_fn=_set_up_worker,
        # Forked workers share the photos. Python's default would send each a copy of them all.
        multiprocessing_context="fork" if sys.platform == "linux" else None,
        pin_memory=on_gpu,
        prefetch_factor=4,
        in_order=echoes == 1,
    )
    echo = Echo(own, device)
    if echoes == 1:
        return map(echo, loader)
    return itertools.starmap(echo, _as_ready(loader, math.ceil(parts / echoes), parts))


def _as_ready(parts: Iterable[Sample], least: int, most: int) -> Iterator[list[Sample]]:
    """Waits for `least` parts at a time, and takes more if the loaders have kept up."""
    ready: queue.Queue[Sample | Exception] = queue.Queue(2 * most)
    stopped, loading = threading.Event(), iter(parts)

    def fill() -> None:
        try:
            while not stopped.is_set():
                ready.put(next(loading))
        except Exception as error:
            ready.put(error)

    def take() -> Sample:
        if isinstance(part := ready.get(), Exception):
            raise part
        return part

    threading.Thread(target=fill, daemon=True).start()
    try:
        while True:
            yield [take() for _ in range(min(max(least, ready.qsize()), most))]
    finally:
        stopped.set()
        while not ready.empty():  # so that the thread is not left waiting for room
            ready.get()


def _set_up_worker(worker: int) -> None:
    # A signal to the run's process group is for the main process to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setpgrp()
    cv2.setNumThreads(0)
