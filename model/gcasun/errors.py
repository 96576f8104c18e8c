"""The exceptions that gcasun raises. Each message names the cause and, where it can, the remedy."""


class GcasunError(Exception):
    """The base of every error that the caller's input or set-up causes."""


class CheckpointError(GcasunError):
    """A checkpoint is missing, damaged or not one of ours."""


class DeviceError(GcasunError):
    """The device that was asked for cannot be used."""


class ImageError(GcasunError):
    """The bytes are not an image that can be read."""


class UnsupportedImageError(ImageError):
    """The bytes are not in any of the enabled image formats."""


class ImageTooLargeError(ImageError):
    """The image is past one of the `Limits`."""


class OptionError(GcasunError):
    """An option is malformed, or does not fit the image."""


class TooMuchWorkError(OptionError):
    """The zoom that was asked for takes more windows than one image may have."""


class DataError(GcasunError):
    """Labelled data, a recipe or a saved run cannot be used."""


class InferenceError(GcasunError):
    """The network gave something that is not a density."""
