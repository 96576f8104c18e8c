"""The losses. Each gives one value for each window, or for each sample's views together.

Maps are (windows, rows, columns), and densities are in objects per cell.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from gcasun.network.queries import SAME_KIND_DISTANCE
from gcasun.synthesis.scene import UNKNOWN

_CROWD = 300  # objects, past which an image weighs no more
_WORST_RATIO = 5  # of an error to the one expected, past which its pull grows no more
_ERROR_CELLS = 16  # the side of the squares whose error the network estimates
_NEAR_KINDS_BONUS = 3  # two kinds of one sort are the rarest pairs, and the hardest
_TEMPER = 4  # the loss at which a window pulls half as hard as it would
_LEAST_ERROR = 0.03  # objects to a square


def _per_object(total: Tensor, target: Tensor) -> Tensor:
    """A crowded image weighs more than a sparse one, but less than in proportion to its count."""
    count = target.sum((1, 2)) + 8
    return total / (count**0.75 * (count / _CROWD).clamp(min=1) ** 0.25)


def _by_area(density: Tensor, cells: int) -> Tensor:
    return F.avg_pool2d(density, cells, divisor_override=1)


def poisson_loss(density: Tensor, target: Tensor) -> Tensor:
    """Poisson deviance by cell, plus the absolute error of the count by area.

    The deviance places the objects and is unbiased. The absolute errors remove the faint haze that
    it leaves on a background.
    """
    error = density - target
    deviance = error + torch.xlogy(target, (target + 1e-7) / (density + 1e-7))
    by_area = sum(_by_area(error, cells).abs().sum((1, 2)) for cells in (8, 16))
    return _per_object(deviance.sum((1, 2)) + 0.3 * by_area + 0.3 * error.sum((1, 2)).abs(), target)


def squared_loss(density: Tensor, target: Tensor) -> Tensor:
    """The paper's: squared error, on densities times 60 as in the authors' code."""
    return (60 * (density - target)).square().mean((1, 2))


LOSSES = {"poisson": poisson_loss, "squared": squared_loss}


def object_loss(errors: Tensor, target: Tensor) -> Tensor:
    """Each object should weigh one, however large it is and wherever on it the mass lies."""
    return _per_object(0.7 * errors.abs().sum(1), target)


def tempered(losses: Tensor) -> Tensor:
    """A window in which the wrong thing is counted can cost a hundred times the usual.

    It would drown its batch, and teach that when in doubt it is safest to count nothing.
    """
    return _TEMPER * torch.log1p(losses / _TEMPER)


def box_loss(boxes: Tensor, target: Tensor, boxed_density: Tensor) -> Tensor:
    errors = (boxes - target).abs().sum(-1).clamp(max=8)
    return (errors * boxed_density).sum((1, 2)) / (boxed_density.sum((1, 2)) + 2)


def small_loss(logits: Tensor, target: Tensor) -> Tensor:
    """A few specks in a wide picture must weigh nearly as much as a picture full of them."""
    total = F.binary_cross_entropy_with_logits(logits, target, reduction="none").sum((1, 2))
    return total / (target.sum((1, 2)) + 1000)


def error_loss(expected: Tensor, density: Tensor, target: Tensor) -> Tensor:
    """The negative log-likelihood of each square's error, under a Laplace distribution."""
    errors = _by_area(density.detach() - target, _ERROR_CELLS).abs() + _LEAST_ERROR
    ratios = errors / (_by_area(expected, _ERROR_CELLS) + _LEAST_ERROR)
    bounded = ratios.clamp(max=_WORST_RATIO) + _WORST_RATIO * (ratios / _WORST_RATIO).log().relu()
    return (bounded - ratios.log() - 1).mean((1, 2))


def mask_loss(mask: Tensor, bodies: Tensor) -> Tensor:
    """Teaches GCAM's mask to find the objects. Their cells weigh as much as all the others."""
    on = _shares(bodies, mask)
    return (_surprise(mask, on) + _surprise(1 - mask, 1 - on)) / 2


def likeness_loss(chance: Tensor, wanted: Tensor, counted: Tensor) -> Tensor:
    """Teaches the matcher directly. Objects that were not asked for weigh as much as the ground."""
    rivals = _shares((counted - wanted).relu(), chance)
    return mask_loss(chance, wanted) + _surprise(1 - chance, rivals) / 2


def _shares(bodies: Tensor, coarser: Tensor) -> Tensor:
    return F.avg_pool2d(bodies, bodies.shape[1] // coarser.shape[1])


def _surprise(chance: Tensor, weights: Tensor) -> Tensor:
    logs = (0.001 + 0.998 * chance.float()).log()
    return -(weights * logs).sum((1, 2)) / (weights.sum((1, 2)) + 2)


def kind_loss(features: Tensor, ids: Tensor) -> Tensor:
    """Whether each two objects are of one kind, by their distance. `ids` are sort and kind."""
    sorts, kinds = ids.unbind(-1)
    same_sort = sorts[:, None] == sorts[..., None]
    same = same_sort & (kinds[:, None] == kinds[..., None])
    present, known = (one[:, None] & one[..., None] for one in (sorts >= 0, kinds != UNKNOWN))
    weights = (present & (known | ~same_sort)) * (1 + _NEAR_KINDS_BONUS * (same_sort & ~same))
    distances = (features[:, None] - features[:, :, None]).square().sum(-1).add(1e-4).sqrt()
    logits = 3 * (SAME_KIND_DISTANCE - distances)
    losses = F.binary_cross_entropy_with_logits(logits, same.float(), reduction="none")
    return (losses * weights).sum((1, 2)) / (weights.sum((1, 2)) + 30)
