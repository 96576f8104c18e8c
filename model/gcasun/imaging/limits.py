"""How large an image may be."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PIL import Image

from gcasun.errors import ImageTooLargeError

_pillow_lock = threading.Lock()
_pillow_limits: list[int | None] = []  # as each running `in_pillow` found it; the first is its own


@dataclass(frozen=True)
class Limits:
    """Checked against an image's header, before its pixels are decoded."""

    max_pixels: int = 120_000_000
    max_aspect: float = 32

    def check(self, width: int, height: int) -> None:
        if width * height > self.max_pixels:
            raise self._too_many_pixels(f"The image is {width}x{height},")
        self.check_aspect(width, height)

    def check_samples(self, samples: int) -> None:
        """For files that can have any number of channels."""
        if samples > 4 * self.max_pixels:
            raise ImageTooLargeError(
                f"The image's channels hold more than {self.max_pixels / 1e6:g} megapixels "
                "of RGBA would. Save the channel to count by itself."
            )

    def check_aspect(self, width: int, height: int) -> None:
        if max(width, height) > self.max_aspect * min(width, height):
            raise ImageTooLargeError(
                f"The area to count is {width}x{height}, past the aspect limit of "
                f"{self.max_aspect:g}:1. Count it in shorter parts."
            )

    @contextmanager
    def in_pillow(self) -> Iterator[None]:
        """Raises Pillow's own limit to this one. It is global, so it is put back afterwards."""
        with _pillow_lock:
            _pillow_limits.append(Image.MAX_IMAGE_PIXELS)
            if Image.MAX_IMAGE_PIXELS is not None:
                Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, self.max_pixels)
        try:
            yield
        except Image.DecompressionBombError, Image.DecompressionBombWarning:
            raise self._too_many_pixels("The image is") from None
        finally:
            with _pillow_lock:
                own = _pillow_limits.pop()
                if not _pillow_limits:
                    Image.MAX_IMAGE_PIXELS = own

    def _too_many_pixels(self, start: str) -> ImageTooLargeError:
        return ImageTooLargeError(
            f"{start} past the limit of {self.max_pixels / 1e6:g} megapixels. "
            "Scale it down or send it in parts."
        )


def quiet_decoders() -> None:
    """Errors already say what decoders warn of. This is global, so only our own commands do it."""
    warnings.filterwarnings("ignore", module="PIL")
    logging.getLogger("tifffile").disabled = True
