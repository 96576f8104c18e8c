"""How sure a count is: its range and confidence, from its signs of doubt and a calibration."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gcasun.checkpoints.metadata import Calibration
from gcasun.counting.report import Range
from gcasun.counting.signs import FEW

_TAILS = (0.04, 0.96)  # a little over 9 in 10, since new photos are harder than any at hand
_LOST_SCALE = 0.5  # of the error when the network has not seen what the user sees


@dataclass(frozen=True)
class Certainty:
    range: Range
    confidence: float
    uncertain: bool


def log_error(count: float, true: float) -> float:
    return math.log((true + FEW) / (count + FEW))


def tolerance(true: float) -> float:
    """A count this near the truth is right: 10 %, or one object."""
    return max(1, 0.1 * true)


def certainty_of(
    count: int, signs: Mapping[str, float], calibration: Calibration, *, lost: bool = False
) -> Certainty:
    """`lost` is for cases that labelled photos do not have, such as a mark on bare ground."""
    weighed = sum(weight * signs.get(name, 0) for name, weight in calibration.weights.items())
    scale = max(math.exp(min(calibration.offset + weighed, 0)), _LOST_SCALE * lost)
    truths = (count + FEW) * np.exp((scale * np.array(calibration.quantiles)).clip(-5, 5)) - FEW
    levels = np.linspace(0, 1, len(truths))
    low, high = np.interp(_TAILS, levels, truths)
    # The true counts for which this one would be right, and half an object for their rounding.
    least, most = min(count - 1, math.ceil(count / 1.1)), max(count + 1, math.floor(count / 0.9))
    below, up_to = np.interp([least - 0.5 if least > 0 else -FEW, most + 0.5], truths, levels)
    confidence = float(min(up_to - below, calibration.least_confidence if lost else 0.99))
    return Certainty(
        Range(low=min(count, max(0, round(low))), high=max(count, round(high))),
        confidence,
        uncertain=lost or confidence < calibration.least_confidence,
    )
