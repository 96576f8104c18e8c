"""The convolutional regression head."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_INITIAL_LOGIT = -5.5  # about 40 objects to a window


class RegressionHead(nn.Module):
    """Maps tokens to objects per cell, one cell to a token.

    It stays at a quarter of the input's resolution, where the authors' head spends two thirds of
    their network's arithmetic on reaching the full one. Softplus keeps the density positive, as
    the Poisson loss needs.
    """

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(widths[0])
        self.convolutions = nn.Sequential()
        for width_in, width_out in pairwise(widths):
            self.convolutions.extend([nn.Conv2d(width_in, width_out, 3, padding=1), nn.ReLU()])
        self.weight = nn.Parameter(0.1 * torch.randn(widths[-1]))
        self.bias = nn.Parameter(torch.tensor([_INITIAL_LOGIT]))

    def forward(self, tokens: Tensor) -> Tensor:
        features = self.convolutions(self.norm(tokens).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        # A product and a sum, not a Linear, so that autocast leaves it in float32: a logit in
        # bfloat16 moves the density in steps of 3 %.
        return F.softplus((features.float() * self.weight).sum(-1) + self.bias)
