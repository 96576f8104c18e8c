"""A density map over a box of the image, and the exact mass of any part of it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gcasun.counting import areas
from gcasun.imaging.photo import Box


@dataclass(frozen=True)
class Density:
    cells: NDArray[np.float32]
    """Objects per cell, (rows, columns), spread evenly within each cell."""
    box: Box

    @property
    def total(self) -> float:
        return float(self.cells.sum(dtype=np.float64))

    def to_pixels(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """From x, y in cells to x, y in the image."""
        return np.asarray(points * self._cell_px + self.box[:2])

    def resampled(self, box: Box, columns: int, rows: int) -> NDArray[np.float32]:
        """The same mass on another grid, which may reach past this one."""
        corners = self._to_cells(np.reshape(box, (2, 2)).astype(np.float64))
        result = self.cells.astype(np.float64)
        for axis, count in ((1, rows), (0, columns)):
            edges = np.linspace(corners[0, axis], corners[1, axis], count + 1).clip(0, len(result))
            index = np.minimum(edges.astype(int), len(result) - 1)
            before = (result.cumsum(0) - result)[index] + result[index] * (edges - index)[:, None]
            result = np.diff(before, axis=0).T
        return np.ascontiguousarray(result.clip(0), np.float32)

    def only_within(self, polygon: areas.Polygon) -> Density:
        """With the cells whose middles lie outside the polygon emptied."""
        middles = np.indices(self.cells.shape, np.float64)[::-1].reshape(2, -1).T + 0.5
        kept = areas.inside(polygon, self.to_pixels(middles))
        return Density(self.cells * kept.reshape(self.cells.shape), self.box)

    def mass_within(self, polygon: NDArray[np.float64]) -> float:
        """The integral over a simple polygon of x, y in pixels, by Green's theorem.

        It is exact, so polygons that tile the image sum to the whole.
        """
        rows, columns = self.cells.shape
        to_the_left = self.cells.cumsum(1, np.float64) - self.cells
        corners = self._to_cells(polygon)
        total = 0.0
        for start, end in pairwise([*corners, corners[0]]):
            # Cut the edge where it crosses the grid: each piece then lies within one cell.
            crossings = [
                (np.arange(lines + 1) - a) / (b - a)
                for a, b, lines in zip(start, end, (columns, rows), strict=True)
                if a != b
            ]
            cuts = np.unique(np.concatenate([[0, 1], *crossings]).clip(0, 1))
            x, y = (start + (end - start) * ((cuts[1:] + cuts[:-1]) / 2)[:, None]).T
            x = x.clip(0, columns)
            row, column = y.clip(0, rows - 1).astype(int), np.minimum(x.astype(int), columns - 1)
            mass = to_the_left[row, column] + self.cells[row, column] * (x - column)
            total += (end[1] - start[1]) * (mass * np.diff(cuts))[(y >= 0) & (y < rows)].sum()
        return abs(float(total))

    @property
    def _cell_px(self) -> NDArray[np.float64]:
        return np.asarray(np.subtract(self.box[2:], self.box[:2]) / self.cells.shape[::-1])

    def _to_cells(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray((points - self.box[:2]) / self._cell_px)
