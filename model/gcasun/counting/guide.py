"""From a user's marks to the queries that steer the network."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gcasun.counting.looks import Frame
from gcasun.counting.options import CountOptions
from gcasun.counting.windows import Corner
from gcasun.engines.engine import Reading
from gcasun.network import queries
from gcasun.network.presets import WINDOW_PX
from gcasun.network.queries import Role


@dataclass(frozen=True)
class Marks:
    """Parallel arrays, in pixels of a photo. A click has sides of 0."""

    centres: NDArray[np.float64]
    sides: NDArray[np.float64]
    roles: NDArray[np.intp]

    @classmethod
    def of(cls, options: CountOptions) -> Marks:
        corners = np.array([(mark[:2], mark[-2:]) for mark in options.marks]).reshape(-1, 2, 2)
        role = Role.KIND if isinstance(options.examples, dict) else Role.SORT
        roles = np.full(len(corners), role, np.intp)
        roles[len(roles) - len(options.ignore) :] = Role.AGAINST
        return cls(corners.mean(1), np.ptp(corners, axis=1), roles)

    @property
    def examples(self) -> Marks:
        wanted = self.roles != Role.AGAINST
        return Marks(self.centres[wanted], self.sides[wanted], self.roles[wanted])

    def homes(self, frame: Frame) -> list[Corner]:
        """For each mark, the window in whose middle it lies most."""
        corners = np.array(frame.plan.corners)
        offsets = frame.from_photo(self.centres)[:, None] - corners - WINDOW_PX / 2
        return [frame.plan.corners[i] for i in np.abs(offsets).max(2).argmin(1)]


@dataclass(frozen=True)
class Guide:
    """What marks say to count. Made once, and shared by any number of counts and threads."""

    appearances: NDArray[np.float32]
    roles: NDArray[np.intp]
    sizes_px: NDArray[np.float64]
    """In the photo that is counted; 0 where that is not known."""
    kind_features: NDArray[np.float32] | None = None
    """Of each example, if they lie on another picture."""
    missed_marks: int = 0

    @classmethod
    def of(cls, marks: Marks, frame: Frame, readings: Mapping[Corner, Reading]) -> Guide:
        """The readings must describe the marks' homes."""
        centres, sides = frame.from_photo(marks.centres), marks.sides * frame.scale
        appearances = [
            pooled(readings[home].maps["appearance"], centres[[i]] - home, sides[[i]])[0]
            for i, home in enumerate(marks.homes(frame))
        ]
        return cls(np.array(appearances), marks.roles, np.sqrt(marks.sides.prod(1)))

    def for_other_photos(self) -> Guide:
        return replace(self, sizes_px=np.zeros_like(self.sizes_px))

    def queries(self, frame: Frame) -> NDArray[np.float32]:
        notes = queries.notes(self.roles, self.sizes_px * np.sqrt(frame.scale.prod()))
        return np.hstack([self.appearances, notes], dtype=np.float32)


def pooled(
    cells: NDArray[np.floating], centres: NDArray[np.float64], sides: NDArray[np.float64]
) -> NDArray[np.float32]:
    """A map of (rows, columns, channels) averaged over each box, as in training."""
    rows, columns, channels = cells.shape
    across = queries.footprints(centres[:, 0], sides[:, 0], columns)
    down = queries.footprints(centres[:, 1], sides[:, 1], rows)
    by_column = (down @ cells.reshape(rows, -1).astype(np.float32)).reshape(-1, columns, channels)
    return np.asarray(np.einsum("nc,ncd->nd", across, by_column), np.float32)
