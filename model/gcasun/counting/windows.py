"""Cuts an image into the network's windows, and joins their densities."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gcasun.checkpoints.metadata import Preprocessing
from gcasun.network.presets import CELL_PX, WINDOW_PX

Corner = tuple[int, int]
"""The left and top of a window."""
_TAPER_PX = (8, 56)  # a window's weight rises between these distances from its edge


@dataclass(frozen=True)
class Plan:
    """The size that an image is resized to, and where its windows start."""

    zoom: float
    width: int
    height: int
    preprocessing: Preprocessing

    @classmethod
    def of(
        cls,
        width: int,
        height: int,
        zoom: float,
        preprocessing: Preprocessing,
        squeeze: float | None = None,
    ) -> Plan:
        """At zoom 1 the short side fills a window. The long one is squeezed if that saves one."""
        multiple = preprocessing.side_multiple_px
        short_px = round(WINDOW_PX * zoom) // multiple * multiple
        long_px = short_px * max(width, height) // min(width, height) // multiple * multiple
        squeezed_px = filled_px((long_px - WINDOW_PX) // preprocessing.stride_px + 1, preprocessing)
        if short_px <= squeezed_px >= long_px / (squeeze or preprocessing.max_squeeze):
            long_px = squeezed_px
        size = (long_px, short_px) if width > height else (short_px, long_px)
        return cls(zoom, *size, preprocessing)

    @cached_property
    def corners(self) -> list[Corner]:
        """In reading order."""
        return [(x, y) for y in self._starts(self.height) for x in self._starts(self.width)]

    def stitch(self, parts: Mapping[Corner, NDArray[np.floating]]) -> NDArray[np.float32]:
        """One map from windows' maps, (cells, cells[, channels]). Those left out count as 0."""
        first = next(iter(parts.values()))
        if len(self.corners) == 1:
            return first.astype(np.float32)
        cells, channels = len(first), first.shape[2:]
        cell_px = WINDOW_PX // cells
        across, down = self._weights(self.width, cell_px), self._weights(self.height, cell_px)
        whole = np.zeros((self.height // cell_px, self.width // cell_px, *channels), np.float32)
        for (x, y), part in parts.items():
            weights = np.outer(down[y], across[x])
            area = whole[y // cell_px :, x // cell_px :][:cells, :cells]
            area += part * (weights[..., None] if channels else weights)
        return whole

    def _starts(self, side_px: int) -> list[int]:
        last = side_px - WINDOW_PX
        return [*range(0, last, self.preprocessing.stride_px), last]

    def _weights(self, side_px: int, cell_px: int) -> dict[int, NDArray[np.float32]]:
        """Along one side, each window's weights, by its start. They sum to 1 in every cell."""
        starts, cells = self._starts(side_px), WINDOW_PX // cell_px
        weights = np.zeros((len(starts), side_px // cell_px), np.float32)
        spans = [slice(start // cell_px, start // cell_px + cells) for start in starts]
        from_edge_px = (np.minimum(np.arange(cells), np.arange(cells)[::-1]) + 0.5) * cell_px
        for index, span in enumerate(spans):
            if self.preprocessing.blending == "taper":
                # At its edge a window sees only parts of objects, so its neighbour decides.
                weights[index, span] = np.interp(from_edge_px, _TAPER_PX, (1e-3, 1))
            else:  # the authors': a new window weighs as much as all earlier ones together
                weights[index, span] = np.maximum(weights[:, span].sum(0), 1)
        weights /= weights.sum(0)
        return {start: row[span] for start, row, span in zip(starts, weights, spans, strict=True)}


def filled_px(windows: int, preprocessing: Preprocessing) -> int:
    """The longest side that so many windows cover."""
    return WINDOW_PX + (windows - 1) * preprocessing.stride_px


def windows_over(plan: Plan, wanted: NDArray[np.bool_]) -> list[Corner]:
    """The windows that hold any wanted cell. The map covers the plan, in cells of any size."""
    rows, columns = wanted.shape

    def span(start: int, side_px: int, cells: int) -> slice:
        return slice(start * cells // side_px, -(-(start + WINDOW_PX) * cells // side_px))

    return [
        (x, y)
        for x, y in plan.corners
        if wanted[span(y, plan.height, rows), span(x, plan.width, columns)].any()
    ]


def to_cells(density: NDArray[np.float32], plan: Plan) -> NDArray[np.float32]:
    """A stitched map summed into cells of `CELL_PX`, if it is finer than that."""
    rows, columns = plan.height // CELL_PX, plan.width // CELL_PX
    return np.asarray(density.reshape(rows, len(density) // rows, columns, -1).sum((1, 3)))
