"""Marks what was counted. Coordinates are pixels of the picture drawn on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from gcasun.imaging.lettering import SMALLEST_PX, font

INK = "#12141c"
MARK = "#ff2864"
REGION = "#00e1ff"
KIND_COLOURS = (
    *("#1f6fff", "#0a8f3c", "#e05a00", "#9333ea", "#008b9e", "#c81e1e", "#8a5a2b", "#c026b3"),
    *("#5c7c00", "#1e3a8a", "#475569", "#7f1d1d", "#065f46", "#6d6af0", "#9a7400", "#111111"),
)
"""As on the web page. Each mark has a white rim, which sets it off from any object."""

_HEAT_COLOURS = [(30, 20, 130), (150, 30, 160), (245, 70, 70), (255, 180, 30), (255, 255, 190)]
_DOT_OVERSAMPLING = 4
_DOT_RADIUS = 0.2  # of a typical object's side, so that a dot covers a sixth of a round one
_ROOMY = 5  # an object so many times a number's height has the number on it, not beside it


@dataclass(frozen=True)
class Marks:
    """One for each object, of which there is at least one."""

    points: NDArray[np.float64]
    boxes: NDArray[np.float64]
    colours: Sequence[str]

    @property
    def sides(self) -> NDArray[np.float64]:
        """The shorter side of each box."""
        return np.asarray((self.boxes[:, 2:] - self.boxes[:, :2]).min(1))


def with_heat(picture: Image.Image, density: NDArray[np.float32], opacity: float) -> Image.Image:
    # The floor keeps the haze on an empty picture from being stretched into colours.
    hottest = max(float(np.quantile(density, 0.999)), 0.5 * float(density.max()), 0.005)
    heat = Image.fromarray((np.minimum(density / hottest, 1) ** 0.6 * 255).astype(np.uint8))
    heat = heat.resize(picture.size, Image.Resampling.BICUBIC)
    levels = np.linspace(0, 1, 256)
    stops = np.linspace(0, 1, len(_HEAT_COLOURS))
    colours = np.stack([np.interp(levels, stops, c) for c in np.transpose(_HEAT_COLOURS)], 1)
    alpha = heat.point((np.interp(levels, (0.04, 0.4), (0, 255)) * opacity).astype(int).tolist())
    heat.putpalette(colours.astype(np.uint8).tobytes())
    return Image.composite(heat.convert("RGB"), picture, alpha)


def draw_dots(picture: Image.Image, marks: Marks) -> None:
    radius = _dot_radius(picture, marks)
    dots = {colour: _dot(radius, colour) for colour in set(marks.colours)}
    for (x, y), colour in zip(marks.points.tolist(), marks.colours, strict=True):
        dot = dots[colour]
        picture.paste(dot, (round(x - dot.width / 2), round(y - dot.height / 2)), dot)


def draw_boxes(picture: Image.Image, marks: Marks) -> None:
    """The lines lie round each box, not in it."""
    draw = ImageDraw.Draw(picture)
    line_px = max(1, min(_line_px(picture) + 1, round(float(np.median(marks.sides)) / 12)))
    for box, colour in zip(marks.boxes.round().tolist(), marks.colours, strict=True):
        for reach, ink in (line_px + 1, "white"), (line_px, colour):
            around = box[0] - reach, box[1] - reach, box[2] + reach - 1, box[3] + reach - 1
            draw.rectangle(around, outline=ink, width=reach)


def draw_numbers(picture: Image.Image, marks: Marks) -> NDArray[np.float64]:
    """Numbers each object beside its point, and gives the numbers' boxes.

    A number is never made too small to read. One that has no room is left out.
    """
    largest_px = max(max(picture.size) / 50, 1.5 * SMALLEST_PX)
    digits = _digits(min(float(np.median(marks.sides)) / 3, largest_px))
    height, step = digits[0].height, digits[0].width - _rim_px(digits[0].height)
    radius = _dot_radius(picture, marks)
    # Numbers keep off the dots, and off the middles of objects that they could hide.
    gaps = np.where(marks.sides > _ROOMY * height, radius, np.maximum(0.3 * marks.sides, radius))
    taken = np.zeros(picture.size[::-1], bool)
    for (x, y), gap in zip(marks.points.tolist(), gaps.tolist(), strict=True):
        top, left = (max(math.ceil(middle - gap), 0) for middle in (y, x))
        taken[top : int(y + gap), left : int(x + gap)] = True
    boxes = []
    for number, ((x, y), gap) in enumerate(zip(marks.points.tolist(), gaps, strict=True), 1):
        width = step * (len(str(number)) - 1) + digits[0].width
        if box := _room_beside(taken, (x, y), gap, (width, height)):
            for place, digit in enumerate(digits[int(one)] for one in str(number)):
                picture.paste(digit, (box[0] + place * step, box[1]), digit)
            taken[box[1] : box[3], box[0] : box[2]] = True
            boxes.append(box)
    return np.reshape(boxes, (-1, 4)).astype(np.float64)


def draw_outline(picture: Image.Image, polygon: NDArray[np.float64], colour: str) -> None:
    """With a dark edge, so that it shows on any ground."""
    corners = [(x, y) for x, y in polygon.tolist()]
    draw, line_px = ImageDraw.Draw(picture), _line_px(picture)
    draw.line([*corners, corners[0]], INK, line_px + 2)
    draw.line([*corners, corners[0]], colour, line_px)


def draw_caption(picture: Image.Image, text: str) -> None:
    px = max(max(picture.size) / 32, SMALLEST_PX)
    ImageDraw.Draw(picture).text(
        (px / 2, px / 2), text, "white", font(px), stroke_width=_rim_px(px), stroke_fill=INK
    )


def _room_beside(
    taken: NDArray[np.bool_], point: tuple[float, float], gap: float, size: tuple[int, int]
) -> tuple[int, int, int, int] | None:
    """The first free box above the point, below it, to its right or to its left."""
    (x, y), (width, height) = point, size
    centred_x = min(max(round(x - width / 2), 0), taken.shape[1] - width)
    centred_y = round(y - height / 2)
    for left, top in (
        (centred_x, int(y - gap) - height),
        (centred_x, math.ceil(y + gap)),
        (math.ceil(x + gap), centred_y),
        (int(x - gap) - width, centred_y),
    ):
        room = taken[top : top + height, left : left + width]
        if min(left, top) >= 0 and room.shape == (height, width) and not room.any():
            return left, top, left + width, top + height
    return None


def _digits(px: float) -> list[Image.Image]:
    """0 to 9, all of one size. Pasting these is many times faster than setting each number."""
    lettering = font(px)
    rim_px = _rim_px(lettering.size)
    _, top, right, bottom = lettering.getbbox("0")
    digits = [
        Image.new("RGBA", (int(right) + rim_px, int(bottom - top) + 2 * rim_px)) for _ in range(10)
    ]
    for value, digit in enumerate(digits):
        ImageDraw.Draw(digit).text(
            (rim_px // 2, rim_px - top),
            str(value),
            "white",
            lettering,
            stroke_width=rim_px,
            stroke_fill=INK,
        )
    return digits


def _dot_radius(picture: Image.Image, marks: Marks) -> float:
    largest = max(max(picture.size) / 125, 4)
    return max(min(_DOT_RADIUS * float(np.median(marks.sides)), largest), 1.5)


def _dot(radius: float, colour: str) -> Image.Image:
    side = round(2 * radius) * _DOT_OVERSAMPLING
    dot = Image.new("RGBA", (side, side))
    ImageDraw.Draw(dot).ellipse((0, 0, side - 1, side - 1), colour, "white", max(2, side // 8))
    return dot.reduce(_DOT_OVERSAMPLING)


def _rim_px(text_px: float) -> int:
    return max(round(text_px / 10), 2)


def _line_px(picture: Image.Image) -> int:
    return max(1, round(max(picture.size) / 400))
