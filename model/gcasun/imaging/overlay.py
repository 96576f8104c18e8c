"""Draws what was counted. Coordinates are pixels of the picture drawn on."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

_HEAT_COLOURS = [(30, 20, 130), (150, 30, 160), (245, 70, 70), (255, 180, 30), (255, 255, 190)]
_DOT = (255, 40, 100)
_INK = (18, 20, 28)
_OUTLINE = (0, 225, 255)
_DOT_OVERSAMPLING = 4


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


def with_dots(
    picture: Image.Image,
    points: NDArray[np.float64],
    spacing: float,
    opacity: float,
    *,
    numbered: bool,
) -> Image.Image:
    """`spacing` is the usual distance between neighbours, which the dots are sized to fit."""
    unit = max(max(picture.size) / 100, 5)
    radius = min(0.42 * spacing, 2 * unit) if numbered else min(0.2 * spacing, 0.8 * unit)
    radius = max(radius, 6 if numbered else 1.5)
    dot = _dot(radius, _INK if numbered else _DOT)
    marked = picture.copy()
    draw = ImageDraw.Draw(marked)
    font = _font(radius * min(1.25, 2.7 / len(str(len(points)))))
    for number, (x, y) in enumerate(points.tolist(), 1):
        left, top = round(x - dot.width / 2), round(y - dot.height / 2)
        marked.paste(dot, (left, top), dot)
        if numbered:
            draw.text(
                (left + dot.width / 2, top + dot.height / 2), str(number), "white", font, "mm"
            )
    return marked if opacity == 1 else Image.blend(picture, marked, opacity)


def draw_frame(picture: Image.Image, box: NDArray[np.float64]) -> None:
    ImageDraw.Draw(picture).rectangle(box.tolist(), outline="white", width=_line_px(picture))


def draw_region(picture: Image.Image, polygon: NDArray[np.float64], label: str) -> None:
    corners = [(x, y) for x, y in polygon.tolist()]
    ImageDraw.Draw(picture).line([*corners, corners[0]], _OUTLINE, _line_px(picture))
    left, bottom = polygon[:, 0].min(), polygon[:, 1].max()
    place = max(left, 0), min(bottom, picture.height)
    _badge(picture, place, label, max(picture.size) / 45, "lb")


def draw_count(picture: Image.Image, count: int) -> None:
    _badge(picture, (0, 0), str(count), min(max(picture.size) / 16, min(picture.size) / 4), "lt")


def draw_caption(picture: Image.Image, text: str) -> None:
    _badge(picture, (0, 0), text, max(picture.size) / 32, "lt")


def _badge(
    picture: Image.Image, corner: tuple[float, float], text: str, px: float, anchor: str
) -> None:
    font, draw = _font(max(px, 11)), ImageDraw.Draw(picture)
    pad = max(px, 11) / 3
    place = corner[0] + 2 * pad, corner[1] + (2 * pad if anchor == "lt" else -2 * pad)
    left, top, right, bottom = draw.textbbox(place, text, font, anchor)
    draw.rounded_rectangle((left - pad, top - pad, right + pad, bottom + pad), pad, _INK)
    draw.text(place, text, "white", font, anchor)


def _dot(radius: float, colour: tuple[int, int, int]) -> Image.Image:
    side = round(2 * radius) * _DOT_OVERSAMPLING
    dot = Image.new("RGBA", (side, side))
    ImageDraw.Draw(dot).ellipse((0, 0, side - 1, side - 1), colour, "white", max(2, side // 12))
    return dot.reduce(_DOT_OVERSAMPLING)


def _font(px: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(max(round(px), 6))


def _line_px(picture: Image.Image) -> int:
    return max(1, round(max(picture.size) / 400))
