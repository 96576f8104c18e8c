"""How large an image may be."""

from dataclasses import dataclass

from PIL import Image

from gcasun.errors import ImageTooLargeError


@dataclass(frozen=True)
class Limits:
    """Checked against an image's header, before its pixels are decoded."""

    max_pixels: int = 120_000_000
    max_aspect: float = 32

    def check(self, width: int, height: int) -> None:
        if width * height > self.max_pixels:
            raise ImageTooLargeError(
                f"The image is {width}x{height}, past the limit of "
                f"{self.max_pixels / 1e6:g} megapixels. Scale it down or send it in parts."
            )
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


def lift_pillow_limit() -> None:
    """Leave `Limits` as the only limit. Pillow's is global, so only our own commands do this."""
    Image.MAX_IMAGE_PIXELS = None
