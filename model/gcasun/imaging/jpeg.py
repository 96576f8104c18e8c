"""What is particular to JPEG."""

import math

from PIL import Image

_REDUCTIONS = (8, 4, 2, 1)  # of each side, which the decoder makes as it goes
_BYTES_PER_PIXEL = 8  # as decoded, and once more as turned or converted
_BYTES_PER_COEFFICIENT = 2


def reduced_size(image: Image.Image, scale: float) -> tuple[int, int]:
    """The smallest size that the decoder offers with at least that share of each side."""
    reduction = next(step for step in _REDUCTIONS if step * scale <= 1)
    return max(1, image.width // reduction), max(1, image.height // reduction)


def peak_bytes(image: Image.Image, scale: float) -> int:
    pixels = math.prod(reduced_size(image, scale)) * _BYTES_PER_PIXEL
    if not image.info.get("progressive"):
        return pixels
    # Each scan refines the whole picture, so every coefficient is held, whatever the scale.
    return pixels + image.width * image.height * len(image.getbands()) * _BYTES_PER_COEFFICIENT
