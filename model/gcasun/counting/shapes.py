"""Reads marks and areas as callers write them: sequences, JSON, or numbers between commas.

Each function raises a ValueError that says what to give instead.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from gcasun.counting import areas
from gcasun.counting.areas import Polygon
from gcasun.imaging.photo import Box

Mark = tuple[float, ...]
"""A point, as x, y, or a box, as left, top, right, bottom."""

MAX_MARKS = 64
MAX_KINDS = 16
_MAX_REGIONS = 256
_MAX_CORNERS = 4096  # of one area, and over all regions
_MAX_NAME_CHARACTERS = 100
_MAX_COORDINATE = 1e7
_SPACES_AND_JOINERS = "\u00a0\u3000\u200c\u200d"  # not "printable", but parts of ordinary words


def read_crop(value: Any) -> Box:
    numbers = _numbers(_decoded(value))
    if not _is_box(numbers):
        raise ValueError("give left,top,right,bottom, with left < right and top < bottom")
    left, top, right, bottom = (round(number) for number in numbers.tolist())
    if left == right or top == bottom:
        raise ValueError("the box is smaller than a pixel; give pixels, not shares of the image")
    return left, top, right, bottom


def read_area(value: Any, what: str = "the area") -> Polygon:
    numbers = _numbers(_decoded(value))
    if _is_box(numbers):
        return areas.of_box(*numbers.tolist())
    if numbers.shape == (3,) and numbers[2] > 0:
        return areas.of_circle(*numbers.tolist())
    if numbers.shape[1:] != (2,) or len(numbers) < 3:
        raise ValueError(
            f"{what} must be [left, top, right, bottom], with left < right and top < bottom, "
            "a circle [x, y, radius], or a polygon of three or more [x, y] corners"
        )
    if len(numbers) > _MAX_CORNERS:
        raise ValueError(f"give at most {_MAX_CORNERS} corners")
    if not shapely.Polygon(numbers).is_valid:
        raise ValueError(f"the polygon of {what} crosses itself or has no area")
    return [(x, y) for x, y in numbers.tolist()]


def read_regions(value: Any) -> dict[str, Polygon]:
    named = _decoded(value)
    if not isinstance(named, Mapping):
        raise ValueError('give JSON such as {"shelf": [0, 0, 400, 300]}')
    if (
        len(named) > _MAX_REGIONS
        or sum(_numbers(a).size for a in named.values()) > 2 * _MAX_CORNERS
    ):
        raise ValueError(f"give at most {_MAX_REGIONS} regions and {_MAX_CORNERS} corners")
    return {
        _name(name, "region"): read_area(_numbers(area), f"region {name!r}")
        for name, area in named.items()
    }


def read_examples(value: Any) -> list[Mark] | dict[str, list[Mark]]:
    named = _decoded(value)
    if not isinstance(named, Mapping):
        return read_marks(named)
    if not named:
        raise ValueError("it names no kind; name one, or leave the option out")
    if len(named) > MAX_KINDS:
        raise ValueError(f"give at most {MAX_KINDS} kinds, not {len(named)}")
    return {
        _name(name, "kind"): read_marks(marks, f"the list for {name!r}")
        for name, marks in named.items()
    }


def read_marks(value: Any, what: str = "the list") -> list[Mark]:
    """A lone mark stands for a list of one."""
    marks = _decoded(value)
    if not isinstance(marks, list | tuple):
        raise ValueError("give a JSON list of marks, such as [[120, 80], [10, 20, 60, 70]]")
    if not marks:
        raise ValueError(f"{what} is empty; give a mark, or leave it out")
    if _numbers(marks[0]).ndim == 0:
        marks = [marks]
    if len(marks) > MAX_MARKS:
        raise ValueError(f"give at most {MAX_MARKS} marks, not {len(marks)}")
    return [_mark(_numbers(mark)) for mark in marks]


def _mark(numbers: NDArray[np.float64]) -> Mark:
    if numbers.shape != (2,) and not _is_box(numbers):
        raise ValueError(
            "a mark is a point [x, y], or a box [left, top, right, bottom] with left < right and "
            "top < bottom"
        )
    if _is_box(numbers) and (numbers[2:] - numbers[:2] < 1).any():
        raise ValueError("a box is smaller than a pixel; give pixels, not shares of the image")
    return tuple(numbers.tolist())


def _name(key: object, what: str) -> str:
    name = str(key)
    printable = all(letter.isprintable() or letter in _SPACES_AND_JOINERS for letter in name)
    if not (printable and name.strip() and len(name) <= _MAX_NAME_CHARACTERS):
        raise ValueError(
            f"give each {what} a name of 1 to {_MAX_NAME_CHARACTERS} printable characters"
        )
    return name


def _decoded(value: Any) -> Any:
    """What text or an array stands for; None if it is neither JSON nor a row of numbers."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except ValueError, RecursionError:
        return _numbers(value.strip("[]() ").split(",")).tolist() or None


def _numbers(value: Any) -> NDArray[np.float64]:
    """Empty, unless the value is a regular array of numbers that could be coordinates."""
    try:
        numbers = np.asarray(value, np.float64)
    except TypeError, ValueError, OverflowError:
        return np.zeros(0)
    return numbers if (np.abs(numbers) < _MAX_COORDINATE).all() else np.zeros(0)


def _is_box(numbers: NDArray[np.float64]) -> bool:
    return numbers.shape == (4,) and bool((numbers[:2] < numbers[2:]).all())
