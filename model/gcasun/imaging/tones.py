"""Which range of values fills the 8-bit scale, for deep samples and for dark pictures."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Samples = NDArray[Any]
"""Height, width and channels, of any numeric type."""

_OUTLIER_SHARE = 0.0005
_SAMPLES_FOR_RANGE = 1_000_000
_ROWS_AT_ONCE = 256
_NOISES_IN_RANGE = 16  # so that noise comes out at about 16 levels of 255, and reads as ground
_NOISE_LAG_PX = 2  # neighbours share their noise after demosaicing
_ROUNDING_NOISE = 0.5  # of whole numbers

_DARK_LEVEL = 64  # a picture with nothing brighter is two stops or more underexposed
_DARK_SIDE_PX = 384  # darkness is judged at one size, whatever size was decoded
_LEAST_DARK_SPAN = 4  # levels; JPEG leaves blotches of up to 3 in a dark and empty picture
_BLOTCH_LAG_PX = 8  # denoising and JPEG smear noise over about this far
_BLOTCHES_IN_RANGE = 28  # blotches look more like objects than fine noise does
_GLANCE_PX = 32  # enough to see that an ordinary photo is not dark


def stretched(
    samples: Samples, alpha: Samples | None = None, no_data: float | None = None
) -> NDArray[np.uint8]:
    """Deep samples with their range spread over 0..255.

    Cameras and microscopes use a small and unknown part of a deep range. All channels share one
    range, which keeps the hue. Hidden and no-data samples have no say in it.
    """
    low, high = _range(samples, alpha, no_data)
    result = np.empty(samples.shape, np.uint8)
    for top in range(0, len(samples), _ROWS_AT_ONCE):
        rows = np.fmax(samples[top : top + _ROWS_AT_ONCE].astype(np.float64), low)  # NaN is black
        result[top : top + _ROWS_AT_ONCE] = (rows.clip(max=high) - low) * (
            255 / (high - low or 1)
        ) + 0.5
    return result


def lifted(image: Image.Image) -> Image.Image:
    """An underexposed RGB picture, brightened as far as its noise allows. Any other, as it is."""
    glance = np.asarray(image.resize((_GLANCE_PX, _GLANCE_PX), Image.Resampling.NEAREST))
    if (glance >= _DARK_LEVEL).sum() > glance.shape[2]:  # more than one hot pixel
        return image
    small = np.asarray(image.reduce(max(1, min(image.size) // _DARK_SIDE_PX)), np.float32)
    darkest, brightest = _extreme_spots([small])
    ground = np.median(small, axis=(0, 1))
    below, above = _extreme_spots([small - ground])
    if brightest >= _DARK_LEVEL or above - below < _LEAST_DARK_SPAN:
        return image
    gaps = _gaps(small, _BLOTCH_LAG_PX)
    # JPEG flattens noise to scattered blocks, which unlike objects stray as far down as up.
    if not gaps.size or (np.median(gaps) == 0 and 2 * min(above, -below) >= max(above, -below)):
        return image
    # On a black ground half of the noise is clipped, and the rest looks like faint objects.
    noise = max(float(gaps.mean()), 0 if ground.all() else _LEAST_DARK_SPAN)
    span = max(brightest - darkest, _BLOTCHES_IN_RANGE * (noise + _ROUNDING_NOISE))
    if darkest + span >= 255:
        return image
    levels = np.rint(np.interp(range(256), (darkest, darkest + span), (0, 255)))
    return image.point(levels.astype(int).tolist() * 3)


def _range(samples: Samples, alpha: Samples | None, no_data: float | None) -> tuple[float, float]:
    """The bulk of the values, with room for small spots beyond it and none for hot pixels."""
    step = max(1, int((samples.size / _SAMPLES_FOR_RANGE) ** 0.5))
    some = _known(samples, alpha, no_data, np.s_[::step, ::step])
    values = np.sort(some[~np.isnan(some)])
    if not len(values):
        return 0, 0
    outliers = min(max(samples.shape[2], int(len(values) * _OUTLIER_SHARE)), len(values) // 4)
    low, high = values[[outliers, -1 - outliers]].tolist()
    if low == high:  # a few small objects on an even ground, or a mask on a ground of no data
        finite = samples[np.isfinite(samples)]
        ends = values if values[0] < values[-1] else finite
        return float(ends.min()), float(ends.max())
    gaps = _gaps(some, _NOISE_LAG_PX)
    span = max(high - low, _NOISES_IN_RANGE * float(np.median(gaps)) if gaps.size else 0)
    # Spots get as much of the scale as the bulk does and no more, so that a glint hides nothing.
    room = max(span, _NOISES_IN_RANGE * _ROUNDING_NOISE if samples.dtype.kind in "iu" else 0)
    darkest, brightest = _extreme_spots(_blocks(samples, alpha, no_data))
    low = min(low, max(darkest, low - room))
    return low, max(low + span, high, min(brightest, high + room))


def _gaps(known: Samples, lag_px: int) -> Samples:
    """Between nearby samples. Few span an edge, so most are noise."""
    gaps = np.abs(known[:, lag_px:] - known[:, :-lag_px])
    return np.asarray(gaps[~np.isnan(gaps)])


def _extreme_spots(blocks: Iterable[Samples]) -> tuple[float, float]:
    """The lowest and the highest value that a whole square of 2x2 pixels reaches."""
    darkest, brightest = np.inf, -np.inf
    for rows in blocks:
        least, most = np.minimum(rows[1:], rows[:-1]), np.maximum(rows[1:], rows[:-1])
        darkest = np.fmin.reduce(np.maximum(most[:, 1:], most[:, :-1]), None, initial=darkest)
        brightest = np.fmax.reduce(np.minimum(least[:, 1:], least[:, :-1]), None, initial=brightest)
    return float(darkest), float(brightest)


def _blocks(samples: Samples, alpha: Samples | None, no_data: float | None) -> Iterator[Samples]:
    """All the known samples, in blocks that overlap by a row."""
    for top in range(0, len(samples), _ROWS_AT_ONCE):
        yield _known(samples, alpha, no_data, np.s_[top : top + _ROWS_AT_ONCE + 1, :])


def _known(
    samples: Samples, alpha: Samples | None, no_data: float | None, part: tuple[slice, slice]
) -> Samples:
    """That part as floats, with NaN for what is hidden, infinite or no data."""
    known = samples[part].astype(np.result_type(samples.dtype, np.float32))
    known[np.isinf(known)] = np.nan
    if no_data is not None:
        with np.errstate(over="ignore"):  # a file may declare a value past its own type
            known[known == no_data] = np.nan
    if alpha is not None:
        known[alpha[part] <= 0] = np.nan
    return known
