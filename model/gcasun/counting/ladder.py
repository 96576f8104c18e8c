"""Zoom for a network that gives only a density, whose peaks must tell the objects' size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gcasun.counting.peaks import Peaks
from gcasun.counting.windows import Plan, filled_px
from gcasun.network.presets import CELL_PX, WINDOW_PX

_FEWEST_TO_JUDGE = 3
_WINDOWS_ALONG_SHORT_SIDE = (2, 3, 5, 8, 12, 18)
_HAZY, _CLEAR = 0.3, 0.6  # of `Peaks.clarity`
_COMFORTABLE_PX = 17
_NEAR_CELLS = 13
_LEAST_DENSITY = 0.01  # objects per cell; the peak of a 30 px object has ten times this


@dataclass(frozen=True)
class Step:
    plan: Plan
    searching: bool
    """Whether it looks for objects that the last look did not see."""


def small(peaks: Peaks) -> bool:
    """Whether objects would be counted better from closer."""
    return peaks.object_px < _COMFORTABLE_PX


def unresolved(peaks: Peaks) -> bool:
    """Whether objects are so small, or so run together, that the count suffers."""
    merged = peaks.typical_mass > 1.5 and peaks.object_px < 40
    return peaks.total >= _FEWEST_TO_JUDGE and (peaks.object_px < 11 or merged)


def next_step(peaks: Peaks, plan: Plan, width: int, height: int) -> Step | None:
    """The next zoom that fills its windows, if a closer look is called for and can show more."""
    finest = min(width, height) / WINDOW_PX
    # Most photos should cost one window. One that needs a second look is worth a thorough one.
    comfortable_px = _COMFORTABLE_PX if plan.zoom == 1 else 22
    gain, searching = 1.3, False
    if unresolved(peaks):
        finest *= 2  # even without new detail, objects then fall into cells of their own
    elif peaks.total < _FEWEST_TO_JUDGE or peaks.object_px >= comfortable_px:
        # Objects too small to be seen at all leave nothing, a haze, or doubtful clumps.
        if plan.zoom > 1 or peaks.clarity > _CLEAR:
            return None
        gain, searching = 2, True
    steps = (filled_px(n, plan.preprocessing) / WINDOW_PX for n in _WINDOWS_ALONG_SHORT_SIDE)
    zoom = min(next((step for step in steps if step >= gain * plan.zoom), 0), finest)
    if zoom < gain * plan.zoom:
        return None
    return Step(Plan.of(width, height, zoom, plan.preprocessing), searching)


def found_by_search(first: Peaks, peaks: Peaks, zoom: float) -> bool:
    """Whether a search shows clearer objects, small enough for the first look to have missed."""
    small = peaks.total >= _FEWEST_TO_JUDGE and peaks.object_px / zoom < 8
    clearer = peaks.clarity > max(0.4, first.clarity + 0.15)
    return small and (clearer or (first.clarity <= _HAZY and peaks.object_px < 15))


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
