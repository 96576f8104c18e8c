"""A training run: its batches, its clock and its files."""

import io
import itertools
import math
import pickle
import signal
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import joblib
import torch
from torch import Tensor, distributed
from torch.utils.data import DataLoader

from gcasun.atomic import write_atomically
from gcasun.checkpoints.format import Checkpoint, Metadata, TrainingRun, save_checkpoint
from gcasun.engines.devices import usable_cores
from gcasun.errors import DataError
from gcasun.network.builder import build_network
from gcasun.training.echo import Echo
from gcasun.training.learner import Learner
from gcasun.training.optimisation import load_pretrained_encoder
from gcasun.training.recipe import Phase, Recipe
from gcasun.training.samples import Samples, TrainingData


class Run:
    """Lasts the recipe's steps or, if given, `minutes`. The schedule is stretched to fit."""

    def __init__(
        self, learner: Learner, recipe: Recipe, start: Metadata, minutes: float | None
    ) -> None:
        self.learner = learner
        self.recipe = recipe
        self.minutes = minutes
        self.start = start
        self._data_names: tuple[str, ...] = ()

    @classmethod
    def begin(
        cls, recipe: Recipe, weights: Checkpoint | None, device: torch.device, minutes: float | None
    ) -> "Run":
        """From a checkpoint, whose network takes the place of the recipe's, or from ImageNet."""
        torch.manual_seed(recipe.seed)
        if weights:
            if weights.metadata.network.is_authors:  # its density is signed, which Poisson's is not
                recipe = recipe.model_copy(update={"loss": "squared"})
            return cls(Learner(weights.network, recipe, device), recipe, weights.metadata, minutes)
        network = build_network(recipe.network)
        if recipe.pretrained:
            load_pretrained_encoder(network, recipe.network)
        return cls(
            Learner(network, recipe, device), recipe, Metadata(network=recipe.network), minutes
        )

    @classmethod
    def resume(cls, out: Path, device: torch.device, minutes: float | None) -> "Run":
        """The run that was writing `out`. `minutes` replaces its budget, time spent included."""
        try:
            state = torch.load(state_path(out), "cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise DataError(f"Cannot resume from {state_path(out)}: {error}") from None
        recipe = Recipe.model_validate_json(state["recipe"])
        start = Metadata.model_validate_json(state["start"])
        learner = Learner(build_network(start.network), recipe, device)
        learner.load_state_dict(state["learner"])
        return cls(learner, recipe, start, minutes or state["minutes"])

    @property
    def progress(self) -> float:
        position = self.learner.position
        if self.minutes:
            return position.seconds / (60 * self.minutes)
        return position.steps / self.recipe.steps

    def steps(self, data: TrainingData) -> Iterator[float]:
        """Train to the end, giving each step's loss. The clock runs on while the caller works."""
        self._data_names = data.names
        position = self.learner.position
        began = time.monotonic() - position.seconds
        compiling = self.recipe.compiled
        while self.progress < 1:
            phase = self.recipe.phase_at(self.progress)
            for pixels, targets in self._batches(data, phase):
                loss = self.learner.step(pixels, targets, self.progress)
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
        metadata = self.start.model_copy(update={"training": (*self.start.training, record)})
        save_checkpoint(out, self.learner.average, metadata)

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

    def _batches(self, data: TrainingData, phase: Phase) -> Iterator[tuple[Tensor, Tensor]]:
        rank, ranks = 0, 1
        if distributed.is_initialized():
            rank, ranks = distributed.get_rank(), distributed.get_world_size()
        if phase.batch % ranks:
            raise DataError(f"A batch of {phase.batch} cannot be shared among {ranks} processes.")
        firsts = itertools.count(self.learner.position.images, phase.batch)
        fresh = math.ceil(phase.batch / ranks / self.recipe.echoes)
        on_gpu = self.learner.device.type == "cuda"
        cores = joblib.cpu_count() - ranks if on_gpu else usable_cores() // 4
        loader = DataLoader(
            Samples(data, self.recipe, phase.crop_px),
            batch_sampler=(
                list(range(first + rank, first + phase.batch, ranks)[:fresh]) for first in firsts
            ),
            num_workers=max(1, cores // ranks),
            worker_init_fn=_set_up_worker,
            pin_memory=on_gpu,
        )
        return itertools.starmap(Echo(phase.batch // ranks, self.learner.device), loader)


def state_path(out: Path) -> Path:
    return out.with_name(out.name + ".resume")


def _set_up_worker(worker: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process to act on
    cv2.setNumThreads(0)


def _as_on_first_rank(seconds: float) -> float:
    """Processes that read their own clocks would change phase, or stop, at different steps."""
    shared = [seconds]
    if distributed.is_initialized():
        distributed.broadcast_object_list(shared)
    return shared[0]
