"""Sums predictions up: in all, by kind and by count."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from gcasun.evaluation.matching import average_precision
from gcasun.evaluation.predictions import Prediction

_COUNT_RANGES = {"0-9": 0, "10-29": 10, "30-99": 30, "100-299": 100, "300+": 300}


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
    badly_wrong: float
    """The share of the images that are off by over 25 % and by more than 2."""
    box_ap50: float | None
    kind_error: float | None
    """The sum of the absolute errors of the kinds' counts, over the number of objects."""

    @classmethod
    def of(cls, predictions: Sequence[Prediction]) -> Scores:
        errors = np.abs([one.error for one in predictions])
        counts = np.array([one.labelled.count for one in predictions])
        matches = [one.matches for one in predictions if one.matches is not None]
        marks = sum(
            one.points + one.labelled.count for one in predictions if one.matches is not None
        )
        boxed = [(one.boxes, one.labelled.count) for one in predictions if one.boxes is not None]
        box_ap50 = kind_error = None
        if boxed:
            boxes, labels = zip(*boxed, strict=True)
            box_ap50 = average_precision(np.concatenate(boxes), sum(labels))
        if sorted_out := [one for one in predictions if one.kind_errors is not None]:
            wrong = sum(one.kind_errors or 0 for one in sorted_out)
            kind_error = wrong / sum(one.labelled.count for one in sorted_out)
        return cls(
            badly_wrong=float(np.mean([one.badly_wrong for one in predictions])),
            box_ap50=box_ap50,
            kind_error=kind_error,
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
