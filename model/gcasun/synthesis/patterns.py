"""Fine, regular patterns that belong to a surface: weave, mesh, slats, rows of panes."""

import numpy as np

from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.surfaces import blend


def patterned(chance: Chance, picture: Array, pitch_px: float) -> Array:
    """The picture with a small motif all over it, `pitch_px` apart on its shorter way."""
    height, width = picture.shape[:2]
    y, x = np.indices((height, width), np.float32)
    dx, dy = chance.direction() if chance.hit(0.5) else (1.0, chance.gauss(0, 0.04))
    if chance.hit(0.5):
        dx, dy = -dy, dx
    sag = chance.maybe(0.6, 0, 0.35) * chance.field(height, width, chance.randint(3, 24))
    u = (x * dx + y * dy) / pitch_px + sag
    v = (y * dx - x * dy) / (pitch_px * (1 + chance.maybe(0.6, 0, 2))) + sag[::-1]
    u += np.floor(v) * chance.choice([0, 0, 0.25, 0.5])
    power = chance.choice([2, 2, 6])
    reach = sum(
        np.abs((2 * (along - np.floor(along)) - 1) / chance.uniform(0.45, 1.1)) ** power
        for along in (u, v)
    )
    gains = 1 - chance.maybe(0.7, 0.2, 1) * chance.arrays.random((64, 64), np.float32)
    motif = np.clip((1 - reach) * 2, 0, 1) * gains[v.astype(int) & 63, u.astype(int) & 63]
    strength = chance.uniform(0.25, 1)
    if chance.hit(0.5):
        return blend(picture, chance.colour(), motif * strength)
    relief = (motif - motif.mean()) * chance.choice([-1.6, 1.6]) * strength
    return np.asarray(picture * (1 + relief)[..., None], np.float32)
