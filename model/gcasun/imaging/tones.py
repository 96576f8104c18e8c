"""Any samples to 8-bit RGB: depth, channels and transparency."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageStat

from gcasun.errors import OptionError

_OUTLIER_SHARE = 0.0005
_SAMPLES_FOR_RANGE = 1_000_000
_ROWS_AT_ONCE = 256


def stretched(samples: NDArray[np.generic], visible: NDArray[np.bool_] | None) -> NDArray[np.uint8]:
    """Deep samples, (height, width, channels), with their robust range spread over 0..255.

    Cameras and microscopes use a small and unknown part of a deep range. All channels share one
    range, which keeps the hue.
    """
    step = max(1, int((samples.size / _SAMPLES_FOR_RANGE) ** 0.5))
    some = samples[::step, ::step]
    if visible is not None:
        some = some[visible[::step, ::step]]
    values = np.sort(some[np.isfinite(some)]).astype(np.float64)
    result = np.zeros(samples.shape, np.uint8)
    if not len(values):
        return result
    outliers = min(max(samples.shape[2], int(len(values) * _OUTLIER_SHARE)), len(values) // 4)
    low, high = values[[outliers, -1 - outliers]].tolist()
    if low == high:  # a few small objects on an even ground are not outliers
        low, high = values[0], values[-1]
    for top in range(0, len(samples), _ROWS_AT_ONCE):
        rows = np.nan_to_num(samples[top : top + _ROWS_AT_ONCE].astype(np.float64), nan=low)
        result[top : top + _ROWS_AT_ONCE] = (rows.clip(low, high) - low) * (
            255 / (high - low or 1)
        ) + 0.5
    return result


def check_channel(channel: int, channels: int) -> None:
    if channel >= channels:
        raise OptionError(f"There is no channel {channel}: the image has 0 to {channels - 1}.")


def from_samples(
    samples: NDArray[np.generic], channel: int | None, *, has_alpha: bool
) -> Image.Image:
    """An 8-bit image from deep samples, (height, width, channels), of which alpha is the last."""
    alpha = samples[..., -1].astype(np.float32) if has_alpha else None
    colours = samples[..., :-1] if has_alpha else samples
    if channel is not None:
        check_channel(channel, colours.shape[2])
        colours = colours[..., channel : channel + 1]
    pixels = stretched(colours[..., :3], None if alpha is None else alpha > 0)
    if pixels.shape[2] == 2:
        pixels = np.pad(pixels, ((0, 0), (0, 0), (0, 1)))
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    if alpha is not None:
        image.putalpha(Image.fromarray((alpha * (255 / (alpha.max() or 1))).astype(np.uint8)))
    return image


def opaque_rgb(image: Image.Image, channel: int | None = None) -> Image.Image:
    """RGB, with transparent parts white, or black if what shows is itself nearly white."""
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
        shown = ImageStat.Stat(image.convert("L"), alpha)
        light = shown.count[0] > 0 and shown.mean[0] > 215
        ground = Image.new("RGB", image.size, "black" if light else "white")
        ground.paste(image, mask=alpha)
        image = ground
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if channel is not None:
        check_channel(channel, 3)
        image = image.getchannel(channel).convert("RGB")
    return image
