"""Reads from a density whether to look closer, and what to believe of the closer look."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gcasun.counting.density import Density
from gcasun.counting.points import peak_sigma
from gcasun.counting.windows import Plan, filled_px
from gcasun.network.presets import CELL_PX, WINDOW_PX

SIGMA_PER_SIZE = 0.17
"""The network is trained to give an object a Gaussian of this deviation, relative to its size."""

_RESOLVED_PX = 13
_WINDOWS_ALONG_SHORT_SIDE = (2, 3, 5, 8, 12, 18)
_LEAST_GAIN = 1.3
_NEAR_CELLS = 9


def object_size_px(cells: NDArray[np.float32]) -> float:
    """The typical object's size in the network's input. It reads no lower than about 9."""
    return peak_sigma(cells) * CELL_PX / SIGMA_PER_SIZE


def too_small(cells: NDArray[np.float32]) -> bool:
    return cells.sum() >= 3 and object_size_px(cells) < _RESOLVED_PX


def closer_plan(plan: Plan, width: int, height: int) -> Plan | None:
    """The next zoom that fills its windows, or None if the image has no finer pixels to give."""
    native = min(width, height) / WINDOW_PX
    steps = (filled_px(n, plan.preprocessing) / WINDOW_PX for n in _WINDOWS_ALONG_SHORT_SIDE)
    zoom = min(next((step for step in steps if step >= _LEAST_GAIN * plan.zoom), 0), native)
    return (
        Plan.of(width, height, zoom, plan.preprocessing)
        if zoom >= _LEAST_GAIN * plan.zoom
        else None
    )


def support(wider: Density, plan: Plan) -> NDArray[np.float32]:
    near = ndimage.maximum_filter(wider.cells, _NEAR_CELLS)
    mask = np.clip(near / 0.02 - 0.5, 0, 1)
    rows, columns = plan.height // CELL_PX, plan.width // CELL_PX
    return np.asarray(ndimage.zoom(mask, np.divide((rows, columns), mask.shape), order=1))
