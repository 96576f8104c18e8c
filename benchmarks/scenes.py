"""Pictures with known counts, made from materials that were kept out of training."""

import numpy as np
from PIL import Image

from gcasun.synthesis.chance import Chance
from gcasun.synthesis.materials import Materials


def empty_picture(chance: Chance, materials: Materials, kind: str) -> Image.Image:
    """A flat colour, a gradient, noise or a texture."""
    if kind == "texture":
        return Image.fromarray(chance.choice(materials.textures))
    first, second = (chance.arrays.uniform(0, 255, 3) for _ in range(2))
    pixels = np.broadcast_to(first, (480, 640, 3))
    if kind == "gradient":
        along = np.tensordot(chance.direction(), np.indices((480, 640)), 1)
        pixels = first + (second - first) * ((along - along.min()) / np.ptp(along))[..., None]
    elif kind == "noise":
        shape = 480, 640, chance.choice([1, 3])
        pixels = pixels + chance.arrays.normal(0, chance.log_uniform(3, 80), shape)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def scattered(
    chance: Chance, materials: Materials, size: tuple[int, int], count: int, object_px: int
) -> Image.Image:
    """Turned copies of one kind, none touching, on a texture that they can be told from."""
    poses = [Image.fromarray(pose) for pose in chance.choice(materials.collection(chance))]
    shown = np.asarray(poses[0])
    colour = shown[shown[..., 3] > 128, :3].mean(0)
    grounds = [t for t in materials.textures if np.abs(t.mean((0, 1)) - colour).mean() > 45]
    picture = Image.fromarray(chance.choice(grounds)).resize(size, Image.Resampling.BICUBIC)
    pitch = round(object_px * 1.45)
    columns, rows = size[0] // pitch, size[1] // pitch
    for place in chance.sample(range(columns * rows), count):
        pose = chance.choice(poses).rotate(chance.uniform(0, 360), Image.Resampling.BICUBIC, True)
        pose = pose.crop(pose.getbbox())
        pose = pose.resize([max(1, side * object_px // max(pose.size)) for side in pose.size])
        left = place % columns * pitch + chance.randint(0, pitch - pose.width)
        top = place // columns * pitch + chance.randint(0, pitch - pose.height)
        picture.paste(pose, (left, top), pose)
    return picture


def montage(picture: Image.Image) -> Image.Image:
    return Image.fromarray(np.tile(np.asarray(picture), (3, 3, 1)))
