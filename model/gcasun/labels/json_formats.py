"""Labels in JSON: COCO, LabelMe, FSC-147 and our points.json."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gcasun.labels.labelled import Entry, Mark


def read_json(path: Path) -> Iterator[Entry]:
    if path.name in ("boxes.json", "source.json"):
        return
    content = _load(path)
    if path.name == "points.json":
        yield from _points(path, content)
    elif path.name == "annotation_FSC147_384.json":
        yield from _fsc147(path, content)
    elif isinstance(content, dict) and {"images", "annotations"} <= content.keys():
        yield from _coco(content)
    elif isinstance(content, dict) and {"shapes", "imagePath"} <= content.keys():
        yield _labelme(content)


def _load(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _points(path: Path, points: dict[str, Any]) -> Iterator[Entry]:
    boxes_path = path.with_name("boxes.json")
    boxes = _load(boxes_path) if boxes_path.exists() else {}
    for image, centres in points.items():
        halves = np.zeros((len(centres), 2))
        if centres and len(boxes.get(image, ())) == len(centres):
            halves = np.ptp(np.reshape(boxes[image], (-1, 2, 2)), axis=1) / 2
        marks = [Mark.around("", [c - h, c + h]) for c, h in zip(centres, halves, strict=True)]
        yield Entry(image, marks, kind=path.parent.name)


def _fsc147(path: Path, annotations: dict[str, Any]) -> Iterator[Entry]:
    splits = _load(path.with_name("Train_Test_Val_FSC_147.json"))
    lines = path.with_name("ImageClasses_FSC147.txt").read_text("utf-8-sig").splitlines()
    kinds = dict(line.strip().split("\t", 1) for line in lines if line.strip())
    for split in ("train", "val", "test"):  # the file lists subsets of these too
        for name in splits[split]:
            marks = [Mark.around("", point) for point in annotations[name]["points"]]
            image = f"images_384_VarV2/{name}"
            yield Entry(image, marks, clamp=True, kind=kinds[name], split=split)


def _coco(content: dict[str, Any]) -> Iterator[Entry]:
    names = {category["id"]: category["name"] for category in content.get("categories", ())}
    marks = defaultdict(list)
    for one in content["annotations"]:
        label = names.get(one.get("category_id"), one.get("category_id", ""))
        keypoints = np.reshape(one.get("keypoints") or [], (-1, 3))
        if len(placed := keypoints[keypoints[:, 2] > 0, :2]):
            mark = Mark.around(label, placed.mean(0))
        else:
            left, top, width, height = map(float, one["bbox"])
            mark = Mark.around(label, [left, top, left + width, top + height])
        marks[one["image_id"]].append(mark)
    for image in content["images"]:
        size = float(image.get("width") or 0), float(image.get("height") or 0)
        yield Entry(image["file_name"], marks.pop(image["id"], []), size)
    if marks:
        raise ValueError(f"an annotation is for image {next(iter(marks))}, which is not listed")


def _labelme(content: dict[str, Any]) -> Entry:
    marks = []
    for shape in content["shapes"]:
        points = np.array(shape["points"], np.float64)
        if shape.get("shape_type") == "circle":  # the centre, then a point on the rim
            radius = math.dist(*points)
            points = points[0] + [[-radius], [radius]]
        marks.append(Mark.around(shape["label"], points))
    size = float(content.get("imageWidth") or 0), float(content.get("imageHeight") or 0)
    return Entry(content["imagePath"], marks, size)
