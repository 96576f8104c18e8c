"""The objects that a count found. Count, regions, overlays and exports all derive from them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Objects:
    """Parallel arrays, in reading order and in pixels of the upright image.

    What the weights cannot give, or was not asked for, is None.
    """

    points: NDArray[np.float64]
    """(n, 2) as x, y."""
    boxes: NDArray[np.float64] | None = None
    """(n, 4) as left, top, right, bottom."""
    scores: NDArray[np.float64] | None = None
    """(n,) from 0 to 1."""
    kinds: NDArray[np.intp] | None = None
    """(n,) as indices of `kind_names`."""
    kind_names: tuple[str, ...] = ()

    @property
    def kind_counts(self) -> dict[str, int]:
        if self.kinds is None:
            return {}
        counts = np.bincount(self.kinds.astype(np.intp), minlength=len(self.kind_names))
        return dict(zip(self.kind_names, counts.tolist(), strict=True))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> Objects:
        """Those that a mask or an array of indices chooses."""
        return replace(
            self,
            points=self.points[chosen],
            boxes=None if self.boxes is None else self.boxes[chosen],
            scores=None if self.scores is None else self.scores[chosen],
            kinds=None if self.kinds is None else self.kinds[chosen],
        )
