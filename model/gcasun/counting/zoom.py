"""Reads from a density whether to look closer, and what to believe of the closer look."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gcasun.counting.peaks import Peaks
from gcasun.counting.windows import Plan, filled_px
from gcasun.network.presets import CELL_PX, WINDOW_PX

_COMFORTABLE_PX = 17
_SMALLEST_PX = 11
_FEWEST_TO_JUDGE = 3
_WINDOWS_ALONG_SHORT_SIDE = (2, 3, 5, 8, 12, 18)
_LEAST_GAIN = 1.3
_SEARCH_ZOOM = 2
_NEAR_CELLS = 13
_LEAST_DENSITY = 0.01  # objects per cell; the peak of a 30 px object has ten times this


def small(peaks: Peaks) -> bool:
    """Whether finer pixels would help."""
    return peaks.total >= _FEWEST_TO_JUDGE and peaks.object_px < _COMFORTABLE_PX


def unresolved(peaks: Peaks) -> bool:
    """Whether objects are so small or so close that the count suffers."""
    return small(peaks) and (peaks.object_px < _SMALLEST_PX or peaks.typical_mass > 1.4)


def saw_nothing(peaks: Peaks) -> bool:
    """Whether there is only haze, as there is over objects too small to be seen at all."""
    return peaks.typical_mass < 0.3


def closer_plan(plan: Plan, width: int, height: int, *, searching: bool = False) -> Plan | None:
    """The next zoom that fills its windows, or None if the image has no finer pixels to give.

    A search for unseen objects takes a longer step, since it is made only once.
    """
    least = plan.zoom * (_SEARCH_ZOOM if searching else _LEAST_GAIN)
    steps = (filled_px(n, plan.preprocessing) / WINDOW_PX for n in _WINDOWS_ALONG_SHORT_SIDE)
    zoom = min(next((step for step in steps if step >= least), 0), min(width, height) / WINDOW_PX)
    return Plan.of(width, height, zoom, plan.preprocessing) if zoom >= least else None


def support(cells: NDArray[np.float32], peaks: Peaks, closer: Plan) -> NDArray[np.float32] | None:
    """For each cell of the closer look, how far to believe it: 1 near what the wider look saw.

    A close-up of bare ground has no objects to compare with, and counts the gravel. But a look
    that barely saw its objects has missed others, so it rules nothing out, and gives None.
    """
    if peaks.typical_mass < 0.9:
        return None
    near = np.clip(ndimage.maximum_filter(cells, _NEAR_CELLS) / _LEAST_DENSITY - 1, 0, 1)
    shape = closer.height // CELL_PX, closer.width // CELL_PX
    return np.asarray(ndimage.zoom(near, np.divide(shape, near.shape), order=1, mode="nearest"))
