"""Which pages of a TIFF make a frame. Pages can also be channels, overviews or masks."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from xml.etree import ElementTree

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from gcasun.errors import ImageError
from gcasun.imaging.header import Check, no_frame, raw_file

_MOST_PAGES = 2**32  # more than any file has, and few enough for `islice`


@dataclass(frozen=True)
class Frame:
    pages: list[TiffPage]
    """One, or one for each channel."""
    mask: TiffPage | None
    more_frames: bool


def find_frame(file: TiffFile, frame: int, check: Check) -> Frame:
    if not file.pages:
        raise ImageError("The TIFF file is truncated: it has no page.")
    first = file.pages.first
    # DNG, NEF and ARW start with a preview, and keep the sensor's data in a page below it.
    sensor = first.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
    if sensor or (first.is_reduced and first.subifds):
        raise raw_file()
    if first.samplesperpixel == 1 and (stack := _channel_pages(file, check)):
        if frame >= len(stack):
            raise no_frame(frame)
        return Frame([file.pages[index].aspage() for index in stack[frame]], None, len(stack) > 1)
    pictures = islice(_pictures(file), min(frame, _MOST_PAGES), None)
    page = next(pictures, None if frame else first)  # an overview by itself is a picture too
    if page is None:
        raise no_frame(frame)
    # A volume in one page, and ImageJ's stacks past 4 GB, have frames that are not pages.
    unpaged = page.imagedepth > 1 or (file.imagej_metadata or {}).get("images", 1) > 1
    return Frame([page], _mask(file, page), unpaged or next(pictures, None) is not None)


def _pictures(file: TiffFile) -> Iterator[TiffPage]:
    pages = (page.aspage() for page in file.pages)
    return (page for page in pages if not (page.is_reduced or page.is_mask))


def _mask(file: TiffFile, page: TiffPage) -> TiffPage | None:
    """GDAL puts a picture's mask right after it."""
    try:
        following = file.pages[page.index + 1].aspage()
    except IndexError:
        return None
    fits = following.shape == (page.imagelength, page.imagewidth)
    return following if following.is_mask and fits else None


def _channel_pages(file: TiffFile, check: Check) -> list[list[int]]:
    """For each frame, the indices of its channels' pages. Empty if no pages are channels."""
    description = file.pages.first.description
    if file.is_ome:
        return _ome_channel_pages(description, len(file.pages), check)
    if imagej := file.imagej_metadata:
        axes, shape = "TZC", [imagej.get(axis, 1) for axis in ("frames", "slices", "channels")]
    elif file.is_shaped and '"axes"' in description:  # as tifffile writes them
        shaped = json.loads(description)
        axes, shape = shaped["axes"].partition("Y")[0], shaped["shape"]
    else:
        return []
    shape = shape[: len(axes)]
    if "C" not in axes or math.prod(shape) != len(file.pages):
        return []
    indices = np.moveaxis(np.arange(len(file.pages)).reshape(shape), axes.index("C"), -1)
    frames: list[list[int]] = indices.reshape(-1, indices.shape[-1]).tolist()
    return frames


def _ome_channel_pages(description: str, pages: int, check: Check) -> list[list[int]]:
    """tifffile's own series would allocate whatever the XML claims, and give up on a set's part."""
    try:
        root = ElementTree.fromstring(description)
    except ElementTree.ParseError:
        return []
    this_file = root.get("UUID") or root.findtext(".//{*}TiffData/{*}UUID")
    frames: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
    for image, pixels in enumerate(root.iterfind("{*}Image/{*}Pixels")):
        axes = pixels.attrib["DimensionOrder"][:1:-1]  # Z, C and T, with the slowest first
        shape = [int(pixels.attrib[f"Size{axis}"]) for axis in axes]
        for run in pixels.iterfind("{*}TiffData"):
            if run.findtext("{*}UUID", this_file) != this_file:
                continue
            check()
            page = int(run.get("IFD", 0))
            plane = int(np.ravel_multi_index([int(run.get(f"First{a}", 0)) for a in axes], shape))
            planes = int(run.get("PlaneCount", 1 if "IFD" in run.attrib else pages))
            for step in range(min(planes, pages - page, math.prod(shape) - plane)):
                place = [int(index) for index in np.unravel_index(plane + step, shape)]
                channel = place.pop(axes.index("C"))
                frames[image, *place][channel] = page + step
    return [[page for _, page in sorted(frames[key].items())] for key in sorted(frames)]
