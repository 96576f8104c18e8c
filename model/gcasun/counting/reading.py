"""Has a guided network read a frame's windows, computing no more than each one needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gcasun.counting import signs
from gcasun.counting.guide import Guide, Marks
from gcasun.counting.looks import Frame, Look
from gcasun.counting.windows import Corner
from gcasun.engines.engine import Engine, Reading, Task

MOST_HELD = 8
"""Windows whose features a count holds at once. Any more are encoded again when needed."""
Readings = Mapping[Corner, Reading]


@dataclass(frozen=True)
class Reader:
    engine: Engine
    clear_error: float
    """A window whose expected error, relative to its count, is under this needs no prior."""

    def read(
        self,
        frame: Frame,
        corners: Sequence[Corner],
        guide: Guide | None = None,
        *,
        prior: bool = True,
        keep: bool = False,
        earlier: Readings | None = None,
    ) -> dict[Corner, Reading]:
        queries = None if guide is None else guide.queries(frame)
        features = {corner: one.features for corner, one in (earlier or {}).items()}
        tasks = [
            Task(frame.window(corner), prior, queries, keep, features.get(corner))
            for corner in corners
        ]
        return dict(zip(corners, self.engine(tasks), strict=True))

    def as_needed(
        self, frame: Frame, corners: Sequence[Corner], guides: tuple[Guide, Guide] | None = None
    ) -> tuple[Look, Look]:
        """A look without the prior, and one in which the windows that were unclear have it.

        `guides` are for the first and for the second: a query holds only for its own kind.
        """
        hasty: dict[Corner, Reading] = {}
        careful: dict[Corner, Reading] = {}
        without, with_prior = guides or (None, None)
        for some in _parts(corners):
            first = self.read(frame, some, without, prior=False, keep=True)
            unclear = [corner for corner in some if not self._clear(first[corner].maps)]
            second = self.read(frame, unclear, with_prior, keep=True, earlier=first)
            hasty |= first if len(corners) <= MOST_HELD else _light(first)
            careful |= second if len(corners) <= MOST_HELD else _light(second)
        look = Look(frame, hasty)
        return look, Look(frame, hasty | careful) if careful else look

    def study(
        self, frame: Frame, marks: Marks, *, prior: bool = True, earlier: Readings | None = None
    ) -> tuple[Guide, Readings]:
        """What the marks say, and the last readings made for that, whose features can be reused."""
        known = {corner: one.features for corner, one in (earlier or {}).items()}
        readings: dict[Corner, Reading] = {}
        appearances: dict[Corner, Reading] = {}
        for some in _parts(sorted(set(marks.homes(frame)))):
            tasks = [
                Task(frame.window(at), prior, keep=True, features=known.get(at), ending="describe")
                for at in some
            ]
            readings = dict(zip(some, self.engine(tasks), strict=True))
            appearances |= _light(readings)
        return Guide.of(marks, frame, appearances), readings

    def _clear(self, maps: Mapping[str, NDArray[np.floating]]) -> bool:
        count, error = float(maps["density"].sum()), float(maps["error"].sum())
        return count >= signs.FEW - 0.5 and error < self.clear_error * count


def _parts(corners: Sequence[Corner]) -> list[Sequence[Corner]]:
    return [corners[i : i + MOST_HELD] for i in range(0, len(corners), MOST_HELD)]


def _light(readings: Readings) -> dict[Corner, Reading]:
    return {corner: replace(one, features=None) for corner, one in readings.items()}
