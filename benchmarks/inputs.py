"""The files that speed and load are measured on. They are made from a seed, and need no data."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image
from skimage import data

from gcasun.checkpoints.authors import METADATA
from gcasun.checkpoints.format import save_checkpoint
from gcasun.network.builder import build_network

# Size, objects, their diameter in pixels, and the file format.
INPUTS = {
    "VGA JPEG": ((640, 480), 50, 44, "jpeg"),
    "12 MP JPEG": ((4000, 3000), 50, 280, "jpeg"),
    "12 MP HEIC": ((4000, 3000), 50, 280, "heif"),
    "12 MP PNG": ((4000, 3000), 50, 280, "png"),
    "panorama": ((12000, 2000), 200, 190, "jpeg"),
    "dense": ((4000, 3000), 2000, 50, "jpeg"),
}


def coins_on_cloth(
    size: tuple[int, int], count: int, diameter: int, grain: float = 5
) -> Image.Image:
    """`grain` is sensor noise, which makes a file as hard to decode as a phone's."""
    random = np.random.default_rng(0)
    coin = Image.fromarray(data.coins()[20:72, 130:182]).resize((diameter, diameter))
    coin.putalpha(Image.radial_gradient("L").resize(coin.size).point(lambda v: 255 * (v < 160)))
    picture = Image.new("RGB", size, (35, 70, 55))
    pitch = round(1.3 * diameter)
    columns, rows = size[0] // pitch, size[1] // pitch
    for place in random.choice(columns * rows, count, replace=False):
        left, top = (
            np.array(divmod(place, columns)[::-1]) * pitch + random.integers(0, pitch - diameter, 2)
        ).tolist()
        picture.paste(coin, (left, top), coin)
    if not grain:
        return picture
    noise = grain * random.standard_normal((size[1], size[0], 1), np.float32)
    return Image.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8))


def encode(picture: Image.Image, file_format: str) -> bytes:
    file = io.BytesIO()
    if file_format == "heif":
        pillow_heif.from_pillow(picture).save(
            file, quality=45, tile_size=512, enc_params={"preset": "ultrafast"}
        )
    else:
        picture.save(file, file_format, quality=90, compress_level=1)
    return file.getvalue()


@cache
def input_file(name: str) -> bytes:
    *scene, file_format = INPUTS[name]
    return encode(coins_on_cloth(*scene), file_format)


@contextmanager
def random_authors() -> Iterator[Path]:
    """A checkpoint of the authors' network. Its weights are random, which takes the same time."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "authors.safetensors")
        save_checkpoint(path, build_network(METADATA.network), METADATA, "float32")
        yield path
