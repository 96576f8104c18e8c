"""Pastes sprites, and works out afterwards which of them can still be seen."""

import numpy as np
from PIL import Image, ImageChops

from gcasun.synthesis.chance import Array
from gcasun.synthesis.scene import Scene, to_bytes
from gcasun.synthesis.sprites import Sprite

_LEAST_VISIBLE = 0.15
"""An object counts if this share of its face shows."""
_LEAST_CONTRAST = 7
"""In levels of 255. Labels on objects that match their ground would teach the network to guess."""


class Canvas:
    def __init__(self, ground: Array) -> None:
        self.side_px = len(ground)
        self._ground = Image.fromarray(to_bytes(ground))
        self._picture = self._ground.copy()
        self._owners = Image.new("I", self._picture.size)  # 0 where no counted face shows
        self._face_areas_px: list[int] = []

    def paste(self, sprite: Sprite, x: float, y: float, *, counted: bool) -> None:
        corner = round(x - sprite.picture.width / 2), round(y - sprite.picture.height / 2)
        self._picture.paste(sprite.picture, corner, sprite.picture)
        self._owners.paste(0, corner, sprite.body)
        if counted:
            self._face_areas_px.append(sprite.face_area_px)
            self._owners.paste(len(self._face_areas_px), corner, sprite.face)

    def darken_objects(self, factor: float) -> None:
        """Put what has been pasted so far in the shade of what is to come."""
        owned = Image.fromarray(np.asarray(self._owners) > 0)
        self._picture.paste(self._picture.point(lambda value: value * factor), mask=owned)

    def scene(self) -> Scene:
        """Each object that shows enough, with its point at the centre of what shows."""
        owners = np.asarray(self._owners)
        change = np.asarray(ImageChops.difference(self._picture, self._ground))
        owned, bins = owners > 0, len(self._face_areas_px) + 1
        area, contrast = (
            np.bincount(owners[owned], weights, bins)[1:]
            for weights in (None, change[owned].max(1))
        )
        seen = area >= np.maximum(_LEAST_VISIBLE * np.array(self._face_areas_px), 2)
        seen &= contrast >= _LEAST_CONTRAST * area
        return Scene.of_owners(np.asarray(self._picture), owners, 1 + np.flatnonzero(seen))
