"""Which images are for training, for validation and for testing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from gcasun.labels.faults import lines_of
from gcasun.labels.images import ImageIndex, words

_SPLITS = {
    "train": "train",
    "training": "train",
    "trainval": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}
_VOC_TASKS = ("Action", "Layout", "Segmentation")
_LIST_NAME = re.compile(rf"({'|'.join(_SPLITS)})[-_\d]*\.txt", re.IGNORECASE)


def split_named(*names: str) -> str | None:
    """By the first word that names one, as in `val` or `instances_train2017`."""
    return next((_SPLITS[word] for name in names for word in words(name) if word in _SPLITS), None)


def split_lists(files: Iterable[Path]) -> dict[str, list[Path]]:
    """Files such as val.txt, by split, as YOLO and Pascal VOC keep them."""
    found = defaultdict(list)
    for file in files:
        # VOC splits the same images in other ways for its other tasks.
        other_task = file.parent.name in _VOC_TASKS and (file.parent.parent / "Main").is_dir()
        if (match := _LIST_NAME.fullmatch(file.name)) and not other_task:
            found[_SPLITS[match[1].lower()]].append(file)
    return found


def declared_splits(
    declarations: Iterable[Mapping[str, list[Path]]], index: ImageIndex
) -> dict[Path, str]:
    """Each declaration gives each split its folders and lists. Being held out wins a conflict."""
    members: dict[str, set[Path]] = defaultdict(set)
    for declaration in declarations:
        own = {
            split: {image for place in places for image in _images_of(place, index)}
            for split, places in declaration.items()
        }
        for split, images in own.items():
            # Trainers insist on a val entry, so people who have none repeat the train entry.
            if split == "train" or images != own.get("train"):
                members[split] |= images
    return {image: split for split in ("train", "test", "val") for image in members[split]}


def _images_of(place: Path, index: ImageIndex) -> list[Path]:
    if place.is_dir():
        return [image for image in index.paths if image.is_relative_to(place)]
    return [index.find(name, place) for name in lines_of(place) if name in index]
