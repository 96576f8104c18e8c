"""The objects that looks have found, in pixels of the photo."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gcasun.counting.density import Density
from gcasun.counting.finding import find_objects
from gcasun.counting.guide import Marks, pooled
from gcasun.counting.looks import Look
from gcasun.counting.objects import Objects
from gcasun.imaging.photo import Box
from gcasun.network.presets import CELL_PX

_MARK_REACH = 0.65  # in box sides from its centre: a mark this near an object is on it


@dataclass(frozen=True)
class Sighting:
    objects: Objects
    density: Density
    masses: NDArray[np.float64]
    """Of the last look's candidates, before they were drawn towards whole numbers."""
    error: float
    """That the network expects of the last look."""
    look: Look
    """The last and closest."""
    wider: Sighting | None = None
    """What is left of the look before, where the last one was not taken."""

    @classmethod
    def of(cls, look: Look, box: Box) -> Sighting:
        """A look at some of the windows finds the objects where those outweigh the others."""
        density, boxes, error = look["density"], look["boxes"], look["error"]
        if len(look.readings) < len(look.frame.plan.corners):
            weights = (_covered(look) / np.maximum(look.share, 0.5)).astype(np.float32)
            density, boxes, error = density * weights, boxes * weights[..., None], error * weights
        found, frame = find_objects(density, boxes), look.frame
        corners = (frame.to_photo(found.centres + sign * found.sides / 2) for sign in (-1, 1))
        edges = np.hstack([one.clip(box[:2], box[2:]) for one in corners])
        objects = Objects(frame.to_photo(found.points), edges, found.scores)
        return cls(objects, Density(found.cells, box), found.masses, float(error.sum()), look)

    @property
    def estimate(self) -> float:
        return self.density.total

    @property
    def sides_px(self) -> NDArray[np.float64]:
        """Of the objects' boxes in the last look's frame, (n, 2)."""
        assert self.objects.boxes is not None
        return (self.objects.boxes[:, 2:] - self.objects.boxes[:, :2]) * self.look.frame.scale

    def over(self, wider: Sighting) -> Sighting:
        """This one, with the wider one's objects wherever it did not look."""
        covered, box = _covered(self.look), self.density.box
        if covered.all():
            return self
        rest = wider.objects[~self._covers(wider.objects.points)]
        behind = wider.density.resampled(box, covered.shape[1], covered.shape[0])
        points, boxes, scores = (
            np.concatenate([getattr(one, name) for one in (self.objects, rest)])
            for name in ("points", "boxes", "scores")
        )
        density = Density(np.where(covered, self.density.cells, behind), box)
        return replace(self, objects=Objects(points, boxes, scores), density=density, wider=wider)

    def kind_features(self, boxes: NDArray[np.float64]) -> NDArray[np.float32]:
        """Of each box, from the closest look that saw it."""
        frame, corners = self.look.frame, boxes.reshape(-1, 2, 2)
        centres, sides = corners.mean(1), np.ptp(corners, axis=1)
        weights = np.maximum(self.look.share[::2, ::2, None], 1e-3)
        features = pooled(
            self.look["kinds"] / weights, frame.from_photo(centres), sides * frame.scale
        )
        if self.wider and (elsewhere := ~self._covers(centres)).any():
            features[elsewhere] = self.wider.kind_features(boxes[elsewhere])
        return features

    def boxes_at(self, marks: Marks) -> tuple[NDArray[np.float64], int]:
        """The box of the object under each mark, or else its own; and how many have no object."""
        own = np.hstack([marks.centres - marks.sides / 2, marks.centres + marks.sides / 2])
        if self.objects.boxes is None or not len(self.objects):
            return own, len(own)
        corners = self.objects.boxes.reshape(-1, 2, 2)
        sides = np.maximum(np.ptp(corners, axis=1).clip(1), marks.sides[:, None])
        offsets = (marks.centres[:, None] - corners.mean(1)) / sides
        nearest = np.linalg.norm(offsets, axis=2).argmin(1)
        on_it = np.abs(offsets[np.arange(len(own)), nearest]).max(1) <= _MARK_REACH
        return np.where(on_it[:, None], self.objects.boxes[nearest], own), int((~on_it).sum())

    def _covers(self, points: NDArray[np.float64]) -> NDArray[np.bool_]:
        covered = _covered(self.look)
        cells = (self.look.frame.from_photo(points) // CELL_PX).astype(np.intp)
        columns, rows = cells.clip(0, np.array(covered.shape[::-1]) - 1).T
        return np.asarray(covered[rows, columns])


def _covered(look: Look) -> NDArray[np.bool_]:
    return look.share >= 0.5
