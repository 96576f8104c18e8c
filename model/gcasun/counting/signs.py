"""Signs of doubt in a count. A checkpoint's calibration says how much each one matters."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gcasun.checkpoints.metadata import Preprocessing
from gcasun.counting.looks import View
from gcasun.counting.windows import Plan
from gcasun.network.queries import BOX_UNIT_PX

FEW = 3
"""Added to counts before they are compared as ratios, so that one object in two is no disaster."""
_BUSY_CELL_PX = 6  # grain and weave average out in cells of this size
_BUSY_STEP = 8  # in levels of 255 from cell to cell
_BUSY_SHARE = 0.25  # of the cells: more than the outline and the face of one object


def of_masses(masses: NDArray[np.float64], estimate: float) -> dict[str, float]:
    """From the masses of a density's peaks, which any network has."""
    unclear = float(np.abs(masses - masses.round()).sum())
    return {
        "unclear": math.log((unclear + 0.1) / (masses.sum() + FEW)),
        "objects": math.log(estimate + FEW),
    }


def disagreement(one: float, other: float) -> float:
    return math.log(abs(math.log((one + FEW) / (other + FEW))) + 0.02)


def expected_error(error: float, estimate: float) -> float:
    """The network's own estimate, relative to the count."""
    return math.log((error + 0.05) / (estimate + FEW))


def object_size(sides_px: NDArray[np.float64]) -> float:
    """As the network saw them. A large object's mass is often unclear while its count is right."""
    return float(np.log(sides_px.clip(1)).mean()) if len(sides_px) else math.log(BOX_UNIT_PX)


def is_busy(view: View) -> bool:
    """Whether much of it has detail at the scale of objects, which 0 or 1 would pass over."""
    pixels = view.at(Plan.of(*view.size, 1, Preprocessing())).pixels
    grey = np.asarray(Image.fromarray(pixels).convert("L").reduce(_BUSY_CELL_PX), np.float32)
    return bool((np.hypot(*np.gradient(grey)) > _BUSY_STEP).mean() > _BUSY_SHARE)
