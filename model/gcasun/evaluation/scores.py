"""Scores a pipeline on labelled images. It is the pipeline that users get, at its defaults."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.spatial import KDTree

from gcasun.counting.options import CountOptions
from gcasun.counting.pipeline import Pipeline
from gcasun.counting.points import spacings_px
from gcasun.errors import DataError, ImageError
from gcasun.imaging.photo import Photo
from gcasun.labels.labelled import Labelled

_COUNT_RANGES = {"0-9": 0, "10-29": 10, "30-99": 30, "100-299": 100, "300+": 300}


@dataclass(frozen=True)
class Prediction:
    labelled: Labelled
    estimate: float
    points: int
    matches: int | None
    """Labelled objects that got a point; None where only the count is known."""

    @property
    def error(self) -> float:
        return self.estimate - self.labelled.count

    @property
    def mistakes(self) -> float:
        """Missed objects plus false ones, which cancel out in `error`."""
        if self.matches is None:
            return abs(self.error)
        return max(self.points + self.labelled.count - 2 * self.matches, abs(self.error))


class Scores(BaseModel):
    images: int
    mean_count: float
    mae: float
    rmse: float
    median_relative_error: float
    """Relative to the true count, or to 1 for an empty image."""
    point_f1: float | None
    mistakes: float
    """Missed objects plus false ones, in the mean image. Without points, it is the MAE."""

    @classmethod
    def of(cls, predictions: Sequence[Prediction]) -> "Scores":
        errors = np.abs([one.error for one in predictions])
        counts = np.array([one.labelled.count for one in predictions])
        matches = [one.matches for one in predictions if one.matches is not None]
        marks = sum(
            one.points + one.labelled.count for one in predictions if one.matches is not None
        )
        return cls(
            images=len(predictions),
            mean_count=float(counts.mean()),
            mae=float(errors.mean()),
            rmse=float(np.sqrt((errors**2).mean())),
            median_relative_error=float(np.median(errors / np.maximum(counts, 1))),
            point_f1=2 * sum(matches) / marks if marks else None,
            mistakes=float(np.mean([one.mistakes for one in predictions])),
        )


class Evaluation(Scores):
    model: str
    mean_of_kind_medians: float
    """Each kind's median relative error, averaged, so that large kinds do not outweigh the rest."""
    by_kind: dict[str, Scores]
    by_count: dict[str, Scores]


def predict(pipeline: Pipeline, images: Iterable[Labelled]) -> list[Prediction]:
    predictions = []
    for one in images:
        try:
            result = pipeline.count(Photo(one.path), CountOptions())
        except ImageError as error:
            raise DataError(f"{one.path}: {error}") from None
        matches = None if one.points is None else count_matches(result.points, one.points)
        predictions.append(Prediction(one, result.estimate, result.count, matches))
    return predictions


def count_matches(found: NDArray[np.floating], true: NDArray[np.floating]) -> int:
    """True points with a found one within half the distance to their nearest neighbour.

    Those discs do not overlap, so no found point is matched twice.
    """
    return int((KDTree(found).query(true)[0] < spacings_px(true) / 2).sum())


def summarise(predictions: Sequence[Prediction], model: str) -> Evaluation:
    kinds, ranges = defaultdict(list), defaultdict(list)
    for one in sorted(predictions, key=lambda one: one.labelled.count):
        kinds[one.labelled.kind].append(one)
        reached = [name for name, least in _COUNT_RANGES.items() if one.labelled.count >= least]
        ranges[reached[-1]].append(one)
    by_kind = {kind: Scores.of(kinds[kind]) for kind in sorted(kinds)}
    return Evaluation(
        **Scores.of(predictions).model_dump(),
        model=model,
        mean_of_kind_medians=float(np.mean([s.median_relative_error for s in by_kind.values()])),
        by_kind=by_kind,
        by_count={name: Scores.of(group) for name, group in ranges.items()},
    )
