"""Pictures for labelling tools and trainers, which read fewer formats than we do."""

from pathlib import Path

from PIL import ExifTags, Image, UnidentifiedImageError

from gcasun.imaging.encoding import encode
from gcasun.imaging.limits import Limits
from gcasun.imaging.photo import Photo

_COMMON_SUFFIXES = (".jpg", ".jpeg", ".png")
_COMMON_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")


def stand_in(image: Path, channel: int | None = None) -> bytes | None:
    """An upright JPEG of what was counted, or None if other tools show the file as we do."""
    photo = Photo(image, channel=channel)
    if channel is None and _orientation_elsewhere(image) == photo.orientation:
        return None
    return encode(photo.view((photo.width, photo.height)), "jpeg")


def _orientation_elsewhere(image: Path) -> int | None:
    """All tools heed a JPEG's EXIF block, but not XMP. None if some cannot open the file."""
    if image.suffix.lower() not in _COMMON_SUFFIXES:
        return None
    try:
        with Limits().in_pillow(), Image.open(image, formats=("JPEG", "PNG")) as opened:
            if opened.mode not in _COMMON_MODES:
                return None
            exif = Image.Exif()
            if opened.format != "PNG":
                exif.load(opened.info.get("exif", b""))
            return int(exif.get(ExifTags.Base.Orientation, 1))
    except UnidentifiedImageError:  # such as a HEIC that is named .jpg
        return None
