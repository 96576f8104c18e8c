"""Pairs what was found with what was labelled."""

from collections import Counter as Tally

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from gcasun.counting.points import spacings_px
from gcasun.counting.result import Result
from gcasun.labels.labelled import Labelled

_LEAST_IOU = 0.5
_LONE_REACH = 0.1  # of the image's short side, for an object with neither neighbour nor box


def lone_reach_px(boxes: NDArray[np.float32] | None, width: int, height: int) -> float:
    """How far a point may be from an image's only object."""
    if boxes is None or not len(boxes):
        return _LONE_REACH * min(width, height)
    return float((boxes[:, 2:] - boxes[:, :2]).max()) / 2


def count_matches(found: NDArray[np.floating], true: NDArray[np.floating], lone_px: float) -> int:
    """True points with a found one within half the distance to their nearest neighbour.

    Those discs do not overlap, so no found point is matched twice.
    """
    reach_px = spacings_px(true) / 2 if len(true) > 1 else lone_px
    return int((KDTree(found).query(true)[0] < reach_px).sum())


def fitting_boxes(
    found: NDArray[np.floating], scores: NDArray[np.floating], true: NDArray[np.floating]
) -> NDArray[np.bool_]:
    """As Pascal VOC matches: from the highest score down, each label to one box at most."""
    fits, free = np.zeros(len(found), bool), np.ones(len(true), bool)
    areas = (true[:, 2:] - true[:, :2]).prod(1)
    for index in np.argsort(-scores, kind="stable") if len(true) else ():
        low, high = found[index, :2], found[index, 2:]
        shared = (np.minimum(high, true[:, 2:]) - np.maximum(low, true[:, :2])).clip(0).prod(1)
        ious = shared / (areas + (high - low).prod() - shared)
        if ious[best := ious.argmax()] >= _LEAST_IOU and free[best]:
            fits[index], free[best] = True, False
    return fits


def average_precision(boxes: NDArray[np.float64], labels: int) -> float:
    """From each found box's score and whether it fits."""
    fits = boxes[np.argsort(-boxes[:, 0], kind="stable"), 1]
    precisions = fits.cumsum() / np.arange(1, len(fits) + 1)
    return float(np.maximum.accumulate(precisions[::-1])[::-1] @ fits) / max(labels, 1)


def kind_errors(result: Result, one: Labelled, *, named: bool) -> int:
    """Kinds without names are paired with the classes that most of their objects lie nearest to."""
    true, found = Tally(one.classes), result.kind_counts
    if not named and result.count:
        assert one.points is not None and result.kinds is not None  # noqa: PT018
        nearest = [one.classes[index] for index in KDTree(one.points).query(result.points)[1]]
        pairs, kinds, classes = Tally(zip(result.kinds, nearest, strict=True)), [*found], [*true]
        votes = [[pairs[kind, name] for name in classes] for kind in kinds]
        chosen = dict(zip(*linear_sum_assignment(votes, maximize=True), strict=True))
        found = {
            classes[chosen[i]] if i in chosen else f"\0{k}": found[k] for i, k in enumerate(kinds)
        }
    return sum(abs(found.get(name, 0) - true[name]) for name in {*found, *true})
