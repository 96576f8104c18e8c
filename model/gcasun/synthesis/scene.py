"""A picture with its objects: what synthesis and augmentation pass around."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gcasun.synthesis.chance import Array

UNKNOWN = -1
"""The kind of an object whose colour, size and print have not been compared with the others'."""

_THING = np.dtype(
    [
        ("point", "f4", 2),  # x, y; a pixel's centre is at half-integers
        ("centre", "f4", 2),  # of its box
        ("sides", "f4", 2),  # of its box; a guess unless `boxed`
        ("boxed", "?"),
        ("mass", "f4"),  # 1, or less where a crop has cut it
        ("sort", "i4"),  # shared by all that an example of it should count
        ("kind", "i4"),  # within its sort
        ("counted", "?"),  # when there is no example
        ("other_level", "?"),  # a part or whole of a counted thing, which only a box can ask for
    ]
)
Things = NDArray[np.void]
"""A record for each object, whether it counts or only distracts."""
_CUT_SHARES = (0.15, 0.45)  # as this much of its box stays in the frame, a thing comes to count


def things_at(centres: NDArray[Any], sides: NDArray[Any], **fields: Any) -> Things:
    """By default they are boxed and counted, of sort 0 and of unknown kind."""
    things = np.zeros(len(centres), _THING)
    defaults = {"point": centres, "boxed": True, "mass": 1, "kind": UNKNOWN, "counted": True}
    for name, value in ({"centre": centres, "sides": sides} | defaults | fields).items():
        things[name] = value
    return things


def things_of_owners(owners: NDArray[np.integer], numbers: NDArray[np.integer]) -> Things:
    """From the number of the object at each pixel: the point and box of what shows of each."""
    y, x = np.nonzero(owners)
    owner = owners[y, x]
    area, *sums = (np.bincount(owner, weights)[numbers] for weights in (None, x, y))
    spans = ndimage.find_objects(owners)
    edges = np.array(
        [[(axis.start, axis.stop) for axis in spans[number - 1][::-1]] for number in numbers]
    ).reshape(-1, 2, 2)
    return things_at(
        edges.mean(2), np.ptp(edges, axis=2), point=np.stack(sums, 1) / area[:, None] + 0.5
    )


def sizes_px(things: Things) -> Array:
    """The square root of each box's area."""
    return np.asarray(np.sqrt(things["sides"].prod(1)), np.float32)


def shifted(things: Things, offset: NDArray[Any] | tuple[float, float]) -> Things:
    moved = things.copy()
    for name in ("point", "centre"):
        moved[name] += np.asarray(offset, np.float32)
    return moved


@dataclass(frozen=True)
class Scene:
    pixels: NDArray[np.uint8]
    """RGB, (height, width, 3)."""
    things: Things
    settled: bool = True
    """Whether it is clear what counts when there is no example."""
    askable: bool = True
    """Whether it is clear which things are of one sort."""
    scale: float = 1.0
    """How far it has been enlarged since it was drawn or loaded."""

    @property
    def counted(self) -> Things:
        return np.asarray(self.things[self.things["counted"]])

    @property
    def typical_px(self) -> float:
        """The size of the counted objects; a middling one if there are none."""
        return float(np.median(sizes_px(self.counted))) if len(self.counted) else 32.0

    def warped(self, affine: NDArray[np.floating], width: int, height: int) -> Scene:
        """The scene under a 2x3 transform. Boxes are cut to the frame, as at a photo's edge."""
        linear, shift = affine[:, :2], affine[:, 2]
        between_centres = np.column_stack([linear, shift + linear.sum(1) / 2 - 0.5])
        pixels = cv2.warpAffine(
            self.pixels,
            between_centres,
            (width, height),
            borderValue=cv2.mean(self.pixels[::8, ::8]),
        )
        things, frame = self.things.copy(), np.array([width, height])
        points, centres = (things[name] @ linear.T + shift for name in ("point", "centre"))
        sides = np.sqrt(things["sides"] ** 2 @ linear.T**2)  # of the ellipse in the box
        low, high = ((centres + sign * sides / 2).clip(0, frame) for sign in (-1, 1))
        shown = np.interp((high - low).prod(1) / sides.prod(1), _CUT_SHARES, (0, 1))
        inside, boxed = ((points >= 0) & (points < frame)).all(1), things["boxed"]
        things["mass"] *= np.where(boxed, shown, inside)
        things["centre"] = np.where(boxed[:, None], (low + high) / 2, centres)
        things["sides"] = np.where(boxed[:, None], high - low, sides)
        things["point"] = (points + things["centre"] - centres).clip(low, high)
        scale = self.scale * float(np.sqrt(abs(np.linalg.det(linear))))
        return replace(
            self, pixels=np.asarray(pixels), things=things[things["mass"] > 0], scale=scale
        )

    def resized(self, width: int, height: int) -> Scene:
        """Smaller, without aliasing."""
        factors = np.array([width, height]) / self.pixels.shape[1::-1]
        things = self.things.copy()
        for name in ("point", "centre", "sides"):
            things[name] *= factors.astype(np.float32)
        pixels = np.asarray(
            cv2.resize(self.pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8
        )
        scale = self.scale * float(np.sqrt(factors.prod()))
        return replace(self, pixels=pixels, things=things, scale=scale)


def project(points: Array, homography: NDArray[np.floating]) -> tuple[Array, Array]:
    """Where points go under a 3x3 transform, and by how much lengths grow there."""
    moved = points @ homography[:, :2].T + homography[:, 2]
    scales = np.sqrt(np.abs(np.linalg.det(homography) / moved[:, 2] ** 3))
    return (moved[:, :2] / moved[:, 2:]).astype(np.float32), scales.astype(np.float32)


def to_bytes(picture: NDArray[np.floating]) -> NDArray[np.uint8]:
    """From 0..1, clipped, to 0..255."""
    return np.asarray(np.clip(picture, 0, 1) * 255 + 0.5, np.uint8)
