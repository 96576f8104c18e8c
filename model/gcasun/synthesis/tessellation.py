"""Cells that share their walls: foam, tissue, paving, honeycomb."""

import cv2
import numpy as np

from gcasun.synthesis import backdrops, layouts
from gcasun.synthesis.chance import Chance
from gcasun.synthesis.materials import Materials
from gcasun.synthesis.scene import Scene, things_of_owners, to_bytes
from gcasun.synthesis.surfaces import bent, blend, random_palette


def tessellation(chance: Chance, materials: Materials, side_px: int) -> Scene:
    size_px = chance.log_uniform(10, 48)
    extent = np.full(2, 1.1 * side_px, np.float32)
    layout = layouts.packed(chance, extent, np.full(2, size_px, np.float32))
    scales = layout.scales ** chance.uniform(1, 1.8)
    clear = np.ones((side_px, side_px), np.uint8)
    for centre, scale in zip(layout.centres + side_px / 2, scales, strict=True):
        cv2.circle(clear, centre.astype(int).tolist(), int(0.22 * size_px * scale), (0,), -1)
    wedged = round(chance.maybe(0.5, 0, 0.8) * len(scales))  # small cells between the others
    clear[tuple(chance.arrays.integers(0, side_px, (2, wedged)))] = 0
    nearest = cv2.distanceTransformWithLabels(clear, cv2.DIST_L2, 5)[1].astype(np.float32)
    wobble_px = chance.uniform(0, 0.1) * size_px
    owners = bent(chance, nearest, round(side_px / size_px), (wobble_px,) * 2, cv2.INTER_NEAREST)
    edges = cv2.morphologyEx(owners, cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0
    # Blurred walls pool where they meet, which rounds the cells' corners.
    wall_px = chance.log_uniform(0.6, 0.6 + size_px / 12)
    walls = cv2.GaussianBlur(edges.astype(np.float32), (0, 0), wall_px) * 2.5 * wall_px
    walls *= np.exp(chance.maybe(0.7, 0.1, 0.5) * chance.field(side_px, side_px, 20))
    walls = np.clip(walls * 1.3 - 0.2, 0, 1) * chance.log_uniform(0.25, 1)

    palette = random_palette(chance, varied=0.1)
    colours = np.array([palette() for _ in range(32)])
    if chance.hit(0.4):
        colours = 0.92 - 0.15 * colours
    mortar = np.asarray(chance.colour() * 0.6 + 0.4 * (colours.mean() < 0.4), np.float32)
    numbers = owners.astype(np.int32)
    picture = blend(colours[numbers % 32], mortar, np.asarray(walls, np.float32))
    areas = np.bincount(numbers.ravel())
    if chance.hit(0.5):  # something else takes the place of some cells
        other = chance.field(side_px, side_px, 4) > chance.uniform(0.3, 1.5)
        gone = np.bincount(numbers.ravel(), other.ravel()) > areas / 2
        filling = (backdrops.textured(chance, materials, side_px) + mortar) * np.float32(0.5)
        cover = np.asarray(cv2.blur(gone[numbers].astype(np.float32), (3, 3)), np.float32)
        picture = blend(picture, filling, cover)
        areas[gone] = 0
    cells = np.flatnonzero(areas > 0.04 * size_px**2 + 8)
    return Scene(to_bytes(picture), things_of_owners(numbers, cells[cells > 0]))
