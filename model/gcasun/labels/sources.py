"""Gathers what the files of a folder, a label file or a data.yaml say of each image."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gcasun.errors import DataError
from gcasun.imaging.folders import files_under
from gcasun.labels.carpk import devkits, read_carpk
from gcasun.labels.faults import reading
from gcasun.labels.images import ImageIndex
from gcasun.labels.json_formats import read_json
from gcasun.labels.labelled import Entry
from gcasun.labels.splits import declared_splits, split_lists, split_named
from gcasun.labels.tables import read_table
from gcasun.labels.xml_formats import read_xml
from gcasun.labels.yolo import read_yolo
from gcasun.labels.yolo_dataset import YAML_SUFFIXES, Dataset, read_data_yaml

_READERS: dict[str, Callable[[Path], Iterable[Entry]]] = {
    ".json": read_json,
    ".xml": read_xml,
    ".csv": read_table,
    ".tsv": read_table,
}
_Found = dict[Path, tuple[Path, Entry]]


@dataclass(frozen=True)
class Gathered:
    root: Path
    found: _Found
    """For each image, its label file and what that says, with the image's split."""
    unlabelled: list[Path]


def gather(source: Path) -> Gathered:
    if not source.exists():
        raise DataError(f"There is no file or folder {source}.")
    whole = Path(os.path.normpath(source.absolute()))
    if whole.is_file() and whole.suffix.lower() in YAML_SUFFIXES:
        return _of_data_yaml(whole)
    root = whole if whole.is_dir() else whole.parent
    around = _files_under(root)
    files = around if whole.is_dir() else [whole]
    index = ImageIndex(around)
    if not index.paths and root.name.lower() == "annotations":  # the images lie beside it
        root = root.parent
        around = _files_under(root)
        index = ImageIndex(around)
    yamls = [read_data_yaml(file) for file in files if file.suffix.lower() in YAML_SUFFIXES]
    datasets = [one for one in yamls if one]
    found = _by_image(_entries(files, datasets, index), index, source, files)
    declared = declared_splits([split_lists(around), *(one.splits for one in datasets)], index)
    unlabelled = [path for path in index.paths if path not in found]
    return Gathered(root, _with_splits(found, declared, root), unlabelled)


def _of_data_yaml(file: Path) -> Gathered:
    """Only YOLO's labels, and only of the images that it names, if it names any."""
    if not (dataset := read_data_yaml(file)):
        raise DataError(f"{file} is not a YOLO data.yaml: it has no names.")
    files = _files_under(dataset.root)
    index = ImageIndex(files)
    found = _by_image(read_yolo(files, [dataset], index), index, file, [])
    declared = declared_splits([dataset.splits], index)
    images = sorted(declared) or index.paths
    named = {image: found[image] for image in images if image in found}
    if not named:
        raise DataError(f"None of the images that {file} names has a label file.")
    unlabelled = [image for image in images if image not in found]
    return Gathered(dataset.root, _with_splits(named, declared, dataset.root), unlabelled)


def _files_under(folder: Path) -> list[Path]:
    try:
        return files_under(folder)
    except OSError as error:
        raise DataError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _entries(
    files: list[Path], datasets: list[Dataset], index: ImageIndex
) -> Iterator[tuple[Path, Entry]]:
    kits = devkits(files)
    for kit in kits:
        yield from read_carpk(kit)
    for file in files:
        if read := _READERS.get(file.suffix.lower()):
            with reading(file):
                entries = list(read(file))
            yield from ((file, entry) for entry in entries)
    others = [file for file in files if not any(map(file.is_relative_to, kits))]
    yield from read_yolo(others, datasets, index)


def _by_image(
    entries: Iterable[tuple[Path, Entry]], index: ImageIndex, source: Path, files: list[Path]
) -> _Found:
    found: _Found = {}
    for file, entry in entries:
        with reading(file):
            image = index.labelled_by(entry, file)
        if image in found:
            raise DataError(
                f"{image} is labelled twice, in {found[image][0]} and in {file}. "
                "Keep one, or give that file instead of the folder."
            )
        found[image] = file, entry
    if not found:
        tables = [file for file in files if file.suffix.lower() in (".csv", ".tsv")]
        hint = f" {tables[0]} has no rows under a header image,x,y." if tables else ""
        raise DataError(
            f"No labels were found in {source}.{hint} The formats are COCO, YOLO, "
            "Pascal VOC, LabelMe, CVAT XML, CSV, points.json, FSC-147 and CARPK."
        )
    return found


def _with_splits(found: _Found, declared: dict[Path, str], root: Path) -> _Found:
    """What the label file says, then a list or a data.yaml, then the names below the root."""
    for_many = {file for file, entry in found.values() if not entry.own_file}
    # All of someone's labels may be in a test.csv. Beside a train.csv, it is a split.
    telling = {file for file in for_many if len(for_many) > 1 or file.parent != root}

    def folders(path: Path) -> tuple[str, ...]:
        return path.parent.relative_to(root).parts if path.is_relative_to(root) else ()

    settled = {}
    for image, (file, entry) in found.items():
        by_name = split_named(*folders(image), *folders(file))
        # A train.json and a val.json often divide one folder, which may be named train.
        if file in telling and by_name in (None, "train"):
            by_name = split_named(file.stem) or by_name
        settled[image] = file, replace(entry, split=entry.split or declared.get(image) or by_name)
    return settled
