"""Labels: as a file states them, and once they have been checked against their image."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Mark:
    """One object. A point is a box without area."""

    label: str
    box: tuple[float, float, float, float]

    @classmethod
    def around(cls, label: object, coordinates: ArrayLike) -> "Mark":
        """From any number of x, y pairs, nested or flat."""
        corners = np.asarray(coordinates, np.float64).reshape(-1, 2)
        (left, top), (right, bottom) = corners.min(0), corners.max(0)
        return cls(str(label), (left, top, right, bottom))


@dataclass(frozen=True)
class Entry:
    """What one file says of one image."""

    image: str
    """As the file names it."""
    marks: Sequence[Mark] = field(default_factory=list)
    size: tuple[float, float] | None = None
    """The width and height that the labelling tool saw."""
    normalised: bool = False
    """Whether coordinates run from 0 to 1."""
    clamp: bool = False
    """Whether points past the edge are known to belong on it."""
    count: int | None = None
    """Where the file has a count and no marks."""
    kind: str | None = None
    split: str | None = None


@dataclass(frozen=True)
class Labelled:
    path: Path
    kind: str
    split: str | None
    count: int
    points: NDArray[np.float32] | None = None
    """(count, 2) as x, y in pixels of the upright image; None where only the count is known."""
    boxes: NDArray[np.float32] | None = None
    """(count, 4) as left, top, right, bottom, where every object has a box."""
    classes: tuple[str, ...] = ()
    """Each object's class, where the labels have more than one."""
