"""Kinds that have two right counts, of their wholes or of their parts, and keys."""

import cv2
import numpy as np

from gcasun.synthesis import shapes, surfaces
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.kinds import Kind, ball, box, cutout, disc
from gcasun.synthesis.materials import Materials


def studded(chance: Chance, materials: Materials) -> Kind:
    """A plate with a grid of like parts: a brick, a die, a blister pack, a pallet's side."""
    columns, rows = chance.choice([1, 2, 2, 3, 4, 4, 6]), chance.choice([1, 1, 2, 2, 3])
    columns += columns * rows == 1
    stretch = chance.log_uniform(1.3, 3.5) if rows == 1 and chance.hit(0.4) else 1
    part = chance.weighted({ball: 3, disc: 2, box: 2 * stretch**2, cutout: 1})(chance, materials)
    palette, outline = surfaces.random_palette(chance, 0.5), shapes.superellipse(30)
    fill, margin = chance.uniform(0.5, 0.85), chance.maybe(0.5, 0.02, 0.1)
    # A stud has the plate's colour and shows by its shade alone. A hole is dark.
    moulded, shade = chance.hit(0.55), chance.choice([0.25, 0.7, 1.1, 1.3])
    pitch = (1 - 2 * margin) / np.array([columns, rows])
    places = margin + (np.indices((columns, rows)).reshape(2, -1).T + 0.5) * pitch

    def draw(width: int, height: int) -> Array:
        colour, size = palette(), np.array([width, height])
        picture = surfaces.flat(colour, width, height)
        across, down = np.maximum(fill * pitch * size, 3).astype(int).tolist()
        piece = part.draw(across, down)
        piece = np.asarray(cv2.resize(piece, (across, down)))
        x, y = surfaces.axes(across, down)
        paint = colour * (shade - 0.3 * (x + y))[..., None] if moulded else piece[..., :3]
        corners = (places * size - (across / 2, down / 2)).clip(0, size - (across, down))
        for left, top in corners.round().astype(int).tolist():
            area = picture[top : top + down, left : left + across]
            area[:] = surfaces.blend(area, np.asarray(paint, np.float32), piece[..., 3])
        return np.dstack([picture, shapes.filled(outline, width, height)])

    parts = np.column_stack([places - 0.5, np.tile(fill * pitch, (len(places), 1))])
    return Kind(
        draw,
        aspect=float(min(stretch * columns / rows, 9)),
        relief=chance.maybe(0.4, 0, 0.15),
        length=chance.maybe(0.5, 0.05, 0.35),
        parts=parts.astype(np.float32),
    )


def key(chance: Chance, materials: Materials) -> Kind:
    """Rounded squares of one plain colour, each with its own small sign: keys, tiles, buttons."""
    grey = np.full(3, chance.choice([0.08, 0.15, 0.6, 0.9]), np.float32)
    colour = grey if chance.hit(0.75) else chance.colour()
    ink = np.full(3, float(colour.mean() < 0.5), np.float32)
    outline, sign = shapes.superellipse(chance.log_uniform(3, 20)), chance.uniform(0.2, 0.6)

    def draw(width: int, height: int) -> Array:
        picture = surfaces.flat(colour, width, height)
        area = picture[:, width // 4 : width // 4 + max(2, round(sign * width))]
        surfaces.write(chance, area, 0, (0.4 + sign / 2) * height, sign * height, ink)
        return np.dstack([picture, shapes.filled(outline, width, height)])

    return Kind(
        draw, chance.log_uniform(0.85, 1.4), chance.uniform(0.1, 0.4), chance.uniform(0, 0.2)
    )


def slat(chance: Chance, materials: Materials) -> Kind:
    """Very long things: spines, boards, rods."""
    surface = surfaces.one_of(
        chance,
        materials,
        {surfaces.printed: 4, surfaces.banded: 3, surfaces.plain: 3, surfaces.grained: 3},
    )
    outline = shapes.superellipse(40)
    lettered, uneven = chance.hit(0.5), chance.maybe(0.6, 0.05, 0.25)

    def draw(width: int, height: int) -> Array:
        height = max(6, round(height * (1 - uneven * chance.random())))
        face = np.ascontiguousarray(surface(width, height).transpose(1, 0, 2), np.float32)
        if lettered:
            start = chance.uniform(0, 0.4) * height
            surfaces.write(chance, face, start, 0.75 * width, 0.5 * width, chance.colour())
        return np.dstack([face.transpose(1, 0, 2), shapes.filled(outline, width, height)])

    return Kind(draw, chance.log_uniform(0.022, 0.2), chance.maybe(0.7, 0.2, 1))
