"""Counts with a network that takes queries and gives boxes: a wide look, then a closer one."""

import math
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from gcasun.counting import margins, signs, zoom
from gcasun.counting.guide import Guide, Marks
from gcasun.counting.looks import Frame, Look, View
from gcasun.counting.reading import Reader
from gcasun.counting.sighting import Sighting
from gcasun.counting.windows import Corner, Plan
from gcasun.imaging.photo import Photo
from gcasun.network.presets import WINDOW_PX
from gcasun.network.queries import Role

_OWN_EXAMPLES = 8  # of a wide look's objects, that tell a closer look what to count
_DOMINANT_SHARE = 0.25  # of its objects, from which those are taken
_WHOLE_EXAMPLE_PX = 96  # the size at which a picture of one object is shown to the network


@dataclass(frozen=True)
class Survey:
    """The looks at a view."""

    sighting: Sighting
    too_small: bool
    signs: dict[str, float]
    guide: Guide | None


def survey(
    reader: Reader,
    view: View,
    first: Plan,
    budget: int | None,
    asked: Marks | Guide | None,
    *,
    only_at_marks: bool = False,
) -> Survey:
    """`budget` is the windows that closer looks may take. None fixes the zoom.

    A picture that only holds examples needs a closer look `only_at_marks`.
    """
    frame = view.at(first)
    hasty, look, guide = _look(reader, frame, first.corners, asked)
    sighting = wide = Sighting.of(look, view.box)
    if budget and (inner := _inside_margins(view, wide, asked)):
        plan = Plan.of(*inner.size, 1, first.preprocessing)
        if (spare := budget - len(plan.corners)) >= 0:
            return survey(reader, inner, plan, spare, asked, only_at_marks=only_at_marks)
    doubts = {"prior": signs.disagreement(hasty.total, look.total)}
    need = zoom.need_of(look)
    if isinstance(asked, Marks) and (boxed := asked.examples.sides.all(1)).any():
        need = zoom.need_of_marks(first, asked.examples.sides[boxed] * frame.scale) or need
    own = None
    # Twice only if the objects were so small that the first look misjudged their size.
    while need and budget:
        if isinstance(asked, Marks):
            need = need.also_at(frame.from_photo(asked.centres))
        if not (step := zoom.closer(need, frame.plan, view.size, budget)):
            break
        if asked is None and own is None and first.preprocessing.guide_closer_look:
            own = _own_guides(reader, look, wide)
        frame, corners = view.at(step.plan), step.corners
        if only_at_marks and isinstance(asked, Marks):
            corners = sorted(set(asked.homes(frame)))
        hasty, look, guide = _look(reader, frame, corners, asked, own)
        sighting = Sighting.of(look, view.box).over(sighting)
        doubts["prior"] = signs.disagreement(hasty.total, look.total)
        need, budget = zoom.need_of(look), budget - len(corners)
        if need and need.size_px > zoom.TOO_SMALL_PX:
            need = None
    doubts |= signs.of_masses(sighting.masses, sighting.estimate)
    doubts["error"] = signs.expected_error(sighting.error, sighting.estimate)
    doubts["zoom"] = signs.disagreement(wide.estimate, sighting.estimate)
    doubts["size"] = signs.object_size(sighting.sides_px)
    doubts["marked"] = float(asked is not None)
    return Survey(sighting, bool(need and need.size_px <= zoom.TOO_SMALL_PX), doubts, guide)


def _inside_margins(view: View, wide: Sighting, asked: Marks | Guide | None) -> View | None:
    """A lone card or brick on a flat ground looks like a framed picture, and is left as it is."""
    if len(wide.objects) == 1 or not (box := margins.picture_in(wide.look.frame)):
        return None
    inner = replace(view, box=box)
    return None if isinstance(asked, Marks) and not inner.shows(asked.centres) else inner


def _look(
    reader: Reader,
    frame: Frame,
    corners: list[Corner],
    asked: Marks | Guide | None,
    own: tuple[Guide, Guide] | None = None,
) -> tuple[Look, Look, Guide | None]:
    """The look without the prior if one was taken, the look that stands, and what it was told."""
    if asked is None:
        return *reader.as_needed(frame, corners, own), None
    guide, held = reader.study(frame, asked) if isinstance(asked, Marks) else (asked, {})
    look = Look(frame, reader.read(frame, corners, guide, earlier=held))
    return look, look, guide


def _own_guides(reader: Reader, look: Look, seen: Sighting) -> tuple[Guide, Guide] | None:
    """The dominant objects of a look as examples, without the prior and with it.

    Those are the large and clear ones: from closer, the dust or the passers-by would count too.
    """
    objects = seen.objects
    assert objects.scores is not None and objects.boxes is not None  # noqa: PT018
    if len(objects) < signs.FEW:
        return None
    weights = objects.scores * (objects.boxes[:, 2:] - objects.boxes[:, :2]).prod(1)
    dominant = np.argsort(-weights, kind="stable")[: math.ceil(_DOMINANT_SHARE * len(objects))]
    chosen = np.sort(dominant)[:: math.ceil(len(dominant) / _OWN_EXAMPLES)]
    corners = objects.boxes[chosen].reshape(-1, 2, 2)
    marks = Marks(corners.mean(1), np.ptp(corners, axis=1), np.full(len(chosen), Role.SORT))
    without, _ = reader.study(look.frame, marks, prior=False, earlier=look.readings)
    return without, reader.study(look.frame, marks, earlier=look.readings)[0]


def as_one_example(like: Photo) -> tuple[Photo, Marks]:
    """A picture of one object, set in the middle of a window of its own border's colour."""
    scale = _WHOLE_EXAMPLE_PX / max(like.width, like.height)
    small = like.view((max(1, round(like.width * scale)), max(1, round(like.height * scale))))
    pixels = np.asarray(small)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    window = Image.new("RGB", (WINDOW_PX, WINDOW_PX), tuple(np.median(border, 0).astype(int)))
    window.paste(small, ((WINDOW_PX - small.width) // 2, (WINDOW_PX - small.height) // 2))
    middle = np.full((1, 2), WINDOW_PX / 2)
    return Photo(window), Marks(middle, np.array([small.size], np.float64), np.array([Role.SORT]))
