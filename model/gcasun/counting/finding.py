"""From a look's maps to its objects. Coordinates are pixels of the look's frame."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from gcasun.counting.peaks import basins_of, drawn_to_whole
from gcasun.counting.points import place_points, sums_by
from gcasun.network.presets import CELL_PX
from gcasun.network.queries import BOX_UNIT_PX, LEAST_OFFSET_UNIT_PX

_VOTE_BLUR_CELLS = 0.6  # joins votes that fall on either side of a cell's edge
_LEAST_FRAGMENT = 0.03  # of an object; less is haze, and not worth joining to anything
_RESOLVED_PX = 16  # four cells
_EXCESS_POWER = 0.5  # so one such candidate needs a mass of 2.25 to be two objects
_JOIN_DISTANCE = 0.5  # in box sides: a fragment whose centre is this near lies in the other's box
_WHOLE_MASS = 0.8  # an object in its own right, as slanted rods are whose boxes overlap


@dataclass(frozen=True)
class Found:
    points: NDArray[np.float64]
    centres: NDArray[np.float64]
    sides: NDArray[np.float64]
    """These two are of the boxes, (n, 2)."""
    scores: NDArray[np.float64]
    masses: NDArray[np.float64]
    """Of every candidate, as the network gave them. A clear object has 1."""
    cells: NDArray[np.float32]
    """The density, with each candidate's mass drawn towards a whole number."""

    @property
    def estimate(self) -> float:
        return float(self.cells.sum(dtype=np.float64))


def sides_px(boxes: NDArray[np.floating]) -> NDArray[np.float32]:
    """The width and height in the network's output `boxes`."""
    return np.asarray(BOX_UNIT_PX * np.exp(boxes[..., 2:].clip(-4, 4)), np.float32)


def find_objects(density: NDArray[np.float32], boxes: NDArray[np.float32]) -> Found:
    """Each cell gives its mass to the centre of the box that it sees.

    So a large or long object, whose density is a broad and uneven hill, still makes one peak.
    """
    shape, weights = density.shape, density.ravel().astype(np.float64)
    places = (np.indices(shape, np.float32)[::-1].reshape(2, -1).T + 0.5) * CELL_PX
    boxes = boxes.reshape(-1, 4)
    votes = places + boxes[:, :2] * np.maximum(sides_px(boxes), LEAST_OFFSET_UNIT_PX)
    column, row = (votes // CELL_PX).clip(0, np.array(shape[::-1]) - 1).astype(np.intp).T
    voted = row * shape[1] + column
    poll = np.bincount(voted, weights, density.size).reshape(shape).astype(np.float32)
    labels = basins_of(ndimage.gaussian_filter(poll, _VOTE_BLUR_CELLS))[voted]
    values = np.column_stack([votes, boxes[:, 2:]])
    labels = _joined(sums_by(labels, weights), _means(labels, weights, values))[labels]

    masses, means = sums_by(labels, weights), _means(labels, weights, values)
    # Two objects that are large enough to tell apart would have voted for two centres.
    resolved = sides_px(means).min(1) >= _RESOLVED_PX
    whole = drawn_to_whole(
        np.where(resolved & (masses > 1), masses.clip(1) ** _EXCESS_POWER, masses)
    )
    cells = density * (whole / np.maximum(masses, 1e-9)).astype(np.float32)[labels].reshape(shape)
    points, owners = place_points(cells, labels, math.floor(whole.sum() + 0.5))
    points, seats = points * CELL_PX, np.bincount(owners, minlength=len(masses))[owners]
    share = masses[owners] / seats
    return Found(
        points=points,
        centres=np.where(seats[:, None] == 1, means[owners, :2], points),
        sides=sides_px(means[owners]).astype(np.float64),
        scores=np.minimum(share, 1 / share) / np.sqrt(seats),
        masses=masses,
        cells=cells,
    )


def _means(
    labels: NDArray[np.intp], weights: NDArray[np.float64], values: NDArray[np.float32]
) -> NDArray[np.float32]:
    squares = weights**2  # so that the haze round a peak has no say
    sums = np.column_stack([sums_by(labels, squares * one) for one in values.T])
    return np.asarray(sums / np.maximum(sums_by(labels, squares), 1e-30)[:, None], np.float32)


def _joined(masses: NDArray[np.float64], boxes: NDArray[np.float32]) -> NDArray[np.intp]:
    """For each fragment, the one that it belongs to. The heaviest take their neighbours first."""
    parents = np.arange(len(masses))
    some = np.flatnonzero(masses > _LEAST_FRAGMENT)
    if len(some) < 2:
        return parents
    some = some[np.argsort(-masses[some], kind="stable")]
    centres, sides = boxes[some, :2], sides_px(boxes[some])
    near = KDTree(centres).query(centres, range(2, min(len(some), 6) + 1))[1]
    offsets = (centres[near] - centres[:, None]) / np.minimum(sides[near], sides[:, None])
    close = np.linalg.norm(offsets, axis=2) < _JOIN_DISTANCE
    may_join = (near < np.arange(len(some))[:, None]) & (masses[some, None] < _WHOLE_MASS)
    firsts, ranks = np.nonzero(close & may_join)
    for lighter, heavier in zip(some[firsts], some[near[firsts, ranks]], strict=True):
        if parents[lighter] == lighter and parents[heavier] == heavier:  # or a row would be a chain
            parents[lighter] = heavier
    return parents
