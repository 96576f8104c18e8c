"""A GCA-SUN that has a prior, takes queries and describes each object.

It runs in three stages, so that a window is encoded once however often it is read:
`encode`, `prior` (which may be left out, as zeros) and `read`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gcasun.network.details import DetailHead, KindHead
from gcasun.network.presets import NetworkConfig
from gcasun.network.prior import Prior, PriorFusion
from gcasun.network.queries import APPEARANCE_PX, QUERY_WIDTH
from gcasun.network.reader import CUE_WIDTH, Appearance, Matcher, Survey, halved, silent_linear
from gcasun.network.unet import GCASUN

_LEAST_ERROR = 1e-3  # objects per cell: even a cell that holds nothing may be in doubt


class Encoded(NamedTuple):
    """The mean colour of each 8 px cell, and the encoder's three levels."""

    colours: Tensor
    fine: Tensor
    middle: Tensor
    coarse: Tensor


class Context(NamedTuple):
    """All of reading that does not depend on the queries."""

    colours: Tensor
    fine: Tensor
    middle: Tensor
    """These two are gated skips."""
    coarse: Tensor
    """The input of the decoder's first blocks."""
    appearance: Tensor


class Outputs(NamedTuple):
    """Maps of (batch, rows, columns[, channels]) in float32. `queries.py` has their units."""

    density: Tensor
    """Objects per cell."""
    boxes: Tensor
    """Of the object that the cell is on: x and y from here to its centre, its width, its height."""
    small: Tensor
    """The logit that objects about here are too small to count."""
    error: Tensor
    """The cell's share of the absolute error expected of the count of its surroundings."""
    kinds: Tensor
    """In cells of `APPEARANCE_PX`."""


class GuidedGCASUN(GCASUN):
    """The parts that it shares with a plain network have the same names, and can start as them."""

    def __init__(self, plain: GCASUN, config: NetworkConfig) -> None:
        assert config.prior
        nn.Module.__init__(self)
        for name, part in plain.named_children():
            self.add_module(name, part)
        coarse, middle, _ = config.decoder_widths
        self.prior = Prior(config.prior, config.encoder_widths[-1])
        self.fusion = PriorFusion(config.encoder_widths[-1])
        self.appearance = Appearance(config.encoder_widths)
        self.matcher = Matcher()
        self.coarse_cue = silent_linear(CUE_WIDTH, coarse)
        self.middle_cue = silent_linear(CUE_WIDTH, middle)
        self.survey = Survey(coarse)
        self.details = DetailHead(config.decoder_widths)
        self.kinds = KindHead(middle)

    def forward(self, images: Tensor) -> Tensor:
        """The density of the dominant object, with the prior."""
        context = self.relate(self.encode(images)[0], self.prior(images))
        nothing = torch.zeros_like(images[:, :1, 0, :1]).expand(-1, 1, QUERY_WIDTH)
        return self.read(context, nothing).density

    def encode(self, images: Tensor) -> tuple[Encoded, Sequence[Tensor]]:
        """The features, and GCAM's mask at each level."""
        x, levels, masks = self.embed(images), [], []
        for stage in self.encoder:
            x, mask = stage.to_skip.gcam.modulate(x)  # type: ignore[union-attr, operator]
            levels.append(stage.to_skip.blocks(x))  # type: ignore[union-attr, operator]
            masks.append(mask[..., 0])
            if stage is not self.encoder[-1]:  # the last goes down once the prior has joined it
                x = stage.from_skip(levels[-1])  # type: ignore[operator]
        colours = 4 * F.avg_pool2d(images, APPEARANCE_PX).permute(0, 2, 3, 1) - 2
        return Encoded(colours, *levels), masks

    def relate(self, encoded: Encoded, prior: Tensor) -> Context:
        first, second, third = self.decoder_stages
        coarse = self.fusion(encoded.coarse, prior)
        deepest = self.bottleneck(self.encoder[-1].from_skip(coarse))  # type: ignore[operator]
        return Context(
            colours=encoded.colours,
            fine=third.skip_gate(encoded.fine),
            middle=second.skip_gate(encoded.middle),
            coarse=first.join(deepest, first.skip_gate(coarse)),
            appearance=self.appearance(encoded.colours, encoded.fine, encoded.middle, coarse),
        )

    def read(self, context: Context, queries: Tensor) -> Outputs:
        """`queries` is (batch, any number, `QUERY_WIDTH`)."""
        return self.decode(context, queries, self.matcher(context.appearance, queries))

    def decode(self, context: Context, queries: Tensor, cues: Tensor) -> Outputs:
        """`cues` are the matcher's, which training teaches too."""
        first, second, third = self.decoder_stages
        coarse = first.blocks(self.survey(context.coarse + self.coarse_cue(halved(cues)), queries))
        middle = second.blocks(second.join(coarse, context.middle) + self.middle_cue(cues))
        fine = third.blocks(third.join(middle, context.fine))
        density = self.head(fine)
        boxes, small, error = self.details(coarse, middle, fine)
        return Outputs(
            density=density,
            boxes=boxes,
            small=small,
            error=F.softplus(error - 1) * (density.detach() + _LEAST_ERROR),
            kinds=self.kinds(middle, context.appearance, context.colours, boxes),
        )
