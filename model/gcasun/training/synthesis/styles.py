"""The sorts of scene: which kinds come in which layouts, how large and how often."""

from dataclasses import dataclass

from gcasun.training.synthesis import layouts
from gcasun.training.synthesis.figures import glued, jointed, legged, winged
from gcasun.training.synthesis.kinds import (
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
from gcasun.training.synthesis.layouts import LayoutMaker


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


_Odds = dict[KindMaker, float]

ANY_KIND: _Odds = {
    cutout: 5, ball: 2, disc: 1.3, stick: 0.8, box: 0.9, jointed: 0.4, winged: 2.5, legged: 0.8,
    family: 0.5, glued: 1.3,
}  # fmt: skip
_HEAPED: _Odds = {ball: 5, cutout: 3.5, disc: 1.2, stick: 0.3}
_STACKED: _Odds = {rod_end: 5, ball: 3, cutout: 2, disc: 1.5}
_DISPLAYED: _Odds = {
    cutout: 3, box: 3, disc: 2.5, rod_end: 1.5, ball: 1, stick: 0.5, jointed: 1.2, assortment: 0.7,
    winged: 0.7,
}  # fmt: skip
_SHELVED: _Odds = {
    jointed: 4.5, stick: 2, box: 5, cutout: 1, assortment: 0.4, rod_end: 0.5, winged: 0.6,
}  # fmt: skip
_STANDING: _Odds = {family: 6, legged: 2.5, cutout: 2, jointed: 0.4}
_ALONE: _Odds = ANY_KIND | {cutout: 13, glued: 7}

STYLES = (
    Style(layouts.scatter, 23, 21, 0.35, ANY_KIND, busy=2.5),
    Style(layouts.flock, 14, 19, 0.4, ANY_KIND, busy=2.5),
    Style(layouts.packed, 11, 24, 0.4, _STACKED),
    Style(layouts.pile, 13, 25, 0.1, _HEAPED),
    Style(layouts.grid, 11, 33, 0.9, _DISPLAYED, ordered=True),
    Style(layouts.rows, 14, 28, 1, _SHELVED, ordered=True),
    Style(layouts.throng, 12, 52, 1, _STANDING, ordered=True, busy=2.5),
    Style(layouts.few, 17, 56, 0.3, _ALONE, busy=0.5),
)
