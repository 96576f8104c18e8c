"""Cuts a density map into its peaks."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gcasun.network.presets import CELL_PX

SIGMA_PER_SIZE = 0.17
"""The network is trained to give an object a Gaussian of this deviation, relative to its size."""
SIGMA_RANGE_PX = (1.6, 12.0)


@dataclass(frozen=True)
class Peaks:
    basins: NDArray[np.intp]
    """For each cell, in row order, the number of its peak."""
    masses: NDArray[np.float64]
    """For each peak. A well resolved object has 1."""
    object_px: float
    """The size of objects whose Gaussians would be this tall. It reads no lower than about 9."""

    @classmethod
    def of(cls, cells: NDArray[np.float32]) -> Peaks:
        squares = max(float((cells**2).sum()), 1e-12)
        sigma_px = CELL_PX * math.sqrt(float(cells.sum()) / (4 * math.pi * squares))
        smoothing = 0.6 * min(sigma_px, SIGMA_RANGE_PX[1]) / CELL_PX
        basins = basins_of(ndimage.gaussian_filter(cells, smoothing))
        masses = np.bincount(basins, cells.ravel()).astype(np.float64)
        return cls(basins, masses, sigma_px / SIGMA_PER_SIZE)

    def rounded(self, cells: NDArray[np.float32]) -> NDArray[np.float32]:
        """The map with each peak's mass drawn towards the nearest whole number."""
        factors = (drawn_to_whole(self.masses) / np.maximum(self.masses, 1e-9)).astype(np.float32)
        return np.asarray(cells * factors[self.basins].reshape(cells.shape))

    @property
    def total(self) -> float:
        return float(self.masses.sum())

    @property
    def clarity(self) -> float:
        """The share of the mass that lies in peaks of about one object."""
        return float(self.masses[abs(self.masses - 1) < 0.3].sum()) / (self.total or 1)

    @property
    def typical_mass(self) -> float:
        """Above 1 where objects run together, and below where they are barely seen."""
        return float(self.masses @ self.masses.clip(max=3)) / (self.total or 1)


def drawn_to_whole(masses: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each mass drawn towards the nearest whole number.

    The network gives a clear object 0.9 or 1.1, and clutter many peaks of 0.1, and these errors
    add up. The pull is smooth, so that a small change in the image stays a small change.
    A peak of one half is more often clutter than an object, so doubt counts against it.
    """
    masses = masses * masses.clip(0, 1) ** 0.1
    for _ in range(2):
        masses = masses - np.sin(math.tau * masses) / math.tau
    return np.asarray(masses.clip(0), np.float64)


def basins_of(heights: NDArray[np.float32]) -> NDArray[np.intp]:
    """For each cell, in row order, the number of the peak that steepest ascent leads to."""
    rows, columns = heights.shape
    padded = np.pad(heights, 1, constant_values=-1)
    steps = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
    around = np.stack([padded[1 + dy :, 1 + dx :][:rows, :columns] for dy, dx in steps])
    offsets = np.array([dy * columns + dx for dy, dx in steps])
    uphill = np.arange(heights.size) + offsets[around.argmax(0).ravel()]
    while not np.array_equal(further := uphill[uphill], uphill):
        uphill = further
    is_peak = uphill == np.arange(heights.size)
    return np.asarray((is_peak.cumsum() - 1)[uphill], np.intp)
