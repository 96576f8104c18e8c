"""Checks options against the weights and the image's size, before anything is decoded."""

import math

import shapely

from gcasun.counting import areas
from gcasun.counting.areas import Polygon
from gcasun.counting.options import CountOptions
from gcasun.counting.windows import Plan
from gcasun.errors import OptionError, TooMuchWorkError
from gcasun.imaging.photo import Box, Photo


def box_to_count(photo: Photo, options: CountOptions) -> Box:
    """The part of the image that is in `crop` and round `within`. Checks the regions too."""
    for name, polygon in options.regions.items():
        _check_overlap(photo, polygon, f"The region {name!r}")
    box = 0, 0, photo.width, photo.height
    if options.crop:
        _check_overlap(photo, areas.of_box(*options.crop), "The crop")
        box = _common(box, options.crop)
    if options.within:
        _check_overlap(photo, options.within, "The area of within")
        if not _overlap(options.within, box):
            raise OptionError("The area of within lies outside the crop.")
        left, top, right, bottom = areas.bounds(options.within)
        if min(right - left, bottom - top) <= 1:
            raise OptionError(
                "The area of within is a pixel or smaller. Give pixels, not shares of the image."
            )
        box = _common(box, (math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)))
    photo.limits.check_aspect(box[2] - box[0], box[3] - box[1])
    return box


def check_marks(picture: Photo, options: CountOptions, *, is_like: bool = False) -> None:
    """`picture` is the one that the marks lie on. A box may overhang it, but its middle may not."""
    for mark in options.marks:
        x, y = (mark[0] + mark[-2]) / 2, (mark[1] + mark[-1]) / 2
        if not (0 <= x <= picture.width and 0 <= y <= picture.height):
            numbers = ", ".join(f"{number:g}" for number in mark)
            where = "the image given as like" if is_like else "the image"
            raise OptionError(
                f"The mark [{numbers}] lies outside {where}, which is "
                f"{picture.width}x{picture.height}."
            )


def check_weights(options: CountOptions, *, guided: bool, has_like: bool) -> None:
    """`guided` is whether the weights can read marks and sort kinds."""
    if not guided and (has_like or options.marks or "kinds" in options.include):
        raise OptionError(
            "These weights give only a density, so they cannot take examples, ignore or like, nor "
            "sort kinds. The bundled model can, and so can weights fine-tuned from it."
        )


def check_windows(plan: Plan, box: Box, max_windows: int) -> None:
    """For a plan over the box. The message gives the highest zoom that would be accepted."""
    if len(plan.corners) <= max_windows:
        return
    size = box[2] - box[0], box[3] - box[1]
    fitting = [
        zoom
        for zoom in (halves / 2 for halves in range(2, math.ceil(2 * plan.zoom)))
        if len(Plan.of(*size, zoom, plan.preprocessing).corners) <= max_windows
    ]
    lower = f"Use a zoom of {fitting[-1]:g} or less, or count" if fitting else "Count"
    raise TooMuchWorkError(
        f"At zoom {plan.zoom:g} the image takes {len(plan.corners)} windows, past the limit of "
        f"{max_windows}. {lower} a part with the option crop."
    )


def _check_overlap(photo: Photo, polygon: Polygon, what: str) -> None:
    if not _overlap(polygon, (0, 0, photo.width, photo.height)):
        raise OptionError(f"{what} lies outside the image, which is {photo.width}x{photo.height}.")


def _overlap(polygon: Polygon, box: Box) -> bool:
    return bool(shapely.Polygon(polygon).intersection(shapely.box(*box)).area > 0)


def _common(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
