"""Checks a file's marks against their image, and turns them into upright points."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gcasun.errors import DataError, ImageError
from gcasun.imaging.photo import Photo
from gcasun.labels.labelled import Entry, Mark

_ROUNDING_PX = 1.5  # how far outside its image a point may be, and be moved to the edge
# For EXIF's sideways orientations: whether x and y run backwards, once they have been swapped.
_REVERSED = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


def place(
    entry: Entry, marks: Sequence[Mark], image: Path, label_file: Path
) -> tuple[NDArray[np.float32], NDArray[np.float32] | None]:
    """The points, and their boxes if all have boxes."""
    try:
        photo = Photo(image)
    except ImageError as error:
        raise DataError(f"{image}: {error}") from None
    size = np.array([photo.width, photo.height])
    corners = np.array([mark.box for mark in marks]).reshape(-1, 2, 2)
    points = corners.mean(1)
    for row, mark in enumerate(marks):
        if mark.point:
            points[row] = mark.point
    if entry.normalised:
        corners, points = corners * size, points * size
    elif entry.size and all(entry.size) and entry.size != (photo.width, photo.height):
        if entry.size != (photo.height, photo.width) or photo.orientation not in _REVERSED:
            raise DataError(
                f"{label_file} labels {image} at {entry.size[0]:g}x{entry.size[1]:g}, but it is "
                f"{photo.width}x{photo.height}. Use the images that were labelled."
            )
        # The tool ignored the EXIF orientation, and showed the photo on its side.
        corners, points = (
            np.where(_REVERSED[photo.orientation], size - swapped, swapped)
            for swapped in (corners[..., ::-1], points[..., ::-1])
        )
    inside = ((points >= -_ROUNDING_PX) & (points <= size + _ROUNDING_PX)).all(1)
    if not (inside.all() or entry.clamp):
        x, y = points[~inside][0]
        raise DataError(
            f"{label_file} has a point at ({x:g}, {y:g}), outside {image}, "
            f"which is {photo.width}x{photo.height} when upright."
        )
    boxes = np.sort(corners, axis=1).reshape(-1, 4).astype(np.float32)
    return points.clip(0, size).astype(np.float32), boxes if np.ptp(corners, axis=1).all() else None
