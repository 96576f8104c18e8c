"""What is painted on procedural objects: colour, grain and inner detail."""

import math
import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.materials import Materials, patch, resized
from gcasun.synthesis.scene import sizes_px

Surface = Callable[[int, int], Array]
"""Paints one object of a kind, given a width and a height. Each call differs a little."""
Palette = Callable[[], Array]


def random_palette(chance: Chance, varied: float = 0.25) -> Palette:
    """Any colour, with the probability `varied`; else one or a few, with a little scatter."""
    choices = 24 if chance.hit(varied) else chance.weighted({1: 8, 2: 1, 4: 1})
    colours = [chance.colour() for _ in range(choices)]
    scatter = chance.uniform(0, 0.04)
    return lambda: chance.choice(colours) + scatter * chance.arrays.standard_normal(3, np.float32)


def blend(below: Array, above: Array, weight: NDArray[np.floating]) -> Array:
    return np.asarray(below + (above - below) * weight[..., None], np.float32)


def recoloured(picture: Array, hue_turn: float, saturation: float = 1.0) -> Array:
    """RGB turned about the grey axis by `hue_turn` radians, and moved towards or from it."""
    grey = np.full((3, 3), 1 / 3)
    cross = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)
    turn = math.cos(hue_turn) * (np.eye(3) - grey) + math.sin(hue_turn) * cross
    # Not a matrix product, for which every loader process would start a thread on every core.
    return np.asarray(cv2.transform(picture, grey + saturation * turn), np.float32)


def bent(
    chance: Chance, picture: Array, cells: int, reach_px: tuple[float, float], interpolation: int
) -> Array:
    """The picture warped by `cells` bumps to a side, which move it by `reach_px` in x and y."""
    height, width = picture.shape[:2]
    x, y = (
        along + np.float32(reach) * chance.field(height, width, cells)
        for along, reach in zip(
            np.indices((height, width), np.float32)[::-1], reach_px, strict=True
        )
    )
    return np.asarray(cv2.remap(picture, x, y, interpolation, borderMode=cv2.BORDER_REPLICATE))


def axes(width: int, height: int) -> tuple[Array, Array]:
    """x as a row and y as a column, each from -1 to 1."""
    x, y = (np.linspace(-1, 1, n, dtype=np.float32) for n in (width, height))
    return x[None], y[:, None]


def flat(colour: Array, width: int, height: int) -> Array:
    return np.tile(colour, (height, width, 1))


def write(chance: Chance, picture: Array, x: float, y: float, px: float, colour: Array) -> None:
    """Put some letters, about `px` high, on the picture."""
    letters = chance.choice([string.ascii_lowercase, string.ascii_uppercase + string.digits])
    text = "".join(chance.choices(letters + "    ", k=chance.randint(3, 24)))
    ink = np.zeros(picture.shape[:2], np.uint8)
    cv2.putText(ink, text, (int(x), int(y)), chance.randrange(8), px / 22, (255,), 1 + int(px > 14))
    rows = slice(max(0, int(y - 2 * px)), max(0, int(y + px)))
    picture[rows] = blend(picture[rows], colour, ink[rows].astype(np.float32) / np.float32(255))


def one_of(
    chance: Chance, materials: Materials, odds: dict[Callable[[Chance, Materials], Surface], float]
) -> Surface:
    return chance.weighted(odds)(chance, materials)


def plain(chance: Chance, materials: Materials) -> Surface:
    palette, mottle, cells = random_palette(chance), chance.maybe(0.7, 0, 0.1), chance.randint(2, 9)
    return lambda w, h: palette() * (1 + mottle * chance.field(h, w, cells))[..., None]


def neutral(chance: Chance, materials: Materials) -> Surface:
    """White, grey or black, which no colour sets apart from a ground."""
    level = chance.choice([0.08, 0.5, 0.8, 0.95])
    return lambda w, h: flat(np.full(3, level + chance.gauss(0, 0.04), np.float32), w, h)


def grained(chance: Chance, materials: Materials) -> Surface:
    """Pieces of one texture or photo, such as stones, or food."""
    source = [chance.choice(materials.textures if chance.hit(0.6) else materials.photos)]
    palette, tint, contrast = random_palette(chance), chance.random(), chance.uniform(0.6, 1.6)

    def paint(width: int, height: int) -> Array:
        piece = patch(chance, source, width, height)
        mean = np.array(cv2.mean(piece)[:3], np.float32)
        return (piece - mean) * np.float32(contrast) + mean + (palette() - mean) * np.float32(tint)

    return paint


def photographed(chance: Chance, materials: Materials) -> Surface:
    """The labelled objects of one photo, which differ from each other as real things do."""
    if not materials.specimens:
        return grained(chance, materials)
    scene = chance.choice(chance.choice(materials.specimens))
    sizes, points = sizes_px(scene.things), scene.things["point"]
    larger = np.flatnonzero(sizes >= np.median(sizes))
    hue, share = chance.maybe(0.5, 0, math.tau), chance.uniform(0.75, 0.95)

    def paint(width: int, height: int) -> Array:
        index = chance.choice(larger.tolist())
        side_px = max(2, round(share * sizes[index]))
        piece = cv2.getRectSubPix(scene.pixels, (side_px, side_px), points[index].tolist())
        return recoloured(resized(np.asarray(piece, np.uint8), width, height), hue)

    return paint


def swirled(chance: Chance, materials: Materials) -> Surface:
    first, second = random_palette(chance), random_palette(chance)
    cells, sharpness = chance.randint(2, 6), chance.uniform(0.4, 3)

    def paint(width: int, height: int) -> Array:
        weight = np.clip(chance.field(height, width, cells) * sharpness, 0, 1)
        return blend(first(), second(), weight)

    return paint


def ringed(chance: Chance, materials: Materials) -> Surface:
    """A rim around another surface, perhaps with a core: a cut end, cup, cell or cap."""
    inner = chance.choice([plain, plain, grained, topped])(chance, materials)
    rim_colour = random_palette(chance)
    shade = chance.uniform(0.3, 0.8) if chance.hit(0.5) else None
    rim, core = chance.uniform(0.55, 0.92), chance.maybe(0.45, 0.08, 0.5)
    rings, drift = chance.maybe(0.4, 0.02, 0.1), chance.maybe(0.5, 0, 0.15)

    def paint(width: int, height: int) -> Array:
        x, y = axes(width, height)
        radius = np.hypot(x + chance.gauss(0, drift), y + chance.gauss(0, drift))
        picture = inner(width, height) * (1 + rings * np.sin(22 * radius))[..., None]
        outside = np.maximum(np.hypot(x, y) - rim, core - radius)
        edge = picture * shade if shade else rim_colour()
        return blend(picture, edge, np.clip(outside * 14, 0, 1))

    return paint


def topped(chance: Chance, materials: Materials) -> Surface:
    """Dots, bits or strokes on another surface. The whole still counts once."""
    base = chance.choice([plain, grained])(chance, materials)
    palette, bits = random_palette(chance), chance.randint(2, 14)
    thickness, length = chance.uniform(0.04, 0.2), chance.maybe(0.6, 0.02, 0.2)
    spread = chance.uniform(0.1, 0.22)

    def paint(width: int, height: int) -> Array:
        picture = np.ascontiguousarray(base(width, height))
        for _ in range(bits):
            start = chance.arrays.normal(0.5, spread, 2)
            ends = np.array([start, start + length * chance.direction()]) * (width, height)
            stroke = max(1, round(thickness * min(width, height)))
            cv2.polylines(picture, [ends.astype(np.int32)], False, palette().tolist(), stroke)
        return picture

    return paint


def pierced(chance: Chance, materials: Materials) -> Surface:
    """A small, regular pattern of holes or bumps: buttons, dice, biscuits, sockets."""
    base, across, down = plain(chance, materials), chance.randint(1, 4), chance.randint(2, 3)
    depth, tilt, radius = (
        chance.uniform(-0.8, 0.2),
        chance.maybe(0.6, 0.3, 1),
        chance.uniform(0.3, 0.7),
    )

    def paint(width: int, height: int) -> Array:
        x, y = axes(width, height)
        u, v = ((axis / 0.85).clip(-1, 0.999) for axis in (x, y))
        u, v = (u + 1) * across % 2 - 1, (v + 1) * down % 2 - 1
        inside = np.clip((radius - np.hypot(u, v)) * 8, 0, 1)
        return np.asarray(base(width, height) * (1 + inside * (depth - tilt * v))[..., None])

    return paint


def banded(chance: Chance, materials: Materials) -> Surface:
    """A cap, a body and perhaps a label: bottles, pens, tins, capsules, book spines."""
    body, cap = random_palette(chance, 0.5), random_palette(chance)
    cap_end, capped_alike = chance.uniform(0.15, 0.55), chance.hit(0.15)
    label = chance.choice([None, plain, topped, printed])
    label_surface = label(chance, materials) if label else None
    label_top, margin = chance.uniform(cap_end, 0.7), chance.maybe(0.6, 0.1, 0.3)

    def paint(width: int, height: int) -> Array:
        picture = flat(body(), width, height)
        cap_rows = math.ceil(cap_end * height)
        picture[:cap_rows] = picture[-1, 0] * 0.85 if capped_alike else cap()
        if label_surface:
            top, left = int(label_top * height), int(margin * width)
            area = picture[top : top + max(2, height // 4), left : width - left]
            area[:] = label_surface(area.shape[1], area.shape[0])
        return picture

    return paint


def printed(chance: Chance, materials: Materials) -> Surface:
    """A picture and words inside a margin: packs, cards, tickets, tiles, screens."""
    same_picture, one_ink = chance.hit(0.25), chance.hit(0.4)
    paper = (
        chance.colour() if chance.hit(0.35) else chance.colour() * 0.2 + chance.uniform(0.6, 0.8)
    )
    inks, margin = random_palette(chance, 0.6), chance.maybe(0.85, 0.04, 0.16)
    seed, framed, worded = chance.getrandbits(32), chance.hit(0.5), chance.hit(0.6)

    def paint(width: int, height: int) -> Array:
        design = Chance(seed) if same_picture else chance
        picture, ink = flat(paper, width, height), inks()
        gap = int(margin * min(width, height))
        inside = patch(design, materials.photos, width - 2 * gap, height - 2 * gap, 0.5)
        if one_ink:
            inside = blend(ink * 0.7, paper, np.clip(inside[..., 1] * 1.3 - 0.15, 0, 1))
        if framed:
            x, y = axes(inside.shape[1], inside.shape[0])
            power = design.choice([2, 8])
            inside = blend(inside, ink, np.clip((x**power + y**power) * 4 - 2.4, 0, 1))
        if worded:
            write(design, inside, 1, design.choice([0.2, 0.95]) * len(inside), height / 8, paper)
        picture[gap : height - gap, gap : width - gap] = inside
        return picture

    return paint


def panelled(chance: Chance, materials: Materials) -> Surface:
    """Two or three unlike panels, one above another: a brand, a picture and a notice."""
    makers = chance.choices([printed, printed, plain, neutral, topped], k=chance.choice([2, 2, 3]))
    panels = [maker(chance, materials) for maker in makers]
    shares = chance.arrays.dirichlet([8] * len(panels))

    def paint(width: int, height: int) -> Array:
        parts = [
            panel(width, max(4, round(share * height)))
            for panel, share in zip(panels, shares, strict=True)
        ]
        return np.asarray(cv2.resize(np.vstack(parts), (width, height)))

    return paint
