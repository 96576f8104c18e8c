"""Changes of geometry and of camera that leave a scene's labels true."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from gcasun.synthesis.chance import Chance
from gcasun.synthesis.patterns import patterned
from gcasun.synthesis.scene import Scene, to_bytes
from gcasun.synthesis.surfaces import blend, recoloured

_SEAM_PX = 4


def random_crop(chance: Chance, scene: Scene, scale: float, width: int, height: int) -> Scene:
    """A part of the scene: scaled, perhaps squeezed as serving squeezes, turned and mirrored."""
    rows, columns = scene.pixels.shape[:2]
    squeeze = math.sqrt(chance.log_uniform(1 / 1.6, 1.6)) if chance.hit(0.45) else 1
    angle = (chance.gauss(0, 0.14) if chance.hit(0.3) else 0) + math.pi / 2 * (
        chance.randrange(4) if chance.hit(0.15) else 0
    )
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    linear = np.diag([squeeze * chance.choice([-1, 1]), 1 / squeeze]) @ turn * scale
    # The frame's extent in the scene. The scene is enlarged a little if that fills the frame.
    reach = np.abs(np.linalg.inv(linear)) @ (width, height)
    growth = float(np.clip((reach / (columns, rows)).max(), 1, 1.35))
    slack = np.abs((columns, rows) - reach / growth) / 2
    centre = np.array([columns, rows]) / 2 + chance.arrays.uniform(-1, 1, 2) * slack
    transform = np.eye(3)
    transform[:2, :2] = linear * growth
    transform[:2, 2] = np.array([width, height]) / 2 - transform[:2, :2] @ centre
    if scale * growth < 0.8:  # warping alone would alias
        smoothed = cv2.GaussianBlur(scene.pixels, (0, 0), 0.35 / (scale * growth))
        scene = replace(scene, pixels=np.asarray(smoothed))
    return scene.warped(transform, width, height)


def mosaic(chance: Chance, crop: Callable[[int, int], Scene], side_px: int) -> Scene:
    """CounTR's mosaic: four crops, each given a width and a height, with blended seams."""
    cuts = [(0, round(side_px * chance.uniform(0.35, 0.65)), side_px) for _ in range(2)]
    pixels = np.zeros((side_px + 2 * _SEAM_PX, side_px + 2 * _SEAM_PX, 3), np.float32)
    weights = np.zeros((*pixels.shape[:2], 1), np.float32)
    points, sizes_px = [], []
    for row, column in np.ndindex(2, 2):
        (left, right), (top, bottom) = cuts[0][column : column + 2], cuts[1][row : row + 2]
        tile = crop(right - left + 2 * _SEAM_PX, bottom - top + 2 * _SEAM_PX)
        down, across = (
            np.minimum(np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.5, 2 * _SEAM_PX)
            for n in tile.pixels.shape[:2]
        )
        weight = np.outer(down, across)[..., None]
        area = np.s_[top : top + len(down), left : left + len(across)]
        pixels[area] += tile.pixels * weight
        weights[area] += weight
        placed = tile.points + np.array([left, top], np.float32) - _SEAM_PX
        own = ((placed >= (left, top)) & (placed < (right, bottom))).all(1)
        points.append(placed[own])
        sizes_px.append(tile.sizes_px[own])
    blended = (pixels / weights / 255)[_SEAM_PX:-_SEAM_PX, _SEAM_PX:-_SEAM_PX]
    return Scene(to_bytes(blended), np.concatenate(points), np.concatenate(sizes_px))


def on_new_ground(chance: Chance, scene: Scene) -> Scene:
    """The objects on cloth or mesh. A few photos show few grounds, and others would be counted."""
    free = np.ones(scene.pixels.shape[:2], np.float32)
    for point, size_px in zip(scene.points.astype(int), scene.sizes_px, strict=True):
        cv2.circle(free, point.tolist(), round(0.7 * size_px), (0,), -1)
    size_px = float(np.median(scene.sizes_px)) if len(scene.points) else 20
    picture = scene.pixels.astype(np.float32) / np.float32(255)
    ground = patterned(chance, picture, chance.uniform(2.5, float(np.clip(size_px / 2, 3, 10))))
    weight = np.asarray(cv2.blur(free, (3, 3)), np.float32)
    return replace(scene, pixels=to_bytes(blend(picture, ground, weight)))


def through_camera(chance: Chance, scene: Scene, *, any_hue: bool) -> Scene:
    """New colour, light, focus, resolution, noise and compression."""
    side_px = len(scene.pixels)
    picture = scene.pixels.astype(np.float32) / np.float32(255)
    hue = chance.uniform(0, math.tau) if any_hue and chance.hit(0.15) else chance.gauss(0, 0.08)
    picture = recoloured(
        picture, hue, 0 if any_hue and chance.hit(0.07) else chance.uniform(0.6, 1.3)
    )
    light = chance.log_uniform(0.75, 1.3) + chance.maybe(0.6, 0, 0.2) * chance.field(
        side_px, side_px, chance.randint(2, 5)
    )
    haze = np.float32(chance.maybe(0.4, -0.12, 0.3))
    picture = picture * (np.maximum(light, 0.3) * (1 - haze))[..., None] + haze * chance.random()

    # Small objects must stay visible, so they get less blur.
    size_px = float(np.median(scene.sizes_px)) if len(scene.sizes_px) else side_px
    coarseness = 1 + chance.maybe(0.5, 0, min(1.3, size_px / 12))
    small = (round(side_px / coarseness),) * 2
    picture = np.asarray(cv2.resize(picture, small, interpolation=cv2.INTER_AREA))
    if chance.hit(0.35):
        blurred = cv2.GaussianBlur(
            picture, (0, 0), chance.uniform(0.5, min(1.6, 0.5 + size_px / 20))
        )
        sharpness = chance.uniform(1.3, 2.2) if chance.hit(0.4) else 0
        picture = blurred + (picture - blurred) * np.float32(sharpness)
    if noise := chance.maybe(0.5, 0, 0.035):
        picture += noise * chance.arrays.standard_normal(
            (*small, chance.choice([1, 3])), np.float32
        )
    pixels = to_bytes(picture)
    if chance.hit(0.7):
        jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, chance.randint(45, 95)])[1]
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    restored = cv2.resize(pixels, (side_px, side_px), interpolation=cv2.INTER_CUBIC)
    return replace(scene, pixels=np.asarray(restored))
