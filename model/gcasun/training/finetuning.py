"""Adapts a checkpoint to a few labelled photos, and measures whether that helped."""

import random
import time
from dataclasses import dataclass
from pathlib import Path

import torch

from gcasun.atomic import write_atomically
from gcasun.checkpoints.format import load_checkpoint
from gcasun.engines.devices import resolve_device
from gcasun.errors import DataError
from gcasun.labels.labelled import Labelled
from gcasun.labels.readers import LabelSet
from gcasun.training.data import TrainingData
from gcasun.training.fitting import Saving, fit, validate
from gcasun.training.recipe import Recipe
from gcasun.training.run import Run

_MOST_HELD_OUT = 40
_CHECKS = 5


@dataclass(frozen=True)
class Outcome:
    mae: tuple[float, float]
    mistakes: tuple[float, float]
    """Both are of the held-out images, before and after."""
    finished: bool
    calibrated: bool


def hold_out(labels: LabelSet) -> tuple[list[Labelled], list[Labelled]]:
    """The images to learn from, and the data's own validation split or a fifth of the images."""
    images = labels.for_training()
    if "val" in labels.splits:
        return images, labels.split("val")
    if len(images) < 2:
        raise DataError(f"{labels.source} has one labelled image. Fine-tuning needs two or more.")
    # One from the middle of each band of counts, so that the extremes are learnt from.
    random.Random(0).shuffle(images)
    images.sort(key=lambda one: one.count)
    bands = min(max(1, round(len(images) / 5)), _MOST_HELD_OUT)
    chosen = {int((band + 0.5) * len(images) / bands) for band in range(bands)}
    kept = [one for index, one in enumerate(images) if index not in chosen]
    return kept, [images[index] for index in sorted(chosen)]


def finetune(
    images: list[Labelled],
    held_out: list[Labelled],
    weights: Path,
    out: Path,
    recipe: Recipe,
    device: str,
    deadline: float,
) -> Outcome:
    """Ends by `deadline`, a `time.monotonic`. `out` holds the best weights from the start."""
    data = TrainingData.of(images, recipe.sets)
    run = Run.begin(recipe, load_checkpoint(weights), torch.device(resolve_device(device)), None)
    began = time.monotonic()
    before, _ = validate(run, held_out)
    check_s = time.monotonic() - began
    write_atomically(out, weights.read_bytes())
    training_s = max(deadline - time.monotonic() - check_s - 3, 1)  # the last check and save
    run.minutes = training_s / 60
    every_s = max(training_s / _CHECKS, 8 * check_s)
    finished = fit(run, data, Saving(out, every_s, held_out, resumable=False, by_mistakes=True))
    kept = run.learner.position
    assert kept.best_mae is not None and kept.best_mistakes is not None  # noqa: PT018
    return Outcome(
        (before.mae, kept.best_mae),
        (before.mistakes, kept.best_mistakes),
        finished,
        run.calibration is not None,
    )
