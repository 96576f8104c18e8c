"""Finds a picture inside flat margins, as letterboxes, screenshots and pages have."""

import numpy as np
from numpy.typing import NDArray

from gcasun.counting.looks import Frame
from gcasun.imaging.photo import Box

_FLAT_LEVELS = 4  # of 255: a drawn margin is this even after compression, and no photographed one
_LEAST_MARGIN = 0.04  # of the frame's side
_LEAST_PICTURE_PX = 64
_INSET_PX = 3  # past the blur of the picture's edge
_STRAIGHT_SHARE = 0.6  # of an edge: loose objects on a flat ground touch far less of it


def picture_in(frame: Frame) -> Box | None:
    """In pixels of the photo. A side is cut off only where the picture has a straight edge."""
    pixels = frame.pixels
    for end in (0, -1):
        ground = pixels[end, end].astype(np.int16)
        if _differs(pixels[end], ground).any() and _differs(pixels[:, end], ground).any():
            continue
        content = _differs(pixels, ground)
        rows, columns = (np.flatnonzero(content.any(axis)) for axis in (1, 0))
        if not len(rows) or min(np.ptp(rows), np.ptp(columns)) < _LEAST_PICTURE_PX:
            continue
        left, right = _span(content[rows[0] : rows[-1]].mean(0), columns)
        top, bottom = _span(content[:, columns[0] : columns[-1]].mean(1), rows)
        if (bottom - top, right - left) != content.shape:
            corners = frame.to_photo(np.array([(left, top), (right, bottom)], np.float64))
            left, top, right, bottom = corners.round().astype(int).ravel().tolist()
            return (left, top, right, bottom) if right > left and bottom > top else None
    return None


def _differs(pixels: NDArray[np.uint8], ground: NDArray[np.int16]) -> NDArray[np.bool_]:
    return np.asarray((np.abs(pixels - ground) > _FLAT_LEVELS).any(-1))


def _span(shares: NDArray[np.floating], used: NDArray[np.intp]) -> tuple[int, int]:
    """`shares` is how much of each line is picture, and `used` the lines that have any."""

    def margin(shares: NDArray[np.floating], first: int) -> int:
        straight = shares[first + _INSET_PX] >= _STRAIGHT_SHARE
        return first + 1 if straight and first >= _LEAST_MARGIN * len(shares) else 0

    lines = len(shares)
    return margin(shares, int(used[0])), lines - margin(shares[::-1], lines - 1 - int(used[-1]))
