"""What the reader is asked, and the units of what it answers. This module does not import torch."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

MAX_QUERIES = 64
APPEARANCE_PX = 8
"""The side of a cell of the maps that are pooled over objects: `appearance` and `kinds`."""
APPEARANCE_WIDTH = 128
BOX_UNIT_PX = 32
"""Sizes go into the network, and come out, as the logarithm of their ratio to this."""
LEAST_OFFSET_UNIT_PX = 8
"""Offsets come out as shares of the box's side, or of this if the side is shorter."""
SAME_KIND_DISTANCE = 2.0
"""Two objects whose `kinds` features lie this far apart are as likely of one kind as not."""

_SIGMA_PER_SIDE = 0.22
_LEAST_SIGMA_PX = 3.5  # a click, which has no sides, pools over about one cell


class Role(IntEnum):
    """What a marked object says of the others."""

    SORT = 0
    """Things of its sort count, whatever their colour."""
    KIND = 1
    """Things of its very kind count: colour, size and print all matter."""
    AGAINST = 2
    """Things like it do not count."""


NOTES_WIDTH = len(Role) + 2
QUERY_WIDTH = APPEARANCE_WIDTH + NOTES_WIDTH
"""A query is the appearance pooled over a mark, then its `notes`. A row of zeros asks nothing."""


def notes(roles: NDArray[np.integer], sizes_px: NDArray[np.floating]) -> NDArray[np.float32]:
    """Each mark's role, one-hot; whether its size is known; and that size, which is 0 if not.

    A size is the square root of the box's area, at the scale of the window that is read.
    """
    known = sizes_px > 0
    log_sizes = np.log(np.where(known, sizes_px, BOX_UNIT_PX) / BOX_UNIT_PX)
    return np.column_stack([np.eye(len(Role))[roles], known, log_sizes]).astype(np.float32)


def footprints(
    centres_px: NDArray[np.floating], sides_px: NDArray[np.floating], cells: int
) -> NDArray[np.float32]:
    """Along one axis, the weight of each cell in pooling over each box: (boxes, cells)."""
    sigmas = np.maximum(_SIGMA_PER_SIDE * sides_px, _LEAST_SIGMA_PX)[:, None]
    offsets = (np.arange(cells) + 0.5) * APPEARANCE_PX - centres_px[:, None]
    weights = np.exp(np.maximum(-0.5 * (offsets / sigmas) ** 2, -30))
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)
