"""Network shapes.

This module does not import timm, which costs a second and 200 MB that a CPU engine with a cached
graph has no use for.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict

WINDOW_PX = 384
"""The side of the network's input."""
CELL_PX = 4
"""The side of a patch, and of a cell of the density map."""


class Gates(BaseModel):
    """Which gates the network has: a row of the paper's Table III."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    gcam: bool = True
    gefs: bool = True
    gafu: bool = True


class PriorConfig(BaseModel):
    """A DINOv2 with registers."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    pretrained: str
    width: int
    heads: int
    layers: tuple[int, ...]
    """The blocks whose tokens are used, from 0."""


class NetworkConfig(BaseModel):
    """A network's shape. Encoder tuples run from fine to coarse, decoder tuples the other way."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    preset: str
    pretrained_encoder: str
    attention_window: int
    encoder_widths: tuple[int, ...]
    encoder_depths: tuple[int, ...]
    gcam_key_pooling: tuple[int, ...]
    bottleneck_width: int
    decoder_widths: tuple[int, ...]
    decoder_depths: tuple[int, ...]
    head_widths: tuple[int, ...]
    gates: Gates = Gates()
    parts: Literal["ours", "authors"] = "ours"
    """Whose gates and head the U-Net is built with."""
    prior: PriorConfig | None = None
    """With a prior come the reader and the other outputs: see `guided.py`."""
    signed_density: bool = False
    """Whether the density can be negative, which the Poisson loss cannot bear."""
    needs_float32: bool = False
    """Whether to keep to float32 unless asked: where less has not been shown to be harmless."""
    largest_batch: int = 32
    """On a GPU, where memory bounds it."""

    @property
    def guided(self) -> bool:
        """Whether it takes examples, and gives boxes and kinds."""
        return self.prior is not None


_BASE = NetworkConfig(
    preset="base",
    pretrained_encoder="swin_base_patch4_window12_384.ms_in22k_ft_in1k",
    attention_window=12,
    encoder_widths=(128, 256, 512),
    encoder_depths=(2, 2, 18),
    gcam_key_pooling=(4, 2, 1),
    bottleneck_width=1024,
    decoder_widths=(512, 256, 128),
    decoder_depths=(8, 2, 2),
    head_widths=(128, 64),
)

_TINY = NetworkConfig(
    preset="tiny",
    pretrained_encoder="swin_tiny_patch4_window7_224.ms_in22k_ft_in1k",
    attention_window=8,  # divides every level of 256 px and 384 px without padding
    encoder_widths=(96, 192, 384),
    encoder_depths=(2, 2, 6),
    gcam_key_pooling=(8, 4, 1),
    bottleneck_width=256,
    decoder_widths=(256, 96, 48),
    decoder_depths=(2, 2, 0),  # at the finest level the head's convolutions do the work
    head_widths=(48, 32),
)

_DINOV2_SMALL = PriorConfig(
    pretrained="vit_small_patch14_reg4_dinov2.lvd142m", width=384, heads=6, layers=(3, 7, 11)
)

PRESETS = {
    "everyday": _TINY.model_copy(update={"preset": "everyday", "prior": _DINOV2_SMALL}),
    "tiny": _TINY,
    "base": _BASE,
    "authors": _BASE.model_copy(
        update={
            "preset": "authors",
            "encoder_depths": (2, 2, 8),
            "head_widths": (256,) * 4,
            "parts": "authors",
            "signed_density": True,
            "needs_float32": True,
            "largest_batch": 8,  # each tensor of their head takes 150 MB a window
        }
    ),
}
