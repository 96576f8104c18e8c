"""The Swin-UNet skeleton (eq. 1 and 2). Presets supply its parts."""

from collections.abc import Sequence

import torch
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.models.swin_transformer import SwinTransformerBlock, WindowAttention
from torch import Tensor, nn

from gcasun.network.gates import HEAD_WIDTH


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


class SwinBlocks(nn.Sequential):
    """Swin blocks on a square of `side` tokens; every second block is shifted."""

    def __init__(self, width: int, depth: int, side: int, attention_window: int) -> None:
        super().__init__(
            *(
                SwinTransformerBlock(
                    width,
                    (side, side),
                    num_heads=width // HEAD_WIDTH,
                    window_size=attention_window,
                    shift_size=index % 2 * attention_window // 2,
                    always_partition=True,
                )
                for index in range(depth)
            )
        )


class Expand(nn.Module):
    """Up of eq. 2: each token becomes a 2x2 block of tokens."""

    def __init__(self, width_in: int, width_out: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width_in, 4 * width_out, bias=False)
        self.norm = nn.LayerNorm(width_out)

    def forward(self, x: Tensor) -> Tensor:
        blocks = self.linear(x).unflatten(-1, (2, 2, -1)).transpose(2, 3)
        expanded: Tensor = self.norm(blocks.flatten(3, 4).flatten(1, 2))
        return expanded


class EncoderStage(nn.Module):
    """Eq. 1, cut in two at the place where the skip connection leaves."""

    def __init__(self, to_skip: nn.Module, from_skip: nn.Module) -> None:
        super().__init__()
        self.to_skip = to_skip
        self.from_skip = from_skip

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        skip = self.to_skip(x)
        return self.from_skip(skip), skip


class DecoderStage(nn.Module):
    """Eq. 2, with Up first: expand, fuse with the gated skip, then Swin blocks."""

    def __init__(
        self, expand: Expand, skip_gate: nn.Module, fuse: nn.Linear, blocks: SwinBlocks
    ) -> None:
        super().__init__()
        self.expand = expand
        self.skip_gate = skip_gate
        self.fuse = fuse
        self.blocks = blocks

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        decoded: Tensor = self.blocks(self.join(x, self.skip_gate(skip)))
        return decoded

    def join(self, x: Tensor, gated_skip: Tensor) -> Tensor:
        joined: Tensor = self.fuse(torch.cat([self.expand(x), gated_skip], -1))
        return joined


class GCASUN(nn.Module):
    """Maps RGB in 0..1, (batch, 3, side, side), to objects per cell, (batch, cells, cells)."""

    def __init__(
        self,
        embed: nn.Module,
        encoder: Sequence[EncoderStage],
        bottleneck: nn.Module,
        decoder: Sequence[DecoderStage],
        head: nn.Module,
    ) -> None:
        super().__init__()
        self.embed = embed
        self.encoder = nn.ModuleList(encoder)
        self.bottleneck = bottleneck
        self.decoder = nn.ModuleList(decoder)
        self.head = head

    def forward(self, images: Tensor) -> Tensor:
        x = self.embed(images)
        skips = []
        for stage in self.encoder:
            x, skip = stage(x)
            skips.append(skip)
        x = self.bottleneck(x)
        for stage in self.decoder:
            x = stage(x, skips.pop())
        density: Tensor = self.head(x)
        return density

    @property
    def decoder_stages(self) -> list[DecoderStage]:
        return [stage for stage in self.decoder if isinstance(stage, DecoderStage)]

    def fuse_attention(self, *, fused: bool = True, compiled: bool = False) -> None:
        """torch's fused kernels pay on a GPU. In bfloat16 on a CPU they take twice the time.

        If the network is to be `compiled`, Swin's small, biased windows are left to the compiler.
        """
        for module in self.modules():
            if hasattr(module, "fused_attn"):
                left = compiled and isinstance(module, WindowAttention)
                module.fused_attn = fused and not left  # type: ignore[assignment]

    def accept_any_side(self) -> None:
        """Have the Swin blocks work out their masks at each call. No weight depends on the side."""
        for block in self.modules():
            if isinstance(block, SwinTransformerBlock):
                block.dynamic_mask = True
