"""Labels in XML: Pascal VOC and CVAT."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gcasun.labels.labelled import Entry, Mark


def read_xml(path: Path) -> Iterator[Entry]:
    root = ElementTree.parse(path).getroot()
    if root.tag == "annotation":
        yield _voc(path, root)
    elif root.tag == "annotations":
        if root.find("track") is not None:
            raise ValueError("it holds video tracks; export it as 'CVAT for images'")
        for image in root.iter("image"):
            size = float(image.get("width", 0)), float(image.get("height", 0))
            yield Entry(image.attrib["name"], [m for shape in image for m in _cvat(shape)], size)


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
    return Entry((root.findtext("filename") or path.stem).strip(), marks, (width, height))


def _cvat(shape: Element) -> list[Mark]:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    label = shape.get("label", "")
    pairs = [[float(n) for n in p.split(",")] for p in shape.get("points", "").split(";") if p]
    match shape.tag:
        case "tag":
            return []
        case "points":  # one shape holds all the clicks of a pass over the image
            return [Mark.around(label, pair) for pair in pairs]
        case "polygon" | "polyline":
            return [Mark.around(label, pairs)]
        case "box":
            return [Mark.around(label, numbers("xtl", "ytl", "xbr", "ybr"))]
        case "ellipse":
            x, y, across, down = numbers("cx", "cy", "rx", "ry")
            return [Mark.around(label, [x - across, y - down, x + across, y + down])]
        case "mask":
            left, top, width, height = numbers("left", "top", "width", "height")
            return [Mark.around(label, [left, top, left + width, top + height])]
    raise ValueError(f"shapes of the type {shape.tag} are not supported")
