"""Runs the library's pipeline for requests: in threads, through the batcher, within the bounds."""

import asyncio
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from starlette.requests import Request

from gcasun import Counter, GcasunError, Result
from gcasun.engines.engine import Densities, Windows
from gcasun.imaging.photo import Photo
from gcasun.network.presets import WINDOW_PX
from gcasun_service.batcher import Batcher, Job
from gcasun_service.capacity import Budget
from gcasun_service.metrics import Metrics
from gcasun_service.problems import ServiceError, client_left
from gcasun_service.queries import OverlayQuery
from gcasun_service.settings import Settings
from gcasun_service.ticket import Ticket
from gcasun_service.uploads import Upload

T = TypeVar("T")
_FILES_AT_ONCE = 4  # of one request
_BYTES_PER_WINDOW = 1_200_000  # as resized, as an array, as cut, and its density
_BYTES_PER_OVERLAY_PIXEL = 20


class Worker:
    def __init__(self, counter: Counter, settings: Settings, metrics: Metrics) -> None:
        """Warms the engine up."""
        self.requests = Budget(settings.max_requests, "requests")
        self._memory = Budget(settings.max_decode_bytes, "large images")
        self._counter = counter
        self._deadline_s = settings.deadline_s
        self._metrics = metrics
        self._threads = ThreadPoolExecutor(settings.max_requests, "count")
        max_batch = settings.max_batch or counter.engine.best_batch
        self.batcher = Batcher(
            counter.pipeline.engine, max_batch, settings.engine_timeout_s, metrics
        )
        self._window_s = min(self._time_batch(size) for size in (1, max_batch, max_batch))
        metrics.inflight_requests.set_function(lambda: self.requests.used)

    async def count(
        self,
        request: Request,
        uploads: Sequence[Upload],
        options: OverlayQuery,
        encode: Callable[[Result], T],
    ) -> list[T | GcasunError]:
        """For each upload, its encoded result or what is wrong with it."""
        self.requests.take(1)
        ticket = Ticket(self._deadline_s)
        running = self._threads.submit(self._count_all, uploads, options, encode, ticket)
        # The place is free only when the thread is, which may be after a 504 has been sent.
        running.add_done_callback(lambda _: self.requests.give_back(1))
        return await _within(ticket, running, request)

    def _count_all(
        self,
        uploads: Sequence[Upload],
        options: OverlayQuery,
        encode: Callable[[Result], T],
        ticket: Ticket,
    ) -> list[T | GcasunError]:
        def count(item: tuple[Photo, int] | GcasunError) -> T | GcasunError:
            if isinstance(item, GcasunError):
                return item
            try:
                return self._count(*item, options, encode, ticket)
            except GcasunError as error:
                return _bare(error)

        opened = [self._open(upload, options) for upload in uploads]
        self._check_feasible(sum(item[1] for item in opened if isinstance(item, tuple)))
        if len(opened) == 1:
            return [count(opened[0])]
        with ThreadPoolExecutor(_FILES_AT_ONCE, "file") as threads:
            return list(threads.map(count, opened))

    def _open(self, upload: Upload, options: OverlayQuery) -> tuple[Photo, int] | GcasunError:
        """The photo, not yet decoded, and the number of windows in its first pass."""
        try:
            photo = Photo(upload.data, self._counter.limits, options.frame, options.channel)
            return photo, len(self._counter.pipeline.first_plan(photo, options).corners)
        except GcasunError as error:
            return _bare(error)

    def _count(
        self,
        photo: Photo,
        windows: int,
        options: OverlayQuery,
        encode: Callable[[Result], T],
        ticket: Ticket,
    ) -> T:
        seconds = {"queue": 0.0, "model": 0.0}

        def engine(windows: Windows) -> Densities:
            self._check_feasible(len(windows))
            job, began = Job(windows, ticket), time.monotonic()
            densities = self.batcher.run(job)
            seconds["model"] += job.model_s
            seconds["queue"] += time.monotonic() - began - job.model_s
            return densities

        asked = time.monotonic()
        needed_bytes = self._peak_bytes(photo, windows, options)
        with self._memory.waited_for(needed_bytes, ticket), closing(photo):
            ticket.check()
            seconds["queue"] = time.monotonic() - asked
            result = replace(self._counter.pipeline, engine=engine).count(photo, options)
            counted = time.monotonic()
            encoded = encode(result)
        seconds["decode"] = counted - asked - sum(seconds.values())
        seconds["encode"] = time.monotonic() - counted
        for stage, spent in seconds.items():
            self._metrics.stage_seconds.labels(stage).observe(spent)
        return encoded

    def _peak_bytes(self, photo: Photo, first_windows: int, options: OverlayQuery) -> int:
        """The decoder's, and then the closest zoom's or the overlay's."""
        pixels, pipeline = photo.width * photo.height, self._counter.pipeline
        closest = min(4 * pixels // pipeline.preprocessing.stride_px**2, pipeline.max_windows)
        counting = max(first_windows, closest) * _BYTES_PER_WINDOW
        drawing = min(pixels, options.size**2) * _BYTES_PER_OVERLAY_PIXEL
        return photo.peak_bytes((photo.width, photo.height)) + max(counting, drawing)

    def _check_feasible(self, windows: int) -> None:
        if windows * self._window_s > self._deadline_s:
            raise ServiceError(
                422,
                "too_much_work",
                f"The request needs {windows} windows, about {windows * self._window_s:.1f} s of "
                f"work, and the deadline is {self._deadline_s:g} s. Send fewer files, or fix a "
                "lower zoom.",
            )

    def _time_batch(self, size: int) -> float:
        """Seconds a window."""
        job = Job(np.zeros((size, WINDOW_PX, WINDOW_PX, 3), np.uint8), Ticket(float("inf")))
        self.batcher.run(job)
        return job.model_s / size


def _bare(error: GcasunError) -> GcasunError:
    """The error without its traceback and its cause, whose frames hold the image."""
    return type(error)(str(error))


async def _within(ticket: Ticket, running: Future[T], request: Request) -> T:
    """The thread's result, unless the deadline passes or the client leaves first."""
    work = asyncio.wrap_future(running)
    left = asyncio.ensure_future(request.receive())  # after the body, only a disconnect can come
    try:
        either: list[asyncio.Future[Any]] = [work, left]
        await asyncio.wait(either, timeout=ticket.deadline_s, return_when="FIRST_COMPLETED")
        if not work.done():
            raise client_left() if left.done() else ticket.too_late()
        return work.result()
    finally:
        ticket.abandoned = True
        left.cancel()
        work.cancel()
