"""Fills out batches with new views of recent samples, made on the device."""

import torch
from torch import Tensor

from gcasun.training.samples import Sample

_BATCHES_KEPT = 64


class Echo:
    """A core takes far longer to make a scene than a GPU takes to learn from it."""

    def __init__(self, samples: int, device: torch.device) -> None:
        self._samples = samples
        self._device = device
        self._recent: list[Tensor] = []
        self._seen = 0

    def __call__(self, *parts: Sample) -> Sample:
        """The fresh samples, then views of earlier ones, to make a whole batch."""
        fresh = [
            torch.cat([one.to(self._device, non_blocking=True) for one in field])
            for field in zip(*parts, strict=True)
        ]
        count, kept = len(fresh[0]), _BATCHES_KEPT * self._samples
        if count == self._samples and not self._recent:
            return Sample(*fresh)
        self._recent = self._recent or [one.new_empty(kept, *one.shape[1:]) for one in fresh]
        places = torch.arange(self._seen, self._seen + count, device=self._device) % kept
        for recent, one in zip(self._recent, fresh, strict=True):
            recent[places] = one
        self._seen += count
        chosen = torch.randint(min(self._seen, kept), (self._samples - count,), device=self._device)
        echoed = _relit(_mirrored(Sample(*(recent[chosen] for recent in self._recent))))
        return Sample(*map(torch.cat, zip(fresh, echoed, strict=True)))


def _mirrored(batch: Sample) -> Sample:
    side_px = batch.pixels.shape[2]

    def places(xy: Tensor) -> Tensor:
        return torch.cat([side_px - xy[..., :1], xy[..., 1:]], -1)

    def footprints(along: Tensor) -> Tensor:
        return torch.stack([along[:, :, 0].flip(-1), along[:, :, 1]], 2)

    return batch._replace(
        pixels=batch.pixels.flip(3),
        points=places(batch.points),
        boxes=places(batch.boxes),
        marks=footprints(batch.marks),
        probes=footprints(batch.probes),
    )


def _relit(batch: Sample) -> Sample:
    """In slightly different colours, the same for all of a sample's views."""
    pixels = batch.pixels
    gain, offset, noise = torch.randn(3, len(pixels), 1, 1, 1, 3, device=pixels.device)
    gain = 1 + 0.12 * gain[..., :1] + 0.05 * gain
    grain = 2 * noise * torch.randn(pixels.shape, device=pixels.device)
    lit = pixels * gain + 10 * offset[..., :1] + grain
    return batch._replace(pixels=lit.round().clamp(0, 255).to(torch.uint8))
