"""The warnings that a count can carry."""

from gcasun.counting.certainty import Certainty
from gcasun.counting.report import CountWarning
from gcasun.counting.tally import Tally
from gcasun.imaging.photo import Photo

_FRAMES_NOT_COUNTED = CountWarning(
    code="frames_not_counted",
    message="The file has several frames, and only the first was counted. "
    "The option frame chooses another.",
)
_OBJECTS_TOO_SMALL = CountWarning(
    code="objects_too_small",
    message="The objects are too small to tell apart well at this zoom, so the count may be off. "
    "Use a sharper or closer photo, or count parts of it with the option crop.",
)
_EXAMPLE_NOT_FOUND = CountWarning(
    code="example_not_found",
    message="No object was found at one of the examples. Mark the middle of a clear object, "
    "or draw a box closely round it.",
)
_UNCERTAIN = CountWarning(
    code="uncertain",
    message="This count may be well off. Mark an example of what to count, crop to the objects, "
    "or check the dots.",
)


def warnings_of(
    photo: Photo, tally: Tally, certainty: Certainty | None
) -> tuple[CountWarning, ...]:
    warnings = []
    if photo.skipped_frames:
        warnings.append(_FRAMES_NOT_COUNTED)
    if tally.too_small:
        warnings.append(_OBJECTS_TOO_SMALL)
    if tally.missed_marks:
        warnings.append(_EXAMPLE_NOT_FOUND)
    if certainty and certainty.uncertain:
        warnings.append(_UNCERTAIN)
    return tuple(warnings)
