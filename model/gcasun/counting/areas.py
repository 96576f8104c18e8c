"""Areas of an image as polygons, and which points lie in them."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

Polygon = list[tuple[float, float]]
"""Corners as x, y in pixels of the upright image."""

_CIRCLE_CORNERS = 64  # the sides then lie within 0.12 % of the radius from the circle


def of_box(left: float, top: float, right: float, bottom: float) -> Polygon:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def of_circle(x: float, y: float, radius: float) -> Polygon:
    """Its corners are on the circle, so nothing outside the circle is inside it."""
    angles = np.linspace(0, 2 * np.pi, _CIRCLE_CORNERS, endpoint=False)
    across, down = x + radius * np.cos(angles), y + radius * np.sin(angles)
    return list(zip(across.tolist(), down.tolist(), strict=True))


def bounds(polygon: Polygon) -> tuple[float, float, float, float]:
    """Left, top, right and bottom."""
    across, down = zip(*polygon, strict=True)
    return min(across), min(down), max(across), max(down)


def inside(polygon: Polygon, points: ArrayLike) -> NDArray[np.bool_]:
    """For each of the (n, 2) points, as x, y, whether it is in the polygon.

    A point on a side belongs to the polygon to its right or below it. So polygons that tile an
    image share its points exactly, which shapely's `contains` and `covers` would not.
    """
    x, y = np.asarray(points, np.float64).reshape(-1, 2).T
    from_top = np.argsort(y)
    heights = y[from_top]
    odd_crossings = np.zeros(len(x), bool)
    for side in pairwise([*polygon, polygon[0]]):
        # Always downwards, so that two polygons with a side in common round it alike.
        (x0, y0), (x1, y1) = sorted(side, key=lambda corner: corner[1])
        level = from_top[heights.searchsorted(y0) : heights.searchsorted(y1)]
        odd_crossings[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return odd_crossings
