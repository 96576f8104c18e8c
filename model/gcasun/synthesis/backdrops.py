"""Everything in a scene that counts as nothing: ground, containers, boards, writing."""

from collections.abc import Sequence

import cv2
import numpy as np

from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.materials import Materials, patch
from gcasun.synthesis.patterns import patterned
from gcasun.synthesis.surfaces import axes, blend, flat, recoloured, write


def smooth(chance: Chance, materials: Materials, side_px: int) -> Array:
    """Paper, a studio sweep or sky."""
    colour = chance.colour()
    if chance.hit(0.5):
        colour = colour * chance.uniform(0, 0.2) + chance.weighted({0.95: 3, 0.75: 3, 0.0: 2})
    if chance.hit(0.35):
        return flat(colour, side_px, side_px)
    other = colour + (chance.colour() - colour) * np.float32(chance.log_uniform(0.05, 1))
    field = chance.field(side_px, side_px, chance.choice([2, 2, 3, 6]))
    return blend(colour, other, np.clip(field * 0.35 + 0.3, 0, 1))


def textured(chance: Chance, materials: Materials, side_px: int) -> Array:
    if chance.hit(0.3):
        picture = _from_afar(chance, materials, side_px)
    else:
        picture = patch(chance, materials.textures, side_px, side_px, 0.35)
    picture = recoloured(picture, chance.maybe(0.3, 0, 6.3), chance.uniform(0.5, 1.3))
    grain = chance.maybe(0.6, 0, 0.09) * chance.field(side_px, side_px, chance.randint(60, side_px))
    return picture * (chance.log_uniform(0.7, 1.6) + grain)[..., None]


def _from_afar(chance: Chance, materials: Materials, side_px: int) -> Array:
    """A texture at half its scale, and in harder light."""
    half = patch(chance, materials.textures, side_px // 2, side_px // 2, 0.6)
    mean, contrast = half[::4, ::4].mean((0, 1)), chance.uniform(1, 4)
    half = mean + (half - mean) * np.float32(min(contrast, 0.16 / (float(half.std()) + 0.01)))
    more = side_px - len(half)
    return np.asarray(cv2.copyMakeBorder(half, 0, more, 0, more, cv2.BORDER_REFLECT))


def ruled(chance: Chance, materials: Materials, side_px: int) -> Array:
    """Stripes or a mesh: cloth, squared paper, slats."""
    picture = smooth(chance, materials, side_px)
    x, y = axes(side_px, side_px)
    (dx, dy), frequency = chance.direction(), chance.log_uniform(12, 130)
    colour, duty, strength = chance.colour(), chance.uniform(0.2, 0.95), chance.uniform(0.1, 0.5)
    for along in [x * dx + y * dy, x * dy - y * dx][: chance.randint(1, 2)]:
        lines = np.clip((np.sin(along * frequency) - duty) * 8, 0, 1)
        picture = blend(picture, colour, lines * strength)
    return picture


def woven(chance: Chance, materials: Materials, side_px: int) -> Array:
    """Cloth, whose stitches are finer than any packed objects that are counted."""
    return patterned(chance, textured(chance, materials, side_px), chance.uniform(2.5, 5))


def noisy(chance: Chance, materials: Materials, side_px: int) -> Array:
    noise = [chance.field(side_px, side_px, int(side_px / chance.log_uniform(1, 2)))] * 3
    if chance.hit(0.5):
        noise = [chance.field(side_px, side_px, side_px) for _ in range(3)]
    amount = chance.log_uniform(0.01, 0.35)
    return smooth(chance, materials, side_px) + np.dstack(noise) * np.float32(amount)


def photographic(chance: Chance, materials: Materials, side_px: int) -> Array:
    picture = patch(chance, materials.photos, side_px, side_px, 0.35)
    return np.asarray(cv2.blur(picture, (chance.choice([1, 1, 1, 3, 7]),) * 2))


def cluttered(chance: Chance, materials: Materials, side_px: int) -> Array:
    """Several photos seen from afar: much fine detail, none of it the subject."""
    tiles = chance.choice([2, 2, 3])
    tile_px = -(-side_px // tiles)
    rows = [
        np.hstack([patch(chance, materials.photos, tile_px, tile_px, 0.5) for _ in range(tiles)])
        for _ in range(tiles)
    ]
    picture = recoloured(np.vstack(rows)[:side_px, :side_px], 0, chance.uniform(0.2, 1))
    return picture + (chance.colour() - picture) * np.float32(chance.uniform(0, 0.45))


def built_up(chance: Chance, materials: Materials, side_px: int) -> Array:
    """Blocks, tracks and markings of every size, no two alike: yards, machines, streets."""
    picture = np.ascontiguousarray(textured(chance, materials, side_px), np.float32)
    mean, vivid = picture.mean((0, 1)), chance.uniform(0.1, 0.7)
    main = chance.direction()
    for size_px in sorted(
        (chance.log_uniform(5, side_px) for _ in range(chance.randint(15, 70))), reverse=True
    ):
        along = (
            chance.direction() if chance.hit(0.2) else chance.choice([main, main[::-1] * (-1, 1)])
        )
        across = along[::-1] * (-1, 1) * max(0.6, size_px * chance.log_uniform(0.01, 0.45))
        corners = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) @ [along * size_px / 2, across]
        corners += chance.arrays.uniform(0, side_px, 2)
        colour = (mean + (chance.colour() - mean) * vivid) * chance.log_uniform(0.5, 1.8)
        copies = chance.randint(3, 9) if np.hypot(*across) < 1.5 and chance.hit(0.4) else 1
        stripes = [(corners + 4 * copy * across).astype(np.int32) for copy in range(copies)]
        cv2.fillPoly(
            picture,
            [stripe + 2 for stripe in stripes[: chance.randrange(2)]],
            (mean * 0.4).tolist(),
        )
        cv2.fillPoly(picture, stripes, colour.tolist())
    detail = cluttered(chance, materials, side_px)
    picture += (detail - cv2.blur(detail, (9, 9))) * np.float32(chance.uniform(0.2, 1))
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), 0.6))


def overgrown(chance: Chance, materials: Materials, side_px: int) -> Array:
    """Tufts of blades that cross each other: grass, fronds, straw, twigs."""
    under = chance.choice([textured, photographic, cluttered])(chance, materials, side_px)
    picture = np.ascontiguousarray(under * chance.uniform(0.3, 1), np.float32)
    colour = 0.6 * under.mean((0, 1)) + 0.4 * chance.colour()
    length_px = chance.log_uniform(35, 140)  # shorter tufts would look like birds
    along = np.linspace(0, 1, 7)
    profile = np.sin(np.pi * along**0.7) * max(0.6, length_px * chance.log_uniform(0.01, 0.06))
    for _ in range(round(chance.uniform(1.5, 4) * (side_px / length_px) ** 1.5)):
        root = complex(*chance.arrays.uniform(0, side_px, 2))
        heading, fan = chance.uniform(0, 6.3), chance.uniform(0.1, 0.9)
        stem = complex(*chance.direction()) * length_px * chance.maybe(0.5, 0.3, 1.5)
        for _ in range(chance.randint(6, 14)):
            turn = np.exp(1j * (chance.gauss(heading, fan) + chance.gauss(0, 0.3) * along))
            spine = (
                root + stem * chance.random() + turn * along * length_px * chance.uniform(0.5, 1)
            )
            edge = np.concatenate(
                [spine + 1j * turn * profile, (spine - 1j * turn * profile)[::-1]]
            )
            corners = (np.column_stack([edge.real, edge.imag]) * 16).astype(np.int32)
            cv2.fillPoly(
                picture, [corners], (colour * chance.log_uniform(0.3, 2)).tolist(), shift=4
            )
    light = np.exp(0.15 * chance.field(side_px, side_px, chance.randint(6, 30)))
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), 0.6) * light[..., None])


def empty_ground(chance: Chance, materials: Materials, side_px: int) -> Array:
    """Ground that holds no object at all, which a photo cannot promise."""
    maker = chance.weighted({smooth: 2, textured: 6, ruled: 0.7, woven: 1, noisy: 1.3})
    return maker(chance, materials, side_px)


def ground(chance: Chance, materials: Materials, side_px: int, busy: float) -> Array:
    """What objects lie on. `busy` scales the odds of a ground with much detail of its own."""
    makers = {smooth: 4, ruled: 0.4, textured: 2.7 * min(3 * busy, 1)}
    makers |= {photographic: 2 * busy, cluttered: 1.1 * busy, built_up: 1.1 * busy}
    makers[overgrown] = 0.5 * busy
    picture = chance.weighted(makers)(chance, materials, side_px)
    if chance.hit(0.25):  # a horizon or a table's edge
        x, y = axes(side_px, side_px)
        beyond = np.clip((x * chance.gauss(0, 0.3) - y - chance.uniform(0, 0.7)) * 60, 0, 1)
        picture = blend(
            picture, chance.choice([photographic, cluttered])(chance, materials, side_px), beyond
        )
    return picture


def fill(picture: Array, outlines: Sequence[Array], paint: Array, shadow: float = 0.0) -> Array:
    """Paint the inside of outlines, which are in pixels, and darken around them."""
    ink = np.zeros(picture.shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(ink, [(outline * 16).astype(np.int32)], (255,), cv2.LINE_AA, shift=4)
    mask = ink.astype(np.float32) / np.float32(255)
    if shadow:
        picture = picture * (1 - shadow * cv2.blur(mask, (17, 17), anchor=(8, 13)))[..., None]
    return blend(picture, paint, mask)


def with_container(chance: Chance, materials: Materials, picture: Array, outline: Array) -> Array:
    """A bowl, plate, tray or page around the outline."""
    side_px, centre = len(picture), outline.mean(0)
    paint = chance.choice([smooth, smooth, textured])(chance, materials, side_px)
    rim = centre + (outline - centre) * chance.uniform(1.06, 1.3)
    picture = fill(picture, [rim], paint, chance.uniform(0, 0.7))
    inside = paint * chance.uniform(0.5, 0.95) if chance.hit(0.7) else chance.colour()
    return fill(picture, [outline], inside, chance.uniform(0, 0.4))


def scribble(chance: Chance, picture: Array) -> None:
    """Add captions, wires and edges."""
    side_px = len(picture)
    colour = chance.colour() * 0.3 + chance.choice([0, 0, 0.7])
    if chance.hit(0.7):
        x, y = (chance.uniform(-0.1, 0.9) * side_px for _ in range(2))
        px = chance.log_uniform(6, 30)
        for line in range(chance.choice([1, 1, 2, 4])):
            write(chance, picture, x, y + 1.6 * px * line, px, colour)
    for _ in range(chance.choice([0, 0, 1, 4])):
        ends = chance.arrays.integers(-side_px // 2, side_px * 3 // 2, (2, 2), np.int32)
        cv2.polylines(picture, [ends], False, colour.tolist(), chance.randint(1, 6))
