"""Puts text on an overlay where it covers no object and no other text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from gcasun.imaging.lettering import SMALLEST_PX, legible
from gcasun.imaging.overlay import INK

_CELLS_ALONG = 160  # the picture's long side, in the map of what is taken
_SHRINKINGS = (1, 0.7, 0.5)  # tried in turn, until the text finds room
_LONGEST_NAME = 24  # characters
_LINE = 1.35  # the height of a row, in sizes of its text


@dataclass(frozen=True)
class Row:
    name: str
    count: str
    colour: str | None = None

    @property
    def text(self) -> str:
        name = self.name if len(self.name) <= _LONGEST_NAME else f"{self.name[:_LONGEST_NAME]}…"
        return f"{name}: {self.count}" if name else self.count


class Badges:
    """Draws on the picture. `taken` has the boxes to keep clear: left, top, right, bottom."""

    def __init__(self, picture: Image.Image, taken: NDArray[np.float64]) -> None:
        self._picture = picture
        self._cell_px = math.ceil(max(picture.size) / _CELLS_ALONG)
        self._taken = np.zeros([max(side // self._cell_px, 1) for side in picture.size[::-1]], bool)
        for box in taken.tolist():
            self._take(*box)

    def add_count(self, text: str) -> None:
        px = min(max(self._picture.size) / 16, min(self._picture.size) / 4)
        self._add([Row("", text)], px, (0, 0))

    def add_legend(self, rows: Sequence[Row]) -> None:
        fitting = max(int(self._picture.height / (_LINE * SMALLEST_PX)) - 1, 1)
        if len(rows) > fitting:
            rows = [*rows[: fitting - 1], Row("", "…")]
        px = min(max(self._picture.size) / 45, self._picture.height / (_LINE * (len(rows) + 1)))
        self._add(rows, px, (0, 0))

    def add_to_region(self, row: Row, polygon: NDArray[np.float64]) -> None:
        """Its middle lies in the region, so that it is not taken for a neighbour's."""
        region = Image.new("1", self._taken.shape[::-1])
        ImageDraw.Draw(region).polygon((polygon / self._cell_px).ravel().tolist(), True)
        px = min(max(self._picture.size) / 45, np.ptp(polygon, axis=0).min() / 4)
        corner = polygon[:, 0].min(), polygon[:, 1].max()
        self._add([row], px, corner, np.asarray(region))

    def _add(
        self,
        rows: Sequence[Row],
        px: float,
        near: tuple[float, float],
        allowed: NDArray[np.bool_] | None = None,
    ) -> None:
        """Where even the smallest finds no room, it has no plate, and the picture shows through."""
        for size in sorted({max(px * part, SMALLEST_PX) for part in _SHRINKINGS}, reverse=True):
            extent = _extent(rows, size)
            left, top, is_clear = self._place(extent, near, allowed)
            if is_clear:
                break
        box = left, top, left + extent[0], top + extent[1]
        _draw(self._picture, box, rows, size, on_plate=is_clear)
        self._take(*box)

    def _place(
        self,
        extent: tuple[float, float],
        near: tuple[float, float],
        allowed: NDArray[np.bool_] | None,
    ) -> tuple[int, int, bool]:
        """The left and top that cover least, and whether that is nothing."""
        rows, columns = self._taken.shape
        across = min(math.ceil(extent[0] / self._cell_px), columns)
        down = min(math.ceil(extent[1] / self._cell_px), rows)
        sums = np.pad(self._taken.cumsum(0).cumsum(1), (1, 0))
        strips = sums[down:] - sums[:-down]
        covered = strips[:, across:] - strips[:, :-across]
        y, x = np.indices(covered.shape)
        near_x, near_y = np.divide(near, self._cell_px)
        far = np.hypot(x + across / 2 - near_x, y + down / 2 - near_y)
        if allowed is None:  # then along the picture's edges, rather than amid the objects
            far += 4 * np.minimum.reduce([x, y, x[:, ::-1], y[::-1]])
            candidates = np.ones(covered.shape, bool)
        else:
            candidates = allowed[down // 2 :, across // 2 :][: len(covered), : covered.shape[1]]
        if candidates.any():
            far[~candidates | (covered > covered[candidates].min())] = np.inf
        best = np.unravel_index(far.argmin(), far.shape)
        return int(best[1]) * self._cell_px, int(best[0]) * self._cell_px, not covered[best]

    def _take(self, left: float, top: float, right: float, bottom: float) -> None:
        x0, y0 = (max(math.floor(side / self._cell_px), 0) for side in (left, top))
        x1, y1 = (max(math.ceil(side / self._cell_px), 0) for side in (right, bottom))
        self._taken[y0:y1, x0:x1] = True


def _extent(rows: Sequence[Row], px: float) -> tuple[float, float]:
    def width(row: Row) -> float:
        text, font = legible(row.text, px)
        return font.getlength(text) + (px if row.colour else 0)

    return max(map(width, rows)) + 0.8 * px, (len(rows) * _LINE + 0.2) * px


def _draw(
    picture: Image.Image,
    box: tuple[float, float, float, float],
    rows: Sequence[Row],
    px: float,
    *,
    on_plate: bool,
) -> None:
    draw = ImageDraw.Draw(picture)
    if on_plate:
        draw.rounded_rectangle((box[0], box[1], box[2] - 1, box[3] - 1), px / 4, INK)
    for index, row in enumerate(rows):
        x, y = box[0] + 0.4 * px, box[1] + (0.1 + (index + 0.5) * _LINE) * px
        if row.colour:
            draw.circle((x + 0.35 * px, y), 0.38 * px, row.colour, "white", max(round(px / 14), 1))
            x += px
        text, font = legible(row.text, px)
        rim_px = 0 if on_plate else max(round(px / 10), 1)
        draw.text((x, y), text, "white", font, "lm", stroke_width=rim_px, stroke_fill=INK)
