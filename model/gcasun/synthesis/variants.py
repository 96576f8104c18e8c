"""Kinds of one sort that differ in colour, size or print, while the members of each agree."""

from dataclasses import replace

import numpy as np

from gcasun.synthesis import surfaces
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.kinds import Kind, fitted_size
from gcasun.synthesis.materials import Materials, Picture, resized
from gcasun.synthesis.scene import to_bytes

_DRAWN_PX = 64
_ALIKE = 0.07  # drawings whose mean colours are this near, in every channel, are of one kind
_UNLIKE = 0.2  # and dyes are at least this far apart in some channel


def variants(
    chance: Chance, materials: Materials, base: Kind, count: int
) -> list[tuple[Kind, float]]:
    """So many kinds made from `base`, each with its size relative to the others'."""
    drawings = [base.draw(*fitted_size(_DRAWN_PX**2, base.aspect)) for _ in range(4)]
    first = _mean_colour(drawings[0])
    drawings = [one for one in drawings if np.abs(_mean_colour(one) - first).max() < _ALIKE]
    ways = chance.weighted({"dye": 5, "rim": 1.2, "print": 1.5, "size": 1, "size dye": 2.5})
    strength, step = chance.uniform(0.55, 1), chance.uniform(1.16, 1.3)
    dyes, hub = _dyes(chance, count), chance.uniform(0.5, 0.8)
    if ways == "size dye":  # as coins have: a few metals, each in more than one size
        dyes = [dyes[index % 2] for index in range(count)]
        step **= 0.6
    made = []
    for index, dye in enumerate(dyes):
        poses = drawings
        if count > 1 and ways == "print":
            sign = chance.choice(chance.choice(materials.collection(chance)))
            poses = [_printed(one, sign, hub) for one in poses]
        elif count > 1 and ways != "size":
            poses = [_dyed(one, dye, strength, hub if ways == "rim" else 0) for one in poses]
        size = step ** (index - (count - 1) / 2) if "size" in ways else 1
        made.append((_of_poses(chance, base, [to_bytes(one) for one in poses]), size))
    return made


def _of_poses(chance: Chance, base: Kind, poses: list[Picture]) -> Kind:
    scatter, mottle = chance.uniform(0, 0.035), chance.maybe(0.6, 0, 0.09)

    def draw(width: int, height: int) -> Array:
        pose = chance.choice(poses)
        picture = resized(pose, *fitted_size(width * height, pose.shape[1] / pose.shape[0]))
        rows, columns = picture.shape[:2]
        tint = 1 + scatter * chance.arrays.standard_normal(3, np.float32)
        picture[..., :3] *= tint + mottle * chance.field(rows, columns, 5)[..., None]
        return picture

    return replace(base, draw=draw)


def _mean_colour(drawing: Array) -> Array:
    weights = drawing[..., 3:] + 1e-6
    return np.asarray((drawing[..., :3] * weights).sum((0, 1)) / weights.sum(), np.float32)


def _dyes(chance: Chance, count: int) -> list[Array]:
    dyes: list[Array] = []
    while len(dyes) < count:
        dye = chance.colour()
        # Brightness alone must differ by more, since shade changes it too.
        if all(
            np.ptp(dye - one) > _UNLIKE or np.abs(dye - one).max() > 2 * _UNLIKE for one in dyes
        ):
            dyes.append(dye)
        elif chance.hit(0.02):  # those chosen so far may have left no room
            dyes.clear()
    return dyes


def _dyed(drawing: Array, dye: Array, strength: float, hub: float) -> Array:
    """All but a hub of that radius in the new colour, keeping the light and shade."""
    colour = drawing[..., :3]
    shade = (1 + colour.mean(-1) - _mean_colour(drawing).mean())[..., None]
    x, y = surfaces.axes(*drawing.shape[1::-1])
    weight = strength * (np.hypot(x, y) >= hub)
    return np.dstack([surfaces.blend(colour, dye * shade, weight), drawing[..., 3]])


def _printed(drawing: Array, sign: Picture, share: float) -> Array:
    drawing, (rows, columns) = drawing.copy(), drawing.shape[:2]
    top, left = (int((1 - share) / 2 * side) for side in (rows, columns))
    area = drawing[top : rows - top, left : columns - left, :3]
    ink = resized(sign, area.shape[1], area.shape[0])
    area[:] = surfaces.blend(area, ink[..., :3], ink[..., 3])
    return drawing
