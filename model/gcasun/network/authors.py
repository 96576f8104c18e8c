"""The parts in which the authors' released network differs from the paper, and so from ours.

Its self-similarity mask passes through a LayerNorm over one value, and its skip gate is a softmax
over one value. Both are constants, so the 92.7 M parameters that feed them are left out.
Attributes keep the authors' names where they can.
"""

import torch
import torch.nn.functional as F
from timm.layers.mlp import Mlp
from torch import Tensor, nn

from gcasun.network.gates import GlobalAttention

_DENSITY_SCALE = 60


class ConstantModulation(nn.Module):
    """In the place of GCAM."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate_logit = nn.Parameter(torch.zeros(1))
        self.norm_spatial_gate1 = nn.LayerNorm(width)
        self.proj_back_q = nn.Linear(2 * width, width)
        self.norm_final_attn_q = nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        gated = self.norm_spatial_gate1(x * self.gate_logit.sigmoid())
        modulated: Tensor = self.norm_final_attn_q(self.proj_back_q(torch.cat([x, gated], -1)))
        return modulated


class SoftmaxSelector(nn.Module):
    """In the place of GEFS."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = Mlp(width, 4 * width, act_layer=lambda: nn.Softmax(-1))  # type: ignore[arg-type]
        self.attention = GlobalAttention(width)
        self.norm1 = nn.LayerNorm(width)
        self.back = nn.Linear(2 * width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        attended = self.attention(x)
        gated = self.norm1(attended * self.mlp(x))
        selected: Tensor = self.norm(self.back(torch.cat([attended, gated], -1)))
        return selected


class UngatedFusion(nn.Module):
    """In the place of GAFU."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(width)
        self.fusion1 = nn.Linear(2 * width, width)
        self.norm2 = nn.LayerNorm(width)

    def forward(self, skip: Tensor) -> Tensor:
        fused: Tensor = self.norm2(self.fusion1(torch.cat([skip, self.norm1(skip)], -1)))
        return fused


class UpsampledConv(nn.Conv2d):
    """Bilinear upsampling by 2, then the convolution."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(F.interpolate(input, scale_factor=2, mode="bilinear"))


class FullResolutionHead(nn.Module):
    """Maps tokens to objects per pixel, which can be negative."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(widths[0])
        self.units = nn.Sequential()
        for index, width in enumerate(widths[1:]):
            conv = (nn.Conv2d if index < 2 else UpsampledConv)(widths[index], width, 3, padding=1)
            self.units.append(nn.Sequential(conv, nn.GroupNorm(8, width), nn.ReLU()))
        self.out = nn.Conv2d(widths[-1], 1, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.units(self.norm(tokens).permute(0, 3, 1, 2))
        density: Tensor = self.out(x)[:, 0].float() / _DENSITY_SCALE
        return density
