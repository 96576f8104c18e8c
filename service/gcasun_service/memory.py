"""The most memory that work on an image may take, told from its header alone."""

from gcasun.counting.checks import box_to_count
from gcasun.counting.options import CountOptions
from gcasun.counting.reading import MOST_HELD
from gcasun.counting.windows import Plan
from gcasun.counting.zoom import CLOSER_WINDOWS, MOST_ENLARGEMENT
from gcasun.imaging.photo import Photo

_BYTES_PER_WINDOW = 2_500_000  # as resized, as cut, and what was read from it
_BYTES_PER_HELD_WINDOW = 10_000_000  # with its features, which a first pass keeps to read again
_BYTES_PER_OVERLAY_PIXEL = 20


def to_count(photo: Photo, first: Plan, options: CountOptions, overlay_px: int) -> int:
    """The decoder's, and then the passes' or the overlay's, whose long side is `overlay_px`."""
    whole = photo.width, photo.height
    windows = len(first.corners)
    if options.zoom == "auto":
        decoding = photo.peak_bytes(whole)  # a closer look may need every pixel
        most = MOST_ENLARGEMENT**2 * photo.width * photo.height // first.preprocessing.stride_px**2
        windows += min(most, CLOSER_WINDOWS)
    else:
        decoding = photo.peak_bytes((first.width, first.height), box_to_count(photo, options))
    counting = _of_windows(windows)
    if not overlay_px:
        return decoding + counting
    scale = min(1, overlay_px / max(whole))
    width, height = (max(1, round(side * scale)) for side in whole)
    decoding = max(decoding, photo.peak_bytes((width, height)))
    return decoding + max(counting, width * height * _BYTES_PER_OVERLAY_PIXEL)


def to_study(like: Photo) -> int:
    """For the windows that cover it at zoom 1, and those of a closer look."""
    whole = like.width, like.height
    windows = round(max(whole) / min(whole)) + CLOSER_WINDOWS
    return like.peak_bytes(whole) + _of_windows(windows)


def _of_windows(windows: int) -> int:
    """A wide look and a closer one each hold the features of a few."""
    return windows * _BYTES_PER_WINDOW + min(windows, MOST_HELD + 2) * _BYTES_PER_HELD_WINDOW
