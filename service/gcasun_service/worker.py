"""Runs the library's pipeline for orders: in threads, through the batcher, within the bounds."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from gcasun import Counter, GcasunError, ImageError, Result
from gcasun.counting.checks import box_to_count, check_marks, check_weights
from gcasun.counting.guide import Guide
from gcasun.counting.options import CountOptions
from gcasun.counting.pipeline import Pipeline
from gcasun.counting.windows import Plan
from gcasun.engines.engine import Reading, Task
from gcasun.imaging.photo import Box, Photo
from gcasun.network.presets import WINDOW_PX
from gcasun_service import memory
from gcasun_service.batcher import Batcher, Job
from gcasun_service.capacity import Budget
from gcasun_service.errors import DeadlineError, DeviceMemoryError, EngineDownError
from gcasun_service.metrics import Metrics
from gcasun_service.settings import Settings
from gcasun_service.ticket import Ticket

_FILES_AT_ONCE = 4  # of one order


@dataclass(frozen=True)
class Order[T]:
    """Images to count alike."""

    images: Sequence[bytes]
    like: bytes | None
    options: CountOptions
    encode: Callable[[Result], T]
    """Runs in the worker's thread, while the image is still decoded."""
    overlay_px: int
    """The long side of the picture that `encode` draws, or 0 if it draws none."""
    ticket: Ticket
    _finished: dict[int, T | Exception] = field(default_factory=dict, init=False)

    def finish(self, index: int, outcome: T | Exception) -> None:
        self._finished[index] = outcome

    def outcomes(self) -> list[T | Exception]:
        """For each image, its encoded result or its error. One not finished yet is too late."""
        return [
            self._finished[index] if index in self._finished else self.ticket.too_late()
            for index in range(len(self.images))
        ]


class Worker:
    def __init__(self, counter: Counter, settings: Settings, metrics: Metrics) -> None:
        """Warms the engine up."""
        self.requests = Budget(settings.max_requests, "requests")
        self._memory = Budget(settings.max_decode_bytes, "large images")
        self._counter = counter
        self._metrics = metrics
        self._threads = ThreadPoolExecutor(settings.max_requests, "count")
        self.batcher: Batcher[Task, Reading] = Batcher(
            counter.pipeline.engine,
            settings.max_batch or counter.engine.best_batch,
            settings.engine_timeout_s,
            metrics,
        )
        blank = Photo(np.zeros((WINDOW_PX, WINDOW_PX, 3), np.uint8))
        self._batched(Ticket(float("inf")), _Seconds()).count(blank, CountOptions(zoom=1))
        metrics.inflight_requests.set_function(lambda: self.requests.used)

    def submit[T](self, order: Order[T]) -> Future[None]:
        """The future raises only what fails every image: a bad `like`, or a dead engine."""
        guided = self._counter.metadata.network.guided
        check_weights(order.options, guided=guided, has_like=order.like is not None)
        self.requests.take(1)
        running = self._threads.submit(self._count_all, order)
        # The place is free only when the thread is, which may be after the deadline.
        running.add_done_callback(lambda _: self.requests.give_back(1))
        return running

    def _count_all[T](self, order: Order[T]) -> None:
        like, guide = (None, None) if order.like is None else self._study(order.like, order)

        def count(index: int) -> None:
            try:
                order.finish(index, self._count(order.images[index], like, guide, order))
            except EngineDownError:
                raise
            except (GcasunError, DeadlineError, DeviceMemoryError) as error:
                # A copy, without the traceback and the cause, whose frames hold the image.
                order.finish(index, type(error)(str(error)))
            except Exception as error:  # a fault of ours, whose traceback is for the log
                order.finish(index, error)

        if len(order.images) == 1:
            count(0)
        else:
            with ThreadPoolExecutor(_FILES_AT_ONCE, "file") as threads:
                list(threads.map(count, range(len(order.images))))

    def _study[T](self, data: bytes, order: Order[T]) -> tuple[Photo, Guide]:
        options, ticket = order.options, order.ticket
        try:
            like = Photo(data, self._counter.limits, channel=options.channel, check=ticket.check)
            check_marks(like, options, is_like=True)
            whole = 0, 0, like.width, like.height
            with self._working_on(like, whole, 0, ticket, _Seconds()) as pipeline:
                return like, pipeline.study(like, options)
        except ImageError as error:
            raise type(error)(f"The file in like cannot be used. {error}") from None

    def _count[T](self, data: bytes, like: Photo | None, guide: Guide | None, order: Order[T]) -> T:
        options, ticket, seconds = order.options, order.ticket, _Seconds()
        ticket.check()
        began = time.monotonic()
        photo = Photo(
            data, self._counter.limits, options.frame, options.channel, check=ticket.check
        )
        self._counter.pipeline.first_plan(photo, options, like)
        box = box_to_count(photo, options)
        with self._working_on(photo, box, order.overlay_px, ticket, seconds) as pipeline:
            result = pipeline.count(photo, options, guide)
            ticket.check()
            counted = time.monotonic()
            encoded = order.encode(result)
        self._metrics.observe_count(
            result,
            decode=counted - began - seconds.queue - seconds.model,
            queue=seconds.queue,
            model=seconds.model,
            encode=time.monotonic() - counted,
        )
        return encoded

    @contextmanager
    def _working_on(
        self, photo: Photo, box: Box, overlay_px: int, ticket: Ticket, seconds: _Seconds
    ) -> Iterator[Pipeline]:
        """The pipeline, which waits for memory before each look. Leaving frees the pixels."""

        def make_room(plan: Plan) -> None:
            began = time.monotonic()
            room.grow_to(memory.to_look(photo, plan, box, overlay_px))
            seconds.queue += time.monotonic() - began

        with memory.Room(self._memory, ticket, photo) as room, closing(photo):
            yield replace(self._batched(ticket, seconds), make_room=make_room)

    def _batched(self, ticket: Ticket, seconds: _Seconds) -> Pipeline:
        """The pipeline, with its windows sent through the batcher."""

        def engine(tasks: Sequence[Task]) -> list[Reading]:
            job: Job[Task, Reading] = Job(tasks, ticket)
            began = time.monotonic()
            readings = self.batcher.run(job)
            seconds.model += job.model_s
            seconds.queue += time.monotonic() - began - job.model_s
            return readings

        return replace(self._counter.pipeline, engine=engine)


@dataclass
class _Seconds:
    """That an image has spent so far."""

    queue: float = 0.0
    model: float = 0.0
