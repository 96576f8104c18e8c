"""Builds a network from its configuration."""

from collections import OrderedDict

import torch
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.layers.patch_embed import PatchEmbed
from timm.models.swin_transformer import PatchMerging
from torch import Tensor, nn

from gcasun.network import authors
from gcasun.network.gates import GAFU, GCAM, GEFS
from gcasun.network.head import RegressionHead
from gcasun.network.presets import CELL_PX, WINDOW_PX, NetworkConfig
from gcasun.network.unet import GCASUN, DecoderStage, EncoderStage, Expand, SwinBlocks


class Standardise(nn.Module):
    """ImageNet's mean and deviation, which the pretrained encoder expects."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name, values in (("mean", IMAGENET_DEFAULT_MEAN), ("deviation", IMAGENET_DEFAULT_STD)):
            self.register_buffer(name, torch.tensor(values).view(3, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.deviation


def build_network(config: NetworkConfig) -> GCASUN:
    """A network for windows of `WINDOW_PX`, with random weights."""
    patches = PatchEmbed(
        None, CELL_PX, 3, config.encoder_widths[0], norm_layer=nn.LayerNorm, output_fmt="NHWC"
    )
    standardise = nn.Identity() if config.is_authors else Standardise()
    head = authors.FullResolutionHead if config.is_authors else RegressionHead
    levels = range(len(config.encoder_widths))
    return GCASUN(
        embed=_named(standardise=standardise, patches=patches),
        encoder=[_encoder_stage(config, level) for level in levels],
        bottleneck=_bottleneck(config),
        decoder=[_decoder_stage(config, index) for index in levels],
        head=head((config.decoder_widths[-1], *config.head_widths)),
    )


def _named(**modules: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(modules))


def _blocks(config: NetworkConfig, width: int, depth: int, level: int) -> SwinBlocks:
    return SwinBlocks(width, depth, WINDOW_PX // CELL_PX >> level, config.attention_window)


def _encoder_stage(config: NetworkConfig, level: int) -> EncoderStage:
    width, next_width = (*config.encoder_widths, config.bottleneck_width)[level : level + 2]
    blocks = _blocks(config, width, config.encoder_depths[level], level)
    down = PatchMerging(width, next_width)
    if config.is_authors:
        return EncoderStage(authors.ConstantModulation(width), _named(blocks=blocks, down=down))
    gcam = GCAM(width, config.gcam_key_pooling[level]) if config.gates.gcam else nn.Identity()
    return EncoderStage(_named(gcam=gcam, blocks=blocks), down)


def _bottleneck(config: NetworkConfig) -> nn.Module:
    if config.is_authors:
        return authors.SoftmaxSelector(config.bottleneck_width)
    return GEFS(config.bottleneck_width) if config.gates.gefs else nn.Identity()


def _skip_gate(config: NetworkConfig, width: int) -> nn.Module:
    if config.is_authors:
        return authors.UngatedFusion(width)
    # Swin's residual stream grows large and uneven, so a skip is normalised before use.
    gafu = GAFU(width) if config.gates.gafu else nn.Identity()
    return _named(norm=nn.LayerNorm(width), gafu=gafu)


def _decoder_stage(config: NetworkConfig, index: int) -> DecoderStage:
    level = len(config.encoder_widths) - 1 - index
    skip_width = config.encoder_widths[level]
    previous_width, width = (config.bottleneck_width, *config.decoder_widths)[index : index + 2]
    return DecoderStage(
        expand=Expand(previous_width, width),
        skip_gate=_skip_gate(config, skip_width),
        fuse=nn.Linear(width + skip_width, width),
        blocks=_blocks(config, width, config.decoder_depths[index], level),
    )
