"""A self-supervised ViT beside the encoder, which knows what everyday objects are."""

import torch
import torch.nn.functional as F
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn

from gcasun.network.gates import Gate
from gcasun.network.presets import WINDOW_PX, PriorConfig
from gcasun.network.unet import Standardise

_PATCH_PX = 14
_LEVEL_PX = 16  # the side of a token at the encoder's third level
INPUT_PX = WINDOW_PX * _PATCH_PX // _LEVEL_PX


class Prior(nn.Module):
    """Maps RGB in 0..1 to tokens on the grid of the third level, by seeing it at 14/16."""

    def __init__(self, config: PriorConfig, width: int) -> None:
        super().__init__()
        self.layers = list(config.layers)
        self.standardise = Standardise()
        self.vit = VisionTransformer(
            img_size=INPUT_PX,
            patch_size=_PATCH_PX,
            num_classes=0,
            embed_dim=config.width,
            depth=max(config.layers) + 1,
            num_heads=config.heads,
            init_values=1e-5,
            reg_tokens=4,
            no_embed_class=True,
            dynamic_img_size=True,
        )
        self.project = nn.Linear(len(config.layers) * config.width, width)
        self.project.weight.data *= 0.3  # a trained decoder can bear this much noise at the start

    def forward(self, images: Tensor) -> Tensor:
        projected: Tensor = self.project(self.tokens(images))
        return projected

    def tokens(self, images: Tensor) -> Tensor:
        """All that is pretrained: the chosen layers, side by side."""
        side = int(images.shape[-1]) // _LEVEL_PX
        smaller = F.interpolate(images, (side * _PATCH_PX,) * 2, mode="bilinear")
        layers = self.vit.forward_intermediates(
            self.standardise(smaller),
            self.layers,
            norm=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        tokens = torch.cat(list(layers), -1)  # type: ignore[arg-type]
        return tokens.reshape(-1, side, side, tokens.shape[-1])


class PriorFusion(nn.Module):
    """Adds the prior to the third level through a gate. A prior of zeros adds nothing."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.gate = Gate(width)

    def forward(self, level: Tensor, prior: Tensor) -> Tensor:
        level = self.norm(level)
        fused: Tensor = level + self.gate(level + prior) * prior
        return fused
