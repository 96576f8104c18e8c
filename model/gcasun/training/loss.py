"""Losses between densities, which are (batch, rows, columns) in objects per cell."""

import torch
import torch.nn.functional as F
from torch import Tensor


def poisson_loss(density: Tensor, target: Tensor) -> Tensor:
    """Poisson deviance by cell, plus the absolute error of the count by area.

    The deviance places the objects and is unbiased. The absolute errors remove the faint haze that
    it leaves on a background. A crowded image weighs more than a sparse one, but less than in
    proportion to its count.
    """
    deviance = density - target + torch.xlogy(target, (target + 1e-7) / (density + 1e-7))
    error = density - target
    by_area = sum(
        F.avg_pool2d(error, cells, divisor_override=1).abs().sum((1, 2)) for cells in (8, 16)
    )
    total = deviance.sum((1, 2)) + 0.3 * by_area + 0.3 * error.sum((1, 2)).abs()
    return (total / (target.sum((1, 2)) + 8) ** 0.75).mean()


def squared_loss(density: Tensor, target: Tensor) -> Tensor:
    """The paper's: squared error, on densities times 60 as in the authors' code."""
    return F.mse_loss(60 * density, 60 * target)


LOSSES = {"poisson": poisson_loss, "squared": squared_loss}
