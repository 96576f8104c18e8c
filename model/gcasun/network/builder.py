"""Builds a network from its configuration."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from timm.layers.patch_embed import PatchEmbed
from timm.models.swin_transformer import PatchMerging
from torch import nn

from gcasun.network import authors
from gcasun.network.gates import GAFU, GCAM, GEFS
from gcasun.network.guided import GuidedGCASUN
from gcasun.network.head import RegressionHead
from gcasun.network.presets import CELL_PX, WINDOW_PX, NetworkConfig
from gcasun.network.unet import GCASUN, DecoderStage, EncoderStage, Expand, Standardise, SwinBlocks


@dataclass(frozen=True)
class _Parts:
    """The makers of all in which the authors' network differs from ours. An int is a width."""

    standardise: Callable[[], nn.Module]
    encoder_stage: Callable[[int, int, SwinBlocks, PatchMerging], EncoderStage]
    """Takes the level first."""
    bottleneck: Callable[[int], nn.Module]
    skip_gate: Callable[[int], nn.Module]
    head: Callable[[tuple[int, ...]], nn.Module]


def _our_parts(config: NetworkConfig) -> _Parts:
    gates = config.gates

    def stage(level: int, width: int, blocks: SwinBlocks, down: PatchMerging) -> EncoderStage:
        gcam = GCAM(width, config.gcam_key_pooling[level]) if gates.gcam else nn.Identity()
        return EncoderStage(_named(gcam=gcam, blocks=blocks), down)

    def skip_gate(width: int) -> nn.Module:
        # Swin's residual stream grows large and uneven, so a skip is normalised before use.
        gafu = GAFU(width) if gates.gafu else nn.Identity()
        return _named(norm=nn.LayerNorm(width), gafu=gafu)

    return _Parts(
        standardise=Standardise,
        encoder_stage=stage,
        bottleneck=GEFS if gates.gefs else nn.Identity,
        skip_gate=skip_gate,
        head=RegressionHead,
    )


def _authors_parts(config: NetworkConfig) -> _Parts:
    def stage(level: int, width: int, blocks: SwinBlocks, down: PatchMerging) -> EncoderStage:
        return EncoderStage(authors.ConstantModulation(width), _named(blocks=blocks, down=down))

    return _Parts(
        standardise=nn.Identity,
        encoder_stage=stage,
        bottleneck=authors.SoftmaxSelector,
        skip_gate=authors.UngatedFusion,
        head=authors.FullResolutionHead,
    )


def build_network(config: NetworkConfig) -> GCASUN:
    """A network for windows of `WINDOW_PX`, with random weights."""
    parts = {"ours": _our_parts, "authors": _authors_parts}[config.parts](config)
    patches = PatchEmbed(
        None, CELL_PX, 3, config.encoder_widths[0], norm_layer=nn.LayerNorm, output_fmt="NHWC"
    )
    levels = range(len(config.encoder_widths))
    network = GCASUN(
        embed=_named(standardise=parts.standardise(), patches=patches),
        encoder=[_encoder_stage(config, parts, level) for level in levels],
        bottleneck=parts.bottleneck(config.bottleneck_width),
        decoder=[_decoder_stage(config, parts, index) for index in levels],
        head=parts.head((config.decoder_widths[-1], *config.head_widths)),
    )
    return GuidedGCASUN(network, config) if config.guided else network


def _named(**modules: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(modules))


def _blocks(config: NetworkConfig, width: int, depth: int, level: int) -> SwinBlocks:
    return SwinBlocks(width, depth, WINDOW_PX // CELL_PX >> level, config.attention_window)


def _encoder_stage(config: NetworkConfig, parts: _Parts, level: int) -> EncoderStage:
    width, next_width = (*config.encoder_widths, config.bottleneck_width)[level : level + 2]
    blocks = _blocks(config, width, config.encoder_depths[level], level)
    return parts.encoder_stage(level, width, blocks, PatchMerging(width, next_width))


def _decoder_stage(config: NetworkConfig, parts: _Parts, index: int) -> DecoderStage:
    level = len(config.encoder_widths) - 1 - index
    skip_width = config.encoder_widths[level]
    previous_width, width = (config.bottleneck_width, *config.decoder_widths)[index : index + 2]
    return DecoderStage(
        expand=Expand(previous_width, width),
        skip_gate=parts.skip_gate(skip_width),
        fuse=nn.Linear(width + skip_width, width),
        blocks=_blocks(config, width, config.decoder_depths[index], level),
    )
