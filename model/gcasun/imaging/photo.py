"""An upright RGB image that is decoded no finer than it is needed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gcasun.errors import GcasunError, ImageError
from gcasun.imaging.decoders import read_header
from gcasun.imaging.header import Check, Header
from gcasun.imaging.in_memory import from_array, from_pillow, skips_frames
from gcasun.imaging.limits import Limits
from gcasun.imaging.tones import lifted

Source = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Image.Image | NDArray[Any]
)
"""A path, a file's bytes, an open file, a Pillow image, or an array (height, width[, RGB(A)])."""
Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright image."""

_NEAR_ENOUGH = 0.96  # a 12 MP JPEG decodes fastest at an eighth, to 375 rows of the 384 wanted
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Photo:
    """Opening one reads the header alone. `width` and `height` are those of the upright image.

    Decoding calls `check` often, and what that raises passes through as it is. A pickled photo
    holds the file's bytes and leaves `check` behind.
    """

    def __init__(
        self,
        source: Source,
        limits: Limits = Limits(),
        frame: int | None = None,
        channel: int | None = None,
        *,
        check: Check = lambda: None,
    ) -> None:
        self._arguments: tuple[bytes | Image.Image, Limits, int | None, int | None]
        if isinstance(source, Image.Image | np.ndarray):
            with _decoding():
                if isinstance(source, np.ndarray):
                    image, more_frames = from_array(source, limits, frame, channel), False
                else:
                    image = from_pillow(source, limits, frame, channel)
                    more_frames = skips_frames(source)
            self._header = Header(
                size=image.size,
                orientation=1,
                more_frames=more_frames,
                peak_bytes=lambda scale: 0,
                decode=lambda scale: image,
            )
            self._arguments = image, limits, None, None
        else:
            data = _bytes_of(source)
            with _decoding():
                self._header = read_header(data, limits, frame or 0, channel, partial(_run, check))
            self._arguments = data, limits, frame, channel
        self.limits = limits
        self.skipped_frames = frame is None and self._header.more_frames
        self.orientation = self._header.orientation
        sideways = self.orientation in (5, 6, 7, 8)
        self.width, self.height = self._header.size[:: -1 if sideways else 1]
        self._decoded: Image.Image | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Photo, self._arguments, {"skipped_frames": self.skipped_frames}

    def peak_bytes(self, size: tuple[int, int], box: Box | None = None) -> int:
        """The most memory that decoding takes, if no `view` is finer than this one."""
        return self._header.peak_bytes(self._scale(size, box))

    def view(self, size: tuple[int, int], box: Box | None = None) -> Image.Image:
        """The whole image, or the box, resized to (width, height)."""
        left, top, right, bottom = box or (0, 0, self.width, self.height)
        image = self._at_least(self._scale(size, box))
        across, down = image.width / self.width, image.height / self.height
        area = (
            left * across,
            top * down,
            min(right * across, image.width),
            min(bottom * down, image.height),
        )
        return image.resize(size, Image.Resampling.BICUBIC, area, reducing_gap=2)

    def close(self) -> None:
        """Free the pixels. A later `view` decodes them again."""
        self._decoded = None

    def _scale(self, size: tuple[int, int], box: Box | None) -> float:
        left, top, right, bottom = box or (0, 0, self.width, self.height)
        return min(1, _NEAR_ENOUGH * max(size[0] / (right - left), size[1] / (bottom - top)))

    def _at_least(self, scale: float) -> Image.Image:
        if self._decoded is None or self._decoded.width < int(self.width * scale):
            self.close()
            with _decoding():
                image = lifted(self._header.decode(scale))
            turn = _TO_UPRIGHT.get(self.orientation)
            self._decoded = image if turn is None else image.transpose(turn)
        return self._decoded


def _bytes_of(source: Any) -> bytes:
    try:
        if isinstance(source, str | os.PathLike):
            return Path(source).read_bytes()
        content = source.read() if hasattr(source, "read") else source
        return content if isinstance(content, bytes) else bytes(memoryview(content))
    except OSError as error:
        cause = error.strerror or error
        raise ImageError(f"Cannot read {error.filename or 'the file'}: {cause}.") from None
    except (TypeError, ValueError) as error:
        raise ImageError(
            f"Cannot read an image from this {type(source).__name__} ({error}). Give a path, "
            'bytes, a file opened with "rb", a Pillow image or an array.'
        ) from None


class _Stopped(BaseException):
    """Carries what a check raised past the `except` clauses of decoders."""


def _run(check: Check) -> None:
    try:
        check()
    except Exception as error:
        raise _Stopped(error) from None


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except _Stopped as stopped:
        raise stopped.args[0] from stopped.args[0].__cause__
    except GcasunError, MemoryError:
        raise
    except Exception as error:  # decoders raise every type of error for a damaged file
        raise ImageError(f"The image is truncated or damaged ({error}).") from error
