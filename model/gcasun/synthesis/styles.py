"""The sorts of scene: which kinds come in which layouts, how large and how often."""

from dataclasses import dataclass
from functools import partial

from gcasun.synthesis import layouts
from gcasun.synthesis.figures import glued, jointed, legged, tethered, winged
from gcasun.synthesis.kinds import (
    KindMaker,
    assortment,
    ball,
    box,
    cutout,
    disc,
    family,
    rod_end,
    stick,
)
from gcasun.synthesis.layouts import LayoutMaker


@dataclass(frozen=True)
class Style:
    """A layout, with what suits it."""

    layout: LayoutMaker
    share: float
    median_size_px: float
    upright: float
    """The probability that the objects all point one way."""
    kinds: dict[KindMaker, float]
    ordered: bool = False
    """Whether the layout has straight edges of its own, and is not cut to a region."""
    busy: float = 1
    """Scales the odds of a detailed ground. Loose objects leave the most ground to ignore."""
    loose: bool = False
    """Whether objects lie apart, where even specks and faint ones can be told."""
    size_scatter: float = 0.54
    """The deviation of the logarithm of the size, from scene to scene."""
    largest: float = 0.36
    """An object's size, as a share of the scene's side."""
    fills_frame: bool = False
    """Whether the region is always the frame, so that no object is lost past its edge."""
    tilted: float = 0.4
    contained: float = 0.45
    patterned: float = 0.1
    dark_beneath: float = 0
    """These four are the probabilities of an angled view and of what is on the ground."""


_Odds = dict[KindMaker, float]

ANY_KIND: _Odds = {
    cutout: 5, ball: 2, disc: 1.3, stick: 0.8, box: 0.9, jointed: 0.4, winged: 2.5, legged: 0.8,
    family: 0.5, glued: 1.3, tethered: 0.4,
}  # fmt: skip
_HEAPED: _Odds = {ball: 5, cutout: 3.5, disc: 1.2, stick: 0.3}
_STACKED: _Odds = {rod_end: 5, ball: 3, cutout: 2, disc: 1.5}
_DISPLAYED: _Odds = {
    cutout: 3, box: 3, disc: 2.5, rod_end: 1.5, ball: 1, stick: 0.5, jointed: 1.2, assortment: 0.7,
    winged: 0.7, tethered: 0.3,
}  # fmt: skip
_SHELVED: _Odds = {
    jointed: 4.5, stick: 2, box: 5, cutout: 1, assortment: 0.4, rod_end: 0.5, winged: 0.6,
}  # fmt: skip
_STANDING: _Odds = {family: 6, legged: 2.5, cutout: 2, jointed: 0.4}
_ALONE: _Odds = ANY_KIND | {cutout: 14, glued: 6, tethered: 2, stick: 1.5}

_Loose = partial(Style, busy=2.5, loose=True, size_scatter=0.78, contained=0.25, patterned=0.2)
_Close = partial(Style, size_scatter=0.62, dark_beneath=0.6)
_Direct = partial(Style, largest=0.5, tilted=0, contained=0)

STYLES = (
    _Loose(layouts.scatter, 24, 20, 0.35, ANY_KIND),
    _Loose(layouts.flock, 14, 18, 0.4, ANY_KIND),
    _Close(layouts.packed, 11, 21, 0.4, _STACKED),
    _Close(layouts.pile, 12, 24, 0.1, _HEAPED),
    Style(layouts.grid, 10, 31, 0.9, _DISPLAYED, ordered=True, size_scatter=0.62),
    Style(layouts.rows, 12, 26, 1, _SHELVED, ordered=True, size_scatter=0.62),
    Style(layouts.compartments, 5, 9, 0.4, _STACKED, ordered=True, size_scatter=0.35, largest=0.08),
    _Direct(
        layouts.throng,
        11,
        50,
        1,
        _STANDING,
        ordered=True,
        busy=2.5,
        size_scatter=0.78,
        patterned=0.25,
    ),
    _Direct(layouts.few, 19, 56, 0.3, _ALONE, busy=0.35, fills_frame=True, patterned=0),
)
