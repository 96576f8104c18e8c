"""Whether to look closer, how close and where, from what a look says of its objects' size."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from gcasun.counting.finding import sides_px
from gcasun.counting.looks import Look
from gcasun.counting.windows import Corner, Plan, filled_px, windows_over
from gcasun.network.presets import CELL_PX, WINDOW_PX

CLOSER_WINDOWS = 36
"""The budget of automatic zoom. It is fixed, so that an answer never depends on load."""
MOST_ENLARGEMENT = 2
"""Even without new detail, objects then fall into cells of their own."""
TOO_SMALL_PX = 8
"""At this size the count suffers, which is worth a second step closer or else a warning."""

_SMALL_PX = 12  # under this size, objects are counted better from closer
_COMFORTABLE_PX = 15  # and a closer look makes them at least this large
_LEAST_SMALL_SHARE = 0.2  # of the objects: fewer small ones are the far or buried ends of a heap
_LEAST_SMALL_OBJECTS = 2
_LIKELY = 0.35  # the probability at which a cell is taken to be near objects that are too small
_CELLS_NEAR_SPECK = 25  # that one speck marks as `small`, when it is too faint to have a density
_LEAST_DENSITY = 0.002  # objects per cell, near which a closer window is worth running
_MOST_PLANNED = 128  # windows, run or not: the whole frame is held, and must fit in memory
_LEAST_GAIN = 1.25  # a look that is less closer than this shows nothing new


@dataclass(frozen=True)
class Need:
    """Objects that are too small in a look."""

    size_px: float
    where: NDArray[np.bool_]
    """By cell."""

    def also_at(self, points: NDArray[np.float64]) -> Need:
        """A closer look has to read the marks too, in pixels of this one, within its budget."""
        columns, rows = (points // CELL_PX).clip(0, np.array(self.where.shape[::-1]) - 1).T
        where = self.where.copy()
        where[rows.astype(np.intp), columns.astype(np.intp)] = True
        return Need(self.size_px, where)


@dataclass(frozen=True)
class Step:
    plan: Plan
    corners: list[Corner]


def extent_px(sides: NDArray[np.floating]) -> NDArray[np.float64]:
    """The size that decides whether a box is too small. A long one is judged by its breadth."""
    width, height = sides[..., 0], sides[..., 1]  # numpy is slow to reduce an axis of two
    extents = np.minimum(np.sqrt(width * height), 1.5 * np.minimum(width, height))
    return np.asarray(extents, np.float64)


def need_of(look: Look) -> Need | None:
    share, density = np.maximum(look.share, 1e-3), look["density"]
    sizes = extent_px(sides_px(look["boxes"] / share[..., None]))
    flagged = (special.expit(look["small"] / share) > _LIKELY) & (look.share > 0.5)
    small = density * (sizes < _SMALL_PX) + flagged / _CELLS_NEAR_SPECK * (sizes < _COMFORTABLE_PX)
    large = float(density[sizes >= _SMALL_PX].sum())
    total = float(small.sum())
    if total < max(_LEAST_SMALL_OBJECTS, _LEAST_SMALL_SHARE * (total + large)):
        return None
    size_px = math.exp(np.average(np.log(sizes), weights=small))
    least = min(_LEAST_DENSITY, float(small.max()) / 2)  # a thin haze is somewhere too
    return Need(size_px, ndimage.maximum_filter(small, 3) > least)


def need_of_marks(plan: Plan, sides: NDArray[np.floating]) -> Need | None:
    """Boxes round examples give the size, but not where the others are."""
    size_px = float(np.median(extent_px(sides)))
    everywhere = np.ones((plan.height // CELL_PX, plan.width // CELL_PX), bool)
    return Need(size_px, everywhere) if size_px < _SMALL_PX else None


def closer(need: Need, wide: Plan, size: tuple[int, int], budget: int) -> Step | None:
    """The widest look that fills its windows and makes the objects comfortable.

    Failing that, the closest that a view of that size in pixels, and the budget, allow.
    """
    finest = MOST_ENLARGEMENT * min(size) / WINDOW_PX
    # A squeezed frame shows its objects smaller than its zoom says.
    wanted_area = wide.width * wide.height * (_COMFORTABLE_PX / need.size_px) ** 2
    step = None
    for across in range(2, CLOSER_WINDOWS):
        zoom = min(filled_px(across, wide.preprocessing) / WINDOW_PX, finest)
        if zoom >= _LEAST_GAIN * wide.zoom:
            plan = Plan.of(*size, zoom, wide.preprocessing, squeeze=1.2)
            corners = windows_over(plan, need.where)
            if len(corners) > budget or len(plan.corners) > _MOST_PLANNED:
                break
            step = Step(plan, corners)
            if plan.width * plan.height >= wanted_area:
                break
        if zoom == finest:
            break
    return step
