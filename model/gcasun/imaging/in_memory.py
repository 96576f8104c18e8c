"""Arrays and Pillow images to upright RGB. The result is a copy, so the caller may reuse them."""

import numpy as np
from PIL import Image, ImageOps

from gcasun.errors import ImageError
from gcasun.imaging.header import no_frame
from gcasun.imaging.limits import Limits
from gcasun.imaging.pillow_formats import has_more_frames
from gcasun.imaging.samples import from_samples, opaque_rgb
from gcasun.imaging.tones import Samples


def from_array(
    array: Samples, limits: Limits, frame: int | None, channel: int | None
) -> Image.Image:
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] > 4:
        raise ImageError(
            f"The array's shape is {array.shape}. Give (height, width) or "
            "(height, width, channels), with at most 4 channels."
        )
    if frame:
        raise no_frame(frame)
    limits.check(array.shape[1], array.shape[0])
    return opaque_rgb(from_samples(np.atleast_3d(array), channel))


def from_pillow(
    image: Image.Image, limits: Limits, frame: int | None, channel: int | None
) -> Image.Image:
    """With no `frame`, the one that the image is at. It is left there either way."""
    current = image.tell()
    with limits.in_pillow():
        try:
            image.seek(current if frame is None else frame)
            limits.check(*image.size)
            upright = ImageOps.exif_transpose(image)
        except EOFError:
            raise no_frame(frame or 0) from None
        finally:
            image.seek(current)
    if upright.mode.startswith(("I", "F")):
        return from_array(np.asarray(upright), limits, None, channel)
    return opaque_rgb(upright, channel)


def skips_frames(image: Image.Image) -> bool:
    """A caller who has moved to a frame knows of the others."""
    return image.tell() == 0 and has_more_frames(image)
