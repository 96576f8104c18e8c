"""The maps that the network should give, made on the device from a batch's lists of objects.

Every map is a sum of Gaussians, so it is a product of two matrices: rows by objects, and objects
by columns. Here a `Sample`'s tensors have one row for each window.
"""

import torch
from torch import Tensor

from gcasun.network.presets import CELL_PX
from gcasun.network.queries import BOX_UNIT_PX, LEAST_OFFSET_UNIT_PX
from gcasun.training.samples import Sample

_SMALL_PX = (9, 13)  # objects are too small to count under the first size, and not over the second
_SMALL_REACH_PX = 7
_BODY_SIGMA_PER_SIDE = 0.32  # at half its height, such a Gaussian is nearly the ellipse in the box
_OWNER_SHARPNESS = 3  # where blobs overlap, the box is that of the one that is stronger there
_CLAIM_SIGMA_PER_SIDE = 0.25
_GROUND_CLAIM = 0.04  # which equals an object's a little outside its box


class Targets:
    def __init__(self, batch: Sample) -> None:
        self._batch = batch
        cells = batch.pixels.shape[1] // CELL_PX
        self._centres = (torch.arange(cells, device=batch.points.device) + 0.5) * CELL_PX
        logits = self._logits(batch.points, batch.sigmas)
        self._blobs = logits.clamp(min=-30).softmax(-1)  # the floor avoids slow denormal numbers
        self._owners = (_OWNER_SHARPNESS * logits.log_softmax(-1)).clamp(min=-35).exp()
        self._near = self._logits(batch.points, _SMALL_REACH_PX).clamp(min=-30).exp()

    def density(self, masses: Tensor) -> Tensor:
        """A Gaussian of that mass on each object: (windows, rows, columns)."""
        return _summed(self._blobs, masses)

    def boxes(self, masses: Tensor) -> Tensor:
        """For each cell, its object's box in the units of `Outputs.boxes`."""
        centres, sides = self._batch.boxes.split(2, -1)
        values = torch.cat([centres, (sides / BOX_UNIT_PX).log()], -1)
        total = _summed(self._owners, masses).clamp(min=1e-30)
        x, y, *log_sides = (
            _summed(self._owners, masses * one) / total for one in values.unbind(-1)
        )
        width, height = (
            (BOX_UNIT_PX * one.exp()).clamp(min=LEAST_OFFSET_UNIT_PX) for one in log_sides
        )
        offsets = (x - self._centres) / width, (y - self._centres[:, None]) / height
        return torch.stack([*offsets, *log_sides], -1)

    def small(self, masses: Tensor) -> Tensor:
        """1 near objects that are too small to count. A long one is judged by its breadth."""
        sides = self._batch.boxes[..., 2:]
        size = torch.minimum(sides.prod(-1).sqrt(), 1.5 * sides.amin(-1))
        smallness = ((_SMALL_PX[1] - size) / (_SMALL_PX[1] - _SMALL_PX[0])).clamp(0, 1)
        present = _summed(self._near, masses)
        share = _summed(self._near, masses * smallness) / present.clamp(min=1e-6)
        return (2 * present).clamp(max=1) * share

    def bodies(self, masses: Tensor) -> Tensor:
        """1 on objects, and 0 off them."""
        centres, sides = self._batch.boxes.split(2, -1)
        sigmas = (_BODY_SIGMA_PER_SIDE * sides).clamp(min=CELL_PX / 2)
        heights = _summed(self._logits(centres, sigmas).clamp(min=-30).exp(), masses)
        return (5 * heights - 1.5).clamp(0, 1)

    def by_object(self, cells: Tensor, masses: Tensor) -> Tensor:
        """A map's sum, shared out among the objects and, last, the ground: (windows, objects + 1).

        A cell goes to those that are near it for their size, as in Ma et al.'s Bayesian loss.
        """
        sigmas = (_CLAIM_SIGMA_PER_SIDE * self._batch.boxes[..., 2:]).clamp(min=0.75 * CELL_PX)
        claims = self._logits(self._batch.points, sigmas).clamp(min=-30).exp()
        per_claim = cells / (_summed(claims, masses) + _GROUND_CLAIM)
        across, down = claims.unbind(2)
        objects = masses * (down @ per_claim * across).sum(-1)
        return torch.cat([objects, _GROUND_CLAIM * per_claim.sum((1, 2))[:, None]], 1)

    def _logits(self, centres: Tensor, sigmas: Tensor | float) -> Tensor:
        """(windows, objects, 2, cells), along x and along y."""
        sigmas = sigmas[..., None] if isinstance(sigmas, Tensor) else sigmas
        return -0.5 * ((self._centres - centres[..., None]) / sigmas) ** 2


def _summed(profiles: Tensor, weights: Tensor) -> Tensor:
    across, down = profiles.unbind(2)
    return (down * weights[..., None]).mT @ across
