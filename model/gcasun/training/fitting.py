"""Drives a run to its end: progress, logs, saving, validation and Ctrl-C."""

import math
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from torch import distributed
from torch.utils.tensorboard import SummaryWriter

from gcasun.counting.pipeline import Pipeline
from gcasun.engines.devices import resolve_device
from gcasun.engines.torch_engine import TorchEngine
from gcasun.errors import DataError
from gcasun.evaluation import calibration
from gcasun.evaluation.predictions import predict
from gcasun.evaluation.scores import Scores
from gcasun.labels.labelled import Labelled
from gcasun.training.data import TrainingData
from gcasun.training.objective import Terms
from gcasun.training.run import Run

_console = Console(stderr=True, markup=False, highlight=False)
_READ_EVERY_S = 3  # reading a loss waits for the GPU, which then has no work queued


@dataclass(frozen=True)
class Saving:
    out: Path
    every_s: float
    validation: Sequence[Labelled] = ()
    """With these, `out` is written only when the weights are the best so far."""
    resumable: bool = True
    """Whether the run's state and its TensorBoard log are kept beside `out`."""
    by_mistakes: bool = False
    """Whether the best have the fewest mistakes. The MAE of a few images is mostly luck."""


def validate(
    run: Run, images: Sequence[Labelled], *, by_mistakes: bool = False
) -> tuple[Scores, bool]:
    """The scores of the weights that would be saved now, and whether they are the best so far.

    The best are calibrated on the same images, if there are enough.
    """
    engine = TorchEngine(run.learner.average, run.start.network, str(run.learner.device))
    predictions = predict(Pipeline(engine, run.start, ""), images)
    scores = Scores.of(predictions)
    position = run.learner.position
    now, least = (
        (scores.mistakes, position.best_mistakes)
        if by_mistakes
        else (scores.mae, position.best_mae)
    )
    if best := least is None or now < least:
        position.best_mae, position.best_mistakes = scores.mae, scores.mistakes
        if len(images) >= calibration.FEWEST_PHOTOS:
            run.calibration = calibration.fit(predictions)
    return scores, best


def fit(run: Run, data: TrainingData, saving: Saving) -> bool:
    """Returns whether the run came to its end, and was not interrupted."""
    position = run.learner.position
    first_rank = not distributed.is_initialized() or distributed.get_rank() == 0
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with ExitStack() as stack:
        interrupted = stack.enter_context(_interruptible())
        bar = stack.enter_context(Progress(*columns, console=_console, disable=not first_rank))
        task = bar.add_task("Training", total=1)
        log = None
        if first_rank and saving.resumable:
            log = stack.enter_context(
                SummaryWriter(f"{saving.out}.logs", purge_step=position.steps + 1)
            )
        save_at, read_at, loss = time.monotonic() + saving.every_s, 0.0, 0.0
        unread: list[Terms] = []
        for terms in run.steps(data):
            unread.append(terms)
            last = interrupted.is_set() or run.progress >= 1
            due = first_rank and (last or time.monotonic() > save_at)
            if due or time.monotonic() > read_at:
                loss = _read_losses(unread, position.steps, log)
                unread, read_at = [], time.monotonic() + _READ_EVERY_S
                description = f"Step {position.steps}, loss {loss:.3f}"
                bar.update(task, completed=run.progress, description=description)
            if due:
                _save(run, saving, log, loss)
                save_at = time.monotonic() + saving.every_s
            if last:
                break
    return run.progress >= 1


def _read_losses(steps: list[Terms], step: int, log: SummaryWriter | None) -> float:
    """The mean loss of some steps."""
    means = {name: torch.stack([one[name] for one in steps]).mean().item() for name in steps[0]}
    if not math.isfinite(loss := sum(means.values())):
        raise DataError(f"Training diverged by step {step}. Lower the rate.")
    if log:
        for name, mean in {"loss": loss, **{f"loss/{n}": m for n, m in means.items()}}.items():
            log.add_scalar(name, mean, step)
    return loss


def _save(run: Run, saving: Saving, log: SummaryWriter | None, loss: float) -> None:
    position = run.learner.position
    line, best = f"Step {position.steps}: loss {loss:.3f}", True
    if saving.validation:
        scores, best = validate(run, saving.validation, by_mistakes=saving.by_mistakes)
        line += f", validation MAE {scores.mae:.2f}, mistakes {scores.mistakes:.2f}"
        if log:
            log.add_scalar("validation/mae", scores.mae, position.steps)
    if best:
        run.save_weights(saving.out)
    if saving.resumable:
        run.save_state(saving.out)
    _console.print(line + (", saved" if best else ""))


@contextmanager
def _interruptible() -> Iterator[threading.Event]:
    """Turns Ctrl-C and SIGTERM into an event, so that a run stops between steps."""
    event = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: event.set()) for number in numbers]
    try:
        yield event
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


@contextmanager
def training_device(name: str) -> Iterator[torch.device]:
    """Under torchrun, joins the other processes and gives each its own GPU."""
    device = torch.device(resolve_device(name))
    if "LOCAL_RANK" not in os.environ:
        yield device
        return
    if device.type == "cuda":
        device = torch.device(resolve_device(f"cuda:{os.environ['LOCAL_RANK']}"))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()
