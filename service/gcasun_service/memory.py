"""The most memory that work on an image may take, told from its header alone."""

from gcasun.counting.checks import box_to_count
from gcasun.counting.options import CountOptions
from gcasun.counting.windows import Plan
from gcasun.imaging.photo import Photo

_BYTES_PER_WINDOW = 1_200_000  # as resized, as an array, as cut, and what was read from it
_BYTES_PER_HELD_WINDOW = 10_000_000  # with its features, which a first pass keeps to read again
_BYTES_PER_OVERLAY_PIXEL = 20
_CLOSER_WINDOWS = 24  # the most that automatic zoom spends
_MOST_ENLARGEMENT = 2  # of an image, by automatic zoom


def to_count(photo: Photo, first: Plan, options: CountOptions, overlay_px: int) -> int:
    """The decoder's, and then the passes' or the overlay's, whose long side is `overlay_px`."""
    whole = photo.width, photo.height
    counting = len(first.corners) * _BYTES_PER_HELD_WINDOW
    if options.zoom == "auto":
        decoding = photo.peak_bytes(whole)  # a closer look may need every pixel
        most = _MOST_ENLARGEMENT**2 * photo.width * photo.height // first.preprocessing.stride_px**2
        counting += min(most, _CLOSER_WINDOWS) * _BYTES_PER_WINDOW
    else:
        decoding = photo.peak_bytes((first.width, first.height), box_to_count(photo, options))
    if not overlay_px:
        return decoding + counting
    scale = min(1, overlay_px / max(whole))
    width, height = (max(1, round(side * scale)) for side in whole)
    decoding = max(decoding, photo.peak_bytes((width, height)))
    return decoding + max(counting, width * height * _BYTES_PER_OVERLAY_PIXEL)


def to_study(like: Photo, options: CountOptions) -> int:
    """For the windows that cover it at zoom 1, and a closer one round each mark."""
    whole = like.width, like.height
    windows = round(max(whole) / min(whole)) + min(len(options.marks), _CLOSER_WINDOWS)
    return like.peak_bytes(whole) + windows * _BYTES_PER_HELD_WINDOW
