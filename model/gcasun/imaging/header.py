"""What every decoder is given, and what it gives back."""

import io
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from gcasun.errors import OptionError, UnsupportedImageError

Check = Callable[[], None]
"""Called often during a decode, which it ends by raising."""


@dataclass(frozen=True)
class Header:
    """One frame of a file, not yet decoded."""

    size: tuple[int, int]
    """Width and height as stored."""
    orientation: int
    """The EXIF orientation that is still to be applied."""
    more_frames: bool
    peak_bytes: Callable[[float], int]
    """The most memory that `decode` takes at that scale."""
    decode: Callable[[float], Image.Image]
    """To RGB, with at least that share of the width and height."""


class CheckedFile(io.BytesIO):
    """Checks at every read, which lets a deadline into the loops of other libraries."""

    def __init__(self, data: bytes, check: Check) -> None:
        super().__init__(data)
        self._check = check

    def read(self, size: int | None = -1, /) -> bytes:
        self._check()
        return super().read(size)


def no_frame(frame: int) -> OptionError:
    return OptionError(f"There is no frame {frame} in the file. The first frame is 0.")


def raw_file() -> UnsupportedImageError:
    return UnsupportedImageError(
        "The file is a camera raw file, of which only a small preview could be counted. "
        "Export it as a JPEG or a TIFF, and send that."
    )
