"""Silhouettes. An outline is (n, 2) points, x and y in -1..1."""

import math

import cv2
import numpy as np

from gcasun.synthesis.chance import Array, Chance

_ANGLES = np.linspace(0, math.tau, 48, endpoint=False, dtype=np.float32)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1)


def superellipse(exponent: float) -> Array:
    """An ellipse at 2, and ever closer to a rectangle above."""
    return np.asarray(np.sign(_CIRCLE) * np.abs(_CIRCLE) ** (2 / exponent), np.float32)


def roughened(chance: Chance, outline: Array, amount: float) -> Array:
    """The outline with its radius bent by a few random waves."""
    angles = np.arctan2(outline[:, 1], outline[:, 0])
    waves = sum(
        chance.gauss(0, amount / order) * np.cos(order * angles + chance.uniform(0, math.tau))
        for order in range(2, 7)
    )
    return _fitted(outline * np.exp(waves)[:, None])


def polygon(chance: Chance) -> Array:
    corners = chance.choice([3, 4, 4, 5, 6, 6, 8])
    return _fitted(np.roll(_CIRCLE, 24 // corners, 0)[:: 48 // corners][:corners])


def lobed(chance: Chance) -> Array:
    """A star, flower, gear or pair of wings."""
    radius = 1 + chance.uniform(0.08, 0.6) * np.cos(chance.choice([2, 3, 4, 5, 6, 12]) * _ANGLES)
    return _fitted(_CIRCLE * radius[:, None])


def turned(chance: Chance) -> Array:
    """A profile from a lathe, narrow end up: a bottle, pawn, pen or screw."""
    shoulder, slope = chance.uniform(-0.6, 0.15), chance.uniform(0.02, 0.35)
    neck, waist = chance.uniform(0.25, 0.95), chance.uniform(0.8, 1)
    heights = np.array([-1, -0.97, shoulder - slope, shoulder, shoulder + slope, 0.93, 1])
    radii = np.array([0.7 * neck, neck, neck, neck * chance.uniform(0.7, 1), waist, 1, 0.8])
    right = np.stack([radii, heights], 1)
    return _fitted(np.concatenate([right, right[::-1] * (-1, 1)]))


def filled(outline: Array, width: int, height: int) -> Array:
    """An antialiased mask of the outline, stretched to fill (height, width)."""
    mask = np.zeros((height, width), np.uint8)
    corners = (outline * 0.5 + 0.5) * (width - 2, height - 2) + 0.5
    cv2.fillPoly(mask, [(corners * 16).astype(np.int32)], (255,), cv2.LINE_AA, shift=4)
    return mask.astype(np.float32) / np.float32(255)


def _fitted(outline: Array) -> Array:
    low, high = outline.min(0), outline.max(0)
    return np.asarray((outline - low) / (high - low) * 2 - 1, np.float32)
