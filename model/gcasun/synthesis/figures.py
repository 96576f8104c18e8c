"""Kinds whose objects have parts or limbs, each of which could be taken for an object."""

import math
from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image, ImageDraw

from gcasun.synthesis import shapes, surfaces
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.kinds import Kind, ball, cutout, disc, fitted_size, from_poses
from gcasun.synthesis.materials import Materials, patch, resized
from gcasun.synthesis.scene import to_bytes

_Skeleton = Callable[[], list[Array]]
"""The outlines of one figure's parts, in a pose of its own. The head is last."""
_RING = shapes.superellipse(2)[::4]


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


def glued(chance: Chance, materials: Materials) -> Kind:
    """Odd pieces, always joined the same way. Only its repeating shows that it is one thing."""
    whole = Image.new("RGBA", (240, 240))
    place, heading = np.full(2, 120.0), chance.direction()
    for index in range(chance.choice([1, 2, 2, 3, 4])):
        width, height = (round(chance.log_uniform(22, 50 if index else 90)) for _ in range(2))
        piece = resized(chance.choice(chance.choice(materials.collection(chance))), width, height)
        if chance.hit(0.5):
            piece[..., :3] = patch(chance, materials.photos, width, height)
        if chance.hit(0.4):
            outline = shapes.roughened(chance, shapes.superellipse(2), chance.uniform(0.3, 0.8))
            piece[..., 3] = shapes.filled(outline, width, height)
        turned = Image.fromarray(to_bytes(piece)).rotate(chance.uniform(0, 360), expand=True)
        whole.alpha_composite(turned, (place - np.array(turned.size) / 2).astype(int).tolist())
        place += (heading + chance.direction()) * chance.uniform(0.12, 0.25) * (width + height) / 2
    return from_poses(chance, [np.asarray(whole.crop(whole.getbbox()))], materials)


def tethered(chance: Chance, materials: Materials) -> Kind:
    """Two pieces, often alike, on the ends of a stem or wire: spectacles, keys, earphones."""
    ends = [chance.choice([ball, disc, cutout])(chance, materials) for _ in range(2)]
    sizes = [fitted_size(chance.log_uniform(20, 60) ** 2, end.aspect) for end in ends]
    pieces = [to_bytes(end.draw(*size)) for end, size in zip(ends, sizes, strict=True)]
    if chance.hit(0.5):
        pieces[1] = pieces[0][:, ::-1]
    gap, sag = chance.log_uniform(3, 50), chance.maybe(0.6, 0, 50)
    half = (gap + (pieces[0].shape[1] + pieces[1].shape[1]) / 2) / 2
    wire = [
        (200 + half * math.cos(a), 200 + sag * math.sin(a)) for a in np.linspace(0, math.pi, 12)
    ]
    colour = to_bytes(chance.colour()) if chance.hit(0.5) else np.median(pieces[0], (0, 1))[:3]
    whole = Image.new("RGBA", (400, 400))
    ImageDraw.Draw(whole).line(wire, tuple(map(int, colour)), chance.randint(4, 9), "curve")
    for piece, (x, y) in zip(map(Image.fromarray, pieces), (wire[0], wire[-1]), strict=True):
        whole.alpha_composite(piece, (int(x - piece.width / 2), int(y - piece.height / 2)))
    return from_poses(chance, [np.asarray(whole.crop(whole.getbbox()))], materials)


def winged(chance: Chance, materials: Materials) -> Kind:
    """A spine with pairs of limbs, from above: insects, birds, aircraft, clips, anchors."""
    girth, flex = chance.log_uniform(0.06, 0.3), chance.maybe(0.5, 0.05, 0.4)
    head, taper = girth * chance.uniform(0.6, 1.4), chance.uniform(0.3, 1)
    pairs = [
        (
            place + chance.gauss(0, 0.15),
            chance.gauss(0.3, 0.4),
            chance.uniform(0.6, 1.2) if index == 0 else chance.uniform(0.25, 0.7),
            chance.log_uniform(0.04, 0.22) * (1 if index == 0 else 0.6),
            chance.maybe(0.35, -0.6, 1.2),
        )
        for index, place in enumerate([-0.15, 0.8, -0.55, 0.3][: chance.choice([1, 2, 2, 2, 3, 4])])
    ]

    def skeleton() -> list[Array]:
        parts = [_bone(-0.8j, 1j, girth, girth * taper)]
        for place, sweep, length, radius, bend in pairs:
            angle = sweep + chance.gauss(0, flex)
            limb = _limb(place * 1j, angle, bend, length, radius)
            parts += [*limb, *(part * np.array([-1, 1], np.float32) for part in limb)]
        return [*parts, _bone(-0.9j, -0.8j, 0.7 * head, head)]

    return _limbed(chance, materials, skeleton)


def legged(chance: Chance, materials: Materials) -> Kind:
    """A trunk with legs, a neck and a head, from the side: cattle, fowl, toys."""
    girth, legs = chance.uniform(0.3, 0.55), chance.choice([2, 4, 4])
    leg, neck = girth + chance.uniform(0.15, 1), girth + chance.log_uniform(0.1, 1)
    leg_radius, head = chance.log_uniform(0.04, 0.15), chance.uniform(0.12, 0.28)
    tail, restless = chance.uniform(0.3, 0.8), chance.uniform(0.1, 0.8)

    def skeleton() -> list[Array]:
        half = 0.55 * (1 - restless * chance.random())  # a figure that turns away is shorter
        parts = [_bone(-half, half, girth * 0.9, girth)]
        for hip in [-half, half] * 2 if legs == 4 else [-0.1, 0.1]:
            parts += _limb(hip, chance.gauss(1.57, 0.2), chance.gauss(0, 0.3), leg, leg_radius)
        parts += _limb(-half, chance.gauss(3, 0.4), 0, tail, girth / 2)
        top = half + neck * np.exp(1j * chance.gauss(-1.1, restless))
        parts += [_bone(half, top, girth / 2, head / 2), _bone(top, top + head, head, head / 2)]
        mirror = np.array([chance.choice([-1, 1]), 1], np.float32)
        return [part * mirror for part in parts]

    return _limbed(chance, materials, skeleton)


def _bone(start: complex, end: complex, start_radius: float, end_radius: float) -> Array:
    """The outline of a tapering rod. Places are x + yj."""
    ends = [
        _RING * radius + (place.real, place.imag)
        for place, radius in ((start, start_radius), (end, end_radius))
    ]
    return np.asarray(cv2.convexHull(np.concatenate(ends).astype(np.float32))[:, 0], np.float32)


def _limb(root: complex, angle: float, bend: float, length: float, radius: float) -> list[Array]:
    knee = root + length / 2 * np.exp(1j * angle)
    tip = knee + length / 2 * np.exp(1j * (angle + bend))
    return [_bone(root, knee, radius, 0.65 * radius), _bone(knee, tip, 0.65 * radius, 0.3 * radius)]


def _limbed(chance: Chance, materials: Materials, skeleton: _Skeleton) -> Kind:
    coat = surfaces.one_of(
        chance,
        materials,
        {surfaces.plain: 3, surfaces.grained: 2, surfaces.swirled: 1, surfaces.neutral: 3},
    )
    marking, marked = surfaces.random_palette(chance), chance.choice([None, None, -1, -2])

    def draw(width: int, height: int) -> Array:
        parts = skeleton()
        low, extent = np.concatenate(parts).min(0), np.ptp(np.concatenate(parts), axis=0)
        width, height = fitted_size(width * height, extent[0] / extent[1])
        masks = [shapes.filled((part - low) / extent * 2 - 1, width, height) for part in parts]
        colour = coat(width, height)
        if marked:
            colour = surfaces.blend(colour, marking(), masks[marked])
        return np.dstack([colour, np.max(masks, 0)])

    across, down = np.ptp(np.concatenate(skeleton()), axis=0)
    return Kind(draw, float(across / down), chance.maybe(0.8, 0.3, 1))
