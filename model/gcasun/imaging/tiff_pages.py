"""One TIFF page to its samples, in no more memory than its header promises."""

import io
import math
import struct
from collections.abc import Callable, Iterator

import imagecodecs
import numpy as np
from PIL import Image
from tifffile import COMPRESSION, TiffPage

from gcasun.errors import ImageError, UnsupportedImageError
from gcasun.imaging import jpeg
from gcasun.imaging.header import Check
from gcasun.imaging.limits import Limits
from gcasun.imaging.tones import Samples

_READ_BYTES = 2**18  # between two checks of the deadline
_ZSTD_SIGNATURE = b"\x28\xb5\x2f\xfd"
_WIDEST_SAMPLE_BYTES = 8
_BLOCK_PX = 16  # a writer may pad a strip to whole blocks


def check_page(page: TiffPage, limits: Limits) -> None:
    limits.check(page.imagewidth, page.imagelength)
    limits.check_samples(max(page.size, math.prod(page.chunks)))
    if page.compression not in _BOUNDED and page.compression not in _DECLARED_SAMPLES:
        raise unsupported(f"the compression {getattr(page.compression, 'name', page.compression)}")
    if page.is_subsampled and page.compression not in JPEGS:
        raise unsupported("subsampled colour without JPEG compression")
    if not page.size or (
        not page.is_contiguous and len(page.dataoffsets) < math.prod(page.chunked)
    ):
        raise ImageError("The TIFF file is damaged: part of the picture is missing.")


def unsupported(what: str) -> UnsupportedImageError:
    return UnsupportedImageError(
        f"The TIFF file has {what}, which cannot be read. Save it as RGB or grey, "
        "with LZW or Deflate compression."
    )


def read_page(page: TiffPage, data: bytes, check: Check) -> Samples:
    if declared_samples := _DECLARED_SAMPLES.get(page.compression):
        height, width = page.chunks[:2]
        most = (height + _BLOCK_PX) * (width + _BLOCK_PX) * page.samplesperpixel
        for _, segment in _segments(page, data, check):
            if page.compression == COMPRESSION.LERC:
                segment = _unwrapped_lerc(segment, most * _WIDEST_SAMPLE_BYTES)
            if declared_samples((page.jpegheader or b"") + segment) > most:
                raise ImageError("The TIFF file is damaged: a tile is larger than its header says.")
    planes = page.asarray(squeeze=False, maxworkers=1, buffersize=_READ_BYTES)
    if page.compression == COMPRESSION.LERC and planes.dtype.kind == "f":
        _restore_nan(planes, page, data, check)
    # From (separate, depth, y, x, contiguous), in which one kind of sample has length 1.
    return np.moveaxis(planes[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)


def _segments(page: TiffPage, data: bytes, check: Check) -> Iterator[tuple[int, bytes]]:
    """The strips or tiles, less those that a sparse file leaves out."""
    for index, (start, size) in enumerate(zip(page.dataoffsets, page.databytecounts, strict=False)):
        check()
        if start + size > len(data):
            raise ImageError("The TIFF file is truncated.")
        if start and size:
            yield index, data[start : start + size]


def _restore_nan(planes: Samples, page: TiffPage, data: bytes, check: Check) -> None:
    """LERC keeps NaN as a mask, which tifffile leaves as zeros."""
    for index, segment in _segments(page, data, check):
        _, valid = imagecodecs.lerc_decode(segment, masks=True)
        if valid is not None and valid.ndim == 2:
            _, (plane, depth, top, left, _), _ = page.decode(None, index)
            part = planes[plane, depth, top:, left:][: valid.shape[0], : valid.shape[1]]
            part[~valid[: part.shape[0], : part.shape[1]]] = np.nan


def _jpeg2000_samples(segment: bytes) -> int:
    start = segment.index(b"\xff\x4f\xff\x51")  # the codestream, and its size marker
    right, bottom, left, top, channels = struct.unpack_from(">8x4I16xH", segment, start)
    return int((right - left) * (bottom - top) * channels)


def _unwrapped_lerc(segment: bytes, most_bytes: int) -> bytes:
    """GDAL can compress it once more."""
    if segment.startswith(b"Lerc2 "):
        return segment
    if segment.startswith(_ZSTD_SIGNATURE):
        return bytes(imagecodecs.zstd_decode(segment, out=most_bytes))
    return bytes(imagecodecs.zlib_decode(segment, out=most_bytes))


def _lerc_samples(segment: bytes) -> int:
    version = int.from_bytes(segment[6:10], "little")
    sides = struct.unpack_from("<3I" if version > 3 else "<2I", segment, 14 if version > 2 else 10)
    return int(math.prod(sides))


def _pillow_samples(segment: bytes) -> int:
    image = Image.open(io.BytesIO(segment), formats=("PNG", "WEBP"))
    return image.width * image.height * len(image.getbands())


JPEGS = {COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY}
_JPEG2000S = {
    COMPRESSION.JPEG2000,
    COMPRESSION.JPEG_2000_LOSSY,
    COMPRESSION.APERIO_JP2000_RGB,
    COMPRESSION.APERIO_JP2000_YCBC,
}
# These decoders take the size from each segment's own header, so that has to be checked as well.
_DECLARED_SAMPLES: dict[int, Callable[[bytes], int]] = {
    **dict.fromkeys(JPEGS, jpeg.declared_samples),
    **dict.fromkeys(_JPEG2000S, _jpeg2000_samples),
    COMPRESSION.LERC: _lerc_samples,
    COMPRESSION.PNG: _pillow_samples,
    COMPRESSION.WEBP: _pillow_samples,
}
# These fill a buffer of the size that the TIFF header gives.
_BOUNDED = {
    COMPRESSION.NONE,
    COMPRESSION.CCITTRLE,
    COMPRESSION.CCITTFAX3,
    COMPRESSION.CCITTFAX4,
    COMPRESSION.LZW,
    COMPRESSION.PACKBITS,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.LZMA,
    COMPRESSION.ZSTD,
}
