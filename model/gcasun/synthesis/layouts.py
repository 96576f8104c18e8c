"""Where objects lie. A layout fills a rectangle, in pixels about its centre."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from gcasun.synthesis import shapes
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.scene import project


@dataclass(frozen=True)
class Layout:
    centres: Array
    """(n, 2) as x, y."""
    scales: Array
    """(n,): each object's size, relative to its kind's."""
    layers: Array
    """(n,): 0 on top, and negative beneath."""
    shelves: list[Array] = field(default_factory=list)
    """Outlines of the boards, strips or boxes that objects are on."""

    def only(self, kept: NDArray[np.bool_]) -> Layout:
        return Layout(self.centres[kept], self.scales[kept], self.layers[kept], self.shelves)

    def within(self, outline: Array) -> Layout:
        sides = [cv2.pointPolygonTest(outline, centre, False) for centre in self.centres.tolist()]
        return self.only(np.array(sides) >= 0)

    def seen_through(self, view: NDArray[np.float64]) -> Layout:
        """The layout under a 3x3 transform. Objects stand up, so they are not foreshortened."""
        centres, scales = project(self.centres, view)
        scales /= np.float32(math.sqrt(np.linalg.det(view)))
        shelves = [project(shelf, view)[0] for shelf in self.shelves]
        return Layout(centres, self.scales * np.minimum(scales, 2.6), self.layers, shelves)


LayoutMaker = Callable[[Chance, Array, Array], Layout]
"""Takes the width and height of the rectangle, then those of an object."""


def _flat(chance: Chance, centres: Array, size_scatter: float) -> Layout:
    scales = np.exp(size_scatter * np.clip(chance.arrays.standard_normal(len(centres)), -2, 2))
    layers = np.zeros(len(centres), np.float32)
    return Layout(centres.astype(np.float32), scales.astype(np.float32), layers)


def _spread(centres: Array, radii: Array, rounds: int) -> Array:
    """Push overlapping discs apart."""
    centres = centres.copy()
    for turn in range(rounds):
        if turn % 5 == 0:
            pairs = KDTree(centres).query_pairs(2.4 * radii.max(), output_type="ndarray")
            first, second = pairs.T
        between = centres[first] - centres[second]
        distance = np.hypot(*between.T) + 1e-3
        overlap = np.maximum(radii[first] + radii[second] - distance, 0)
        for axis, push in enumerate(between.T * (0.5 * overlap / distance)):
            centres[:, axis] += np.bincount(first, push, len(centres))
            centres[:, axis] -= np.bincount(second, push, len(centres))
    return centres


def _settled(layout: Layout, footprint: Array, spacing: float) -> Layout:
    radii = layout.scales * np.float32(spacing / 2)
    centres = _spread(layout.centres / footprint, radii, 15) * footprint
    return Layout(centres, layout.scales, layout.layers)


def _strewn(chance: Chance, extent: Array, count: float, size_scatter: float) -> Layout:
    centres = chance.arrays.uniform(-0.5, 0.5, (max(1, round(count)), 2)) * extent
    return _flat(chance, centres.astype(np.float32), size_scatter)


def scatter(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """Loose objects, some touching."""
    room = float(np.prod(extent / footprint))
    count = min(max(room * chance.log_uniform(0.08, 0.6), 6), chance.log_uniform(10, 500))
    layout = _strewn(
        chance, extent, count, chance.weighted({0.03: 3, 0.1: 3, 0.25: 2, 0.4: 1.3, 0.6: 1.5})
    )
    return _settled(layout, footprint, chance.uniform(0.75, 1.35))


def sprinkle(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """Many small objects that lie where they fell, and a few much larger ones."""
    room = float(np.prod(extent / footprint))
    count = min(room * chance.log_uniform(0.01, 0.25), 900) + 5
    layout = _strewn(chance, extent, count, chance.uniform(0.1, 0.4))
    grown = chance.arrays.random(len(layout.scales)) < chance.maybe(0.7, 0.01, 0.2)
    growths = chance.uniform(1.5, 5) ** chance.arrays.uniform(0.3, 1, len(grown))
    scales = layout.scales * np.where(grown, growths, 1).astype(np.float32)
    return _settled(replace(layout, scales=scales), footprint, chance.uniform(0.6, 1))


def flock(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """Clumps and strings of objects, with stragglers."""
    room = float(np.prod(extent / footprint))
    clumps = chance.randint(1, 5)
    count = max(2, round(min(room * chance.log_uniform(0.08, 0.5), 400) / clumps))
    parts = [_strewn(chance, extent, count * chance.uniform(0, 0.4), 0).centres]
    for _ in range(clumps):
        along, drawn_out = chance.direction(), chance.log_uniform(1, 4)
        spread = 0.27 * math.sqrt(count) * np.array([drawn_out, 1 / drawn_out])
        offsets = chance.arrays.normal(0, spread, (count, 2)) @ [along, along[::-1] * (-1, 1)]
        parts.append(offsets * footprint + chance.arrays.uniform(-0.35, 0.35, 2) * extent)
    layout = _flat(chance, np.concatenate(parts), chance.log_uniform(0.03, 0.45))
    return _settled(layout, footprint, chance.uniform(0.6, 1.1))


def packed(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """One layer with hardly a gap."""
    size_scatter, spacing = (
        chance.weighted({0.03: 3, 0.1: 3, 0.22: 2.5, 0.36: 1.2}),
        chance.uniform(0.82, 1.03),
    )
    room = float(np.prod(extent / footprint)) / spacing**2 / math.exp(2 * size_scatter**2)
    layout = _strewn(chance, extent, room * chance.uniform(0.9, 1.15), size_scatter)
    return _settled(layout, footprint, spacing)


def pile(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """Several layers, each looser than the one beneath."""
    room, size_scatter = float(np.prod(extent / footprint)), chance.uniform(0.03, 0.14)
    covers = [chance.uniform(0.1, 0.75), chance.uniform(0.6, 1), 0.9][: chance.choice([2, 2, 3])]
    layers = [
        _settled(_strewn(chance, extent, room * cover, size_scatter), footprint, 0.92)
        for cover in covers
    ]
    return Layout(
        np.concatenate([layer.centres for layer in layers]),
        np.concatenate([layer.scales for layer in layers]),
        np.repeat(-np.arange(len(layers), dtype=np.float32), [len(x.scales) for x in layers]),
    )


def grid(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """Rows and columns, square or staggered, with a few places empty."""
    gaps = chance.uniform(0.97, 1.12) + np.array([chance.maybe(0.5, 0, 0.6) for _ in range(2)])
    staggered = chance.hit(0.25)
    pitch = footprint * gaps * (1, 0.88 if staggered else 1)
    columns, rows = np.maximum(extent // pitch, 2).astype(int)
    x, y = np.meshgrid(np.arange(columns) - (columns - 1) / 2, np.arange(rows) - (rows - 1) / 2)
    x[::2] += 0.5 * staggered
    centres = np.stack([x.ravel(), y.ravel()], 1)
    centres += chance.arrays.normal(0, chance.maybe(0.6, 0, 0.06), centres.shape)
    kept = chance.arrays.random(len(centres)) >= chance.maybe(0.35, 0, 0.35)
    return _flat(chance, (centres * pitch)[kept], chance.maybe(0.5, 0, 0.05))


def rows(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """Rows of uneven length, on shelves or in tiers that hide each other's feet."""
    tiered = chance.hit(0.25)
    row_pitch = footprint[1] * (
        chance.uniform(0.5, 0.95) if tiered else 1 + chance.log_uniform(0.03, 0.8)
    )
    gap, ragged = chance.uniform(0.92, 1.1) + chance.maybe(0.3, 0, 0.5), chance.maybe(0.5, 0, 0.3)
    missing, uneven = chance.maybe(0.5, 0, 0.15), chance.maybe(0.5, 0, 0.16)
    board = np.array(
        [-1.05 if chance.hit(0.3) else chance.uniform(-0.25, 0), chance.uniform(0.06, 0.2)]
    )
    objects, shelves = [np.zeros((0, 3))], []
    row_count = max(1, int(extent[1] // row_pitch))
    for foot in (np.arange(row_count) - (row_count - 1) / 2) * row_pitch + footprint[1] / 2:
        left, right = (side * extent[0] * (0.5 - ragged * chance.random()) for side in (-1, 1))
        scale = 1.0
        while left < right:
            if chance.hit(0.3):
                scale = min(1.15, math.exp(chance.gauss(0, uneven)))
            step = footprint[0] * scale * gap
            if not chance.hit(missing):
                objects.append(
                    np.array([[left + step / 2, foot - footprint[1] * scale / 2, scale]])
                )
            left += step
        top, bottom = foot + board * footprint[1]
        half = extent[0] / 2 + footprint[0]
        shelves.append(np.array([[-half, top], [half, top], [half, bottom], [-half, bottom]], "f"))
    placed = np.concatenate(objects).astype(np.float32)
    layers = np.zeros(len(placed), np.float32)
    return Layout(placed[:, :2], placed[:, 2], layers, shelves if chance.hit(0.75) else [])


def compartments(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """Groups in boxes or dishes, each filled differently. The objects count, and not the groups."""
    cell = footprint.mean() * chance.log_uniform(4.5, 11) * chance.arrays.uniform(0.8, 1.25, 2)
    cells = np.maximum(extent // cell, 2)
    layout = chance.weighted({packed: 5, grid: 1.2})(
        chance, (cells * cell).astype(np.float32), footprint
    )
    layout = layout.only((np.abs(layout.centres) < cells * cell / 2).all(1))
    place, within = np.divmod(layout.centres / cell + cells / 2, 1)
    x, y = (2 * within - 1).T
    exponent, wall = chance.choice([2, 30, 30, 30]), chance.uniform(0.04, 0.2)
    room = np.maximum(1 - wall - 0.6 * footprint / cell, 0.5)
    inside = np.abs(x / room[0]) ** exponent + np.abs(y / room[1]) ** exponent < 1
    levels = chance.arrays.uniform(-1.3, chance.uniform(-0.4, 0.7), cells.astype(int))
    inside &= y > levels[tuple(place.clip(0, cells - 1).astype(int).T)]
    outline = shapes.superellipse(exponent) * (1 - wall) / 2
    boxes = [
        ((outline + index - (cells - 1) / 2) * cell).astype(np.float32)
        for index in np.ndindex(levels.shape)
    ]
    return replace(layout.only(inside), shelves=boxes if chance.hit(0.85) else [])


def throng(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """Standing figures, the near ones larger and hiding much of the far ones."""
    band = np.array([extent[0], chance.uniform(0.1, 1) * extent[1]], np.float32)
    needed = footprint * np.array([0.7, 0.3], np.float32)
    count = np.prod(band / needed) * chance.log_uniform(0.15, 0.9)
    tops = _settled(_strewn(chance, band, np.clip(count, 4, 250), 0.08), needed, 0.9)
    scales = tops.scales * np.exp(chance.maybe(0.8, 0.2, 1.2) * tops.centres[:, 1] / band[1])
    centres = tops.centres + np.outer(scales - 1, (0, footprint[1] / 2))
    return Layout(centres.astype(np.float32), scales.clip(0.4, 2.2), tops.layers)


def herd(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """A dozen or so things on the ground, the near ones larger, often hiding part of another."""
    band = extent * chance.arrays.uniform((0.6, 0.15), (1, 0.9)).astype(np.float32)
    layout = _strewn(chance, band, chance.log_uniform(3, 18), chance.uniform(0.05, 0.3))
    nearness = chance.maybe(0.7, 0.2, 1.2) * layout.centres[:, 1] / band[1]
    layout = replace(layout, scales=layout.scales * np.exp(nearness))
    return _settled(layout, footprint, chance.uniform(0.55, 1.2))


def few(chance: Chance, extent: Array, footprint: Array) -> Layout:
    """One to six objects, mostly apart."""
    layout = _strewn(chance, np.maximum(extent - footprint, 1), chance.randint(1, 6), 0.06)
    return _settled(layout, footprint, chance.uniform(1, 1.7))
