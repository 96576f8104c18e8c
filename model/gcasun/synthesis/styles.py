"""The sorts of scene: which kinds come in which layouts, how large and how often."""

from dataclasses import dataclass
from functools import partial

from gcasun.synthesis import layouts
from gcasun.synthesis.compounds import key, slat, studded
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
    speck,
    stick,
    tuft,
)
from gcasun.synthesis.layouts import LayoutMaker


@dataclass(frozen=True, kw_only=True)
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
    faint: float = 0.1
    """The probability that loose objects barely stand out from the ground."""
    scribbled: float = 0.25
    """The probability of writing and wires on the ground."""
    size_scatter: float = 0.54
    """The deviation of the logarithm of the size, from scene to scene."""
    largest: float = 0.36
    """An object's size, as a share of the scene's side."""
    fills_frame: bool = False
    """Whether the region is always the frame, so that no object is lost past its edge."""
    company: float = 0.4
    """The probability of several kinds or sorts."""
    steepest: float = 0.65
    """How fast an angled view shrinks what is far, at most."""
    sideways: float = 0
    """The probability that the whole picture is laid on its side."""
    tilted: float = 0.4
    contained: float = 0.45
    patterned: float = 0.1
    dark_beneath: float = 0
    """These four are the probabilities of an angled view and of what is on the ground."""


_Odds = dict[KindMaker, float]

ANY_KIND: _Odds = {
    cutout: 9, ball: 2, disc: 1.6, stick: 0.8, box: 0.9, jointed: 0.4, winged: 2, legged: 0.7,
    family: 0.5, glued: 1.1, tethered: 0.5, studded: 0.8, slat: 0.2,
}  # fmt: skip
_HEAPED: _Odds = {ball: 4.5, cutout: 6, disc: 1.2, stick: 0.5, studded: 0.5}
_STACKED: _Odds = {rod_end: 5, ball: 3, cutout: 3, disc: 1.5}
_DISPLAYED: _Odds = {
    cutout: 4, box: 3.5, disc: 2.5, rod_end: 1.5, ball: 1, stick: 0.5, jointed: 1.2,
    assortment: 0.7, winged: 0.7, tethered: 0.6, studded: 1.8, key: 0.8,
}  # fmt: skip
_SHELVED: _Odds = {
    jointed: 4.5, stick: 2, box: 5, cutout: 3, assortment: 0.4, rod_end: 0.5, winged: 0.6,
    studded: 1.3, key: 1.3,
}  # fmt: skip
_STANDING: _Odds = {family: 6, legged: 2.5, cutout: 3, jointed: 0.4}
_ALONE: _Odds = ANY_KIND | {cutout: 16, glued: 6, tethered: 2, stick: 1.5, studded: 0}

_Loose = partial(
    Style, kinds=ANY_KIND, busy=2.5, loose=True, size_scatter=0.78, contained=0.25, patterned=0.2
)
_Close = partial(Style, size_scatter=0.62, dark_beneath=0.6, company=0.3)
_Ordered = partial(Style, ordered=True, size_scatter=0.62)
_Direct = partial(Style, largest=0.5, tilted=0, contained=0)

STYLES = (
    _Loose(layout=layouts.scatter, share=26, median_size_px=23, upright=0.35, company=0.6),
    _Loose(layout=layouts.flock, share=12, median_size_px=18, upright=0.4),
    _Loose(
        layout=layouts.sprinkle,
        share=8,
        median_size_px=8,
        upright=0,
        kinds={speck: 4, ball: 1},
        size_scatter=0.5,
        faint=0.3,
        scribbled=0.5,
        busy=0.1,
        contained=0.7,
        patterned=0,
        company=0,
    ),
    _Loose(  # long things that lie anyhow
        layout=layouts.scatter,
        share=4,
        median_size_px=30,
        upright=0,
        kinds={slat: 3, stick: 1},
        size_scatter=0.3,
        busy=0.7,
        company=0.15,
    ),
    _Loose(  # trees or shrubs from above
        layout=layouts.scatter,
        share=2.5,
        median_size_px=32,
        upright=0,
        kinds={tuft: 1},
        busy=0.8,
        size_scatter=0.4,
        contained=0,
        patterned=0,
        company=0,
    ),
    _Close(layout=layouts.packed, share=10, median_size_px=25, upright=0.4, kinds=_STACKED),
    _Close(layout=layouts.pile, share=8, median_size_px=27, upright=0.1, kinds=_HEAPED),
    _Close(  # a heap that runs away from the camera
        layout=layouts.pile,
        share=6,
        median_size_px=26,
        upright=0.1,
        kinds=_HEAPED,
        tilted=1,
        steepest=1.15,
        company=0.1,
    ),
    _Ordered(layout=layouts.grid, share=12, median_size_px=38, upright=0.9, kinds=_DISPLAYED),
    _Ordered(layout=layouts.rows, share=11, median_size_px=30, upright=1, kinds=_SHELVED),
    _Ordered(  # long things side by side
        layout=layouts.rows,
        share=6,
        median_size_px=52,
        upright=1,
        kinds={slat: 4, stick: 1},
        size_scatter=0.4,
        sideways=0.4,
        company=0.05,
    ),
    _Ordered(
        layout=layouts.compartments,
        share=4,
        median_size_px=9,
        upright=0.4,
        kinds=_STACKED,
        size_scatter=0.35,
        largest=0.08,
    ),
    _Direct(
        layout=layouts.throng,
        share=8,
        median_size_px=50,
        upright=1,
        kinds=_STANDING,
        ordered=True,
        busy=2.5,
        size_scatter=0.78,
        patterned=0.25,
        company=0.1,
    ),
    _Direct(  # a herd or a crowd in the distance
        layout=layouts.throng,
        share=7,
        median_size_px=22,
        upright=1,
        kinds={cutout: 6, legged: 4, family: 2, winged: 1},
        ordered=True,
        busy=0.3,
        size_scatter=0.35,
        company=0,
    ),
    _Direct(
        layout=layouts.herd,
        share=16,
        median_size_px=60,
        upright=0.65,
        kinds={cutout: 12, family: 1.5, legged: 1, winged: 1, glued: 1, studded: 0.7, box: 1},
        busy=4,
        size_scatter=0.5,
        fills_frame=True,
    ),
    _Direct(
        layout=layouts.few,
        share=16,
        median_size_px=62,
        upright=0.3,
        kinds=_ALONE,
        busy=0.35,
        fills_frame=True,
        patterned=0,
        company=0.1,
    ),
)
