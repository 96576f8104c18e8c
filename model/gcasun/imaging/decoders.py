"""Tells a file's format from its content, and hands it to its decoder."""

from gcasun.errors import ImageError, UnsupportedImageError
from gcasun.imaging import pillow_formats, tiff
from gcasun.imaging.header import Check, Header, raw_file
from gcasun.imaging.limits import Limits

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".tif",
            ".tiff", ".bmp", ".gif"}  # fmt: skip
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_RAW_SIGNATURES = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILMCCD-RAW")  # ORF, RW2, RAF
_CANON_RAW_MARKS = (b"CR\2\0", b"crx ")  # in bytes 8 to 11 of a CR2 and a CR3
_LOOK_ALIKES = {b"%pdf": "a PDF", b"<svg": "an SVG drawing", b"<html": "a web page"}


def read_header(
    data: bytes, limits: Limits, frame: int, channel: int | None, check: Check
) -> Header:
    if not data:
        raise ImageError("The file is empty.")
    if data.startswith(_RAW_SIGNATURES) or data[8:12] in _CANON_RAW_MARKS:
        raise raw_file()
    if data.startswith(_TIFF_SIGNATURES):
        return tiff.read_header(data, limits, frame, channel, check)
    if header := pillow_formats.read_header(data, limits, frame, channel, check):
        return header
    start = data[:1024].lower()
    seen = (name for mark, name in _LOOK_ALIKES.items() if mark in start)
    raise UnsupportedImageError(
        f"The file is {next(seen, 'not an image, or its header is damaged')}. "
        "Send a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF image."
    )
