"""What lies beside a scene's subject and could be taken for it, yet counts as nothing."""

import cv2
import numpy as np

from gcasun.synthesis import layouts, shapes, sprites
from gcasun.synthesis.backdrops import fill
from gcasun.synthesis.canvas import Canvas, Tag
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.materials import Materials
from gcasun.synthesis.patterns import patterned
from gcasun.synthesis.sprites import Lighting
from gcasun.synthesis.styles import ANY_KIND
from gcasun.synthesis.surfaces import blend


def with_patterns(chance: Chance, ground: Array, size_px: float) -> Array:
    """Cloth all over, or a few patches such as fences and grilles, finer than the subject."""
    coarsest_px, side_px = float(np.clip(0.55 * size_px, 3, 13)), len(ground)
    if chance.hit(0.35):
        return patterned(chance, ground, chance.log_uniform(2.5, coarsest_px))
    for _ in range(chance.randint(1, 3)):
        width, height = (round(side_px * chance.log_uniform(0.1, 1)) for _ in range(2))
        left, top = chance.randint(0, side_px - width), chance.randint(0, side_px - height)
        area = ground[top : top + height, left : left + width]
        base = area + (chance.colour() - area) * np.float32(chance.uniform(0, 0.8))
        outline = shapes.roughened(chance, shapes.superellipse(20)[6::12], chance.random() / 2)
        paint = patterned(chance, base, chance.log_uniform(2.8, coarsest_px))
        area[:] = fill(area, [((outline + 1) / 2 * (width, height)).astype(np.float32)], paint)
    return ground


def add_dust(chance: Chance, ground: Array) -> None:
    """Specks and scratches, for the bench that a container will stand on."""
    ink = np.zeros(ground.shape[:2], np.uint8)
    for start in chance.arrays.integers(0, len(ground), (round(chance.log_uniform(20, 600)), 2)):
        end = start + chance.arrays.normal(0, 1.2, 2).astype(int)
        cv2.line(
            ink, start.tolist(), end.tolist(), (chance.randint(30, 255),), chance.choice([1, 1, 2])
        )
    weight = cv2.GaussianBlur(ink, (0, 0), 0.6).astype(np.float32) * (chance.uniform(0.3, 1) / 255)
    ground[:] = blend(ground, np.full(3, ground.mean() < 0.6, np.float32), weight)


def add_one_offs(
    chance: Chance, materials: Materials, canvas: Canvas, light: Lighting, size_px: float
) -> None:
    """Up to three things, each of its own kind, most of them larger than the subject."""
    for _ in range(chance.choice([1, 1, 2, 3])):
        kind = chance.weighted(ANY_KIND)(chance, materials)
        own_px = min(max(size_px, 12) * chance.log_uniform(0.9, 5), canvas.side_px / 2)
        look = sprites.render(chance, kind, own_px, chance.gauss(0, 40), light)
        x, y = (chance.uniform(0, canvas.side_px) for _ in range(2))
        canvas.paste(look.sprite(own_px), x, y, Tag(canvas.new_sort(), counted=False))


def add_litter(
    chance: Chance,
    materials: Materials,
    canvas: Canvas,
    light: Lighting,
    size_px: float,
    repeats: int,
) -> None:
    """Crumbs, posts or weeds: they repeat, but are small and cover far less than the subject."""
    for _ in range(chance.randint(1, 3)):
        kind, share = chance.weighted(ANY_KIND)(chance, materials), chance.uniform(0.15, 0.45)
        own_px = max(2.5, share * size_px)
        extent = np.full(2, canvas.side_px, np.float32)
        spread = chance.choice([layouts.scatter, layouts.flock])
        centres = spread(chance, extent, np.full(2, 1.5 * own_px, np.float32)).centres + extent / 2
        looks = [
            sprites.render(chance, kind, own_px, chance.uniform(0, 360), light).sprite(
                own_px * chance.uniform(0.7, 1.2)
            )
            for _ in range(3)
        ]
        most = min(80, round(chance.uniform(0.03, 0.15) * repeats * (size_px / own_px) ** 2))
        tag = Tag(canvas.new_sort(), counted=False)
        for x, y in centres[:most].tolist():
            canvas.paste(chance.choice(looks), x, y, tag)
