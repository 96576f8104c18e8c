"""Reads LabelMe's JSON, a file to an image."""

import math
from typing import Any

import numpy as np

from gcasun.labels.labelled import Entry, Mark, joined


def is_labelme(content: object) -> bool:
    return isinstance(content, dict) and {"shapes", "imagePath"} <= content.keys()


def read_labelme(content: dict[str, Any]) -> Entry:
    parts: list[tuple[Mark, object]] = []
    for shape in content["shapes"]:
        points = np.array(shape["points"], np.float64)
        if shape.get("shape_type") == "points" and len(points) > 1:  # a click on each object
            parts += [(Mark.around(shape["label"], point), None) for point in points]
            continue
        if shape.get("shape_type") == "circle":  # the centre, then a point on the rim
            radius = math.dist(*points)
            points = points[0] + [[-radius], [radius]]
        parts.append((Mark.around(shape["label"], points), shape.get("group_id")))
    size = float(content.get("imageWidth") or 0), float(content.get("imageHeight") or 0)
    return Entry(content["imagePath"], joined(parts), size, own_file=True)
