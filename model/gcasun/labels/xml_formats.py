"""Labels in XML: Pascal VOC and CVAT."""

import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gcasun.labels.labelled import Entry, Mark, joined
from gcasun.labels.splits import split_named


def read_xml(path: Path) -> Iterator[Entry]:
    root = ElementTree.parse(path).getroot()
    if root.tag == "annotation":
        yield _voc(path, root)
    elif root.tag == "annotations":
        if root.find("track") is not None:
            raise ValueError("it holds video tracks; export it as 'CVAT for images'")
        of_all = root.findtext("meta/task/subset") or root.findtext("meta/job/subset") or ""
        for image in root.findall("image"):
            yield _cvat_image(image, of_all)


def _voc(path: Path, root: Element) -> Entry:
    marks = [
        Mark.around(
            one.findtext("name", "").strip(),
            [
                float(one.findtext(f"bndbox/{side}", ""))
                for side in ("xmin", "ymin", "xmax", "ymax")
            ],
        )
        for one in root.findall("object")
    ]
    width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    name = (root.findtext("filename") or path.stem).strip()
    return Entry(name, marks, (width, height), own_file=True)


def _cvat_image(image: Element, subset_of_all: str) -> Entry:
    parts = []
    for shape in image:
        marks = _cvat(shape)
        group = int(shape.get("group_id") or 0) or None
        parts += [(mark, group if len(marks) == 1 else None) for mark in marks]
    name, subset = image.attrib["name"], image.get("subset")
    return Entry(
        f"{subset}/{name}" if subset else name,  # a project's export has a folder for each subset
        joined(parts),
        (float(image.get("width", 0)), float(image.get("height", 0))),
        split=split_named(subset or subset_of_all),
    )


def _cvat(shape: Element) -> list[Mark]:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    label = shape.get("label", "")
    pairs = [[float(n) for n in p.split(",")] for p in shape.get("points", "").split(";") if p]
    turn = math.radians(float(shape.get("rotation", 0)))  # about the shape's centre
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))

    def about(x: float, y: float, across: float, down: float) -> list[Mark]:
        return [Mark.around(label, [x - across, y - down, x + across, y + down])]

    match shape.tag:
        case "tag":
            return []
        case "points":  # one shape holds all the clicks of a pass over the image
            return [Mark.around(label, pair) for pair in pairs]
        case "polygon" | "polyline":
            return [Mark.around(label, pairs)]
        case "box":
            left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
            a, b = abs(right - left) / 2, abs(bottom - top) / 2
            return about(
                (left + right) / 2, (top + bottom) / 2, a * cos + b * sin, a * sin + b * cos
            )
        case "ellipse":
            x, y, a, b = numbers("cx", "cy", "rx", "ry")
            return about(x, y, math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos))
        case "mask":
            left, top, width, height = numbers("left", "top", "width", "height")
            return [Mark.around(label, [left, top, left + width, top + height])]
    raise ValueError(f"shapes of the type {shape.tag} are not supported")
