"""Changes of geometry that leave a scene's labels true."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from gcasun.synthesis import backdrops
from gcasun.synthesis.chance import Chance
from gcasun.synthesis.materials import Materials
from gcasun.synthesis.scene import Scene, shifted, to_bytes

_SEAM_PX = 4
_MOST_SQUEEZE = 1.8  # a little more than serving's
_LEAST_SEEN_PX = 1.8  # smaller objects leave no trace to learn from


def random_crop(chance: Chance, scene: Scene, scale: float, width: int, height: int) -> Scene:
    """A part of the scene: scaled, perhaps squeezed as serving squeezes, turned and mirrored."""
    rows, columns = scene.pixels.shape[:2]
    squeeze = (
        math.sqrt(chance.log_uniform(1 / _MOST_SQUEEZE, _MOST_SQUEEZE)) if chance.hit(0.45) else 1
    )
    angle = (chance.gauss(0, 0.12) if chance.hit(0.25) else 0) + math.pi / 2 * (
        chance.randrange(4) if chance.hit(0.15) else 0
    )
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    linear = np.diag([squeeze * chance.choice([-1, 1]), 1 / squeeze]) @ turn * scale
    # The frame's extent in the scene. The scene is enlarged a little if that fills the frame.
    reach = np.abs(np.linalg.inv(linear)) @ (width, height)
    growth = float(np.clip((reach / (columns, rows)).max(), 1, 1.35))
    slack = np.abs((columns, rows) - reach / growth) / 2
    centre = np.array([columns, rows]) / 2 + chance.arrays.uniform(-1, 1, 2) * slack
    return _framed(scene, linear * growth, centre, width, height)


def whole_view(chance: Chance, scene: Scene, side_px: int) -> Scene:
    """Nearly all of a photo in one window, as the first look at it sees it."""
    size = np.array(scene.pixels.shape[1::-1])
    reach = np.minimum(size, _MOST_SQUEEZE * size.min()) * (
        1 - chance.arrays.uniform(0, 0.45, 2) ** 2
    )
    centre = size / 2 + chance.arrays.uniform(-1, 1, 2) * (size - reach) / 2
    linear = np.diag(side_px / reach * (chance.choice([-1, 1]), 1))
    return _framed(scene, linear[::-1] if chance.hit(0.08) else linear, centre, side_px, side_px)


def _framed(
    scene: Scene, linear: NDArray[np.float64], centre: NDArray[np.float64], width: int, height: int
) -> Scene:
    if (scale := math.sqrt(abs(np.linalg.det(linear)))) < 0.8:  # warping alone would alias
        scene = replace(
            scene, pixels=np.asarray(cv2.GaussianBlur(scene.pixels, (0, 0), 0.35 / scale))
        )
    shift = np.array([width, height]) / 2 - linear @ centre
    return scene.warped(np.column_stack([linear, shift]), width, height)


def from_afar(chance: Chance, scene: Scene, materials: Materials | None, side_px: int) -> Scene:
    """The scene made small, and repeated over the window or over a part of a bare ground."""
    most = float(np.clip(scene.typical_px / _LEAST_SEEN_PX, 1.5, 7))
    factor = chance.log_uniform(min(1.8, most), most)
    width, height = (round(side / factor) for side in scene.pixels.shape[1::-1])
    tile, size = scene.resized(width, height), np.array([width, height])
    counts = side_px // size + 2
    if chance.hit(0.4):
        counts = np.minimum(counts, chance.arrays.integers(1, math.ceil(factor), 2))
    rows, things, mirrored = [], [], chance.hit(0.5)
    flipped = tile.warped(np.array([[-1.0, 0, width], [0, 1, 0]]), width, height)
    for row in range(counts[1]):
        tiles = [flipped if mirrored and chance.hit(0.5) else tile for _ in range(counts[0])]
        rows.append(np.hstack([one.pixels for one in tiles]))
        things += [shifted(one.things, size * (column, row)) for column, one in enumerate(tiles)]
    tiled = replace(tile, pixels=np.vstack(rows), things=np.concatenate(things))
    corner = ((side_px - counts * size) * chance.arrays.random(2)).astype(int)
    placed = tiled.warped(np.column_stack([np.eye(2), corner]), side_px, side_px)
    ground = np.full_like(placed.pixels, chance.choice([255, 255, 0, 128]))
    if materials and chance.hit(0.6):
        ground = to_bytes(backdrops.empty_ground(chance, materials, side_px))
    (left, top), (right, bottom) = corner.clip(0), corner + counts * size
    ground[top:bottom, left:right] = placed.pixels[top:bottom, left:right]
    return replace(placed, pixels=ground)


def mosaic(chance: Chance, crop: Callable[[int, int], Scene], side_px: int) -> Scene:
    """CounTR's mosaic: four crops, each given a width and a height, with blended seams."""
    cuts = [(0, round(side_px * chance.uniform(0.35, 0.65)), side_px) for _ in range(2)]
    pixels = np.zeros((side_px + 2 * _SEAM_PX, side_px + 2 * _SEAM_PX, 3), np.float32)
    weights = np.zeros((*pixels.shape[:2], 1), np.float32)
    tiles, things = [], []
    for row, column in np.ndindex(2, 2):
        (left, right), (top, bottom) = cuts[0][column : column + 2], cuts[1][row : row + 2]
        tile = crop(right - left + 2 * _SEAM_PX, bottom - top + 2 * _SEAM_PX)
        down, across = (
            np.minimum(np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.5, 2 * _SEAM_PX)
            for n in tile.pixels.shape[:2]
        )
        weight = np.outer(down, across)[..., None].astype(np.float32)
        area = np.s_[top : top + len(down), left : left + len(across)]
        pixels[area] += tile.pixels * weight
        weights[area] += weight
        placed = shifted(tile.things, (left - _SEAM_PX, top - _SEAM_PX))
        own = ((placed["point"] >= (left, top)) & (placed["point"] < (right, bottom))).all(1)
        things.append(placed[own])
        tiles.append(tile)
    blended = (pixels / weights / 255)[_SEAM_PX:-_SEAM_PX, _SEAM_PX:-_SEAM_PX]
    settled = all(tile.settled for tile in tiles)
    return Scene(to_bytes(blended), np.concatenate(things), settled, scale=math.nan)
