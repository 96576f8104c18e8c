"""Labels in JSON: COCO, LabelMe, FSC-147 and our points.json."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gcasun.labels.coco import is_coco, read_coco
from gcasun.labels.labelled import Entry, Mark, tidy
from gcasun.labels.labelme import is_labelme, read_labelme


def read_json(path: Path) -> Iterator[Entry]:
    content = _load(path)
    # By content first: the LabelMe file of a photo named points.jpg is points.json.
    if is_labelme(content):
        yield read_labelme(content)
    elif is_coco(content):
        yield from read_coco(content)
    elif path.name == "points.json":
        yield from _points(path, content)
    elif path.name == "annotation_FSC147_384.json":
        yield from _fsc147(path, content)


def _load(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _points(path: Path, points: dict[str, Any]) -> Iterator[Entry]:
    boxes_path = path.with_name("boxes.json")
    boxes = _load(boxes_path) if boxes_path.exists() else {}
    boxes = {tidy(image): own for image, own in boxes.items()}
    for image, pairs in points.items():
        centres = np.array(pairs, np.float64).reshape(len(pairs), 2)
        halves = np.zeros((len(centres), 2))
        if pairs and len(boxes.get(tidy(image), ())) == len(centres):
            halves = np.ptp(np.array(boxes[tidy(image)], np.float64).reshape(-1, 2, 2), axis=1) / 2
        marks = [Mark.around("", [c - h, c + h]) for c, h in zip(centres, halves, strict=True)]
        yield Entry(image, marks, kind=path.parent.name)


def _fsc147(path: Path, annotations: dict[str, Any]) -> Iterator[Entry]:
    splits = _load(path.with_name("Train_Test_Val_FSC_147.json"))
    lines = path.with_name("ImageClasses_FSC147.txt").read_text("utf-8-sig").splitlines()
    kinds = dict(line.strip().split("\t", 1) for line in lines if line.strip())
    for split in ("train", "val", "test"):  # the file lists subsets of these too
        for name in splits[split]:
            marks = [Mark.around("", point) for point in annotations[name]["points"]]
            outlines = annotations[name].get("box_examples_coordinates", ())
            examples = [Mark.around("", corners).box for corners in outlines]
            yield Entry(
                f"images_384_VarV2/{name}",
                marks,
                clamp=True,
                kind=kinds[name],
                split=split,
                example_boxes=np.array(examples, np.float32) if examples else None,
            )
