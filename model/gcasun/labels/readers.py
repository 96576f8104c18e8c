"""Reads a folder of labelled images, whatever made it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from gcasun.errors import DataError
from gcasun.labels.labelled import Labelled, class_name, tidy
from gcasun.labels.placing import place
from gcasun.labels.sources import gather
from gcasun.labels.splits import split_named


@dataclass(frozen=True)
class LabelSet:
    source: Path
    images: list[Labelled]
    unlabelled: list[Path]
    """Images that no file speaks of. They are left out, not taken to be empty."""
    crowded: list[Path] = field(default_factory=list)
    """Images with a COCO crowd of a class that counts. Their count is unknown: left out too."""

    @property
    def splits(self) -> list[str]:
        return sorted({one.split for one in self.images if one.split})

    def split(self, name: str) -> list[Labelled]:
        wanted = split_named(name) or name
        chosen = [one for one in self.images if name == "all" or one.split == wanted]
        if not chosen:
            known = ", ".join([*self.splits, "all"])
            raise DataError(f"{self.source} has no split {name!r}. Choose from: {known}.")
        return chosen

    def for_training(self) -> list[Labelled]:
        """All but what is marked for validation or testing."""
        chosen = [one for one in self.images if one.split in (None, "train")]
        if not chosen:
            raise DataError(f"All of {self.source} is marked for validation or testing.")
        return chosen


def read_labels(
    source: Path, labels: Collection[str] = (), *, all_classes: bool = False
) -> LabelSet:
    """`source` is a folder, one label file or a data.yaml. `labels` names the classes that count.

    Several classes with none named are an error, unless `all_classes` says that they all count.
    """
    gathered = gather(source)
    present = {mark.label for _, entry in gathered.found.values() for mark in entry.marks}
    present = present.union(*(entry.crowds for _, entry in gathered.found.values()))
    asked = {class_name(label) for label in labels}
    wanted = present if all_classes and not asked else _wanted(present, asked, source)

    images, crowded = [], []
    for image, (file, entry) in sorted(gathered.found.items()):
        kind = tidy(entry.kind or (file.parent if file.name == "coco.json" else gathered.root).name)
        if entry.crowds & wanted:
            crowded.append(image)
        elif entry.count is not None:
            images.append(Labelled(image, kind, entry.split, entry.count))
        else:
            marks = [mark for mark in entry.marks if mark.label in wanted]
            points, boxes = place(entry, marks, image, file)
            classes = tuple(mark.label for mark in marks) if len(wanted) > 1 else ()
            images.append(
                Labelled(
                    image,
                    kind,
                    entry.split,
                    len(marks),
                    points,
                    boxes,
                    classes,
                    entry.example_boxes,
                )
            )
    if crowded and not any(one.count for one in images):
        raise DataError(
            f"Every image with objects in {source} has a crowd (iscrowd), so its count is unknown. "
            "CVAT marks each mask as a crowd: from there, export as 'CVAT for images'."
        )
    return LabelSet(source, images, gathered.unlabelled, crowded)


def _wanted(present: set[str], asked: set[str], source: Path) -> set[str]:
    listed = ", ".join(repr(label) for label in sorted(present))
    if unknown := asked - present:
        raise DataError(f"{source} has no label {unknown.pop()!r}. Its labels are: {listed}.")
    if not asked and len(present) > 1:
        raise DataError(
            f"{source} has several labels: {listed}. Choose with --label, once for each to count."
        )
    return asked or present
