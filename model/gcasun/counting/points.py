"""Puts one point on each object of a density map."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree


def sums_by(groups: NDArray[np.intp], values: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.asarray(np.bincount(groups, values), np.float64)


def spacings_px(points: NDArray[np.floating]) -> NDArray[np.float32]:
    """Each point's distance to the nearest other one; infinite for a lone point."""
    return np.asarray(KDTree(points).query(points, [2])[0][:, 0], np.float32)


def place_points(
    cells: NDArray[np.float32], basins: NDArray[np.intp], count: int
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Exactly `count` points, as x, y in cells, and the basin of each.

    `basins` has a number for each cell, in row order. The points are shared out among them by
    mass, as seats are by votes. A basin that gets several is cut into parts of equal mass.
    """
    if not count:
        return np.zeros((0, 2)), np.zeros(0, np.intp)
    weights = cells.ravel().astype(np.float64)
    seats = _apportion(sums_by(basins, weights), count)
    places = np.indices(cells.shape, np.float64)[::-1].reshape(2, -1).T + 0.5
    owners = np.repeat(np.arange(len(seats)), seats)
    # Squaring keeps the haze around a peak from pulling its centre.
    x, y, total = (sums_by(basins, weights**2 * one)[owners] for one in (*places.T, 1))
    points = np.column_stack([x, y]) / total[:, None]
    crowded = np.flatnonzero(seats[basins] > 1)
    crowded = crowded[np.argsort(basins[crowded], kind="stable")]
    for members in np.split(crowded, np.flatnonzero(np.diff(basins[crowded])) + 1):
        if len(members):
            basin = basins[members[0]]
            points[owners == basin] = _divide(places[members], weights[members], seats[basin])
    return points, owners


def reading_order(points: NDArray[np.float64]) -> NDArray[np.intp]:
    """Objects within about a spacing of each other in height make one line."""
    if not len(points):
        return np.zeros(0, np.intp)
    line = 0.75 * math.sqrt(np.prod(np.ptp(points, axis=0) + 1) / len(points))
    return np.lexsort((points[:, 0], (points[:, 1] - points[:, 1].min() + line / 2) // line))


def _apportion(masses: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """Sainte-Laguë: round each mass, all scaled alike so that the total is `count`."""
    shares = masses * (count / masses.sum())
    most = np.minimum(np.ceil(shares * 4), count).astype(int)
    owners = np.repeat(np.arange(len(masses)), most)
    already = np.arange(len(owners)) - np.repeat(most.cumsum() - most, most)
    winners = np.argsort(-shares[owners] / (already + 0.5), kind="stable")[:count]
    return np.bincount(owners[winners], minlength=len(masses))


def _divide(
    places: NDArray[np.float64], weights: NDArray[np.float64], parts: int
) -> list[NDArray[np.float64]]:
    """Centres for equal parts of the mass, cutting across its longest axis."""
    places, weights = places[weights > 0], weights[weights > 0]  # or each part would cost the whole
    centre = np.average(places, axis=0, weights=weights**2)
    if parts == 1:
        return [centre]
    offsets = places - centre
    along = offsets @ np.linalg.eigh((offsets.T * weights**2) @ offsets)[1][:, -1]
    order = np.argsort(along)
    places, weights, first = places[order], weights[order], parts // 2
    before = (weights.sum() * first / parts - (weights.cumsum() - weights)).clip(0, weights)
    return [*_divide(places, before, first), *_divide(places, weights - before, parts - first)]
