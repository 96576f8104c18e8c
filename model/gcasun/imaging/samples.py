"""Any channels to opaque 8-bit RGB."""

import numpy as np
from PIL import Image, ImageStat

from gcasun.errors import OptionError
from gcasun.imaging.tones import Samples, stretched

_NEARLY_WHITE = 215
# What rasters mark no data with by custom. An array has no tag to declare it in.
_CUSTOMARY_NO_DATA = (-9999, -32767, -32768, -99999)
_BELOW_ANY_DATA = -1e30  # as is the lowest float32, another such mark


def check_channel(channel: int, channels: int) -> None:
    if channel >= channels:
        raise OptionError(f"There is no channel {channel}: the image has 0 to {channels - 1}.")


def from_samples(samples: Samples, channel: int | None) -> Image.Image:
    """From grey or RGB samples, either of which alpha may follow."""
    if samples.shape[2] in (2, 4):
        return from_bands(samples[..., :-1], samples[..., -1], channel)
    return from_bands(samples, None, channel)


def from_bands(
    bands: Samples, alpha: Samples | None, channel: int | None, no_data: float | None = None
) -> Image.Image:
    """An 8-bit image of one band as grey, or of the first three as red, green and blue."""
    if channel is not None:
        check_channel(channel, bands.shape[2])
    pixels = bands[..., :3] if channel is None else bands[..., channel : channel + 1]
    if pixels.dtype.kind == "c":
        pixels = np.abs(pixels)
    if pixels.dtype != np.uint8:
        pixels = stretched(pixels, alpha, _undeclared(pixels) if no_data is None else no_data)
    if pixels.shape[2] == 2:
        pixels = np.pad(pixels, ((0, 0), (0, 0), (0, 1)))
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    if alpha is not None:
        if alpha.dtype != np.uint8:
            alpha = np.fmax(alpha, 0, dtype=np.float32)
            alpha = np.rint(alpha * (255 / (alpha.max() or 1))).astype(np.uint8)
        image.putalpha(Image.fromarray(alpha))
    return image


def opaque_rgb(image: Image.Image, channel: int | None = None) -> Image.Image:
    """RGB, with transparent parts white, or black if what shows is itself nearly white."""
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
        shown = ImageStat.Stat(image.convert("L"), alpha)
        light = shown.count[0] > 0 and shown.mean[0] > _NEARLY_WHITE
        ground = Image.new("RGB", image.size, "black" if light else "white")
        ground.paste(image, mask=alpha)
        image = ground
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if channel is not None:
        check_channel(channel, 3)
        image = image.getchannel(channel).convert("RGB")
    return image


def _undeclared(samples: Samples) -> float | None:
    lowest = float(np.fmin.reduce(samples, None))
    return lowest if lowest in _CUSTOMARY_NO_DATA or lowest < _BELOW_ANY_DATA else None
