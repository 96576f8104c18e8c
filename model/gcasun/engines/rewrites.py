"""Exact rewrites that save arithmetic, where a compiler fuses the steps that they add."""

import copy

import torch.nn.functional as F
from torch import Tensor, nn

from gcasun.network.authors import UpsampledConv
from gcasun.network.unet import GCASUN


class _RowsUpsampledLast(nn.Module):
    """`UpsampledConv` in half the arithmetic.

    Upsampling is linear and the same for all channels, so each row of the kernel can mix channels
    before the rows are doubled. Doing so for the columns too saves no time: memory bounds it.
    """

    def __init__(self, conv: UpsampledConv) -> None:
        super().__init__()
        self.conv = conv

    def forward(self, x: Tensor) -> Tensor:
        wide = F.interpolate(x, scale_factor=(1, 2), mode="bilinear")
        above, level, below = (
            F.interpolate(
                F.conv2d(wide, kernel, self.conv.bias if row == 1 else None, padding=(0, 1)),
                scale_factor=(2, 1),
                mode="bilinear",
            )
            for row, kernel in enumerate(self.conv.weight.split(1, 2))
        )
        return F.pad(above, (0, 0, 1, -1)) + level + F.pad(below, (0, 0, -1, 1))


def with_cheaper_upsampling(network: GCASUN) -> GCASUN:
    """A copy that shares the weights."""
    network = copy.deepcopy(network, {id(weights): weights for weights in network.parameters()})
    for name, module in list(network.named_modules()):
        if isinstance(module, UpsampledConv):
            network.set_submodule(name, _RowsUpsampledLast(module))
    return network
