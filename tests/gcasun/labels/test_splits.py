import json

import pytest

from gcasun import DataError
from gcasun.labels.readers import read_labels
from tests.label_files import write

YOLO = {f"labels/{name}.txt": "0 .5 .5 .1 .1" for name in "ab"}
VOC = {f"Annotations/{name}.xml": "<annotation/>" for name in "ab"}


def coco(name):
    return json.dumps({"images": [{"id": 1, "file_name": name}], "annotations": []})


def splits(source):
    return {one.path.stem: one.split for one in read_labels(source).images}


DECLARED = {
    "yolo lists": YOLO | {"train.txt": "./images/a.jpg", "val.txt": "C:\\set\\images\\b.jpg\r\n"},
    "lists that a data.yaml names": YOLO
    | {
        "data.yaml": "path: /gone\nnames: [x]\ntrain: [one.txt]\nval: /gone/two.txt\ntest:",
        "one.txt": "images/a.jpg",
        "two.txt": "images/b.jpg",
    },
    "voc": VOC
    | {
        "ImageSets/Main/trainval.txt": "a\nb",
        "ImageSets/Main/val.txt": "b",
        "ImageSets/Main/pill_val.txt": "a -1",
        "ImageSets/Segmentation/val.txt": "a",
    },
    "cvat": {
        "l.xml": '<annotations><image name="a.jpg" subset="Train"/>'
        '<image name="b.jpg" subset="Validation"/></annotations>'
    },
    "cvat tasks": {
        f"{name}.xml": f"<annotations><meta><task><subset>{subset}</subset></task></meta>"
        f'<image name="{name}.jpg"/></annotations>'
        for name, subset in (("a", "Train"), ("b", "Validation"))
    },
    "coco files": {"train.json": coco("a.jpg"), "val.json": coco("b.jpg")},
}


@pytest.mark.parametrize("name", DECLARED)
def test_a_declared_split_is_never_trained_on(tmp_path, name):
    assert splits(write(tmp_path, DECLARED[name])) == {"a": "train", "b": "val"}
    assert [one.path.stem for one in read_labels(tmp_path).for_training()] == ["a"]


def test_two_coco_files_divide_a_folder_named_train(tmp_path):
    write(tmp_path, DECLARED["coco files"], ["train/a.jpg", "train/b.jpg"])
    assert splits(tmp_path) == {"a": "train", "b": "val"}


def test_cvat_subsets_may_repeat_a_name(tmp_path):
    files = {"l.xml": DECLARED["cvat"]["l.xml"].replace("b.jpg", "a.jpg")}
    write(tmp_path, files, ["images/Train/a.jpg", "images/Validation/a.jpg"])
    found = [(one.path.parent.name, one.split) for one in read_labels(tmp_path).images]
    assert found == [("Train", "train"), ("Validation", "val")]


def test_the_name_of_the_only_label_file_is_no_split(tmp_path):
    assert splits(write(tmp_path, {"test.json": coco("a.jpg")})) == {"a": None}


def test_a_val_entry_that_repeats_train_holds_nothing_out(tmp_path):
    write(tmp_path, YOLO | {"data.yaml": "names: [x]\ntrain: images\nval: images"})
    assert splits(tmp_path) == {"a": "train", "b": "train"}


@pytest.mark.parametrize(
    ("file", "places"),
    [
        ("set/data.yaml", "train: images/a\nval: images/b"),
        ("set/data.yaml", "train: ../images/a\nval: ../images/b\ntest: ../images/gone"),
        ("configs/pills.yml", "path: ../set\ntrain: images/a\nval: images/b"),
    ],
)
def test_a_data_yaml_is_a_source_of_the_images_that_it_names(tmp_path, file, places):
    files = {f"set/labels/{name}/{name}.txt": "0 .5 .5 .1 .1" for name in "abc"}
    images = [f"set/images/{name}/{name}.jpg" for name in "abc"]
    write(tmp_path, files | {file: f"names: [pill]\n{places}"}, images)
    assert splits(tmp_path / file) == {"a": "train", "b": "val"}
    assert read_labels(tmp_path / file, ["pill"]).images[0].kind == "set"


def test_a_missing_validation_list_is_an_error(tmp_path):
    write(tmp_path, YOLO | {"data.yaml": "names: [x]\ntrain: images\nval: val.txt"})
    with pytest.raises(DataError, match=r"val\.txt, is missing"):
        read_labels(tmp_path)
