"""Kinds of object. A kind draws any number of objects that belong together."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from gcasun.synthesis import shapes, surfaces
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.materials import Materials, Picture, resized
from gcasun.synthesis.surfaces import Surface, bent, recoloured

_PEOPLE = ("person", "c1")  # the names of their family; the second is COCO's class


@dataclass(frozen=True)
class Kind:
    draw: Callable[[int, int], Array]
    """One upright object as RGBA, given about its width and height."""
    aspect: float
    """Width over height."""
    relief: float = 0.0
    """How far the object bulges towards the light: 0 is flat or already lit, 1 is a ball."""
    length: float = 0.0
    """How far the object runs back from its face, in face sizes."""
    headed: bool = False
    """Whether the object is counted by its top, as a person in a crowd is by the head."""
    assorted: bool = False
    """Whether its objects have so little in common that one is no example of the others."""
    parts: Array | None = None
    """The x and y from its centre, width and height of each like part, in shares of its sides."""


def fitted_size(area_px: float, aspect: float) -> tuple[int, int]:
    """The width and height that have this area and this ratio."""
    width, height = (max(6, round(math.sqrt(area_px * ratio))) for ratio in (aspect, 1 / aspect))
    return width, height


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


def from_poses(chance: Chance, poses: list[Picture], materials: Materials) -> Kind:
    """Cut-outs, in one new colour or many, and perhaps with grain that drawings lack."""
    hue, hue_scatter = chance.maybe(0.5, 0, math.tau), chance.weighted({0.03: 5, 0.2: 2, 3: 2})
    saturation, grain = chance.uniform(0.35, 1.15), chance.maybe(0.5, 0.03, 0.14)
    if chance.hit(0.35):  # as it was photographed
        hue, hue_scatter, saturation, grain = 0, 0.03, 1, 0
    own_shapes = len(poses) > 1 and chance.hit(0.6)
    either_way, supple = chance.hit(0.4), chance.maybe(0.3, 0.02, 0.09)

    def draw(width: int, height: int) -> Array:
        pose = chance.choice(poses)
        if own_shapes:
            width, height = fitted_size(width * height, pose.shape[1] / pose.shape[0])
        picture = resized(pose, width, height)
        if either_way and chance.hit(0.5):
            picture = picture[:, ::-1].copy()
        if supple:
            picture = np.pad(picture, ((1, 1), (1, 1), (0, 0)))  # or the edges would be smeared
            picture = bent(chance, picture, 3, (supple * width, supple * height), cv2.INTER_LINEAR)
            picture = picture[1:-1, 1:-1]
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
    return Kind(kind.draw, chance.log_uniform(0.6, 1.3), kind.relief, assorted=True)


def family(chance: Chance, materials: Materials) -> Kind:
    """Things that share a name and little else, such as people or chairs."""
    if not materials.families:
        return assortment(chance, materials)
    odds = [len(members) ** 1.3 for _, members in materials.families]
    [(name, members)] = chance.choices(materials.families, odds)
    aspect = float(np.median([one.shape[1] / one.shape[0] for one in members]))
    dyed, exposure = chance.maybe(0.7, 0.3, 1), chance.uniform(0.3, 0.55)
    uniform = surfaces.random_palette(chance, varied=0.75)

    def draw(width: int, height: int) -> Array:
        member = chance.choice(members)[:, :: chance.choice([-1, 1])]
        own_aspect = member.shape[1] / member.shape[0] * chance.log_uniform(0.75, 1.1)
        width, height = fitted_size(width * height, own_aspect)
        picture = resized(member, width, height)
        colour = picture[..., :3]
        brightness = colour[picture[..., 3] >= picture[..., 3].mean()].mean() + 0.05
        colour *= (exposure / brightness) ** 0.6
        if chance.hit(dyed):
            lower = np.clip(surfaces.axes(width, height)[1] * 8 + chance.uniform(0, 4), 0, 1)
            pattern = chance.maybe(0.5, 0, 0.3) * chance.field(height, width, chance.randint(3, 20))
            dye = uniform() * (0.5 + colour.mean(-1) + pattern)[..., None]
            colour[:] = surfaces.blend(colour, dye, lower)
        return picture

    return Kind(draw, aspect, headed=name in _PEOPLE)


def ball(chance: Chance, materials: Materials) -> Kind:
    """Balls, eggs, beans and pebbles."""
    surface = surfaces.one_of(
        chance,
        materials,
        {
            surfaces.plain: 6,
            surfaces.grained: 2,
            surfaces.swirled: 2.5,
            surfaces.topped: 1,
            surfaces.photographed: 2.5,
        },
    )
    outline = shapes.superellipse(2 + chance.maybe(0.25, 0, 1.5))
    draw = _painted(chance, outline, surface, chance.maybe(0.55, 0, 0.13))
    aspect = chance.uniform(0.85, 1) if chance.hit(0.6) else chance.uniform(0.35, 0.85)
    return Kind(draw, aspect, chance.uniform(0.6, 1))


def speck(chance: Chance, materials: Materials) -> Kind:
    """Soft round spots in one or two colours: colonies, droplets, stains."""
    colours = [chance.colour() * 0.5 + chance.uniform(0, 0.5) for _ in range(chance.randint(1, 2))]
    softness, core = chance.log_uniform(0.08, 0.7), chance.gauss(0, 0.2)

    def draw(width: int, height: int) -> Array:
        radii = np.hypot(*surfaces.axes(width, height))
        colour = chance.choice(colours) * (1 + core * (1 - 2 * radii))[..., None]
        return np.dstack([colour, np.clip((1 - radii) / softness, 0, 1)]).astype(np.float32)

    return Kind(draw, chance.uniform(0.85, 1), chance.maybe(0.4, 0.2, 0.8))


def tuft(chance: Chance, materials: Materials) -> Kind:
    """Ragged clumps of a fine texture: crowns from above, shrubs, florets, pompoms."""
    leaf = np.array(
        [chance.uniform(0.15, 0.55), chance.uniform(0.35, 0.65), chance.uniform(0.1, 0.35)]
    )
    colour = leaf if chance.hit(0.7) else chance.colour()
    ragged, mottle, scatter = chance.uniform(0.03, 0.13), chance.uniform(0.1, 0.3), chance.random()
    leaves = chance.randint(7, 22)

    def draw(width: int, height: int) -> Array:
        lobes, fine = chance.field(height, width, 5), chance.field(height, width, leaves)
        radii = np.hypot(*surfaces.axes(width, height))
        alpha = np.clip((0.88 - radii + ragged * (lobes + fine)) * 7, 0, 1) * (radii < 1.1)
        own = colour * np.exp(scatter * chance.arrays.normal(0, 0.12, 3))
        shades = 1 + mottle * (fine + 0.4 * lobes)
        return np.dstack([own * shades[..., None], alpha]).astype(np.float32)

    return Kind(draw, chance.uniform(0.8, 1), chance.uniform(0.3, 0.9))


def disc(chance: Chance, materials: Materials) -> Kind:
    """Flat things of any outline, some with a hole."""
    surface = surfaces.one_of(
        chance,
        materials,
        {
            surfaces.plain: 3,
            surfaces.grained: 2,
            surfaces.ringed: 4,
            surfaces.topped: 3,
            surfaces.pierced: 0.7,
            surfaces.photographed: 3,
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
    surface = surfaces.one_of(
        chance, materials, {surfaces.plain: 3, surfaces.grained: 2, surfaces.ringed: 5}
    )
    outline = shapes.superellipse(chance.choice([2, 2, 2, 2, 3, 8]))
    draw = _painted(chance, outline, surface, chance.maybe(0.6, 0.02, 0.16))
    aspect = chance.log_uniform(0.7, 1.35)
    return Kind(draw, aspect, chance.uniform(0, 0.2), chance.log_uniform(0.25, 3.5))


def stick(chance: Chance, materials: Materials) -> Kind:
    """Long things seen from the side."""
    surface = surfaces.one_of(
        chance, materials, {surfaces.banded: 7, surfaces.plain: 2, surfaces.grained: 1}
    )
    outline = shapes.superellipse(chance.uniform(2.5, 9))
    if chance.hit(0.6):
        outline = shapes.turned(chance)
    draw = _painted(chance, outline, surface, 0)
    return Kind(draw, chance.log_uniform(0.09, 0.6), chance.uniform(0.3, 0.9))


def box(chance: Chance, materials: Materials) -> Kind:
    """Cards, packs, bricks and cartons."""
    surface = surfaces.one_of(
        chance,
        materials,
        {
            surfaces.printed: 6,
            surfaces.panelled: 3,
            surfaces.banded: 1,
            surfaces.topped: 1,
            surfaces.grained: 1,
            surfaces.pierced: 1,
            surfaces.photographed: 2,
        },
    )
    draw = _painted(chance, shapes.superellipse(chance.log_uniform(8, 80)), surface, 0)
    aspect = chance.log_uniform(0.12, 0.4) if chance.hit(0.12) else chance.log_uniform(0.4, 1.9)
    return Kind(draw, aspect, chance.maybe(0.3, 0, 0.2), chance.maybe(0.25, 0.1, 0.6))


KindMaker = Callable[[Chance, Materials], Kind]
