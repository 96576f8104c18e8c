"""Writes found objects in label formats, each of which `read_labels` reads back."""

import base64
import csv
import io
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from gcasun.labels.cells import text_cell
from gcasun.labels.tables import SIDES

_UNNAMED = "object"
_VISIBLE = 2  # COCO's flag for a keypoint that is labelled and in sight


@dataclass(frozen=True)
class Found:
    """The objects of one image, as parallel arrays in pixels of the upright image."""

    image: Path
    width: int
    height: int
    points: NDArray[np.float64]
    """(n, 2) as x, y."""
    boxes: NDArray[np.float64] | None = None
    """(n, 4) as left, top, right, bottom."""
    scores: NDArray[np.float64] | None = None
    kinds: Sequence[str] | None = None
    kind_names: Sequence[str] = ()
    """Every kind that was looked for, in order."""

    @property
    def labels(self) -> Sequence[str]:
        return [_UNNAMED] * len(self.points) if self.kinds is None else self.kinds

    @property
    def classes(self) -> Sequence[str]:
        return [_UNNAMED] if self.kinds is None else self.kind_names


def objects_csv(images: Sequence[Found], file: Path, frame: int | None = None) -> bytes:
    """A row for each object, and a row of blanks for an image that has none."""
    text = io.StringIO()
    columns = ["image", "x", "y", *SIDES, "score", "label", *(["frame"] if frame else [])]
    table = csv.DictWriter(text, columns, lineterminator="\n", extrasaction="ignore")
    table.writeheader()
    for found in images:
        image: dict[str, object] = {
            "image": text_cell(_seen_from(file, found.image)),
            "frame": frame,
        }
        if not len(found.points):
            table.writerow(image)
        for n, label in enumerate(found.labels):
            row: dict[str, object] = image | dict(zip("xy", _rounded(found.points[n]), strict=True))
            if found.boxes is not None:
                row |= dict(zip(SIDES, _rounded(found.boxes[n]), strict=True))
            if found.scores is not None:
                row |= {"score": f"{found.scores[n]:.3f}"}
            table.writerow(row | {"label": text_cell(label)})
    # Without the byte-order mark, Excel misreads every accent.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def coco_json(images: Sequence[Found], file: Path) -> bytes:
    """Each object's point is its one keypoint."""
    names = dict.fromkeys(name for found in images for name in found.classes)
    ids = {name: number for number, name in enumerate(names, 1)}
    listed = []
    annotations: list[dict[str, object]] = []
    for number, found in enumerate(images, 1):
        name = _seen_from(file, found.image)
        listed.append(
            {"id": number, "file_name": name, "width": found.width, "height": found.height}
        )
        for n, label in enumerate(found.labels):
            one: dict[str, object] = {
                "id": len(annotations) + 1,
                "image_id": number,
                "category_id": ids[label],
                "iscrowd": 0,
                "keypoints": [*_rounded(found.points[n]), _VISIBLE],
                "num_keypoints": 1,
            }
            if found.boxes is not None:
                corner, sides = found.boxes[n, :2], found.boxes[n, 2:] - found.boxes[n, :2]
                one["bbox"] = _rounded(corner) + _rounded(sides)
                one["area"] = round(float(sides.prod()), 2)
            if found.scores is not None:
                one["score"] = round(float(found.scores[n]), 3)
            annotations.append(one)
    categories = [
        {"id": number, "name": name, "keypoints": ["point"], "skeleton": []}
        for name, number in ids.items()
    ]
    content = {"info": {}, "images": listed, "categories": categories, "annotations": annotations}
    return json.dumps(content).encode()


def yolo_text(found: Found, names: Sequence[str]) -> bytes:
    """Boxes are cut at the image's edge, past which trainers refuse them."""
    if found.boxes is None:
        raise ValueError("YOLO labels need boxes")
    corners = (found.boxes.reshape(-1, 2, 2) / (found.width, found.height)).clip(0, 1)
    rows = np.hstack([corners.mean(1), corners[:, 1] - corners[:, 0]])
    return "".join(
        f"{names.index(label)} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n"
        for label, (x, y, width, height) in zip(found.labels, rows, strict=True)
    ).encode()


def data_yaml(names: Sequence[str]) -> bytes:
    content = {"train": "images", "val": "images", "names": dict(enumerate(names))}
    return str(yaml.safe_dump(content, allow_unicode=True, sort_keys=False)).encode()


def labelme_json(found: Found, file: Path, picture: bytes | None = None) -> bytes:
    """LabelMe shows `picture`, if there is one, in place of the image's file."""
    shapes: list[dict[str, object]] = [
        {"label": label, "points": [point], "group_id": None, "shape_type": "point", "flags": {}}
        for label, point in zip(found.labels, map(_rounded, found.points), strict=True)
    ]
    content: dict[str, object] = {
        "version": "5.5.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": _seen_from(file, found.image),
        "imageData": base64.b64encode(picture).decode() if picture else None,
        "imageHeight": found.height,
        "imageWidth": found.width,
    }
    return json.dumps(content, indent=2).encode()


def _rounded(pixels: NDArray[np.float64]) -> list[float]:
    return [round(float(value), 2) for value in pixels]


def _seen_from(file: Path, image: Path) -> str:
    path = os.path.relpath(image, file.parent)
    if (file.parent / path).resolve() != image.resolve():  # ".." climbs out of a link's target
        path = os.path.relpath(image.parent.resolve() / image.name, file.parent.resolve())
    return Path(path).as_posix()
