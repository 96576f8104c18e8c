"""The random draws that synthesis and augmentation share."""

import colorsys
import math
import random
from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]


class Chance(random.Random):
    """One seeded source for everything random in a training sample."""

    def __init__(self, seed: int | str) -> None:
        super().__init__(seed)
        self.arrays = np.random.default_rng(self.getrandbits(64))

    def hit(self, probability: float) -> bool:
        return self.random() < probability

    def maybe(self, probability: float, low: float, high: float) -> float:
        """A uniform draw with that probability, else 0."""
        return self.uniform(low, high) if self.hit(probability) else 0.0

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def weighted[T](self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def direction(self) -> Array:
        angle = self.uniform(0, math.tau)
        return np.array([math.cos(angle), math.sin(angle)], np.float32)

    def colour(self) -> Array:
        """RGB in 0..1: as often a neutral or earthy colour as a vivid one."""
        hue, saturation = self.random(), self.uniform(0.3, 1)
        if self.hit(0.25):
            saturation = self.uniform(0, 0.15)
        elif self.hit(0.35):
            hue, saturation = self.uniform(0.03, 0.15), self.uniform(0.15, 0.75)
        value = 0.08 + 0.92 * self.random() ** 0.55
        return np.array(colorsys.hsv_to_rgb(hue, saturation, value), np.float32)

    def field(self, height: int, width: int, cells: int) -> Array:
        """Smooth noise of about unit deviation, with `cells` bumps along a side."""
        coarse = self.arrays.standard_normal((cells, cells), np.float32)
        return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))
