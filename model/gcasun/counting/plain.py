"""Counts with a network that gives only a density: its peaks decide the zoom and the objects."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gcasun.counting import ladder
from gcasun.counting.density import Density
from gcasun.counting.looks import Look, View
from gcasun.counting.objects import Objects
from gcasun.counting.peaks import Peaks
from gcasun.counting.points import place_points, reading_order
from gcasun.counting.signs import of_masses
from gcasun.counting.tally import Tally
from gcasun.counting.windows import Corner, Plan, to_cells, windows_over
from gcasun.engines.engine import Engine, Task
from gcasun.network.presets import CELL_PX


@dataclass(frozen=True)
class _Pass:
    plan: Plan
    estimate: float
    cells: NDArray[np.float32]
    """Never negative."""
    windows: int

    @cached_property
    def peaks(self) -> Peaks:
        return Peaks.of(self.cells)


def count(engine: Engine, view: View, first: Plan, spare_windows: int | None) -> Tally:
    """`spare_windows` may be spent on closer looks. None fixes the zoom."""
    last, cut_short = _look(engine, view, first, first.corners), False
    if spare_windows is not None:
        last, cut_short = _zoom_in(engine, view, last, spare_windows)
    cells, estimate = last.cells, last.estimate
    if first.preprocessing.round_peaks:
        cells = last.peaks.rounded(cells)
        estimate = float(cells.sum(dtype=np.float64))
    density = Density(cells * np.float32(estimate / (cells.sum() or 1)), view.box)
    basins = Peaks.of(density.cells).basins
    points, _ = place_points(density.cells, basins, math.floor(estimate + 0.5))
    return Tally(
        objects=Objects(density.to_pixels(points[reading_order(points)])),
        density=density,
        estimate=estimate,
        zoom=last.plan.zoom,
        too_small=cut_short or ladder.unresolved(last.peaks),
        signs=of_masses(last.peaks.masses, estimate),
    )


def _zoom_in(engine: Engine, view: View, last: _Pass, windows_left: int) -> tuple[_Pass, bool]:
    """The last pass, and whether a closer one that small objects call for was not taken."""
    while step := ladder.next_step(last.peaks, last.plan, *view.size):
        support = None if step.searching else ladder.support(last.cells, last.peaks, step.plan)
        corners = step.plan.corners if support is None else windows_over(step.plan, support > 0)
        if not 0 < len(corners) <= windows_left:
            return last, not step.searching and ladder.small(last.peaks)
        closer = _look(engine, view, step.plan, corners, support)
        if step.searching and not ladder.found_by_search(last.peaks, closer.peaks, step.plan.zoom):
            break
        last, windows_left = closer, windows_left - closer.windows
    return last, False


def _look(
    engine: Engine,
    view: View,
    plan: Plan,
    corners: list[Corner],
    support: NDArray[np.float32] | None = None,
) -> _Pass:
    """`support` weighs each cell."""
    frame = view.at(plan)
    readings = engine([Task(frame.window(corner)) for corner in corners])
    cells = to_cells(Look(frame, dict(zip(corners, readings, strict=True)))["density"], plan)
    if support is not None:
        cells *= support
    blurred = ndimage.gaussian_filter(cells, plan.preprocessing.extra_blur_px / CELL_PX)
    return _Pass(plan, max(0.0, float(cells.sum(dtype=np.float64))), blurred.clip(0), len(corners))
