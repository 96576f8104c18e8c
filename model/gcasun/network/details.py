"""The heads for what a density cannot say."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from timm.layers.mlp import Mlp
from torch import Tensor, nn

from gcasun.network.queries import APPEARANCE_WIDTH
from gcasun.network.reader import doubled, halved, projection

KINDS_WIDTH = 16
_WIDTH = 32


class DetailHead(nn.Module):
    """For each cell: the box of the object that it is on, and the logits of `small` and `error`."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        coarse, middle, fine = widths
        self.coarse = projection(coarse, _WIDTH)
        self.middle = projection(middle, _WIDTH)
        self.norm = nn.LayerNorm(fine)
        self.fine = nn.Conv2d(fine, _WIDTH, 3, padding=1)
        self.mlp = Mlp(_WIDTH, _WIDTH, 6)

    def forward(self, coarse: Tensor, middle: Tensor, fine: Tensor) -> Sequence[Tensor]:
        wide = doubled(doubled(self.coarse(coarse)) + self.middle(middle))
        near = self.fine(self.norm(fine).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        boxes, small, error = self.mlp(F.gelu(wide + near)).float().split([4, 1, 1], -1)
        return boxes, small[..., 0], error[..., 0]


class KindHead(nn.Module):
    """Features that tell kinds apart once they are pooled over objects.

    Colour, size and print each decide for some objects, so it is given all three.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.decoded = projection(width, 3 * _WIDTH)
        self.appearance = nn.Linear(APPEARANCE_WIDTH, 3 * _WIDTH)
        self.plain = nn.Linear(4, 3 * _WIDTH)
        self.mlp = Mlp(3 * _WIDTH, 3 * _WIDTH, KINDS_WIDTH)

    def forward(self, middle: Tensor, appearance: Tensor, colours: Tensor, boxes: Tensor) -> Tensor:
        log_size = halved(boxes[..., 2:].detach()).sum(-1, keepdim=True).to(colours.dtype)
        plain = self.plain(torch.cat([colours, log_size], -1))
        features: Tensor = self.mlp(
            F.gelu(self.decoded(middle) + self.appearance(appearance) + plain)
        )
        return features.float()
