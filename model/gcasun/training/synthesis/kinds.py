"""Kinds of object. A kind draws any number of objects that belong together."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gcasun.training.chance import Array, Chance
from gcasun.training.synthesis import shapes, surfaces
from gcasun.training.synthesis.materials import Materials, Picture, resized
from gcasun.training.synthesis.surfaces import Surface


@dataclass(frozen=True)
class Kind:
    draw: Callable[[int, int], Array]
    """One upright object as RGBA, given a width and a height."""
    aspect: float
    """Width over height."""
    relief: float = 0.0
    """How far the object bulges towards the light: 0 is flat or already lit, 1 is a ball."""
    length: float = 0.0
    """How far the object runs back from its face, in face sizes."""


def _painted(
    chance: Chance, outline: Array, surface: Surface, roughness: float, hole: float = 0.0
) -> Callable[[int, int], Array]:
    def draw(width: int, height: int) -> Array:
        own = shapes.roughened(chance, outline, roughness) if roughness else outline
        alpha = shapes.filled(own, width, height)
        if hole:
            alpha *= 1 - shapes.filled(own * np.float32(hole), width, height)
        return np.dstack([surface(width, height), alpha])

    return draw


def _surface(
    chance: Chance,
    materials: Materials,
    weights: dict[Callable[[Chance, Materials], Surface], float],
) -> Surface:
    return chance.weighted(weights)(chance, materials)


def recoloured(picture: Array, hue_turn: float, saturation: float = 1.0) -> Array:
    """RGB turned about the grey axis by `hue_turn` radians, and moved towards or from it."""
    grey = np.full((3, 3), 1 / 3)
    cross = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)
    turn = math.cos(hue_turn) * (np.eye(3) - grey) + math.sin(hue_turn) * cross
    return np.asarray(picture @ (grey + saturation * turn).T.astype(np.float32))


def from_poses(chance: Chance, poses: list[Picture], materials: Materials) -> Kind:
    """Cut-outs, in one new colour or many, and perhaps with grain that drawings lack."""
    hue, hue_scatter = chance.maybe(0.5, 0, math.tau), chance.weighted({0.03: 5, 0.2: 2, 3: 2})
    saturation, grain = chance.uniform(0.35, 1.15), chance.maybe(0.5, 0.03, 0.14)

    def draw(width: int, height: int) -> Array:
        picture = resized(chance.choice(poses), width, height)
        colour = recoloured(picture[..., :3], chance.gauss(hue, hue_scatter), saturation)
        picture[..., :3] = colour * (1 + grain * chance.field(height, width, 10))[..., None]
        return picture

    rows, columns = poses[0].shape[:2]
    aspect = np.clip(columns / rows * chance.log_uniform(0.8, 1.25), 0.15, 6)
    return Kind(draw, float(aspect), chance.maybe(0.5, 0.1, 0.7))


def cutout(chance: Chance, materials: Materials) -> Kind:
    return from_poses(chance, chance.choice(materials.collection(chance)), materials)


def assortment(chance: Chance, materials: Materials) -> Kind:
    """Different things from one collection, as in a display."""
    kinds = chance.choices(materials.collection(chance), k=chance.choice([4, 8, 24]))
    kind = from_poses(chance, [poses[0] for poses in kinds], materials)
    return Kind(kind.draw, chance.log_uniform(0.6, 1.3), kind.relief)


def ball(chance: Chance, materials: Materials) -> Kind:
    """Balls, eggs, beans and pebbles."""
    surface = _surface(
        chance,
        materials,
        {surfaces.plain: 6, surfaces.grained: 2, surfaces.swirled: 2.5, surfaces.topped: 1},
    )
    outline = shapes.superellipse(2 + chance.maybe(0.25, 0, 1.5))
    draw = _painted(chance, outline, surface, chance.maybe(0.55, 0, 0.13))
    aspect = chance.uniform(0.85, 1) if chance.hit(0.6) else chance.uniform(0.35, 0.85)
    return Kind(draw, aspect, chance.uniform(0.6, 1))


def disc(chance: Chance, materials: Materials) -> Kind:
    """Flat things of any outline, some with a hole."""
    surface = _surface(
        chance,
        materials,
        {
            surfaces.plain: 3,
            surfaces.grained: 2,
            surfaces.ringed: 4,
            surfaces.topped: 3,
            surfaces.pierced: 0.7,
        },
    )
    outline = shapes.superellipse(chance.choice([2, 2, 2, 3, 6]))
    if chance.hit(0.3):
        outline = chance.choice([shapes.polygon, shapes.lobed])(chance)
    hole = chance.maybe(0.12, 0.3, 0.7)
    draw = _painted(chance, outline, surface, chance.maybe(0.5, 0, 0.2), hole)
    aspect = chance.log_uniform(0.7, 1.5)
    return Kind(draw, aspect, chance.uniform(0, 0.6), chance.maybe(0.4, 0.05, 0.35))


def rod_end(chance: Chance, materials: Materials) -> Kind:
    """Long things seen end-on: the face is what counts."""
    surface = _surface(
        chance, materials, {surfaces.plain: 3, surfaces.grained: 2, surfaces.ringed: 5}
    )
    outline = shapes.superellipse(chance.choice([2, 2, 2, 2, 3, 8]))
    draw = _painted(chance, outline, surface, chance.maybe(0.6, 0.02, 0.16))
    aspect = chance.log_uniform(0.7, 1.35)
    return Kind(draw, aspect, chance.uniform(0, 0.2), chance.log_uniform(0.25, 3.5))


def stick(chance: Chance, materials: Materials) -> Kind:
    """Long things seen from the side."""
    surface = _surface(
        chance, materials, {surfaces.banded: 7, surfaces.plain: 2, surfaces.grained: 1}
    )
    outline = shapes.superellipse(chance.uniform(2.5, 9))
    if chance.hit(0.6):
        outline = shapes.turned(chance)
    draw = _painted(chance, outline, surface, 0)
    return Kind(draw, chance.log_uniform(0.16, 0.6), chance.uniform(0.3, 0.9))


def jointed(chance: Chance, materials: Materials) -> Kind:
    """Two or three parts, one on another, that each look like an object. The whole counts once."""
    shares = chance.arrays.uniform(0.6, 1.4, chance.choice([2, 2, 2, 3]))
    shares[0] *= chance.uniform(0.4, 1.1)
    joints = np.concatenate([[0], shares.cumsum() / shares.sum()])
    breadths = [chance.uniform(0.4, 0.9), *(chance.uniform(0.8, 1) for _ in shares[1:])]
    if chance.hit(0.12):
        breadths.reverse()
    parts = [_part(chance, materials, top=index == 0) for index in range(len(shares))]

    def draw(width: int, height: int) -> Array:
        picture = np.zeros((height, width, 4), np.float32)
        for part, breadth, (start, end) in zip(parts, breadths, pairwise(joints), strict=True):
            top, left = min(int(start * height), height - 3), int((1 - breadth) / 2 * width)
            area = picture[top : math.ceil(end * height) + 2, left : width - left]
            drawn = part(area.shape[1], area.shape[0])
            area[:] = np.where(drawn[..., 3:] >= area[..., 3:], drawn, area)
        return picture

    return Kind(draw, chance.log_uniform(0.2, 0.65), chance.maybe(0.6, 0.1, 0.8))


def _part(chance: Chance, materials: Materials, *, top: bool) -> Callable[[int, int], Array]:
    """A rounded, tapering piece with its own shading and glint."""
    neutral = np.full(3, chance.choice([0.06, 0.06, 0.5, 0.92]), np.float32)
    palette = surfaces.random_palette(chance, varied=0.2 if top else 0.7)
    if top and chance.hit(0.6):
        palette = neutral.copy
    detail = chance.choice([None, None, surfaces.topped, surfaces.printed])
    label = detail(chance, materials) if detail and not top else None
    outline = shapes.superellipse(chance.log_uniform(2.3, 12))
    outline[:, 0] *= 1 - chance.maybe(0.5, 0, 0.2) * (1 - outline[:, 1])
    glint, glint_x, rim = (
        chance.maybe(0.7, 0.1, 0.7),
        chance.uniform(-0.5, 0.5),
        chance.gauss(-0.25, 0.3),
    )

    def draw(width: int, height: int) -> Array:
        x, y = surfaces.axes(width, height)
        colour = surfaces.flat(palette(), width, height)
        if label and min(width, height) > 7:
            area = colour[height // 4 : -height // 4, width // 4 : -width // 4]
            area[:] = label(area.shape[1], area.shape[0])
        shade = 1 + rim * np.maximum(x**2, y**6) + 0.08 * chance.field(height, width, 4)
        shine = glint * np.exp(-(((x - glint_x) * 5) ** 2) - y**4 * 3)
        lit = colour * shade[..., None] + shine[..., None]
        return np.dstack([lit, shapes.filled(outline, width, height)]).astype(np.float32)

    return draw


def box(chance: Chance, materials: Materials) -> Kind:
    """Cards, packs, bricks and cartons."""
    surface = _surface(
        chance,
        materials,
        {
            surfaces.printed: 7,
            surfaces.banded: 1,
            surfaces.topped: 1,
            surfaces.grained: 1,
            surfaces.pierced: 1,
        },
    )
    draw = _painted(chance, shapes.superellipse(chance.log_uniform(8, 80)), surface, 0)
    aspect = chance.log_uniform(0.5, 1.9)
    return Kind(draw, aspect, chance.maybe(0.3, 0, 0.2), chance.maybe(0.25, 0.1, 0.6))


KindMaker = Callable[[Chance, Materials], Kind]
