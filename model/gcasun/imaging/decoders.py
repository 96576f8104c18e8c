"""Reads a file's header, and picks the decoder that keeps all of its information."""

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import ExifTags, Image, UnidentifiedImageError

from gcasun.errors import ImageError, UnsupportedImageError
from gcasun.imaging import jpeg
from gcasun.imaging.header import Check, CheckedFile, Header, no_frame
from gcasun.imaging.limits import Limits
from gcasun.imaging.tones import from_samples, opaque_rgb

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
SUFFIXES = {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".tif",
            ".tiff", ".bmp", ".gif"}  # fmt: skip
_ANIMATIONS = ("GIF", "PNG", "WEBP")  # all frames have one size, and seeking decodes them
_JPEGS = ("JPEG", "MPO")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH_OFFSET = 24
_LOOK_ALIKES = {b"%PDF": "a PDF", b"<svg": "an SVG drawing", b"<html": "a web page"}

# The most memory that decoding takes, in bytes a pixel.
_PEAK_BYTES = {"WEBP": 20, "AVIF": 16, "HEIF": 16}
_PEAK_BYTES_OTHERWISE = 12

pillow_heif.register_heif_opener()


def read_header(
    data: bytes, limits: Limits, frame: int, channel: int | None, check: Check
) -> Header:
    if not data:
        raise ImageError("The file is empty.")
    if data.startswith(_TIFF_SIGNATURES) and (
        deep := _deep_tiff(data, limits, frame, channel, check)
    ):
        return deep
    image = _open(data, limits, check)
    if image.format not in _ANIMATIONS:
        _seek(image, limits, frame, check)
    pixel_bytes = _PEAK_BYTES.get(image.format or "", _PEAK_BYTES_OTHERWISE)
    deep_png = image.format == "PNG" and data[_PNG_DEPTH_OFFSET] > 8

    def decode(scale: float) -> Image.Image:
        if deep_png and not frame:  # Pillow keeps only the high byte of 16-bit colour
            samples = np.atleast_3d(imagecodecs.png_decode(data))
            return opaque_rgb(from_samples(samples, channel, has_alpha=samples.shape[2] in (2, 4)))
        fresh = _open(data, limits, check)
        _seek(fresh, limits, frame, check)
        if fresh.format in _JPEGS:  # a HEIF's draft is its thumbnail, which is another picture
            fresh.draft(None, jpeg.reduced_size(fresh, scale))
        fresh.load()
        return opaque_rgb(fresh, channel)

    def peak_bytes(scale: float) -> int:
        if image.format in _JPEGS:
            return jpeg.peak_bytes(image, scale)
        return image.width * image.height * pixel_bytes * (2 if deep_png else 1)

    return Header(
        size=image.size,
        orientation=_orientation(image, data),
        # A phone's second MPO picture is a preview or a gain map, which nobody means to count.
        more_frames=image.format != "MPO" and getattr(image, "is_animated", False),
        peak_bytes=peak_bytes,
        decode=decode,
    )


def _open(data: bytes, limits: Limits, check: Check) -> Image.Image:
    try:
        image = Image.open(CheckedFile(data, check), formats=FORMATS)
    except UnidentifiedImageError:
        start = data[:1024].lower()
        seen = (name for mark, name in _LOOK_ALIKES.items() if mark.lower() in start)
        raise UnsupportedImageError(
            f"The file is {next(seen, 'not an image, or its header is damaged')}. "
            "Send a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF image."
        ) from None
    limits.check(*image.size)
    return image


def _seek(image: Image.Image, limits: Limits, frame: int, check: Check) -> None:
    if not frame:  # a HEIF file opens at its primary image, which need not be stored first
        return
    animated = image.format in _ANIMATIONS
    for step in range(1 if animated else frame, frame + 1):
        check()
        try:
            image.seek(step)
        except EOFError:
            raise no_frame(frame) from None
        limits.check(*image.size)
        if animated:  # each frame is drawn over the last, and WebP would draw them all at once
            image.load()


def _orientation(image: Image.Image, data: bytes) -> int:
    if image.format == "TIFF":  # Pillow turns these upright itself
        return 1
    # PNG's own getexif decodes all the pixels, to look for a chunk behind them.
    late = image.format == "PNG" and b"eXIf" in data
    exif = image.getexif() if late else Image.Image.getexif(image)
    orientation = exif.get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) else 1


def _deep_tiff(
    data: bytes, limits: Limits, frame: int, channel: int | None, check: Check
) -> Header | None:
    """The header of a TIFF page deeper than 8 bits, which Pillow would clip or refuse."""
    pages = tifffile.TiffFile(CheckedFile(data, check)).pages
    try:
        page = pages[frame].aspage()
    except IndexError:
        if frame:
            raise no_frame(frame) from None
        raise ImageError("The TIFF file is truncated: it has no page.") from None
    if np.max(page.bitspersample) <= 8:
        return None
    limits.check(page.imagewidth, page.imagelength)
    limits.check_samples(page.size)

    def decode(scale: float) -> Image.Image:
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (separate, y, x, contiguous)
        samples = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            samples = -samples.astype(np.float32)
        has_alpha = any(extra != tifffile.EXTRASAMPLE.UNSPECIFIED for extra in page.extrasamples)
        return opaque_rgb(from_samples(samples, channel, has_alpha=has_alpha))

    return Header(
        size=(page.imagewidth, page.imagelength),
        orientation=int(page.tags.valueof("Orientation", 1)),
        more_frames=pages.is_multipage,
        peak_bytes=lambda scale: (
            2 * page.nbytes + page.imagewidth * page.imagelength * _PEAK_BYTES_OTHERWISE
        ),
        decode=decode,
    )
