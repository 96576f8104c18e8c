"""What a run learns from: labelled photos, held in memory, and materials for drawn scenes."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gcasun.counting.points import spacings_px
from gcasun.errors import DataError, ImageError
from gcasun.imaging.photo import Photo
from gcasun.labels.labelled import Labelled
from gcasun.labels.readers import read_labels
from gcasun.network.presets import WINDOW_PX
from gcasun.synthesis.materials import Materials
from gcasun.synthesis.scene import UNKNOWN, Scene, sizes_px, things_at
from gcasun.training.recipe import Sets

_SMALLEST_OBJECT_PX = 20  # about where automatic zoom stops
_FIRST_SORT = 1000  # drawn things have the numbers below


@dataclass(frozen=True)
class PhotoSet:
    name: str
    scenes: list[Scene]
    consistent: bool
    """Whether an example in one of its photos holds for the others too."""
    weight: float


@dataclass(frozen=True)
class TrainingData:
    sets: list[PhotoSet]
    materials: Materials | None = None

    @classmethod
    def load(
        cls, sources: Sequence[Path], labels: Collection[str] = (), notes: Sets = Sets()
    ) -> TrainingData:
        """Each source holds labelled photos, or materials, or folders of both."""
        folders = [one for source in sources for one in (source, source / "synthesis")]
        materials = [folder for folder in folders if Materials.found_in(folder)]
        if len(materials) > 1:
            raise DataError(f"Give one folder of synthesis materials, not {len(materials)}.")
        found = [
            read_labels(one, labels, all_classes=True) for one in sources if one not in materials
        ]
        # One by one, since two sources may label the same photos differently.
        sets = [some for one in found for some in cls.of(one.for_training(), notes).sets]
        if not materials:
            return cls(sets)
        return cls(sets, Materials.load(materials[0]).with_photos([one.scenes for one in sets]))

    @classmethod
    def of(cls, labelled: Sequence[Labelled], notes: Sets = Sets()) -> TrainingData:
        by_name = defaultdict(list)
        for one in labelled:
            by_name[one.kind].append(one)
        return cls(
            [
                PhotoSet(
                    name,
                    [_scene(one, notes) for one in images],
                    name in notes.uniform or any(one.classes for one in images),
                    notes.weights.get(name, 1),
                )
                for name, images in by_name.items()
            ]
        )

    @property
    def names(self) -> tuple[str, ...]:
        names = dict.fromkeys(one.name for one in self.sets)
        return (*names, *(["synthetic scenes"] if self.materials else []))


def _scene(labelled: Labelled, notes: Sets) -> Scene:
    """The photo at zoom 1, or closer where serving would zoom in on its small objects."""
    if labelled.points is None:
        raise DataError(f"{labelled.path} has a count but no points, so it cannot be trained on.")
    photo = Photo(labelled.path)
    scale = WINDOW_PX / min(photo.width, photo.height)
    if labelled.boxes is None:
        spacings = np.minimum(spacings_px(labelled.points), 60 / scale)
        guesses = np.minimum(spacings, 1.3 * np.median(spacings)) if labelled.count else spacings
        things = things_at(labelled.points, guesses.clip(1)[:, None], boxed=False)
    else:
        things = things_at(labelled.points, labelled.boxes[:, 2:] - labelled.boxes[:, :2])
    if labelled.count:
        scale = max(scale, min(1, _SMALLEST_OBJECT_PX / float(np.median(sizes_px(things)))))
    size = np.array([round(photo.width * scale), round(photo.height * scale)])
    for field in ("point", "centre", "sides"):
        things[field] *= (size / (photo.width, photo.height)).astype(np.float32)
    things["point"] = things["point"].clip(0.01, size - 0.01)

    name = labelled.kind
    things["sort"], things["kind"] = _number(name), 0 if name in notes.uniform else UNKNOWN
    if labelled.classes:
        things["kind"] = [_number(one) for one in labelled.classes]
        if name in notes.classes_are_sorts:
            things["sort"] = things["kind"]
    settled = not (labelled.classes and name in (*notes.classes_are_sorts, *notes.examples_only))
    try:
        return Scene(np.asarray(photo.view((int(size[0]), int(size[1])))), things, settled)
    except ImageError as error:
        raise DataError(f"{labelled.path}: {error}") from None


def _number(name: str) -> int:
    """Small enough to be exact in float32."""
    return _FIRST_SORT + zlib.crc32(name.encode(errors="replace")) % 2**23
