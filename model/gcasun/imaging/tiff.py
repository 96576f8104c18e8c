"""TIFF of every depth and layout, through tifffile."""

import numpy as np
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffFile, TiffPage

from gcasun.imaging.header import Check, CheckedFile, Header
from gcasun.imaging.limits import Limits
from gcasun.imaging.samples import check_channel, from_bands, opaque_rgb
from gcasun.imaging.tiff_frames import find_frame
from gcasun.imaging.tiff_pages import JPEGS, check_page, read_page, unsupported
from gcasun.imaging.tones import Samples

_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_PILLOW_MODES = {
    PHOTOMETRIC.YCBCR: "YCbCr",
    PHOTOMETRIC.CIELAB: "LAB",
    PHOTOMETRIC.SEPARATED: "CMYK",
}
_COPIES_OF_SAMPLES = 3  # as decompressed, as laid out, and as inverted or merged
_BYTES_PER_PIXEL = 12  # of the 8-bit copies after those


def read_header(
    data: bytes, limits: Limits, frame: int, channel: int | None, check: Check
) -> Header:
    # Opening one of ScanImage's files would otherwise make up pages from the first few.
    found = find_frame(TiffFile(CheckedFile(data, check), is_scanimage=False), frame, check)
    pages, is_stack = found.pages, len(found.pages) > 1
    if is_stack and channel is not None:
        check_channel(channel, len(pages))
        pages = [pages[channel]]
    for page in pages:
        check_page(page, limits)
    if found.mask is not None:
        check_page(found.mask, limits)
    limits.check_samples(sum(page.size for page in pages))
    first = pages[0]
    if first.photometric not in _COLOUR_SAMPLES:
        raise unsupported(f"the colours {getattr(first.photometric, 'name', first.photometric)}")

    def decode(scale: float) -> Image.Image:
        if is_stack:
            bands = _merged([read_page(page, data, check) for page in pages])
            return opaque_rgb(from_bands(bands, None, None, _no_data(first)))
        mask = None if found.mask is None else read_page(found.mask, data, check)[..., 0]
        return _picture(read_page(first, data, check), first, mask, channel)

    pixel_bytes = first.imagewidth * first.imagelength * _BYTES_PER_PIXEL
    return Header(
        size=(first.imagewidth, first.imagelength),
        orientation=int(first.tags.valueof("Orientation", 1)),
        more_frames=found.more_frames,
        peak_bytes=lambda scale: _COPIES_OF_SAMPLES * sum(p.nbytes for p in pages) + pixel_bytes,
        decode=decode,
    )


def _merged(channels: list[Samples]) -> Samples:
    """A microscope's channels as red, green and blue in turn, so that none is left out."""
    bands = np.concatenate(channels[:3], axis=2)
    for index, channel in enumerate(channels[3:]):
        bands[..., index % 3] = np.fmax(bands[..., index % 3], channel[..., 0])
    return bands


def _picture(
    samples: Samples, page: TiffPage, mask: Samples | None, channel: int | None
) -> Image.Image:
    alpha, premultiplied = mask, False
    extras = page.extrasamples[: samples.shape[2] - _COLOUR_SAMPLES[PHOTOMETRIC(page.photometric)]]
    for index, extra in enumerate(extras, samples.shape[2] - len(extras)):
        if extra != EXTRASAMPLE.UNSPECIFIED:
            alpha = _filling_bytes(samples[..., index], page).copy()
            samples = np.delete(samples, index, axis=2)
            premultiplied = extra == EXTRASAMPLE.ASSOCALPHA
            break
    image = from_bands(_bands(samples, page), alpha, channel, _no_data(page))
    if premultiplied:
        image = Image.merge("RGBa", image.convert("RGBA").split()).convert("RGBA")
    return opaque_rgb(image)


def _bands(samples: Samples, page: TiffPage) -> Samples:
    """As light: RGB, or bands in which more is brighter."""
    photometric = PHOTOMETRIC(page.photometric)
    if photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        # The format asks for 16 bits, and some writers give 8.
        palette = (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
        indices = samples[..., 0]
        return np.asarray(palette[indices.astype(np.uint8) if indices.dtype == bool else indices])
    samples = _filling_bytes(samples, page)
    if photometric == PHOTOMETRIC.MINISWHITE:
        return -samples if samples.dtype.kind == "f" else ~samples
    decoded_to_rgb = page.compression in JPEGS and page.planarconfig == PLANARCONFIG.CONTIG
    if photometric not in _PILLOW_MODES or (photometric == PHOTOMETRIC.YCBCR and decoded_to_rgb):
        return samples
    # These are made for display, so they fill their type's range.
    colours = samples[..., : _COLOUR_SAMPLES[photometric]]
    if colours.dtype.kind == "f":
        colours = np.nan_to_num(colours).clip(0, 1) * 255
    elif colours.itemsize > 1:
        colours = colours >> (page.bitspersample - 8)
    size = page.imagewidth, page.imagelength
    image = Image.frombytes(_PILLOW_MODES[photometric], size, colours.astype(np.uint8).tobytes())
    return np.asarray(image.convert("RGB"))


def _filling_bytes(samples: Samples, page: TiffPage) -> Samples:
    """Samples of fewer than 8 bits, spread over 0..255."""
    if isinstance(page.bitspersample, int) and page.bitspersample < 8:
        return samples.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
    return samples


def _no_data(page: TiffPage) -> float | None:
    """tifffile's own `nodata` is 0 without the tag, and for some values that GDAL writes."""
    try:
        return float(page.tags.valueof("GDAL_NODATA", "").replace(",", "."))
    except ValueError:
        return None
