"""Reads YOLO's label files: a text file to an image, and a box, pose or polygon to a line."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gcasun.labels.faults import lines_of, reading
from gcasun.labels.images import ImageIndex
from gcasun.labels.labelled import Entry, Mark
from gcasun.labels.splits import split_lists
from gcasun.labels.yolo_dataset import Dataset, read_name_list

_NAME_LISTS = ("classes.txt", "obj.names")
_ROW = re.compile(r"\d\S*(\s+[-+.\d]\S*){4,}")
_KEYPOINT_REACH = 0.6  # box sides from its centre: keypoints may lie a little outside their box
_POSE_SHARE = 1 / 3  # of rows that look like poses: about 1 in 100 polygons does, and 6 in 7 poses
_Row = tuple[float, ...]


def read_yolo(
    files: list[Path], datasets: list[Dataset], index: ImageIndex
) -> Iterator[tuple[Path, Entry]]:
    """`datasets` are the data.yaml files that were found."""
    lists = {file for own in split_lists(files).values() for file in own}
    lists |= {file for file in files if file.name in _NAME_LISTS}
    # A photo may be named classes.jpg or test.jpg.
    lists = {file for file in lists if file.stem not in index or not _holds_rows(file)}
    described = datasets + [read_name_list(f) for f in sorted(lists) if f.name in _NAME_LISTS]
    lists |= {place for one in datasets for own in one.splits.values() for place in own}

    by_dataset: dict[Path | None, list[Path]] = defaultdict(list)
    for file in files:
        if file.suffix.lower() == ".txt" and file not in lists:
            dataset = _describing(file, described)
            among_labels = dataset and dataset.finished and "labels" in file.parts[-3:-1]
            if among_labels or file.stem in index:
                by_dataset[dataset.file if dataset else None].append(file)
    for own in by_dataset.values():
        yield from _entries(own, _describing(own[0], described) or Dataset(Path(), {}), index)


def _entries(
    files: list[Path], dataset: Dataset, index: ImageIndex
) -> Iterator[tuple[Path, Entry]]:
    rows = {file: _rows(file) for file in files}
    poses = dataset.has_keypoints or _are_poses([row[1:] for own in rows.values() for row in own])
    images = set()
    for file, own in rows.items():
        with reading(file):
            marks = [_mark(row, dataset.names, poses) for row in own]
        image = index.find(_image_named_by(file), file)
        images.add(image)
        yield file, Entry(str(image), marks, normalised=True, own_file=True)
    folders = {image.parent for image in images} if dataset.finished else set()
    for image in index.paths:
        if image.parent in folders and image not in images:
            yield image, Entry(image.name, own_file=True)


def _describing(file: Path, described: list[Dataset]) -> Dataset | None:
    """The nearest data.yaml above the file, or else the nearest description of any sort."""
    return max(
        described,
        key=lambda one: (
            one.finished and file.is_relative_to(one.file.parent),
            len(os.path.commonpath([file, one.file])),
        ),
        default=None,
    )


def _image_named_by(file: Path) -> str:
    """Without its suffix: beside the file, or where `images` stands for the last `labels`."""
    head, labels, tail = file.parent.as_posix().rpartition("/labels")
    if labels and tail[:1] in ("", "/") and (twin := Path(f"{head}/images{tail}")).is_dir():
        return str(twin / file.stem)
    return file.stem


def _holds_rows(file: Path) -> bool:
    return all(_ROW.fullmatch(line) for line in lines_of(file))


def _rows(file: Path) -> list[_Row]:
    """A repeated line is one object, as it is to Ultralytics."""
    rows = []
    with reading(file):
        for line in lines_of(file):
            row = tuple(map(float, line.split())) if _ROW.fullmatch(line) else ()
            if not row or not row[0].is_integer():
                raise ValueError(f"the line {line!r} is not a class number and a box or polygon")
            rows.append(row)
    return list(dict.fromkeys(rows))


def _are_poses(rows: list[_Row]) -> bool:
    """Whether rows are boxes with keypoints, and not polygons, where no data.yaml says so."""
    if len({len(row) for row in rows}) != 1 or len(rows[0]) < 6:
        return False
    values = np.array(rows)
    centres, sizes, rest = values[:, None, :2], values[:, None, 2:4], values[:, 4:]
    for numbers in (3, 2):  # to a keypoint: with its visibility, or without
        if rest.shape[1] % numbers:
            continue
        keypoints = rest.reshape(len(rows), -1, numbers)
        if numbers == 3 and np.isin(keypoints[..., 2], (0, 1, 2)).all():
            return True
        places = keypoints[..., :2]
        in_box = (abs(places - centres) <= _KEYPOINT_REACH * sizes) | (places <= 0)
        # A polygon's second pair is a corner like the others. A size is nowhere near the object.
        stands_apart = (abs(sizes - centres) > _KEYPOINT_REACH * sizes).any((1, 2))
        if (in_box.all((1, 2)) & stands_apart).mean() > _POSE_SHARE:
            return True
    return False


def _mark(row: _Row, names: dict[int, str], poses: bool) -> Mark:
    number, *values = row
    label = names.get(int(number), int(number))
    if poses or len(values) < 6:  # a fifth is a detector's confidence, or a track
        x, y, width, height = values[:4]
        return Mark.around(label, [x - width / 2, y - height / 2, x + width / 2, y + height / 2])
    return Mark.around(label, values[: len(values) // 2 * 2])
