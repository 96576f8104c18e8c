"""A picture with its objects: what synthesis and augmentation pass around."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gcasun.synthesis.chance import Array


@dataclass(frozen=True)
class Scene:
    pixels: NDArray[np.uint8]
    """RGB, (height, width, 3)."""
    points: Array
    """(n, 2) as x, y. A pixel's centre is at half-integers."""
    sizes_px: Array
    """(n,): the square root of the area that each object spreads over."""

    @classmethod
    def of_owners(
        cls, pixels: NDArray[np.uint8], owners: NDArray[np.integer], counted: NDArray[np.integer]
    ) -> "Scene":
        """From the number of the object at each pixel, and the numbers that count."""
        y, x = np.nonzero(owners)
        numbers = owners[y, x]
        area, *sums = (
            np.bincount(numbers, weights)[counted] for weights in (None, x, y, x * x, y * y, x * y)
        )
        mx, my, xx, yy, xy = (total / area for total in sums)
        # The area of the ellipse with the same second moments: limbs spread wider than they cover.
        spread = 4 * np.pi * np.sqrt(np.abs((xx - mx**2) * (yy - my**2) - (xy - mx * my) ** 2))
        points, sizes_px = np.stack([mx, my], 1) + 0.5, np.sqrt(np.maximum(area, spread))
        return cls(pixels, points.astype(np.float32), sizes_px.astype(np.float32))

    def warped(self, homography: NDArray[np.floating], width: int, height: int) -> "Scene":
        """The scene under a 3x3 transform, less the objects whose points leave the frame."""
        to_centres = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
        pixels = cv2.warpPerspective(
            self.pixels,
            np.linalg.inv(to_centres) @ homography @ to_centres,
            (width, height),
            borderValue=cv2.mean(self.pixels[::8, ::8]),
        )
        points, scales = project(self.points, homography)
        inside = ((points >= 0) & (points < (width, height))).all(1)
        return Scene(np.asarray(pixels), points[inside], (self.sizes_px * scales)[inside])


def project(points: Array, homography: NDArray[np.floating]) -> tuple[Array, Array]:
    """Where points go under a 3x3 transform, and by how much lengths grow there."""
    moved = points @ homography[:, :2].T + homography[:, 2]
    scales = np.sqrt(np.abs(np.linalg.det(homography) / moved[:, 2] ** 3))
    return (moved[:, :2] / moved[:, 2:]).astype(np.float32), scales.astype(np.float32)


def to_bytes(picture: NDArray[np.floating]) -> NDArray[np.uint8]:
    """From 0..1, clipped, to 0..255."""
    return np.asarray(np.clip(picture, 0, 1) * 255 + 0.5, np.uint8)
