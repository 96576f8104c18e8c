"""Reads COCO's JSON: boxes, keypoints, polygons and run-length masks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gcasun.labels.labelled import Entry, Mark, class_name


def is_coco(content: object) -> bool:
    return isinstance(content, dict) and {"images", "annotations"} <= content.keys()


def read_coco(content: dict[str, Any]) -> Iterator[Entry]:
    categories = _by_id(content.get("categories") or (), "categories")
    images = _by_id(content["images"], "images")
    marks: dict[str, list[Mark]] = defaultdict(list)
    crowds: dict[str, set[str]] = defaultdict(set)
    seen = set()
    for one in content["annotations"]:
        image, category = str(one["image_id"]), str(one.get("category_id", ""))
        if image not in images:
            raise ValueError(f"an annotation is for image {image}, which is not listed")
        label = class_name(categories[category]["name"] if category in categories else category)
        if int(one.get("iscrowd") or 0):
            crowds[image].add(label)
            continue
        # Nothing refers to an annotation's id, and some converters start it afresh for each
        # image. Only the same annotation again, as a careless merge leaves it, is dropped.
        mark = _mark(label, one)
        if "id" not in one or (one["id"], image, mark) not in seen:
            marks[image].append(mark)
        seen.add((one.get("id"), image, mark))
    for key, listed in images.items():
        size = float(listed.get("width") or 0), float(listed.get("height") or 0)
        yield Entry(listed["file_name"], marks[key], size, crowds=frozenset(crowds[key]))


def _by_id(items: Iterable[dict[str, Any]], what: str) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for item in items:
        if found.setdefault(str(item["id"]), item) != item:
            raise ValueError(f"two {what} have the id {item['id']}; give each its own")
    return found


def _mark(label: str, annotation: dict[str, Any]) -> Mark:
    keypoints = np.array(annotation.get("keypoints") or [], np.float64).reshape(-1, 3)
    placed = keypoints[keypoints[:, 2] > 0, :2]
    point = placed.mean(0) if len(placed) else ()
    left, top, width, height = map(float, annotation.get("bbox") or (0, 0, 0, 0))
    outline = annotation.get("segmentation")
    corners: ArrayLike = [left, top, left + width, top + height]
    if not (width or height):
        if outline:
            corners = _around_mask(outline) if isinstance(outline, dict) else np.hstack(outline)
        elif len(placed):
            corners = point
        elif not annotation.get("bbox"):
            raise ValueError(
                f"an annotation of image {annotation['image_id']} has no bbox, segmentation or "
                "keypoints"
            )
    return Mark.around(label, corners, point)


def _around_mask(mask: dict[str, Any]) -> list[float]:
    """A mask's runs go down its columns, and alternate between background and object."""
    height, counts = int(mask["size"][0]), mask["counts"]
    ends = np.cumsum(_unpacked(counts) if isinstance(counts, str) else counts)
    runs = ends[: len(ends) // 2 * 2].reshape(-1, 2)
    runs = runs[runs[:, 1] > runs[:, 0]]
    if not len(runs) or height <= 0:
        raise ValueError("a mask is empty")
    columns, rows = np.divmod(runs - [0, 1], height)  # of each run's first and last pixel
    if (columns[:, 0] < columns[:, 1]).any():  # a run that wraps touches the bottom and the top
        rows = np.array([0, height - 1])
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def _unpacked(text: str) -> list[int]:
    """Signed numbers, five bits to a character, lowest first; a sixth bit says that more follow.

    From the fourth on, each is the difference from the run two before it.
    """
    runs: list[int] = []
    number = bits = 0
    for character in text:
        more, low = divmod(ord(character) - ord("0"), 32)
        number, bits = number | low << bits, bits + 5
        if not more:
            signed = number - (1 << bits) if low >= 16 else number
            runs.append(signed + (runs[-2] if len(runs) > 2 else 0))
            number = bits = 0
    return runs
