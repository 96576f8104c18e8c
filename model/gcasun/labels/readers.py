"""Reads a folder of labelled images, whatever made it."""

import csv
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

from gcasun.errors import DataError
from gcasun.imaging.folders import files_under
from gcasun.labels.images import ImageIndex, words
from gcasun.labels.json_formats import read_json
from gcasun.labels.labelled import Entry, Labelled
from gcasun.labels.placing import place
from gcasun.labels.tables import read_table
from gcasun.labels.text_formats import Yolo, is_carpk, read_carpk
from gcasun.labels.xml_formats import read_xml

_SPLITS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
_READERS: dict[str, Callable[[Path], Iterable[Entry]]] = {
    ".json": read_json,
    ".xml": read_xml,
    ".csv": read_table,
    ".tsv": read_table,
}


@dataclass(frozen=True)
class LabelSet:
    source: Path
    images: list[Labelled]
    unlabelled: list[Path]
    """Images that no file speaks of. They are left out, not taken to be empty."""

    @property
    def splits(self) -> list[str]:
        return sorted({one.split for one in self.images if one.split})

    def split(self, name: str) -> list[Labelled]:
        chosen = [
            one for one in self.images if name == "all" or one.split == _SPLITS.get(name, name)
        ]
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
    """`source` is a folder or one label file. `labels` names the classes that count.

    Several classes with none named are an error, unless `all_classes` says that they all count.
    """
    if not source.exists():
        raise DataError(f"There is no file or folder {source}.")
    whole = Path(os.path.normpath(source.absolute()))
    root = whole if whole.is_dir() else whole.parent
    files = files_under(root)
    index = ImageIndex(files)
    if not index.paths and root.name.lower() == "annotations":  # COCO's images lie beside it
        root = root.parent
        index = ImageIndex(files_under(root))

    found: dict[Path, tuple[Path, Entry]] = {}
    for file, entry in _entries(files if source.is_dir() else [whole], index):
        image = index.find(entry.image, file)
        if image in found:
            raise DataError(
                f"{image} is labelled twice, in {found[image][0]} and in {file}. "
                "Keep one, or give that file instead of the folder."
            )
        found[image] = file, entry
    if not found:
        tables = [
            f" {f} has no rows under a header image,x,y."
            for f in files
            if f.suffix.lower() == ".csv"
        ]
        raise DataError(
            f"No labels were found in {source}.{''.join(tables[:1])} The formats are COCO, YOLO, "
            "Pascal VOC, LabelMe, CVAT XML, CSV, points.json, FSC-147 and CARPK."
        )
    present = {mark.label for _, entry in found.values() for mark in entry.marks}
    wanted = present if all_classes and not labels else _wanted(present, labels, source)

    images = []
    for image, (file, entry) in sorted(found.items()):
        kind = entry.kind or (file.parent if file.name == "coco.json" else root).name
        split = entry.split or _split(root, image, file)
        marks = [mark for mark in entry.marks if mark.label in wanted]
        if entry.count is None:
            points, boxes = place(entry, marks, image, file)
            classes = tuple(mark.label for mark in marks) if len(wanted) > 1 else ()
            images.append(Labelled(image, kind, split, len(marks), points, boxes, classes))
        else:
            images.append(Labelled(image, kind, split, entry.count))
    return LabelSet(source, images, [path for path in index.paths if path not in found])


def _entries(files: list[Path], index: ImageIndex) -> Iterator[tuple[Path, Entry]]:
    yolo = Yolo.describing(files)
    carpk = {f.parent.parent for f in files if f.name == "test.txt" and is_carpk(f.parent.parent)}
    yolo_images = set()
    file = Path()
    try:
        for file in carpk:
            yield from read_carpk(file)
        for file in files:
            read = _READERS.get(file.suffix.lower())
            among_labels = yolo.finished and "labels" in file.parts[-3:-1]
            if file.suffix.lower() == ".txt" and not carpk and (among_labels or file.stem in index):
                read = yolo.read
            for entry in read(file) if read else ():
                if entry.normalised:
                    yolo_images.add(index.find(entry.image, file))
                yield file, entry
    except UnicodeError:
        raise DataError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except KeyError as error:
        raise DataError(f"Cannot read {file}: {error} is missing.") from None
    except (ValueError, TypeError, AttributeError, OSError, ParseError, csv.Error) as error:
        raise DataError(f"Cannot read {file}: {error}.") from None
    if yolo.finished and yolo_images:
        folders = {image.parent for image in yolo_images}
        for image in index.paths:
            if image.parent in folders and image not in yolo_images:
                yield image, Entry(image.name)


def _wanted(present: set[str], asked: Collection[str], source: Path) -> set[str]:
    listed = ", ".join(repr(label) for label in sorted(present))
    if unknown := set(asked) - present:
        raise DataError(f"{source} has no label {unknown.pop()!r}. Its labels are: {listed}.")
    if not asked and len(present) > 1:
        raise DataError(
            f"{source} has several labels: {listed}. Choose with --label, once for each to count."
        )
    return set(asked) or present


def _split(root: Path, image: Path, label_file: Path) -> str | None:
    """From the names of the folders below the root, or of a label file for many images."""
    names = list(image.relative_to(root).parent.parts) if image.is_relative_to(root) else []
    if label_file.stem != image.stem and label_file.parent != root:
        names.append(label_file.stem)
    return next((_SPLITS[word] for name in names for word in words(name) if word in _SPLITS), None)
