"""Fills out batches with new views of recent samples, made on the device."""

import torch
from torch import Tensor

_BATCHES_KEPT = 64


class Echo:
    """A core takes far longer to make a scene than a GPU takes to learn from it."""

    def __init__(self, batch: int, device: torch.device) -> None:
        self._batch = batch
        self._device = device
        self._recent: list[Tensor] = []
        self._seen = 0

    def __call__(self, pixels: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The fresh samples, then views of earlier ones, to make a whole batch."""
        fresh = [part.to(self._device, non_blocking=True) for part in (pixels, targets)]
        if len(pixels) == self._batch:
            return fresh[0], fresh[1]
        kept = _BATCHES_KEPT * len(pixels)
        self._recent = self._recent or [part.new_empty(kept, *part.shape[1:]) for part in fresh]
        for recent, part in zip(self._recent, fresh, strict=True):
            recent[self._seen % kept :][: len(part)] = part
        self._seen += len(pixels)
        chosen = torch.randint(
            min(self._seen, kept), (self._batch - len(pixels),), device=self._device
        )
        pixels, targets = _another_view(*(recent[chosen] for recent in self._recent))
        return torch.cat([fresh[0], pixels]), torch.cat([fresh[1], targets])


def _another_view(pixels: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Perhaps mirrored or laid on its side, and in slightly different colours."""
    count, device = len(pixels), pixels.device
    mirrored, turned = torch.rand(2, count, 1, 1, device=device)

    def moved(maps: Tensor) -> Tensor:
        maps = torch.where(mirrored < 0.5, maps.flip(-1), maps)
        return torch.where(turned < 0.15, maps.mT, maps)

    pixels, targets = moved(pixels.movedim(-1, 0)).movedim(0, -1), moved(targets)
    gain, offset, noise = torch.randn(3, count, 1, 1, 3, device=device)
    gain = 1 + 0.12 * gain[..., :1] + 0.05 * gain
    lit = (
        pixels * gain + 10 * offset[..., :1] + 3 * noise * torch.randn(pixels.shape, device=device)
    )
    return lit.round().clamp(0, 255).to(torch.uint8), targets
