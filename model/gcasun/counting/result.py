"""What a count gives."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gcasun.counting import areas, drawing, report
from gcasun.counting.density import Density
from gcasun.counting.objects import Objects
from gcasun.counting.options import CountOptions, OverlayOptions
from gcasun.counting.report import CountWarning, Part, Point, Range, RegionCount, Report
from gcasun.imaging import encoding
from gcasun.imaging.photo import Photo

_MOST_CELLS_ALONG_CROPPED_MAP = 1024


@dataclass(frozen=True)
class Result:
    """Coordinates are pixels of the upright image: x to the right, y down."""

    estimate: float
    """The density's signed sum, floored at 0."""
    objects: Objects = field(repr=False)
    zoom: float
    warnings: tuple[CountWarning, ...]
    model: str
    range: Range | None
    """Holds the true count 9 times in 10. None from weights that are not calibrated."""
    confidence: float | None
    """The chance that the count is within 10 %, or one object."""
    _photo: Photo = field(repr=False)
    _options: CountOptions = field(repr=False)
    _density: Density = field(repr=False)
    """Clipped at 0 and rescaled to `estimate`."""

    @property
    def count(self) -> int:
        return len(self.objects)

    @property
    def uncertain(self) -> bool:
        """Whether it has the warning of that name."""
        return any(warning.code == "uncertain" for warning in self.warnings)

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
        if (right - left, bottom - top) != (self.width, self.height):
            most = max(_MOST_CELLS_ALONG_CROPPED_MAP, *self._density.cells.shape)
            cells_per_px = min(cells_per_px, most / max(self.width, self.height))
        columns, rows = (max(1, round(side * cells_per_px)) for side in (self.width, self.height))
        return self._density.resampled((0, 0, self.width, self.height), columns, rows)

    @property
    def points(self) -> NDArray[np.float64]:
        """(count, 2) as x, y, in reading order."""
        return self.objects.points

    @property
    def boxes(self) -> NDArray[np.float64] | None:
        """(count, 4) as left, top, right, bottom. None from weights that give only a density."""
        return self.objects.boxes

    @property
    def scores(self) -> NDArray[np.float64] | None:
        """(count,) from 0 to 1. None from weights that give only a density."""
        return self.objects.scores

    @cached_property
    def kinds(self) -> list[str] | None:
        """The name of each object's kind. None unless kinds were named or asked for."""
        if self.objects.kinds is None:
            return None
        return [self.objects.kind_names[kind] for kind in self.objects.kinds]

    @property
    def kind_counts(self) -> dict[str, int]:
        """For each kind, even one of which none was found. Empty if `kinds` is None."""
        return self.objects.kind_counts

    @cached_property
    def regions(self) -> dict[str, RegionCount]:
        return {
            name: RegionCount(
                count=int(areas.inside(polygon, self.points).sum()),
                estimate=round(self._density.mass_within(np.array(polygon)), 4),
            )
            for name, polygon in self._options.regions.items()
        }

    def overlay(self, **options: Any) -> Image.Image:
        """The image with what was counted drawn on it. Takes `style`, `opacity` and `size`."""
        return self._draw(OverlayOptions.parse(options))

    def overlay_file(self, options: OverlayOptions) -> bytes:
        return encoding.encode(self._draw(options), options.format)

    def report(
        self,
        include: Collection[Part] | None = None,
        overlay: OverlayOptions = OverlayOptions(),
    ) -> Report:
        """The result as the service answers it, by default with the parts that were asked for."""
        include = self._options.include if include is None else include
        parts: dict[str, Any] = {}
        if "density" in include:
            png, scale = encoding.density_png(self.density, self.estimate)
            rows, columns = self.density.shape
            parts["density_map"] = report.DensityMap(
                width=columns, height=rows, scale=scale, png=report.as_base64(png)
            )
        if "points" in include:
            parts["points"] = self._reported_points()
        if "overlay" in include:
            parts["overlay"] = report.Overlay(
                media_type=f"image/{overlay.format}",
                data=report.as_base64(self.overlay_file(overlay)),
            )
        if self.kinds is not None:
            parts["kinds"] = {k: report.KindCount(count=n) for k, n in self.kind_counts.items()}
        return Report(
            count=self.count,
            estimate=self.estimate,
            range=self.range,
            confidence=None if self.confidence is None else round(self.confidence, 3),
            image=report.Size(width=self.width, height=self.height),
            regions=self.regions or None,
            zoom=round(self.zoom, 3),
            warnings=list(self.warnings),
            model=self.model,
            **parts,
        )

    def _reported_points(self) -> list[Point]:
        def listed(values: NDArray[np.float64] | None, digits: int) -> list[Any]:
            if values is None:
                return [None] * self.count
            return list(values.astype(np.float64).round(digits).tolist())

        columns = listed(self.points, 2), listed(self.boxes, 2), listed(self.scores, 3)
        kinds = self.kinds or listed(None, 0)
        return [
            Point(x=x, y=y, box=box, score=score, kind=kind)
            for (x, y), box, score, kind in zip(*columns, kinds, strict=True)
        ]

    def _draw(self, options: OverlayOptions) -> Image.Image:
        scale = min(1, options.size / max(self.width, self.height))
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        picture = self._photo.view(size)
        if options.style == "none":
            return picture
        return drawing.draw(
            picture,
            scale,
            options,
            objects=self.objects,
            density=self.density,
            asked=self._options,
            regions=self.regions,
            uncertain=self.uncertain,
        )
