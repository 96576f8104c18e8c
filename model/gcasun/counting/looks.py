"""A look: windows over a part of a photo at one zoom, and the maps that they make together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageStat

from gcasun.counting import areas
from gcasun.counting.areas import Polygon
from gcasun.counting.windows import Corner, Plan
from gcasun.engines.engine import Reading
from gcasun.errors import InferenceError
from gcasun.imaging.photo import Box, Photo
from gcasun.network.presets import WINDOW_PX


@dataclass(frozen=True)
class View:
    """The part of a photo that is counted."""

    photo: Photo
    box: Box
    within: Polygon | None = None
    make_room: Callable[[Plan], None] | None = None
    """Is told of each frame before it is decoded."""

    @property
    def size(self) -> tuple[int, int]:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]

    def shows(self, points: NDArray[np.float64]) -> bool:
        inside = ((points >= self.box[:2]) & (points <= self.box[2:])).all()
        return bool(inside and (not self.within or areas.inside(self.within, points).all()))

    def at(self, plan: Plan) -> Frame:
        """Outside `within` it has the mean colour of the inside, so nothing there has a say."""
        if self.make_room:
            self.make_room(plan)
        picture = self.photo.view((plan.width, plan.height), self.box)
        scale = np.divide(picture.size, self.size)
        if self.within:
            mask = Image.new("L", picture.size)
            corners = (np.array(self.within) - self.box[:2]) * scale
            ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), 255)
            colour = tuple(round(mean) for mean in ImageStat.Stat(picture, mask).mean)
            picture = Image.composite(picture, Image.new("RGB", picture.size, colour), mask)
        return Frame(plan, np.asarray(picture), np.array(self.box[:2], np.float64), scale)


@dataclass(frozen=True)
class Frame:
    """A view's pixels at the size of a plan."""

    plan: Plan
    pixels: NDArray[np.uint8]
    origin: NDArray[np.float64]
    scale: NDArray[np.float64]
    """Its pixels for each of the photo's, across and down."""

    def window(self, corner: Corner) -> NDArray[np.uint8]:
        x, y = corner
        return np.ascontiguousarray(self.pixels[y : y + WINDOW_PX, x : x + WINDOW_PX])

    def from_photo(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return (points - self.origin) * self.scale

    def to_photo(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return points / self.scale + self.origin


@dataclass(frozen=True)
class Look:
    frame: Frame
    readings: Mapping[Corner, Reading]
    """Of all of the plan's windows, or of some."""
    _maps: dict[str, NDArray[np.float32]] = field(default_factory=dict, init=False)

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        """One of the network's outputs over the whole frame: 0 where no window was read."""
        if name not in self._maps:
            parts = {corner: one.maps[name] for corner, one in self.readings.items()}
            self._maps[name] = self.frame.plan.stitch(parts)
            if not np.isfinite(self._maps[name]).all():
                raise InferenceError("The network gave NaN or infinity. Try the precision float32.")
        return self._maps[name]

    @property
    def total(self) -> float:
        return float(self["density"].sum())

    @cached_property
    def share(self) -> NDArray[np.float32]:
        """For each cell, the weight of the windows that were read, among all of the plan's."""
        ones = {corner: np.ones_like(one.maps["density"]) for corner, one in self.readings.items()}
        return self.frame.plan.stitch(ones)
