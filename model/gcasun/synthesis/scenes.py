"""Composes a scene: a kind, a layout, a point of view, a ground and some clutter."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gcasun.synthesis import backdrops, clutter, layouts, shapes, sprites
from gcasun.synthesis.canvas import Canvas
from gcasun.synthesis.casts import Member, cast, share_out
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.kinds import Kind
from gcasun.synthesis.layouts import Layout
from gcasun.synthesis.materials import Materials
from gcasun.synthesis.scene import Scene, project
from gcasun.synthesis.sprites import Lighting, Sprite
from gcasun.synthesis.styles import STYLES, Style
from gcasun.synthesis.tessellation import tessellation

_EMPTY_SHARE = 0.04
_TESSELLATED_SHARE = 0.025
_MOST_PLACES = 800  # in one layer of a 256 px scene
_SIZE_STEP = 1.07  # sizes are rounded to powers of this, so that sprites can be reused


@dataclass(frozen=True)
class _Subject:
    """The objects that a scene is about."""

    kind: Kind
    size_px: float
    upright: bool
    faint: bool

    @property
    def footprint(self) -> Array:
        """The width and height of the room that one object needs."""
        stretch = math.sqrt(self.kind.aspect)
        sides = [stretch, 1 / stretch] if self.upright else [max(stretch, 1 / stretch) ** 0.4] * 2
        return np.array(sides, np.float32) * np.float32(self.size_px)


def synthesise(chance: Chance, materials: Materials, side_px: int) -> Scene:
    """A square scene. Object sizes are those of a 384 px window, whatever `side_px` is."""
    if chance.hit(_EMPTY_SHARE):
        return Canvas(backdrops.empty_ground(chance, materials, side_px)).scene()
    if chance.hit(_TESSELLATED_SHARE):
        return tessellation(chance, materials, side_px)
    style = chance.choices(STYLES, [style.share for style in STYLES])[0]
    maker = chance.weighted(style.kinds)
    subject = _subject(chance, maker(chance, materials), style, side_px)
    region = _region(chance, style, subject.size_px, side_px)
    view = _view(chance, style, region, side_px)
    flat = style.layout(chance, np.ptp(region, axis=0), subject.footprint)
    if not style.ordered:
        flat = flat.within(region)
    layout = flat.seen_through(view)
    outside_px = np.abs(layout.centres - side_px / 2).max(1) - side_px / 2
    repeats = int((outside_px < 0).sum())

    ground = _ground(chance, materials, style, subject, region, view, side_px)
    if layout.shelves:
        ground = backdrops.fill(ground, layout.shelves, chance.colour(), chance.maybe(0.4, 0, 0.6))
    if repeats >= 3 and chance.hit(style.scribbled):
        backdrops.scribble(chance, ground)
    canvas, light = Canvas(ground), Lighting.random(chance, ground, faint=subject.faint)
    if repeats >= 3 and chance.hit(0.35 if repeats > 6 else 0.2):
        for _ in range(3 if repeats >= 10 and chance.hit(0.25) else 1):
            clutter.add_one_offs(chance, materials, canvas, light, subject.size_px)
    if repeats >= 4 and subject.size_px > 11 and not subject.faint and chance.hit(0.17):
        clutter.add_litter(chance, materials, canvas, light, subject.size_px, repeats)
    members = cast(chance, materials, canvas, style, maker, subject.kind)
    if len(sizes := {member.size for member in members}) > 1:
        # Size tells these kinds apart, so only perspective may change it much.
        layout = replace(flat, scales=flat.scales**0.25 / max(sizes) ** 0.7).seen_through(view)
    _add_objects(chance, canvas, light, subject, members, layout.only(outside_px < subject.size_px))
    if repeats >= 12 and chance.hit(0.08):
        clutter.add_one_offs(chance, materials, canvas, light, subject.size_px)
    scene = replace(canvas.scene(), askable=not subject.kind.assorted)
    if chance.hit(style.sideways):
        return scene.warped(np.array([[0.0, 1, 0], [1, 0, 0]]), side_px, side_px)
    return scene


def _subject(chance: Chance, kind: Kind, style: Style, side_px: int) -> _Subject:
    size_px = style.median_size_px * math.exp(chance.gauss(0, style.size_scatter))
    # A few pixels can show a speck, but not a figure.
    smallest_px = (
        16 if kind.headed else (3 if style.loose else 5.5) * max(1, 0.25 / kind.aspect) ** 0.5
    )
    if kind.parts is not None:  # each part needs a few pixels too
        smallest_px = 9 * len(kind.parts) ** 0.5
    return _Subject(
        kind,
        float(np.clip(size_px, smallest_px, style.largest * side_px)),
        upright=kind.headed or chance.hit(style.upright),
        faint=style.loose and chance.hit(style.faint),
    )


def _region(chance: Chance, style: Style, size_px: float, side_px: int) -> Array:
    """The outline, about the origin, of the area that objects take up."""
    if style.fills_frame:
        return shapes.superellipse(30) * np.float32(0.52 * side_px)
    whole = chance.hit(0.35)
    extent = side_px * (np.full(2, 1.25) if whole else chance.arrays.uniform(0.45, 1.2, 2))
    if chance.hit(0.08):
        extent *= 0.5
    extent = np.maximum(extent, 3.2 * size_px)
    if not style.loose:
        extent = np.minimum(extent, size_px * math.sqrt(_MOST_PLACES) * side_px / 256)
    outline = shapes.superellipse(30 if whole or style.ordered else chance.choice([2, 2, 2, 4, 30]))
    if not (whole or style.ordered) and chance.hit(0.4):
        outline = shapes.roughened(chance, outline, 0.35)
    return np.asarray(outline * extent / 2, np.float32)


def _view(chance: Chance, style: Style, region: Array, side_px: int) -> NDArray[np.float64]:
    """From the layout's plane to the picture: a shift, and often a look from an angle."""
    view = np.eye(3)
    slack = np.maximum(side_px - np.ptp(region, axis=0), 0.1 * side_px) / 2
    if chance.hit(style.tilted):
        away = np.array([chance.gauss(0, 0.3), -1]) if chance.hit(0.65) else chance.direction()
        view[2, :2] = away * style.steepest * chance.uniform(0.2, 1)
        view[2, :2] /= max(side_px, float(np.ptp(region)))
        if style.layout is not layouts.rows:
            view[1, 1] = 1 - chance.maybe(0.6, 0, 0.4)  # near objects hide the feet of far ones
        if style.layout is layouts.grid:
            view[0, 1] = chance.gauss(0, 0.2)
    shift = np.eye(3)
    shift[:2, 2] = side_px / 2 + chance.arrays.uniform(-1, 1, 2) * slack
    return shift @ view


def _ground(
    chance: Chance,
    materials: Materials,
    style: Style,
    subject: _Subject,
    region: Array,
    view: NDArray[np.float64],
    side_px: int,
) -> Array:
    """The ground, perhaps with a container around the region and darkness under a heap."""
    # Specks can only be told from a calm ground.
    calm = subject.size_px < 6 or subject.faint
    busy = 0.12 if calm else style.busy
    ground = backdrops.ground(chance, materials, side_px, busy)
    if not calm and chance.hit(style.patterned):
        ground = clutter.with_patterns(chance, ground, subject.size_px)
    extent = np.ptp(region, axis=0)
    margin = subject.footprint / extent
    if chance.hit(style.contained) and extent.min() < 1.1 * side_px:
        roomy = project(region * (1 + margin), view)[0]
        if chance.hit(0.4):
            clutter.add_dust(chance, ground)
        ground = backdrops.with_container(chance, materials, ground, roomy)
    if chance.hit(style.dark_beneath):
        snug = project(region * np.maximum(1 - 0.7 * margin, 0.1), view)[0]
        ground = backdrops.fill(ground, [snug], chance.colour() * chance.uniform(0.05, 0.35))
    return ground


def _add_objects(
    chance: Chance,
    canvas: Canvas,
    light: Lighting,
    subject: _Subject,
    members: list[Member],
    layout: Layout,
) -> None:
    kind = subject.kind
    wobble = chance.maybe(0.6, 0, 2 if layout.shelves else 10) * min(1, 3 * kind.aspect)
    largest_px = subject.size_px * float(layout.scales.max(initial=1)) ** 0.7
    looks_each = max(4, (7 if kind.length > 1 else 14) // len(members))

    @cache
    def look(member: int, number: int) -> sprites.Look:
        angle = chance.gauss(0, wobble) if subject.upright else chance.uniform(0, 360)
        return sprites.render(chance, members[member].kind, largest_px, angle, light)

    @cache
    def sprite(member: int, number: int, size_step: int) -> Sprite:
        size_px = subject.size_px * members[member].size * _SIZE_STEP**size_step
        return look(member, number).sprite(max(2.5, size_px))

    # Far objects are pasted first. A long object's sides pass behind its neighbours' faces.
    nearness = layout.centres[:, 1]
    if kind.length:
        nearness = layout.centres @ light.receding
    elif not subject.upright and chance.hit(0.6):
        nearness = chance.arrays.random(len(nearness), np.float32)
    shade, chosen = chance.uniform(0.6, 1), share_out(chance, len(members), layout.centres)
    for depth, layer in enumerate(np.unique(layout.layers)):
        if depth:
            canvas.darken_objects(shade)
        for index in np.argsort(nearness):
            if layout.layers[index] == layer:
                size_step = round(math.log(layout.scales[index], _SIZE_STEP))
                one = sprite(chosen[index], chance.randrange(looks_each), size_step)
                x, y = layout.centres[index].tolist()
                canvas.paste(one, x, y, members[chosen[index]].tag)
