"""The checks of the model card that `gcasun evaluate` does not make.

python -m benchmarks.robustness DATA [--weights W] [--only NAME]

DATA is the folder that the model card describes.
"""

import argparse
import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from scipy.stats import mannwhitneyu

from benchmarks.scenes import empty_picture, montage, scattered
from gcasun import Counter
from gcasun.checkpoints.format import load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.counting.gate_masks import gate_masks
from gcasun.counting.looks import View
from gcasun.counting.windows import Plan
from gcasun.evaluation.predictions import predict
from gcasun.evaluation.scores import summarise
from gcasun.imaging.photo import Photo
from gcasun.labels.readers import read_labels
from gcasun.network.presets import CELL_PX
from gcasun.synthesis.chance import Chance
from gcasun.synthesis.materials import Materials


class Checks:
    def __init__(self, weights: str | None, data: Path) -> None:
        self._counter = Counter.load(weights)
        self._checkpoint = load_checkpoint(locate_weights(weights))
        self._materials = Materials.load(data / "synthesis", held_out=True)
        self._data = data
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
        changes = {
            "mirrored": ImageOps.mirror,
            "JPEG 75": partial(_as_jpeg, quality=75),
            "JPEG 97": partial(_as_jpeg, quality=97),
            "a white border": _bordered,
        }
        for name, change in changes.items():
            after = np.array([self._of(change(picture)) for picture in pictures])
            moved = np.abs(after - before) / np.maximum(before, 1)
            yield (
                f"{name}: median change {np.median(moved):.1%}, under 2 % on "
                f"{(moved < 0.02).sum()} of {len(pictures)} photos"
            )

    def gates(self) -> Iterator[str]:
        """A cell is an object's if its middle is in the ellipse that fills the object's box."""
        aurocs = []
        for one in [one for one in self._photos if one.boxes is not None][::4]:
            photo = Photo(one.path)
            plan = Plan.of(photo.width, photo.height, 1, self._checkpoint.metadata.preprocessing)
            frame = View(photo, (0, 0, photo.width, photo.height)).at(plan)
            masks = gate_masks(self._checkpoint, frame)
            bodies = Image.new("1", masks[0].shape[::-1])
            for box in one.boxes * np.tile(frame.scale, 2) / CELL_PX:
                ImageDraw.Draw(bodies).ellipse([*box[:2], *np.maximum(box[2:] - 1, box[:2])], 1)
            on = np.asarray(bodies)
            pairs = on.sum() * (~on).sum()
            aurocs.append([mannwhitneyu(mask[on], mask[~on]).statistic / pairs for mask in masks])
        by_level = ", ".join(f"{mean:.2f}" for mean in np.mean(aurocs, 0))
        yield f"GCAM's masks as detectors: mean AUROC {by_level} by level, on {len(aurocs)} photos"

    def prior(self) -> Iterator[str]:
        """What the prior is worth: `gcasun evaluate`, with an engine that never computes it."""
        engine = self._counter.engine
        without = replace(
            self._counter.pipeline,
            engine=lambda tasks: engine([replace(task, prior=False) for task in tasks]),
        )
        for name in ("val", "test", "fsc147-val"):
            scores = summarise(predict(without, read_labels(self._data / name).images), "")
            yield (
                f"{name} without the prior: MAE {scores.mae:.1f}, mean of the sets' medians "
                f"{scores.mean_of_kind_medians:.1%}, badly wrong {scores.badly_wrong:.1%}"
            )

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


def _bordered(picture: Image.Image) -> Image.Image:
    """Twice as wide and as high."""
    return ImageOps.expand(picture, (picture.width // 2, picture.height // 2), "white")


def _as_jpeg(picture: Image.Image, quality: int) -> bytes:
    file = io.BytesIO()
    picture.save(file, "jpeg", quality=quality)
    return file.getvalue()


def main() -> None:
    names = ["empty", "few", "stable", "gates", "prior", "montages", "large"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights")
    parser.add_argument("--only", choices=names, action="append")
    arguments = parser.parse_args()
    checks = Checks(arguments.weights, arguments.data)
    for name in arguments.only or names:
        for line in getattr(checks, name)():
            print(line, flush=True)


if __name__ == "__main__":
    main()
