"""The one way from a photo to a result. HTTP, the command, Python and evaluation all take it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gcasun.checkpoints.format import Preprocessing
from gcasun.counting import areas, zoom
from gcasun.counting.checks import box_to_count, check_marks, check_weights, check_windows
from gcasun.counting.density import Density
from gcasun.counting.guide import Guide
from gcasun.counting.objects import Objects
from gcasun.counting.options import CountOptions
from gcasun.counting.peaks import Peaks
from gcasun.counting.points import find_points
from gcasun.counting.report import CountWarning
from gcasun.counting.result import Result
from gcasun.counting.windows import Plan, to_cells
from gcasun.engines.engine import Engine
from gcasun.errors import InferenceError
from gcasun.imaging.photo import Box, Photo
from gcasun.network.presets import CELL_PX, WINDOW_PX

DEFAULT_MAX_WINDOWS = 128

_FRAMES_NOT_COUNTED = CountWarning(
    code="frames_not_counted",
    message="The file has several frames, and only the first was counted. "
    "The option frame chooses another.",
)
_OBJECTS_TOO_SMALL = CountWarning(
    code="objects_too_small",
    message="The objects are too small to tell apart well at this zoom, so the count may be off. "
    "Use a sharper or closer photo, or count parts of it with the option crop.",
)


@dataclass(frozen=True)
class _Look:
    """One pass over the image."""

    plan: Plan
    estimate: float
    cells: NDArray[np.float32]
    """Never negative."""
    windows: int

    @cached_property
    def peaks(self) -> Peaks:
        return Peaks.of(self.cells)


@dataclass(frozen=True)
class Pipeline:
    engine: Engine
    preprocessing: Preprocessing
    model_id: str
    max_windows: int = DEFAULT_MAX_WINDOWS
    """For one image, over all its passes."""

    def first_plan(self, photo: Photo, options: CountOptions, like: Photo | None = None) -> Plan:
        """Checks the options against the image, without decoding it."""
        check_marks(like or photo, options, is_like=like is not None)
        check_weights(options, guided=False, has_like=like is not None)
        fixed = 1.0 if options.zoom == "auto" else options.zoom
        box = box_to_count(photo, options)
        plan = Plan.of(*_size(box), fixed, self.preprocessing)
        check_windows(plan, box, self.max_windows)
        return plan

    def study(self, like: Photo, options: CountOptions) -> Guide:
        """Encodes the picture that the marks lie on, once for any number of counts."""
        check_marks(like, options, is_like=True)
        check_weights(options, guided=False, has_like=True)
        return Guide()

    def count(self, photo: Photo, options: CountOptions, guide: Guide | None = None) -> Result:
        box = box_to_count(photo, options)
        look = self._look(photo, box, self.first_plan(photo, options))
        cut_short = False
        if options.zoom == "auto":
            look, cut_short = self._zoom_in(photo, box, look)
        warnings = [_FRAMES_NOT_COUNTED] * photo.skipped_frames
        warnings += [_OBJECTS_TOO_SMALL] * (cut_short or zoom.unresolved(look.peaks))
        cells, estimate = look.cells, look.estimate
        if self.preprocessing.round_peaks:
            cells = look.peaks.rounded(cells)
            estimate = float(cells.sum(dtype=np.float64))
        estimate = round(estimate, 4)
        density = Density(cells * np.float32(estimate / (cells.sum() or 1)), box)
        objects = Objects(density.to_pixels(find_points(density.cells, math.floor(estimate + 0.5))))
        if options.within:
            objects = objects[areas.inside(options.within, objects.points)]
            density = density.only_within(options.within)
            estimate = round(float(density.cells.sum(dtype=np.float64)), 4)
        return Result(
            estimate=estimate,
            objects=objects,
            zoom=look.plan.zoom,
            warnings=tuple(warnings),
            model=self.model_id,
            range=None,
            confidence=None,
            _photo=photo,
            _options=options,
            _density=density,
        )

    def _zoom_in(self, photo: Photo, box: Box, look: _Look) -> tuple[_Look, bool]:
        """The last look, and whether a closer one that small objects call for was not taken."""
        windows_left = self.max_windows - look.windows
        while step := zoom.next_step(look.peaks, look.plan, *_size(box)):
            support = None if step.searching else zoom.support(look.cells, look.peaks, step.plan)
            if not 0 < len(_worth_running(step.plan, support)) <= windows_left:
                return look, not step.searching and zoom.small(look.peaks)
            closer = self._look(photo, box, step.plan, support)
            if step.searching and not zoom.found_by_search(
                look.peaks, closer.peaks, step.plan.zoom
            ):
                break
            look, windows_left = closer, windows_left - closer.windows
        return look, False

    def _look(
        self, photo: Photo, box: Box, plan: Plan, support: NDArray[np.float32] | None = None
    ) -> _Look:
        """`support` weighs each cell."""
        corners = _worth_running(plan, support)
        pixels = np.asarray(photo.view((plan.width, plan.height), box))
        densities = self.engine(plan.cut(pixels, corners))
        if not np.isfinite(densities).all():
            raise InferenceError("The network gave NaN or infinity. Try the precision float32.")
        cells = to_cells(plan.stitch(densities, corners), plan)
        if support is not None:
            cells *= support
        blurred = ndimage.gaussian_filter(cells, self.preprocessing.extra_blur_px / CELL_PX)
        return _Look(
            plan, max(0.0, float(cells.sum(dtype=np.float64))), blurred.clip(0), len(corners)
        )


def _worth_running(plan: Plan, support: NDArray[np.float32] | None) -> list[tuple[int, int]]:
    """The corners of the windows in which `support` weighs anything."""
    side = WINDOW_PX // CELL_PX
    return [
        (x, y)
        for x, y in plan.corners
        if support is None or support[y // CELL_PX :, x // CELL_PX :][:side, :side].any()
    ]


def _size(box: Box) -> tuple[int, int]:
    return box[2] - box[0], box[3] - box[1]
