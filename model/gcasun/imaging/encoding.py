"""Pictures and densities to bytes."""

import io
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

_SETTINGS: dict[str, dict[str, Any]] = {
    "jpeg": {"quality": 90},
    "webp": {"quality": 88, "method": 0},
}


def encode(picture: Image.Image, file_format: str) -> bytes:
    """As png, jpeg or webp, with none of the upload's metadata."""
    if file_format == "png":
        return _png(np.asarray(picture))
    file = io.BytesIO()
    Image.fromarray(np.asarray(picture)).save(file, file_format, **_SETTINGS[file_format])
    return file.getvalue()


def density_png(density: NDArray[np.float32], total: float) -> tuple[bytes, float]:
    """A 16-bit grey PNG, and the scale at which its pixels sum to `total`."""
    levels = np.rint(density / (density.max() or 1) * 65535).astype(np.uint16)
    return _png(levels), total / (int(levels.sum()) or 1)


def _png(pixels: NDArray[np.unsignedinteger]) -> bytes:
    # One fixed filter and the lowest effort: several times faster than the usual, a little larger.
    return bytes(imagecodecs.png_encode(pixels, level=1, filter=imagecodecs.PNG.FILTER.UP))
