"""Every format but TIFF."""

import imagecodecs
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from gcasun.imaging import jpeg
from gcasun.imaging.header import Check, CheckedFile, Header, no_frame
from gcasun.imaging.limits import Limits
from gcasun.imaging.samples import from_samples, opaque_rgb

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "BMP", "GIF")
_ANIMATIONS = ("GIF", "PNG", "WEBP")  # all frames have one size, and seeking decodes them
_JPEGS = ("JPEG", "MPO")
_PNG_DEPTH_OFFSET = 24

# The most memory that decoding takes, in bytes a pixel.
_PEAK_BYTES = {"WEBP": 20, "AVIF": 16, "HEIF": 16}
_PEAK_BYTES_OTHERWISE = 12

pillow_heif.register_heif_opener()


def read_header(
    data: bytes, limits: Limits, frame: int, channel: int | None, check: Check
) -> Header | None:
    """None if the file is in none of these formats."""
    try:
        image = _open(data, limits, check)
    except UnidentifiedImageError:
        return None
    if image.format not in _ANIMATIONS:
        _seek(image, limits, frame, check)
    deep_png = image.format == "PNG" and data[_PNG_DEPTH_OFFSET] > 8

    def load(content: bytes, scale: float) -> Image.Image:
        fresh = _open(content, limits, check)
        _seek(fresh, limits, frame, check)
        if fresh.format in _JPEGS:  # a HEIF's draft is its thumbnail, which is another picture
            fresh.draft(None, jpeg.reduced_size(fresh, scale))
        fresh.load()
        return fresh

    def decode(scale: float) -> Image.Image:
        if deep_png and not frame:  # Pillow keeps only the high byte of 16-bit colour
            return opaque_rgb(from_samples(np.atleast_3d(imagecodecs.png_decode(data)), channel))
        if image.format in _JPEGS and not frame:
            return opaque_rgb(jpeg.load_to_the_end(data, scale, load), channel)
        return opaque_rgb(load(data, scale), channel)

    def peak_bytes(scale: float) -> int:
        if image.format in _JPEGS:
            return jpeg.peak_bytes(image, scale)
        pixel_bytes = _PEAK_BYTES.get(image.format or "", _PEAK_BYTES_OTHERWISE)
        return image.width * image.height * pixel_bytes * (2 if deep_png else 1)

    return Header(
        size=image.size,
        orientation=_orientation(image, data),
        more_frames=has_more_frames(image),
        peak_bytes=peak_bytes,
        decode=decode,
    )


def has_more_frames(image: Image.Image) -> bool:
    # A phone's second MPO picture is a preview or a gain map, which nobody means to count.
    return image.format != "MPO" and getattr(image, "is_animated", False)


def _open(data: bytes, limits: Limits, check: Check) -> Image.Image:
    with limits.in_pillow():
        image = Image.open(CheckedFile(data, check), formats=_FORMATS)
    limits.check(*image.size)
    return image


def _seek(image: Image.Image, limits: Limits, frame: int, check: Check) -> None:
    if not frame:  # a HEIF file opens at its primary image, which need not be stored first
        return
    animated = image.format in _ANIMATIONS
    for step in range(1 if animated else frame, frame + 1):
        check()
        try:
            with limits.in_pillow():
                image.seek(step)
        except EOFError:
            raise no_frame(frame) from None
        limits.check(*image.size)
        if animated:  # each frame is drawn over the last, and WebP would draw them all at once
            image.load()


def _orientation(image: Image.Image, data: bytes) -> int:
    # PNG's own getexif decodes all the pixels, to look for a chunk behind them.
    late = image.format == "PNG" and b"eXIf" in data
    exif = image.getexif() if late else Image.Image.getexif(image)
    orientation = exif.get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) else 1
