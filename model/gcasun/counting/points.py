"""Puts one point on each object of a density map."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from gcasun.counting.peaks import Peaks


def spacings_px(points: NDArray[np.floating]) -> NDArray[np.float32]:
    """Each point's distance to the nearest other one; infinite for a lone point."""
    return np.asarray(KDTree(points).query(points, [2])[0][:, 0], np.float32)


def find_points(cells: NDArray[np.float32], count: int) -> NDArray[np.float64]:
    """Exactly `count` points, as x, y in cells, in reading order.

    The map is cut into the basins of its peaks, and the points are shared out by mass as seats
    are by votes. A basin that gets several is cut again, into parts of equal mass.
    """
    if not count:
        return np.zeros((0, 2))
    peaks = Peaks.of(cells)
    basins, seats = peaks.basins, _apportion(peaks.masses, count)
    weights = cells.ravel().astype(np.float64)
    places = np.indices(cells.shape, np.float64)[::-1].reshape(2, -1).T + 0.5
    order = np.argsort(basins, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(basins))[:-1])
    points = np.array(
        [
            point
            for basin in np.flatnonzero(seats)
            for point in _divide(places[members[basin]], weights[members[basin]], seats[basin])
        ]
    )
    # Objects within about a spacing of each other in height make one line.
    line = 0.75 * math.sqrt(np.prod(np.ptp(points, axis=0) + 1) / count)
    return points[
        np.lexsort((points[:, 0], (points[:, 1] - points[:, 1].min() + line / 2) // line))
    ]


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
    # Squaring keeps the haze around a peak from pulling its centre.
    centre = np.average(places, axis=0, weights=weights**2)
    if parts == 1:
        return [centre]
    offsets = places - centre
    along = offsets @ np.linalg.eigh((offsets.T * weights**2) @ offsets)[1][:, -1]
    order = np.argsort(along)
    places, weights, first = places[order], weights[order], parts // 2
    before = (weights.sum() * first / parts - (weights.cumsum() - weights)).clip(0, weights)
    return [*_divide(places, before, first), *_divide(places, weights - before, parts - first)]
