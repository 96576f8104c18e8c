"""Labels: as a file states them, and once they have been checked against their image."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray


def tidy(name: object) -> str:
    """One spelling of a name: macOS stores an accent apart from its letter, and others do not."""
    # In an ASCII locale, a file's name comes with its UTF-8 bytes still undecoded.
    text = str(name).encode(errors="surrogateescape").decode(errors="surrogateescape")
    return unicodedata.normalize("NFC", text).strip()


def class_name(label: object) -> str:
    """With one plain space for each gap, as someone would type it after --label."""
    return " ".join(tidy(label).split())


def folded(name: str) -> str:
    """The same for names that some file systems take to be one."""
    return tidy(name).casefold()


@dataclass(frozen=True)
class Mark:
    """One object. A point is a box without area."""

    label: str
    box: tuple[float, float, float, float]
    point: tuple[float, float] | None = None
    """Where the file has one besides the box. Otherwise it is the box's centre."""

    @classmethod
    def around(cls, label: object, coordinates: ArrayLike, point: ArrayLike = ()) -> Mark:
        """From any number of x, y pairs, nested or flat."""
        corners = np.asarray(coordinates, np.float64).reshape(-1, 2)
        if not corners.size or not np.isfinite(np.append(corners, point)).all():
            raise ValueError("an object has a coordinate that is missing or is not a number")
        (left, top), (right, bottom) = corners.min(0), corners.max(0)
        return cls(class_name(label), (left, top, right, bottom), tuple(np.ravel(point)) or None)


def joined(parts: Iterable[tuple[Mark, object]]) -> list[Mark]:
    """Marks of one class in one group are one object. The group None is no group."""
    objects: dict[object, list[Mark]] = {}
    for number, (mark, group) in enumerate(parts):
        objects.setdefault(number if group is None else (mark.label, group), []).append(mark)
    return [Mark.around(own[0].label, [mark.box for mark in own]) for own in objects.values()]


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
    own_file: bool = False
    """Whether the format has a file for each image, named after it."""
    crowds: frozenset[str] = frozenset()
    """The classes that have a region of objects which were not labelled one by one."""
    example_boxes: NDArray[np.float32] | None = None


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
    example_boxes: NDArray[np.float32] | None = None
    """(k, 4) as left, top, right, bottom: the examples that a benchmark prescribes."""
