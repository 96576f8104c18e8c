"""Counts labelled images as users would have them counted, and sets each count by its labels."""

import random
from collections import Counter as Tally
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gcasun.counting.options import CountOptions
from gcasun.counting.pipeline import Pipeline
from gcasun.counting.result import Result
from gcasun.counting.shapes import MAX_KINDS, MAX_MARKS
from gcasun.errors import DataError, ImageError
from gcasun.evaluation import matching
from gcasun.imaging.photo import Photo
from gcasun.labels.labelled import Labelled


@dataclass(frozen=True)
class Prediction:
    labelled: Labelled
    options: CountOptions
    estimate: float
    points: int
    matches: int | None
    """Labelled objects that got a point; None where only the count is known."""
    signs: Mapping[str, float]
    lost: bool
    """These two are what a calibration goes by."""
    boxes: NDArray[np.float64] | None = None
    """For each box that was found, its score and whether it fits a label, where both have boxes."""
    kind_errors: int | None = None
    """The sum of the absolute errors of the kinds' counts, where kinds were asked for."""

    @property
    def error(self) -> float:
        return self.estimate - self.labelled.count

    @property
    def badly_wrong(self) -> bool:
        return abs(self.points - self.labelled.count) > max(2, 0.25 * self.labelled.count)

    @property
    def mistakes(self) -> float:
        """Missed objects plus false ones, which cancel out in `error`."""
        if self.matches is None:
            return abs(self.error)
        return max(self.points + self.labelled.count - 2 * self.matches, abs(self.error))


def predict(
    pipeline: Pipeline, images: Iterable[Labelled], examples: int = 0, *, clicks: bool = False
) -> list[Prediction]:
    """With so many `examples` of each class, as boxes where the labels have any or as `clicks`."""
    predictions = []
    for one in images:
        asked: dict[str, Any] = {"examples": drawn_examples(one, examples, clicks=clicks)}
        if one.classes and not examples and pipeline.metadata.network.guided:
            asked["include"] = ["kinds"]
        options = CountOptions.parse(asked)
        try:
            photo = Photo(one.path)
            tally = pipeline.tally(photo, options)
            result = pipeline.conclude(photo, options, tally)
        except ImageError as error:
            raise DataError(f"{one.path}: {error}") from None
        predictions.append(_compared(one, options, result, tally.signs, lost=tally.lost))
    return predictions


def drawn_examples(one: Labelled, count: int, *, clicks: bool) -> Any:
    """The same for an image at every call. Classes give named examples, the commonest first."""
    if not count or not one.count:
        return None
    if one.points is None:
        raise DataError(f"{one.path} has a count but no points, so no example can be drawn.")
    if one.example_boxes is not None and not clicks:
        return one.example_boxes[:count].tolist()
    marks = one.points.tolist()
    if one.boxes is not None and not clicks:
        # A box under a pixel, as a slip of the mouse leaves in labels, is no valid mark.
        for index in np.flatnonzero((one.boxes[:, 2:] - one.boxes[:, :2] >= 1).all(1)):
            marks[index] = one.boxes[index].tolist()
    order = random.Random(one.path.name).sample(range(one.count), one.count)
    if not one.classes:
        return [marks[index] for index in order[: min(count, MAX_MARKS)]]
    names = [name for name, _ in Tally(one.classes).most_common(MAX_KINDS)]
    each = min(count, MAX_MARKS // len(names))
    return {name: [marks[i] for i in order if one.classes[i] == name][:each] for name in names}


def _compared(
    one: Labelled, options: CountOptions, result: Result, signs: Mapping[str, float], *, lost: bool
) -> Prediction:
    matches = boxes = kind_errors = None
    if one.points is not None:
        reach_px = matching.lone_reach_px(one.boxes, result.width, result.height)
        matches = matching.count_matches(result.points, one.points, reach_px)
    if one.boxes is not None and result.boxes is not None and result.scores is not None:
        fits = matching.fitting_boxes(result.boxes, result.scores, one.boxes)
        boxes = np.column_stack([result.scores, fits])
    if one.classes and result.kinds is not None:
        kind_errors = matching.kind_errors(result, one, named=options.examples is not None)
    return Prediction(
        one, options, result.estimate, result.count, matches, signs, lost, boxes, kind_errors
    )
