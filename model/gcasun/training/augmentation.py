"""Changes of ground, company and camera that leave a scene's labels true."""

import math
from dataclasses import replace

import cv2
import numpy as np

from gcasun.synthesis import clutter
from gcasun.synthesis.canvas import Canvas
from gcasun.synthesis.chance import Chance
from gcasun.synthesis.materials import Materials
from gcasun.synthesis.patterns import patterned
from gcasun.synthesis.scene import Scene, sizes_px, to_bytes
from gcasun.synthesis.sprites import Lighting
from gcasun.synthesis.surfaces import blend, recoloured


def with_strangers(chance: Chance, scene: Scene, materials: Materials) -> Scene:
    """A square photo with a few one-off things pasted on it, which count only if asked for."""
    picture = scene.pixels.astype(np.float32) / np.float32(255)
    canvas, light = Canvas(picture), Lighting.random(chance, picture, faint=False)
    clutter.add_one_offs(chance, materials, canvas, light, min(0.6 * scene.typical_px, 30))
    pasted, shown = canvas.scene(), scene.things[~canvas.hides(scene.things["point"])]
    return replace(scene, pixels=pasted.pixels, things=np.concatenate([shown, pasted.things]))


def on_new_ground(chance: Chance, scene: Scene) -> Scene:
    """The objects on cloth or mesh. A few photos show few grounds, and others would be counted."""
    free = np.ones(scene.pixels.shape[:2], np.float32)
    for point, size_px in zip(
        scene.things["point"].astype(int), sizes_px(scene.things), strict=True
    ):
        cv2.circle(free, point.tolist(), round(0.7 * size_px), (0,), -1)
    size_px = scene.typical_px
    picture = scene.pixels.astype(np.float32) / np.float32(255)
    ground = patterned(chance, picture, chance.uniform(2.5, float(np.clip(size_px / 2, 3, 10))))
    weight = np.asarray(cv2.blur(free, (3, 3)), np.float32)
    return replace(scene, pixels=to_bytes(blend(picture, ground, weight)))


def colour_cast(chance: Chance, *, any_hue: bool) -> tuple[float, float]:
    """A turn of hue and a factor of saturation, which all views of one scene must share."""
    hue = chance.uniform(0, math.tau) if any_hue and chance.hit(0.15) else chance.gauss(0, 0.08)
    return hue, 0 if any_hue and chance.hit(0.07) else chance.uniform(0.6, 1.3)


def through_camera(chance: Chance, scene: Scene, cast: tuple[float, float]) -> Scene:
    """New colour, light, focus, resolution, noise and compression."""
    side_px = len(scene.pixels)
    picture = recoloured(scene.pixels.astype(np.float32) / np.float32(255), *cast)
    light = chance.log_uniform(0.75, 1.3) + chance.maybe(0.6, 0, 0.2) * chance.field(
        side_px, side_px, chance.randint(2, 5)
    )
    haze = np.float32(chance.maybe(0.4, -0.12, 0.3))
    picture = picture * (np.maximum(light, 0.3) * (1 - haze))[..., None] + haze * chance.random()

    # Small objects must stay visible, so they get less blur.
    size_px = scene.typical_px
    coarseness = 1 + chance.maybe(0.5, 0, min(1.3, size_px / 12))
    small = (round(side_px / coarseness),) * 2
    picture = np.asarray(cv2.resize(picture, small, interpolation=cv2.INTER_AREA), np.float32)
    if chance.hit(0.35):
        blurred = cv2.GaussianBlur(
            picture, (0, 0), chance.uniform(0.5, min(1.6, 0.5 + size_px / 20))
        )
        sharpness = chance.uniform(1.3, 2.2) if chance.hit(0.4) else 0
        picture = np.asarray(blurred + (picture - blurred) * np.float32(sharpness), np.float32)
    if noise := chance.maybe(0.5, 0, 0.035):
        picture += noise * chance.arrays.standard_normal(
            (*small, chance.choice([1, 3])), np.float32
        )
    pixels = to_bytes(picture)
    if chance.hit(0.7):
        quality = chance.randint(20 if size_px > 20 else 45, 95)
        jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    restored = cv2.resize(pixels, (side_px, side_px), interpolation=cv2.INTER_CUBIC)
    return replace(scene, pixels=np.asarray(restored))
