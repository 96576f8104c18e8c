"""Gathers windows from concurrent requests into batches for one engine."""

import itertools
import logging
import threading
import time
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gcasun.engines.engine import Densities, Engine, Windows
from gcasun_service.metrics import Metrics
from gcasun_service.problems import ServiceError
from gcasun_service.ticket import POLL_S, Ticket

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Job:
    """The windows of one pass over one image."""

    windows: Windows
    ticket: Ticket
    taken: int = 0
    densities: list[NDArray[np.float32]] = field(default_factory=list)
    model_s: float = 0.0
    error: ServiceError | None = None
    done: threading.Event = field(default_factory=threading.Event)

    @property
    def left(self) -> int:
        return 0 if self.error or self.ticket.lapsed else len(self.windows) - self.taken


class Batcher:
    """A batch is whatever queued while the last one ran, so a lone request never waits.

    Places in a batch go in turn to the oldest request and to the one with the fewest windows left.
    So a huge image cannot starve small ones, and under overload old work still gets finished.
    """

    def __init__(self, engine: Engine, max_batch: int, timeout_s: float, metrics: Metrics) -> None:
        self._engine = engine
        self._max_batch = max_batch
        self._timeout_s = timeout_s
        self._metrics = metrics
        self._jobs: list[Job] = []
        self._changed = threading.Condition()
        self._turns = itertools.cycle([lambda job: job.ticket.issued, lambda job: job.left])
        self._busy_since: float | None = None
        self._fault: str | None = None
        metrics.queued_windows.set_function(lambda: sum(job.left for job in self._jobs))
        threading.Thread(target=self._serve, name="batcher", daemon=True).start()

    @property
    def fault(self) -> str | None:
        """Why the engine will not work again, if it will not."""
        since = self._busy_since
        if since is not None and time.monotonic() - since > self._timeout_s:
            self._fault = self._fault or f"A batch has run for more than {self._timeout_s:g} s."
        return self._fault

    def run(self, job: Job) -> Densities:
        """Blocks until the job's windows have been through the engine."""
        with self._changed:
            self._jobs = [*self._jobs, job]
            self._changed.notify()
        while not job.done.wait(POLL_S):
            job.ticket.check()
            if self.fault:
                raise ServiceError(503, "engine_down", "The engine has failed. Try again shortly.")
        if job.error:
            raise job.error
        return np.stack(job.densities)

    def _serve(self) -> None:
        try:
            while True:
                batch = self._next_batch()
                self._busy_since = time.monotonic()
                self._run(batch)
                self._busy_since = None
                del batch  # or the last image would stay in memory
        except Exception as error:
            # After a CUDA error every later call fails too, and only a new process recovers.
            _log.exception("The engine failed")
            self._fault = f"The engine failed with {type(error).__name__}."

    def _next_batch(self) -> list[tuple[Job, int]]:
        batch: list[tuple[Job, int]] = []
        with self._changed:
            while True:
                self._jobs = [job for job in self._jobs if job.left]
                if len(batch) == self._max_batch or (batch and not self._jobs):
                    return batch
                if not self._jobs:
                    self._changed.wait()
                    continue
                job = min(self._jobs, key=next(self._turns))
                batch.append((job, job.taken))
                job.taken += 1

    def _run(self, batch: list[tuple[Job, int]]) -> None:
        began = time.monotonic()
        try:
            densities = self._engine(np.stack([job.windows[index] for job, index in batch]))
        except MemoryError:
            densities = None  # the retry comes after this block, which holds the failed tensors
        if densities is None:
            self._retry(batch)
            return
        self._metrics.batch_windows.observe(len(batch))
        for job in {job for job, _ in batch}:
            job.model_s += time.monotonic() - began
        for (job, _), density in zip(batch, densities, strict=True):
            job.densities.append(density)
            if len(job.densities) == len(job.windows):
                job.done.set()

    def _retry(self, batch: list[tuple[Job, int]]) -> None:
        if len(batch) > 1:
            self._run(batch[: len(batch) // 2])
            self._run(batch[len(batch) // 2 :])
        else:
            job = batch[0][0]
            job.error = ServiceError(
                503, "out_of_memory", "The device is out of memory. Try again."
            )
            job.done.set()
