"""Gathers tasks, one for each window, from concurrent requests into batches for one engine."""

import itertools
import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from gcasun_service.errors import DeviceMemoryError, EngineDownError
from gcasun_service.metrics import Metrics
from gcasun_service.ticket import POLL_S, Ticket

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Job[Task, Reading]:
    """The tasks of one pass over one image."""

    tasks: Sequence[Task]
    ticket: Ticket
    taken: int = 0
    readings: list[Reading] = field(default_factory=list)
    model_s: float = 0.0
    out_of_memory: bool = False
    done: threading.Event = field(default_factory=threading.Event)

    @property
    def left(self) -> int:
        return len(self.tasks) - self.taken

    @property
    def wanted(self) -> bool:
        return bool(self.left) and not self.out_of_memory and not self.ticket.lapsed


class Batcher[Task, Reading]:
    """A batch is whatever queued while the last one ran, so a lone request never waits.

    Places in a batch go in turn to the oldest request and to the one with the fewest tasks left.
    So a huge image cannot starve small ones, and under overload old work still gets finished.
    """

    def __init__(
        self,
        engine: Callable[[list[Task]], Iterable[Reading]],
        max_batch: int,
        timeout_s: float,
        metrics: Metrics,
    ) -> None:
        """`engine` gives a reading for each task, or raises MemoryError if fewer might fit."""
        self._engine = engine
        self._max_batch = max_batch
        self._timeout_s = timeout_s
        self._metrics = metrics
        self._jobs: list[Job[Task, Reading]] = []
        self._changed = threading.Condition()
        self._turns = itertools.cycle([lambda job: job.ticket.issued, lambda job: job.left])
        self._busy_since: float | None = None
        self._fault: str | None = None
        metrics.queued_windows.set_function(lambda: sum(j.left for j in self._jobs if j.wanted))
        threading.Thread(target=self._serve, name="batcher", daemon=True).start()

    @property
    def fault(self) -> str | None:
        """Why the engine will not work again, if it will not."""
        since = self._busy_since
        if since is not None and time.monotonic() - since > self._timeout_s:
            self._fault = self._fault or f"A batch has run for more than {self._timeout_s:g} s."
        return self._fault

    def run(self, job: Job[Task, Reading]) -> list[Reading]:
        """Blocks until the job's tasks have been through the engine, or its ticket lapses."""
        if not job.left:
            return []
        with self._changed:
            self._jobs = [*self._jobs, job]
            self._changed.notify()
        while not job.done.wait(POLL_S):
            job.ticket.check()
            if self.fault:
                raise EngineDownError("The engine has failed. Try again shortly.")
        if job.out_of_memory:
            raise DeviceMemoryError("The device is out of memory. Try again.")
        return job.readings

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

    def _next_batch(self) -> list[tuple[Job[Task, Reading], Task]]:
        batch: list[tuple[Job[Task, Reading], Task]] = []
        with self._changed:
            self._changed.wait_for(self._drop_unwanted)
            while self._jobs and len(batch) < self._max_batch:
                job = min(self._jobs, key=next(self._turns))
                batch.append((job, job.tasks[job.taken]))
                job.taken += 1
                if not job.left:
                    self._jobs = [other for other in self._jobs if other is not job]
        return batch

    def _drop_unwanted(self) -> bool:
        """Whether any job remains."""
        self._jobs = [job for job in self._jobs if job.wanted]
        return bool(self._jobs)

    def _run(self, batch: list[tuple[Job[Task, Reading], Task]]) -> None:
        began = time.monotonic()
        try:
            readings = self._engine([task for _, task in batch])
        except MemoryError:
            readings = None  # the retry comes after this block, which holds the failed tensors
        if readings is None:
            self._retry(batch)
            return
        self._metrics.batch_windows.observe(len(batch))
        for job in {job for job, _ in batch}:
            job.model_s += time.monotonic() - began
        for (job, _), reading in zip(batch, readings, strict=True):
            job.readings.append(reading)
            if len(job.readings) == len(job.tasks):
                job.done.set()

    def _retry(self, batch: list[tuple[Job[Task, Reading], Task]]) -> None:
        if len(batch) > 1:
            self._run(batch[: len(batch) // 2])
            self._run(batch[len(batch) // 2 :])
        else:
            [(job, _)] = batch
            job.out_of_memory = True
            job.done.set()
