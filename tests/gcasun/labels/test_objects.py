"""What makes one object, and which image and class it belongs to."""

import json
import unicodedata

import numpy as np
import pytest

from gcasun import DataError
from gcasun.labels.readers import read_labels
from tests.label_files import write

COMPOSED = "caf\u00e9"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)
# One object in two parts, another class in its group, and two objects in no group.
PARTS = [
    ("pill", 1, (10, 10, 20, 30)),
    ("pill", 1, (30, 20, 40, 50)),
    ("cap", 1, (0, 0, 9, 9)),
    ("pill", None, (50, 50, 60, 60)),
    ("pill", None, (70, 50, 80, 60)),
]


def labelme(image, parts=PARTS[-1:]):
    shapes = [
        {"label": label, "group_id": group, "points": [box[:2], box[2:]]}
        for label, group, box in parts
    ]
    return json.dumps({"imagePath": image, "shapes": shapes})


def cvat(shapes):
    return {"l.xml": f'<annotations><image name="a.jpg">{shapes}</image></annotations>'}


def coco(*annotations):
    content = {
        "images": [{"id": n, "file_name": f"{name}.jpg"} for n, name in enumerate("ab")],
        "categories": [{"id": 0, "name": "pill"}, {"id": 1, "name": "cap"}],
        "annotations": [{"image_id": 0, "category_id": 0} | one for one in annotations],
    }
    return {"l.json": json.dumps(content)}


def counts(found):
    return {one.path.name: one.count for one in found.images}


CVAT_PARTS = "".join(
    f'<polygon label="{label}" group_id="{group or 0}" points="{a},{b};{c},{d}"/>'
    for label, group, (a, b, c, d) in PARTS
)


@pytest.mark.parametrize("files", [{"a.json": labelme("a.jpg", PARTS)}, cvat(CVAT_PARTS)])
def test_the_parts_of_a_group_are_one_object(tmp_path, files):
    [image] = read_labels(write(tmp_path, files), ["pill"]).images
    assert image.boxes.tolist() == [[10, 10, 40, 50], [50, 50, 60, 60], [70, 50, 80, 60]]


def test_a_turned_cvat_shape_gets_the_box_around_it(tmp_path):
    shapes = (
        '<box xtl="10" ytl="40" xbr="50" ybr="50" rotation="90"/>'
        '<ellipse cx="30" cy="45" rx="20" ry="5" rotation="270"/>'
    )
    [image] = read_labels(write(tmp_path, cvat(shapes))).images
    np.testing.assert_allclose(image.boxes, [[25, 25, 35, 65]] * 2)


@pytest.mark.parametrize(
    ("runs", "box"),
    [
        ("lo0d0`20005A:000Wna0", [10, 20, 16, 40]),
        ([1020, 20, 85, 5, 18870], [10, 20, 12, 40]),
        ([1090, 20, 18890], [10, 0, 12, 100]),
    ],
)
def test_a_coco_mask_without_a_bbox_gives_its_box(tmp_path, runs, box):
    files = coco({"segmentation": {"size": [100, 200], "counts": runs}})
    assert read_labels(write(tmp_path, files)).images[0].boxes.tolist() == [box]


def test_an_image_with_a_crowd_of_what_counts_is_left_out(tmp_path):
    box = {"bbox": [1, 1, 9, 9]}
    write(
        tmp_path, coco(box, box | {"iscrowd": 1}, box | {"image_id": 1}, box | {"category_id": 1})
    )
    found = read_labels(tmp_path, ["pill"])
    assert (counts(found), [path.name for path in found.crowded]) == ({"b.jpg": 1}, ["a.jpg"])
    assert counts(read_labels(tmp_path, ["cap"])) == {"a.jpg": 1, "b.jpg": 0}


def test_a_repeated_annotation_counts_once_but_a_reused_id_loses_nothing(tmp_path):
    first, second = {"id": 1, "bbox": [1, 1, 9, 9]}, {"id": 1, "bbox": [20, 1, 9, 9]}
    assert read_labels(write(tmp_path, coco(first, second, first))).images[0].count == 2


@pytest.mark.parametrize("old_name", ["IMG_0001.jpg", "b.jpg", "a.png"])
@pytest.mark.parametrize("suffix", ["json", "xml"])
def test_a_renamed_pair_stays_a_pair(tmp_path, suffix, old_name):
    voc = f"<annotation><filename>{old_name}</filename></annotation>"
    files = {f"a.{suffix}": voc if suffix == "xml" else labelme(old_name)}
    assert list(counts(read_labels(write(tmp_path, files)))) == ["a.jpg"]


def test_an_accent_is_the_same_however_it_is_stored(tmp_path):
    rows = [f"{name}/{name}.jpg,1,1,{name}" for name in (COMPOSED, DECOMPOSED)]
    images = [f"{folder}/{DECOMPOSED}.jpg" for folder in (DECOMPOSED, "other")]
    write(tmp_path, {"l.csv": "\n".join(["image,x,y,label", *rows])}, images)
    for asked in ([], [COMPOSED], [DECOMPOSED]):
        [image] = read_labels(tmp_path, asked).images
        assert (image.path, image.count) == (tmp_path / images[0], 2)


def test_a_decomposed_path_outside_the_folder_is_followed(tmp_path):
    write(tmp_path, {"out/l.csv": f"image,x,y\n../{DECOMPOSED}.jpg,1,1"}, [f"{DECOMPOSED}.jpg"])
    assert read_labels(tmp_path / "out").images[0].count == 1


def test_a_class_is_chosen_with_plain_spaces(tmp_path):
    write(tmp_path, {"l.csv": "image,x,y,label\na.jpg,1,1,red\u00a0cap\na.jpg,2,2,red  cap"})
    assert read_labels(tmp_path, ["red cap"]).images[0].count == 2


def test_photos_may_have_the_names_of_label_files(tmp_path):
    names = ["boxes", "points", "source", "classes", "test"]
    images = [f"{name}.jpg" for name in names]
    write(tmp_path / "labelme", {f"{n}.json": labelme(f"{n}.jpg") for n in names}, images)
    write(tmp_path / "yolo", {f"{name}.txt": "0 .5 .5 .1 .1" for name in names}, images)
    for folder in tmp_path.iterdir():
        found = read_labels(folder)
        assert (counts(found), found.splits) == (dict.fromkeys(images, 1), [])


def test_our_overlays_are_not_empty_yolo_images(tmp_path):
    files = {"data.yaml": "names: [pill]", "labels/a.txt": "0 .5 .5 .1 .1"}
    found = read_labels(write(tmp_path, files, ["images/a.jpg", "images/a.jpg.counted.png"]))
    assert (counts(found), found.unlabelled) == ({"a.jpg": 1}, [])


def test_each_yolo_set_in_a_folder_has_its_own_class_names(tmp_path):
    for name in ("no", "pill"):
        write(tmp_path / name, {"data.yaml": f"names: [{name}]", "labels/a.txt": "0 .5 .5 .1 .1"})
    with pytest.raises(DataError, match="several labels: 'no', 'pill'"):
        read_labels(tmp_path)


def test_four_cornered_polygons_are_not_taken_for_poses(tmp_path):
    rows = "0 .5 .5 .6 .5 .6 .7 .5 .7\n0 .1 .1 .9 .1 .9 .9 .1 .9"
    [image] = read_labels(write(tmp_path, {"a.txt": rows})).images
    np.testing.assert_allclose(image.boxes, [[100, 50, 120, 70], [20, 10, 180, 90]])


def test_thousands_are_read_where_they_are_unmistakable(tmp_path):
    files = {"l.csv": "image;count\na.jpg;1\u202f200\nb.jpg;1.300,0"}
    assert counts(read_labels(write(tmp_path, files))) == {"a.jpg": 1200, "b.jpg": 1300}
