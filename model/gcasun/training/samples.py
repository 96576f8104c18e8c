"""The endless, repeatable stream of training samples."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from gcasun.counting.points import spacings_px
from gcasun.errors import DataError, ImageError
from gcasun.imaging.photo import Photo
from gcasun.labels.labelled import Labelled
from gcasun.labels.readers import read_labels
from gcasun.network.presets import WINDOW_PX
from gcasun.synthesis.chance import Chance
from gcasun.synthesis.materials import Materials
from gcasun.synthesis.scene import Scene
from gcasun.synthesis.scenes import synthesise
from gcasun.training.augmentation import mosaic, on_new_ground, random_crop, through_camera
from gcasun.training.recipe import Recipe
from gcasun.training.targets import target_density

_SMALLEST_OBJECT_PX = 20  # about where automatic zoom stops


@dataclass(frozen=True)
class TrainingData:
    """Labelled photos by kind, held in memory at the scale of training, and synthesis materials."""

    kinds: dict[str, list[Scene]]
    materials: Materials | None = None

    @classmethod
    def load(cls, sources: Sequence[Path], labels: Collection[str] = ()) -> "TrainingData":
        """Each source holds labelled photos, or materials, or folders of both."""
        folders = [one for source in sources for one in (source, source / "synthesis")]
        materials = [folder for folder in folders if Materials.found_in(folder)]
        if len(materials) > 1:
            raise DataError(f"Give one folder of synthesis materials, not {len(materials)}.")
        sets = [read_labels(source, labels) for source in sources if source not in materials]
        labelled = [image for one in sets for image in one.for_training()]
        return cls.of(labelled, Materials.load(materials[0]) if materials else None)

    @classmethod
    def of(cls, labelled: Sequence[Labelled], materials: Materials | None = None) -> "TrainingData":
        kinds = defaultdict(list)
        for one in labelled:
            kinds[one.kind].append(_scene(one))
        return cls(dict(kinds), materials.with_specimens(kinds.values()) if materials else None)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.kinds, *(["synthetic scenes"] if self.materials else []))


def _scene(labelled: Labelled) -> Scene:
    """The photo at zoom 1, or closer where serving would zoom in on its small objects."""
    if labelled.points is None:
        raise DataError(f"{labelled.path} has a count but no points, so it cannot be trained on.")
    photo = Photo(labelled.path)
    scale = WINDOW_PX / min(photo.width, photo.height)
    if labelled.boxes is not None:
        sizes_px = np.sqrt((labelled.boxes[:, 2:] - labelled.boxes[:, :2]).prod(1))
    else:
        spacings = np.minimum(spacings_px(labelled.points), 60 / scale)
        sizes_px = np.minimum(spacings, 1.3 * np.median(spacings)) if labelled.count else spacings
    if labelled.count:
        scale = max(scale, min(1, _SMALLEST_OBJECT_PX / max(1.0, float(np.median(sizes_px)))))
    size = round(photo.width * scale), round(photo.height * scale)
    points = labelled.points * (np.array(size) / (photo.width, photo.height))
    inside = np.clip(points, 0.01, np.array(size) - 0.01).astype(np.float32)
    try:
        pixels = np.asarray(photo.view(size))
    except ImageError as error:
        raise DataError(f"{labelled.path}: {error}") from None
    return Scene(pixels, inside, (sizes_px * scale).astype(np.float32))


class Samples(Dataset[tuple[Tensor, Tensor]]):
    """Sample number n is always the same: uint8 RGB (side, side, 3), and its target density."""

    def __init__(self, data: TrainingData, recipe: Recipe, side_px: int) -> None:
        self._materials = data.materials
        self._kinds = list(data.kinds.values())
        # Between equal shares for each kind and equal shares for each object.
        self._shares = [sum(len(s.points) + 1 for s in kind) ** 0.5 for kind in self._kinds]
        self._seed = recipe.seed
        self._augmentation = recipe.augmentation
        self._side_px = side_px

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        scene = self.scene(index)
        return torch.tensor(scene.pixels), target_density(scene)

    def scene(self, index: int) -> Scene:
        chance, side_px = Chance(f"{self._seed}/{index}"), self._side_px
        if self._materials and (not self._kinds or chance.hit(self._augmentation.synthetic_share)):
            scene = synthesise(chance, self._materials, side_px)
            scene = random_crop(chance, scene, 1, side_px, side_px)
        else:
            scene = self._real(chance)
            if chance.hit(self._augmentation.new_ground):
                scene = on_new_ground(chance, scene)
        if chance.hit(self._augmentation.camera):
            scene = through_camera(chance, scene, any_hue=self._augmentation.any_hue)
        return scene

    def _real(self, chance: Chance) -> Scene:
        kind = chance.choices(self._kinds, self._shares)[0]
        scale = chance.log_uniform(*self._augmentation.scale_range)
        if not chance.hit(self._augmentation.mosaic):
            return random_crop(chance, chance.choice(kind), scale, self._side_px, self._side_px)
        # Tiles are of one kind, so that everything labelled is still the dominant object.
        return mosaic(
            chance,
            lambda width, height: random_crop(
                chance, chance.choice(kind), 0.65 * scale, width, height
            ),
            self._side_px,
        )
