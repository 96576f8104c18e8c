"""A result's overlay. It has the picture's own frame: nothing is added round it."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gcasun.counting import areas
from gcasun.counting.objects import Objects
from gcasun.counting.options import CountOptions, OverlayOptions
from gcasun.counting.points import spacings_px
from gcasun.counting.report import RegionCount
from gcasun.errors import OptionError
from gcasun.imaging import overlay
from gcasun.imaging.badges import Badges, Row

_HEAT_OPACITY = 0.65
_LARGEST_GUESS = 1 / 8  # of the picture's long side, for an object that has no box


def draw(
    picture: Image.Image,
    scale: float,
    style: OverlayOptions,
    *,
    objects: Objects,
    density: NDArray[np.float32],
    asked: CountOptions,
    regions: Mapping[str, RegionCount],
    uncertain: bool,
) -> Image.Image:
    """`picture` is the upright image at `scale` times its size. It may be drawn on."""
    if style.style == "boxes" and objects.boxes is None:
        raise OptionError(
            "These weights give no boxes. Choose another style, or use the bundled model."
        )
    legend = [
        Row(name, str(count), colour)
        for (name, count), colour in zip(objects.kind_counts.items(), cycle(overlay.KIND_COLOURS))
    ]
    if style.style == "heat":
        opacity = _HEAT_OPACITY if style.opacity is None else style.opacity
        picture = overlay.with_heat(picture, density, opacity)
    crop = areas.of_box(*asked.crop) if asked.crop else None
    for polygon in filter(None, [crop, asked.within]):
        overlay.draw_outline(picture, np.array(polygon) * scale, "white")
    for polygon in asked.regions.values():
        overlay.draw_outline(picture, np.array(polygon) * scale, overlay.REGION)

    marked, taken = picture.copy(), np.zeros((0, 4))
    if len(objects):
        marks = _marks(objects, scale, _LARGEST_GUESS * max(picture.size))
        taken = marks.boxes
        if style.style == "boxes":
            overlay.draw_boxes(marked, marks)
        elif style.style != "heat" or legend:  # heat alone would not show the kinds
            overlay.draw_dots(marked, marks)
        if style.style == "numbers":
            taken = np.vstack([taken, overlay.draw_numbers(marked, marks)])
    if style.opacity is not None:
        marked = Image.blend(picture, marked, style.opacity)

    badges = Badges(marked, taken)
    badges.add_count(f"{len(objects)}?" if uncertain else str(len(objects)))
    if legend:
        badges.add_legend(legend)
    for name, polygon in asked.regions.items():
        badges.add_to_region(Row(name, str(regions[name].count)), np.array(polygon) * scale)
    return marked


def _marks(objects: Objects, scale: float, largest_guess_px: float) -> overlay.Marks:
    """Where the weights give no boxes, objects are taken to be as wide as they are far apart."""
    points = objects.points * scale
    if objects.boxes is None:
        side = min(float(np.median(spacings_px(points))), largest_guess_px)
        boxes = np.hstack([points - side / 2, points + side / 2])
    else:
        boxes = objects.boxes * scale
    if objects.kinds is None:
        return overlay.Marks(points, boxes, [overlay.MARK] * len(points))
    return overlay.Marks(
        points, boxes, np.take(overlay.KIND_COLOURS, objects.kinds, mode="wrap").tolist()
    )
