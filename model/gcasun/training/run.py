"""A training run: its batches, its clock and its files."""

import io
import pickle
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import distributed

from gcasun.atomic import write_atomically
from gcasun.checkpoints.format import Checkpoint, save_checkpoint
from gcasun.checkpoints.metadata import Calibration, Metadata, TrainingRun
from gcasun.errors import DataError
from gcasun.network.builder import build_network
from gcasun.training.batches import batches
from gcasun.training.data import TrainingData
from gcasun.training.learner import Learner
from gcasun.training.objective import Terms
from gcasun.training.recipe import Phase, Recipe
from gcasun.training.samples import Sample, Samples
from gcasun.training.start import starting_point


class Run:
    """Lasts the recipe's steps or, if given, `minutes`. The schedule is stretched to fit."""

    def __init__(
        self, learner: Learner, recipe: Recipe, start: Metadata, minutes: float | None
    ) -> None:
        self.learner = learner
        self.recipe = recipe
        self.minutes = minutes
        self.start = start
        self.calibration: Calibration | None = None
        """For the weights that are saved next. The starting one is of other weights."""
        self._data_names: tuple[str, ...] = ()

    @classmethod
    def begin(
        cls, recipe: Recipe, weights: Checkpoint | None, device: torch.device, minutes: float | None
    ) -> Run:
        torch.manual_seed(recipe.seed)
        network, start = starting_point(recipe, weights)
        if start.network.signed_density:
            recipe = recipe.model_copy(update={"loss": "squared"})
        return cls(Learner(network, recipe, device), recipe, start, minutes)

    @classmethod
    def resume(cls, out: Path, device: torch.device, minutes: float | None) -> Run:
        """The run that was writing `out`. `minutes` replaces its budget, time spent included."""
        try:
            state = torch.load(state_path(out), "cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise DataError(f"Cannot resume from {state_path(out)}: {error}") from None
        recipe = Recipe.model_validate_json(state["recipe"])
        start = Metadata.model_validate_json(state["start"])
        learner = Learner(build_network(start.network), recipe, device)
        try:
            learner.load_state_dict(state["learner"])
        except ValueError:
            raise DataError(
                f"{state_path(out)} is from a version that trained other weights. "
                f"Begin a new run with --weights {out}."
            ) from None
        return cls(learner, recipe, start, minutes or state["minutes"])

    @property
    def progress(self) -> float:
        position = self.learner.position
        if self.minutes:
            return position.seconds / (60 * self.minutes)
        return position.steps / self.recipe.steps

    def steps(self, data: TrainingData) -> Iterator[Terms]:
        """Train to the end, giving each step's loss. The clock runs on while the caller works."""
        self._data_names = data.names
        position = self.learner.position
        began = time.monotonic() - position.seconds
        compiling = self.recipe.compiled
        while self.progress < 1:
            phase = self.recipe.phase_at(self.progress)
            for batch in self._batches(data, phase):
                loss = self.learner.step(batch, self.progress)
                if compiling:  # or the warm-up would be over after one step
                    began, compiling = time.monotonic() - position.seconds, False
                position.images += phase.batch
                position.seconds = _as_on_first_rank(time.monotonic() - began)
                yield loss
                if self.progress >= 1 or self.recipe.phase_at(self.progress) is not phase:
                    break

    def save_weights(self, out: Path) -> None:
        position = self.learner.position
        record = TrainingRun(
            recipe=self.recipe.model_dump(mode="json"),
            data=self._data_names,
            steps=position.steps,
            images=position.images,
            minutes=round(position.seconds / 60, 1),
        )
        changed: dict[str, object] = {"training": (*self.start.training, record)}
        if position.steps:
            changed["calibration"] = self.calibration
        save_checkpoint(out, self.learner.average, self.start.model_copy(update=changed))

    def save_state(self, out: Path) -> None:
        state = {
            "recipe": self.recipe.model_dump_json(),
            "start": self.start.model_dump_json(),
            "minutes": self.minutes,
            "learner": self.learner.state_dict(),
        }
        buffer = io.BytesIO()
        torch.save(state, buffer)
        write_atomically(state_path(out), buffer.getbuffer())

    def _batches(self, data: TrainingData, phase: Phase) -> Iterator[Sample]:
        guided = self.start.network.guided
        views = 2 if guided else 1
        if phase.batch % views:
            raise DataError(f"These weights learn from pairs, and a batch of {phase.batch} is odd.")
        return batches(
            Samples(data, self.recipe, phase.crop_px, guided=guided),
            first=self.learner.position.images // views,
            size=phase.batch // views,
            echoes=self.recipe.echoes,
            device=self.learner.device,
        )


def state_path(out: Path) -> Path:
    return out.with_name(out.name + ".resume")


def _as_on_first_rank(seconds: float) -> float:
    """Processes that read their own clocks would change phase, or stop, at different steps."""
    shared = [seconds]
    if distributed.is_initialized():
        distributed.broadcast_object_list(shared)
    return shared[0]
