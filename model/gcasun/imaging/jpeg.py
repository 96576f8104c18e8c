"""What is particular to JPEG: reduced decodes, and files that end early."""

import math
import re
from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image

_REDUCTIONS = (8, 4, 2, 1)  # of each side, which the decoder makes as it goes
_BYTES_PER_PIXEL = 8  # as decoded, and once more as turned or converted
_BYTES_PER_COEFFICIENT = 2
_COEFFICIENTS = 64  # of a block
_MOST_LOST_SHARE = 0.02  # of the picture; a few lost bytes cost less even in a small one
_MOST_SEGMENTS = 10_000  # a real file has a few dozen

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # the end, or one that has a length
_END, _SCAN = 0xD9, 0xDA
_FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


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


def declared_samples(data: bytes) -> int:
    """Height times width times channels, from the frame header."""
    frame = next((body for marker, body in _segments(data) if marker in _FRAME_HEADERS), bytes(6))
    return int.from_bytes(frame[1:3]) * int.from_bytes(frame[3:5]) * frame[5]


def load_to_the_end(
    data: bytes, scale: float, load: Callable[[bytes, float], Image.Image]
) -> Image.Image:
    """Some cameras leave out a file's last bytes. That is an error only if the picture suffers."""
    try:
        return load(data, scale)
    except OSError:
        ended = data + bytes([0xFF, _END])
        blocks = load(ended, 1 / _REDUCTIONS[0])
        if _scans_missing(data, len(blocks.getbands())) or _lost_share(blocks) > _MOST_LOST_SHARE:
            raise
    return load(ended, scale)


def _scans_missing(data: bytes, channels: int) -> bool:
    """A progressive file that is cut short has a whole picture, but a blurred one."""
    finished = 0
    for marker, body in _segments(data):
        if marker == _SCAN:
            first, last, bits = body[-3:]
            if not bits & 0xF:  # the scan goes down to the lowest bit
                finished += body[0] * (last - first + 1)
    return finished < channels * _COEFFICIENTS


def _lost_share(blocks: Image.Image) -> float:
    """The decoder fills whatever follows the end of the data with middle grey."""
    levels = np.atleast_3d(np.asarray(blocks))[::-1]
    grey = np.asarray(np.isin(levels, (127, 128)).all(axis=2))
    last_rows = np.logical_and.accumulate(grey[:, -1])
    return float(grey[last_rows].sum() / grey.size)


def _segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each marker with its body."""
    place = 0
    for _ in range(_MOST_SEGMENTS):
        found = _MARKER.search(data, place)
        if found is None or found[0][1] == _END:
            return
        start = found.end()
        place = start + int.from_bytes(data[start : start + 2])
        yield found[0][1], data[start + 2 : place]
