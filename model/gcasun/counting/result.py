"""What a count gives."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gcasun.counting import report
from gcasun.counting.density import Density
from gcasun.counting.options import CountOptions, OverlayOptions
from gcasun.counting.points import find_points, spacings_px
from gcasun.counting.report import CountWarning, Part, RegionCount, Report
from gcasun.imaging import encoding, overlay
from gcasun.imaging.photo import Photo

_MOST_CELLS_ALONG_CROPPED_MAP = 1024


def _rounded(estimate: float) -> int:
    return math.floor(estimate + 0.5)


@dataclass(frozen=True)
class Result:
    """Coordinates are pixels of the upright image: x to the right, y down."""

    estimate: float
    """The density's signed sum, floored at 0."""
    zoom: float
    warnings: tuple[CountWarning, ...]
    model: str
    _photo: Photo = field(repr=False)
    _options: CountOptions = field(repr=False)
    _density: Density = field(repr=False)
    """Clipped at 0 and rescaled to `estimate`."""

    @property
    def count(self) -> int:
        return _rounded(self.estimate)

    @property
    def width(self) -> int:
        return self._photo.width

    @property
    def height(self) -> int:
        return self._photo.height

    @cached_property
    def density(self) -> NDArray[np.float32]:
        """Objects per cell, (rows, columns), in square cells over the whole image."""
        left, top, right, bottom = self._density.box
        cells_per_px = min(self._density.cells.shape) / min(right - left, bottom - top)
        if self._options.crop:
            most = max(_MOST_CELLS_ALONG_CROPPED_MAP, *self._density.cells.shape)
            cells_per_px = min(cells_per_px, most / max(self.width, self.height))
        columns, rows = (max(1, round(side * cells_per_px)) for side in (self.width, self.height))
        return self._density.resampled((0, 0, self.width, self.height), columns, rows)

    @cached_property
    def points(self) -> NDArray[np.float64]:
        """(count, 2) as x, y, in reading order."""
        return self._density.to_pixels(find_points(self._density.cells, self.count))

    @cached_property
    def regions(self) -> dict[str, RegionCount]:
        estimates = {
            name: round(self._density.mass_within(np.array(polygon)), 4)
            for name, polygon in self._options.regions.items()
        }
        return {name: RegionCount(count=_rounded(e), estimate=e) for name, e in estimates.items()}

    def overlay(self, **options: Any) -> Image.Image:
        """The image with what was counted drawn on it. Takes `style`, `opacity` and `size`."""
        return self._draw(OverlayOptions.parse(options))

    def overlay_file(self, options: OverlayOptions) -> bytes:
        return encoding.encode(self._draw(options), options.format)

    def report(
        self,
        include: Collection[Part] = frozenset({"density"}),
        overlay: OverlayOptions = OverlayOptions(),
    ) -> Report:
        """The result as the service answers it."""
        parts: dict[str, Any] = {}
        if "density" in include:
            png, scale = encoding.density_png(self.density, self.estimate)
            rows, columns = self.density.shape
            parts["density_map"] = report.DensityMap(
                width=columns, height=rows, scale=scale, png=report.as_base64(png)
            )
        if "points" in include:
            parts["points"] = [report.Point(x=x, y=y) for x, y in self.points.round(2).tolist()]
        if "overlay" in include:
            parts["overlay"] = report.Overlay(
                media_type=f"image/{overlay.format}",
                data=report.as_base64(self.overlay_file(overlay)),
            )
        return Report(
            count=self.count,
            estimate=self.estimate,
            image=report.Size(width=self.width, height=self.height),
            regions=self.regions or None,
            zoom=round(self.zoom, 3),
            warnings=list(self.warnings),
            model=self.model,
            **parts,
        )

    def _draw(self, options: OverlayOptions) -> Image.Image:
        scale = min(1, options.size / max(self.width, self.height))
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        picture = self._photo.view(size)
        if options.style == "heat":
            opacity = 0.65 if options.opacity is None else options.opacity
            picture = overlay.with_heat(picture, self.density, opacity)
        else:
            opacity = 1 if options.opacity is None else options.opacity
            points, numbered = self.points * scale, options.style == "numbers"
            spacing = float(np.median(spacings_px(points))) if self.count else 0
            picture = overlay.with_dots(picture, points, spacing, opacity, numbered=numbered)
        if self._options.crop:
            overlay.draw_frame(picture, np.array(self._density.box) * scale)
        for name, polygon in self._options.regions.items():
            label = f"{name}: {self.regions[name].count}"
            overlay.draw_region(picture, np.array(polygon) * scale, label)
        overlay.draw_count(picture, self.count)
        return picture
