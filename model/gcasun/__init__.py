"""Counts the repeated objects in a photo: `Counter.load().count("photo.jpg").count`."""

from gcasun.counting.counter import Counter
from gcasun.counting.options import CountOptions
from gcasun.counting.result import Result
from gcasun.errors import (
    CheckpointError,
    DataError,
    DeviceError,
    GcasunError,
    ImageError,
    ImageTooLargeError,
    InferenceError,
    OptionError,
    TooMuchWorkError,
    UnsupportedImageError,
)
from gcasun.imaging.limits import Limits

__all__ = [
    "CheckpointError",
    "CountOptions",
    "Counter",
    "DataError",
    "DeviceError",
    "GcasunError",
    "ImageError",
    "ImageTooLargeError",
    "InferenceError",
    "Limits",
    "OptionError",
    "Result",
    "TooMuchWorkError",
    "UnsupportedImageError",
]
