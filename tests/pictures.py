"""Pictures with known counts."""

import io
import json

import numpy as np
from PIL import Image, ImageDraw
from skimage import data


def coins():
    """A real photo of 24 coins."""
    return Image.fromarray(data.coins()).convert("RGB")


def discs(count, size=(384, 384), diameter=24, seed=0):
    """Orange discs that do not touch, and their centres."""
    rng = np.random.default_rng(seed)
    pitch = 1.5 * diameter
    columns, rows = (int(side / pitch) for side in size)
    places = rng.choice(columns * rows, count, replace=False)
    centres = (np.stack([places % columns, places // columns], 1) + 0.5) * pitch
    centres = (centres + rng.uniform(-0.15, 0.15, centres.shape) * diameter).round()
    picture = Image.new("RGB", size, (40, 60, 80))
    for centre in centres:
        box = [*(centre - diameter / 2), *(centre + diameter / 2 - 1)]
        ImageDraw.Draw(picture).ellipse(box, (240, 150, 40))
    return picture, centres


def two_kinds(oranges, blues, size=(384, 384), diameter=24, seed=0):
    """Orange and light blue discs, and the centres of each."""
    picture, centres = discs(oranges + blues, size, diameter, seed)
    for box in boxes_round(centres[oranges:], diameter):
        ImageDraw.Draw(picture).ellipse([*box[:2], *(box[2:] - 1)], (90, 200, 250))
    return picture, centres[:oranges], centres[oranges:]


def boxes_round(centres, side=24):
    return np.hstack([centres - side / 2, centres + side / 2])


def encoded(picture, file_format="png", **settings):
    file = io.BytesIO()
    picture.save(file, file_format, **settings)
    return file.getvalue()


def write_labelled(folder, counts):
    """A data set in our own layout."""
    (folder / "images").mkdir(parents=True)
    points = {}
    for seed, count in enumerate(counts):
        picture, centres = discs(count, seed=seed)
        picture.save(folder / "images" / f"{seed}.png")
        points[f"{seed}.png"] = centres.tolist()
    (folder / "points.json").write_text(json.dumps(points))
    return folder


def write_with_classes(folder, images):
    """COCO labels, with boxes: 12 orange and 8 blue discs in each image."""
    folder.mkdir(parents=True)
    classes = [{"id": 1, "name": "orange"}, {"id": 2, "name": "blue"}]
    coco = {"categories": classes, "images": [], "annotations": []}
    for seed in range(images):
        picture, *kinds = two_kinds(12, 8, seed=seed)
        picture.save(folder / f"{seed}.png")
        coco["images"].append({"id": seed, "file_name": f"{seed}.png", "width": 384, "height": 384})
        coco["annotations"] += [
            {"image_id": seed, "category_id": kind, "bbox": [x - 12, y - 12, 24, 24]}
            for kind, centres in enumerate(kinds, 1)
            for x, y in centres.tolist()
        ]
    (folder / "labels.json").write_text(json.dumps(coco))
    return folder
