"""Pastes sprites, and works out afterwards which of them can still be seen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops

from gcasun.synthesis.chance import Array
from gcasun.synthesis.scene import UNKNOWN, Scene, Things, things_at, things_of_owners, to_bytes
from gcasun.synthesis.sprites import Sprite

_LEAST_VISIBLE = 0.15
"""An object counts if this share of its face shows."""
_LEAST_CONTRAST = 7
"""In levels of 255. Labels on objects that match their ground would teach the network to guess."""
_OTHER_LEVEL = 500
"""Added to a sort, this gives the sort of its parts, or of the bodies under its heads."""


class Tag(NamedTuple):
    """What a pasted thing is. `scene.py` explains the fields."""

    sort: int
    kind: int = UNKNOWN
    counted: bool = True


class Canvas:
    def __init__(self, ground: Array) -> None:
        self.side_px = len(ground)
        self._ground = Image.fromarray(to_bytes(ground))
        self._picture = self._ground.copy()
        self._owners = Image.new("I", self._picture.size)  # 0 where no face shows
        self._bodies = Image.new("I", self._picture.size)  # of things that count by their heads
        self._face_areas_px: list[int] = []
        self._tags: list[Tag] = []
        self._parts: list[tuple[int, Array]] = []
        self._sorts = 0

    def new_sort(self) -> int:
        self._sorts += 1
        return self._sorts

    def paste(self, sprite: Sprite, x: float, y: float, tag: Tag) -> None:
        corner = round(x - sprite.picture.width / 2), round(y - sprite.picture.height / 2)
        self._face_areas_px.append(sprite.face_area_px)
        self._tags.append(tag)
        number = len(self._tags)
        self._picture.paste(sprite.picture, corner, sprite.picture)
        self._owners.paste(0, corner, sprite.body)
        self._owners.paste(number, corner, sprite.face)
        if sprite.headed:
            self._bodies.paste(number, corner, sprite.body)
        if sprite.parts is not None:
            self._parts.append((number, sprite.parts + np.array([x, y, 0, 0], np.float32)))

    def darken_objects(self, factor: float) -> None:
        """Put what has been pasted so far in the shade of what is to come."""
        owned = Image.fromarray(np.asarray(self._owners) > 0)
        self._picture.paste(self._picture.point(lambda value: value * factor), mask=owned)

    def hides(self, points: Array) -> NDArray[np.bool_]:
        """For each x, y, whether something has been pasted there."""
        x, y = points.astype(int).clip(0, self.side_px - 1).T
        return np.asarray(np.asarray(self._owners)[y, x] + np.asarray(self._bodies)[y, x] > 0)

    def scene(self) -> Scene:
        """Each thing that shows enough, with its point at the centre of what shows."""
        owners, bodies = np.asarray(self._owners), np.asarray(self._bodies)
        change = np.asarray(ImageChops.difference(self._picture, self._ground))
        owned, bins = owners > 0, len(self._face_areas_px) + 1
        area, contrast = (
            np.bincount(owners[owned], weights, bins)[1:]
            for weights in (None, change[owned].max(1))
        )
        seen = area >= np.maximum(_LEAST_VISIBLE * np.array(self._face_areas_px), 2)
        numbers = 1 + np.flatnonzero(seen & (contrast >= _LEAST_CONTRAST * area))
        things = things_of_owners(owners, numbers)
        tags = np.array(self._tags, int).reshape(-1, 3)[numbers - 1]
        things["sort"], things["kind"], things["counted"] = tags.T
        headed = numbers[np.bincount(bodies.ravel(), minlength=bins)[numbers] > 0]
        others = [self._at_other_level(things_of_owners(bodies, headed), headed)]
        if self._parts:
            others.append(self._shown_parts(owners))
        return Scene(np.asarray(self._picture), np.concatenate([things, *others]))

    def _shown_parts(self, owners: NDArray[np.integer]) -> Things:
        parts = np.concatenate([parts for _, parts in self._parts])
        numbers = np.concatenate([np.full(len(parts), number) for number, parts in self._parts])
        x, y = (parts[:, :2] + 1).clip(0, self.side_px + 1).astype(int).T
        shown = np.pad(owners, 1)[y, x] == numbers
        return self._at_other_level(things_at(parts[shown, :2], parts[shown, 2:]), numbers[shown])

    def _at_other_level(self, things: Things, numbers: NDArray[np.integer]) -> Things:
        things["sort"] = [self._tags[number - 1].sort + _OTHER_LEVEL for number in numbers]
        things["counted"], things["other_level"] = False, True
        return things
