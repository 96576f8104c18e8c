"""The checks of the model card that `gcasun evaluate` does not make.

python -m benchmarks.robustness DATA [--weights W] [--only NAME]

DATA is the folder that the model card describes.
"""

import argparse
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.scenes import empty_picture, montage, scattered
from gcasun import Counter
from gcasun.labels.readers import read_labels
from gcasun.synthesis.chance import Chance
from gcasun.synthesis.materials import Materials


class Checks:
    def __init__(self, counter: Counter, data: Path) -> None:
        self._counter = counter
        self._materials = Materials.load(data / "synthesis", held_out=True)
        self._photos = read_labels(data / "val").images

    def empty(self) -> Iterator[str]:
        chance = Chance(0)
        for kind in ("flat", "gradient", "noise", "texture"):
            estimates = [self._of(empty_picture(chance, self._materials, kind)) for _ in range(25)]
            yield f"{kind}: {sum(e < 1 for e in estimates)} of 25 under 1"

    def few(self) -> Iterator[str]:
        chance, exact = Chance(0), 0
        for count in list(range(1, 7)) * 20:
            picture = scattered(chance, self._materials, (640, 480), count, chance.randint(40, 145))
            exact += self._counter.count(picture).count == count
        yield f"1 to 6 objects: {exact} of 120 exact"

    def stable(self) -> Iterator[str]:
        pictures = [Image.open(one.path).convert("RGB") for one in self._photos[::4]]
        before = np.array([self._of(picture) for picture in pictures])
        for name, change in (("mirrored", ImageOps.mirror), ("JPEG 75", _as_jpeg)):
            moved = np.abs([self._of(change(picture)) for picture in pictures] / before - 1)
            yield f"{name}: median change {np.median(moved):.1%} over {len(pictures)} photos"

    def montages(self) -> Iterator[str]:
        firsts = {one.kind: one.path for one in reversed(self._photos)}
        for kind, path in sorted(firsts.items()):
            picture = Image.open(path).convert("RGB")
            nine = self._counter.count(montage(picture))
            ratio = nine.estimate / (9 * self._of(picture))
            yield f"3x3 of {kind}: {ratio:.2f} of 9 times the photo, at zoom {nine.zoom:.1f}"

    def large(self) -> Iterator[str]:
        for count, object_px in ((3000, 40), (200, 15), (50, 200)):
            results = [
                self._counter.count(
                    scattered(Chance(seed), self._materials, (4000, 3000), count, object_px)
                )
                for seed in range(5)
            ]
            counts = ", ".join(f"{one.count} (zoom {one.zoom:.1f})" for one in results)
            yield f"4000x3000, {count} objects of {object_px} px: {counts}"

    def _of(self, picture: Image.Image | bytes) -> float:
        return self._counter.count(picture).estimate


def _as_jpeg(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "jpeg", quality=75)
    return file.getvalue()


def main() -> None:
    names = ["empty", "few", "stable", "montages", "large"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights")
    parser.add_argument("--only", choices=names, action="append")
    arguments = parser.parse_args()
    checks = Checks(Counter.load(arguments.weights), arguments.data)
    for name in arguments.only or names:
        for line in getattr(checks, name)():
            print(line, flush=True)


if __name__ == "__main__":
    main()
