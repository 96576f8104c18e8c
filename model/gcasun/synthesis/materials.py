"""The cut-outs and backgrounds that scenes are made from."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gcasun.errors import DataError
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.scene import Scene, sizes_px

Picture = NDArray[np.uint8]
_HELD_OUT_ONE_IN = 10
_SPECIMEN_PX = 24
_GROUNDS_PER_SET = 20
_SUFFIXES = {".webp", ".png", ".jpg"}


@dataclass(frozen=True)
class Materials:
    cutouts: list[list[list[Picture]]]
    """RGBA, by collection, then by kind, then by pose."""
    families: list[tuple[str, list[Picture]]]
    """Three or more cut-outs whose names agree up to the first underscore, with that start."""
    textures: list[Picture]
    """RGB surfaces that hold nothing to count."""
    photos: list[Picture]
    """RGB scenes, which may hold any one-off thing."""
    specimens: Sequence[Sequence[Scene]] = ()
    """Labelled photos by kind, whose objects are large enough to lend their looks."""

    def with_photos(self, sets: Collection[Sequence[Scene]]) -> Materials:
        """Labelled photos lend the looks of their objects, and the clutter that lies between."""
        large = [
            [one for one in some if (sizes_px(one.things) >= _SPECIMEN_PX).any()] for some in sets
        ]
        chance = Chance(0)
        bare = [
            part
            for some in sets
            for one in some[:_GROUNDS_PER_SET]
            if (part := _bare_part(chance, one)) is not None
        ]
        return replace(self, specimens=[some for some in large if some], photos=self.photos + bare)

    @staticmethod
    def found_in(folder: Path) -> bool:
        return (folder / "cutouts").is_dir() and (folder / "backgrounds").is_dir()

    @classmethod
    def load(cls, folder: Path, *, held_out: bool = False) -> Materials:
        """Read `cutouts/COLLECTION/[KIND/]*` and `backgrounds/{textures,scenes}*/*`.

        A tenth of the kinds and backgrounds, chosen by name, is kept out of training for
        measuring: `held_out` reads that tenth and not the rest.
        """

        def read(path: Path, mode: str) -> list[Picture]:
            if (zlib.crc32(path.name.encode()) % _HELD_OUT_ONE_IN == 0) != held_out:
                return []
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            return [np.asarray(Image.open(f).convert(mode)) for f in files if f.suffix in _SUFFIXES]

        def backgrounds(pattern: str) -> list[Picture]:
            return [one for path in sorted(folder.glob(pattern)) for one in read(path, "RGB")]

        collections = defaultdict(list)
        by_name: dict[tuple[Path, str], list[Picture]] = defaultdict(list)
        for path in sorted(folder.glob("cutouts/*/*")):
            if poses := read(path, "RGBA"):
                collections[path.parent].append(poses)
                if path.is_file():
                    by_name[path.parent, path.stem.partition("_")[0]] += poses
        families = [(name, members) for (_, name), members in by_name.items() if len(members) >= 3]
        textures = backgrounds("backgrounds/textures*/*")
        photos = backgrounds("backgrounds/scenes*/*")
        if not (collections and textures and photos):
            raise DataError(
                f"{folder} needs pictures in each of cutouts/*/, backgrounds/textures*/ "
                "and backgrounds/scenes*/."
            )
        return cls(list(collections.values()), families, textures, photos)

    def collection(self, chance: Chance) -> list[list[Picture]]:
        """A random collection. Large ones come up more often, but far less than in proportion."""
        return chance.choices(self.cutouts, [len(kinds) ** 0.3 for kinds in self.cutouts])[0]


def _bare_part(chance: Chance, scene: Scene) -> Picture | None:
    """A square of the photo with no labelled object in it, if a few tries find a large one."""
    size, things = np.array(scene.pixels.shape[1::-1]), scene.things
    for share in np.linspace(0.8, 0.45, 30):
        side_px = round(share * size.min())
        corner = chance.arrays.integers(0, size - side_px + 1)
        apart = np.abs(things["centre"] - corner - side_px / 2) > (things["sides"] + side_px) / 2
        if apart.any(1).all():
            return scene.pixels[corner[1] :, corner[0] :][:side_px, :side_px].copy()
    return None


def resized(picture: Picture, width: int, height: int) -> Array:
    """Resize without aliasing, to float32 in 0..1."""
    method = cv2.INTER_AREA if width < picture.shape[1] else cv2.INTER_LINEAR
    result = np.asarray(cv2.resize(picture, (width, height), interpolation=method), np.float32)
    return result / np.float32(255)


def patch(
    chance: Chance, pictures: Sequence[Picture], width: int, height: int, least: float = 0.15
) -> Array:
    """A random part, at least `least` of each side, of one of the pictures."""
    picture = np.rot90(chance.choice(pictures), chance.randrange(4) if chance.hit(0.4) else 0)
    share = chance.log_uniform(least, 1)
    rows, columns = (max(1, round(side * share)) for side in picture.shape[:2])
    top = chance.randint(0, picture.shape[0] - rows)
    left = chance.randint(0, picture.shape[1] - columns)
    return resized(picture[top : top + rows, left : left + columns], width, height)
