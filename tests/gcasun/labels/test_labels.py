import json

import numpy as np
import pytest
from PIL import Image

from gcasun import DataError
from gcasun.labels.readers import read_labels
from gcasun.training.samples import TrainingData
from tests.label_files import write
from tests.pictures import discs

# Boxes in a.jpg, which is 200x100. b.jpg is empty.
BOXES = [(10, 20, 31, 40), (150, 60, 190, 91)]
POINTS = [[20.5, 30], [170, 75.5]]
IMAGES = [
    {"id": n, "file_name": f"{name}.jpg", "width": 200, "height": 100}
    for n, name in enumerate("ab")
]


def each(template, separator=""):
    return separator.join(
        template.format(
            l=left,
            t=top,
            r=right,
            b=bottom,
            w=right - left,
            h=bottom - top,
            x=x,
            y=y,
            yolo=f"{x / 200} {y / 100} {(right - left) / 200} {(bottom - top) / 100}",
            keypoint=f"{left / 200} {y / 100}",
            polygon=f"{left / 200} {top / 100} {right / 200} {top / 100} {right / 200} {bottom / 100}",
        )
        for (left, top, right, bottom), (x, y) in zip(BOXES, POINTS, strict=True)
    )


def coco(annotation):
    annotations = each('{{"image_id": 0, "category_id": 1, ' + annotation + "}}", ",")
    categories = '[{"id": 0, "name": "unused"}, {"id": 1, "name": "pill"}]'
    return {
        "annotations/all.json": f'{{"images": {json.dumps(IMAGES)}, "categories": {categories}, "annotations": [{annotations}]}}'
    }


def labelme(shape):
    def file(name, shapes):
        return f'{{"imagePath": "..\\\\old\\\\{name}.jpg", "imageWidth": 200, "imageHeight": 100, "shapes": [{shapes}]}}'

    return {
        "a.json": file("a", each('{{"label": "pill", ' + shape + "}}", ",")),
        "b.json": file("b", ""),
    }


def cvat(shapes):
    return {
        "annotations.xml": f'<annotations><image name="a.jpg" width="200" height="100">{shapes}</image><image name="b.jpg"/></annotations>'
    }


VOC_BOX = "<object><name>pill</name><bndbox><xmin>{l}</xmin><ymin>{t}</ymin><xmax>{r}</xmax><ymax>{b}</ymax></bndbox></object>"
FORMATS = {
    "points": {"points.json": json.dumps({"a.jpg": POINTS, "b.jpg": []})},
    "coco boxes": coco('"bbox": [{l}, {t}, {w}, {h}]'),
    "coco keypoints": coco('"keypoints": [{x}, {y}, 2, 0, 0, 0]'),
    "coco polygons": coco(
        '"segmentation": [[{l}, {t}, {r}, {t}, {l}, {y}], [{r}, {b}, {l}, {b}, {r}, {y}]]'
    ),
    "yolo repeated rows": {"a.txt": 2 * each("0 {yolo}\n"), "b.txt": ""},
    "yolo declared poses": {
        "classes.txt": "pill",
        "data.yaml": "names: [pill]\nkpt_shape: [1, 2]",
        "labels/a.txt": each("0 {yolo} .9 .9\n"),
    },
    "yolo poses": {"a.txt": each("0 {yolo} {keypoint} 0 0\n"), "b.txt": ""},
    "yolo poses with visibility": {"a.txt": each("0 {yolo} {keypoint} 2 0 0 0\n"), "b.txt": ""},
    "yolo boxes": {"data.yaml": "names: [pill]", "labels/a.txt": each("0 {yolo}\n")},
    "yolo polygons": {"labels/a.txt": each("0 {polygon}\r\n"), "labels/b.txt": ""},
    "voc": {
        "a.xml": f"<annotation><filename>a.jpg</filename>{each(VOC_BOX)}</annotation>",
        "b.xml": "<annotation><filename>b.jpg</filename></annotation>",
    },
    "labelme points": labelme('"shape_type": "point", "points": [[{x}, {y}]]'),
    "labelme boxes": labelme('"shape_type": "rectangle", "points": [[{r}, {b}], [{l}, {t}]]'),
    "labelme circles": labelme('"shape_type": "circle", "points": [[{x}, {y}], [{l}, {y}]]'),
    "cvat boxes": cvat(each('<box label="pill" xtl="{l}" ytl="{t}" xbr="{r}" ybr="{b}"/>')),
    "cvat points": cvat(f'<points label="pill" points="{each("{x},{y}", ";")}"/>'),
    "labelme point lists": {
        "a.json": json.dumps(
            {
                "imagePath": "a.jpg",
                "shapes": [{"label": "pill", "shape_type": "points", "points": POINTS}],
            }
        ),
        "b.json": '{"imagePath": "b.jpg", "shapes": []}',
    },
    "csv": {"labels.csv": "image,x,y\n" + each("a.jpg,{x},{y}\n") + "b.jpg,,\n"},
    "spreadsheet": {
        "labels.csv": "\ufeffPills;;\r\n Image ;X;Y\r\n;;\r\n"
        + each("a.jpg;{x};{y}\r\n").replace(".5", ",5")
        + "\r\nb.jpg\r\n"
    },
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_points(tmp_path, name):
    full, empty = read_labels(write(tmp_path, FORMATS[name])).images
    np.testing.assert_allclose(full.points, POINTS, atol=1e-4)
    assert (full.path.name, full.count, empty.path.name, empty.count) == ("a.jpg", 2, "b.jpg", 0)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"l.csv": "image,x,y\nc.jpg,1,1"}, r"l\.csv labels the image c\.jpg, which is not"),
        (
            {"l.csv": "image,x,y\na.jpg,1,150"},
            r"l\.csv has a point at \(1, 150\), outside .*a\.jpg",
        ),
        ({"l.csv": "image,x,y\na.jpg,1,"}, r"l\.csv: '' on line 2 is not a number"),
        ({"l.csv": "image,x,y\na.jpg,1,5,2,5"}, "line 2 has more cells"),
        ({"l.csv": 'image,x,y\na.jpg,"1,020",2'}, "decimal or thousands"),
        ({"l.csv": "name,left,top\na.jpg,1,1"}, r"l\.csv has no rows under a header"),
        *[
            ({"l.csv": f'image,x,y\na.jpg,"{cell}",2'}, "line 2 is not a number")
            for cell in ("1.2.5", "1,2.5", "1 2", "1_0", "nan", "1..5")
        ],
        ({"l.csv": "image,frame,x,y\na.jpg,2,1,1"}, "line 2 is of frame 2"),
        ({"a.txt": "0.5 .5 .5 .1 .1"}, r"a\.txt: the line '0.5 .5 .5 .1 .1' is not a class number"),
        (coco('"area": 5'), "no bbox, segmentation or keypoints"),
        (coco('"iscrowd": 1, "bbox": [1, 1, 9, 9]'), "has a crowd"),
        (
            {
                "l.json": json.dumps(
                    {"images": [one | {"id": 7} for one in IMAGES], "annotations": []}
                )
            },
            "two images have the id 7",
        ),
        (
            {
                "l.json": json.dumps(
                    {
                        "images": IMAGES,
                        "annotations": [],
                        "categories": [{"id": 1, "name": n} for n in "xy"],
                    }
                )
            },
            "two categories have the id 1",
        ),
        ({"points.json": '{"a.jpg": [[1, null]]}'}, "a coordinate that is missing"),
        ({"l.json": "{"}, r"Cannot read .*l\.json"),
        (
            {"a.xml": "<annotation><size><width>50</width><height>50</height></size></annotation>"},
            "at 50x50",
        ),
        (FORMATS["csv"] | FORMATS["voc"], r"labelled twice, in .*a\.xml and in .*labels\.csv"),
        ({"a.txt": "0 .5 .5 .1 .1\n1 .2 .2 .1 .1"}, "several labels: '0', '1'"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, files, message):
    with pytest.raises(DataError, match=message):
        read_labels(write(tmp_path, files))


def test_one_label_file_settles_an_ambiguous_folder(tmp_path):
    write(tmp_path, FORMATS["csv"] | FORMATS["coco boxes"])
    for name in ("labels.csv", "annotations/all.json"):
        assert [one.count for one in read_labels(tmp_path / name).images] == [2, 0]


def test_a_label_picks_its_class_and_unlabelled_images_are_left_out(tmp_path):
    write(tmp_path, {"classes.txt": "pill\ncap", "a.txt": "0 .5 .5 .1 .1\n1 .2 .2 .1 .1"})
    found = read_labels(tmp_path, ["cap"])
    assert [one.points.tolist() for one in found.images] == [[[40, 20]]]
    assert [path.name for path in found.unlabelled] == ["b.jpg"]


def test_splits_are_read_from_folders_and_never_trained_on(tmp_path):
    files = {
        "data.yaml": "names: {0: pill}",
        "labels/train/a.txt": each("0 {yolo}\n"),
        "labels/val/a.txt": "",
    }
    found = read_labels(write(tmp_path, files, ["images/train/a.jpg", "images/val/a.jpg"]))
    assert [one.count for one in found.for_training()] == [2]
    assert [one.count for one in found.split("val")] == [0]


@pytest.mark.parametrize("tool_saw_it_upright", [True, False])
def test_labels_of_a_rotated_12_megapixel_photo_land_on_its_objects(tmp_path, tool_saw_it_upright):
    picture, centres = discs(9, (3024, 4032), 200)
    exif = Image.Exif()
    exif[274] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif)
    size = (3024, 4032)
    if not tool_saw_it_upright:
        size, centres = size[::-1], np.stack([centres[:, 1], 3024 - centres[:, 0]], 1)
    shapes = [{"label": "x", "points": [point]} for point in centres.tolist()]
    content = {
        "imagePath": "a.jpg",
        "imageWidth": size[0],
        "imageHeight": size[1],
        "shapes": shapes,
    }
    (tmp_path / "a.json").write_text(json.dumps(content))

    [scene] = TrainingData.load([tmp_path]).sets[0].scenes
    x, y = scene.things["point"].astype(int).T
    assert scene.pixels.shape == (512, 384, 3)
    assert (scene.pixels[y, x, 0] > 200).sum() == 9


def test_fsc147_is_read_as_distributed(tmp_path):
    files = {
        "annotation_FSC147_384.json": json.dumps(
            {
                "1.jpg": {
                    "points": POINTS,
                    "box_examples_coordinates": [[[10, 20], [10, 40], [31, 40], [31, 20]]],
                },
                "2.jpg": {"points": [[207, 5]]},
            }
        ),
        "Train_Test_Val_FSC_147.json": '{"train": ["1.jpg"], "val": [], "test": ["2.jpg"], "test_coco": ["2.jpg"]}',
        "ImageClasses_FSC147.txt": "1.jpg\tsea shells\n2.jpg\tcaps\n",
    }
    found = read_labels(
        write(tmp_path, files, ["images_384_VarV2/1.jpg", "images_384_VarV2/2.jpg"])
    )
    assert [(one.kind, one.count) for one in found.for_training()] == [("sea shells", 2)]
    assert found.split("test")[0].points.tolist() == [[200, 5]]
    assert found.images[0].example_boxes.tolist() == [list(BOXES[0])]
    assert found.images[1].example_boxes is None


def test_carpk_and_pucpr_are_read_as_distributed_and_kept_apart(tmp_path):
    for data, suffix in {"CARPK_devkit/data": "png", "PUCPR+_devkit/data": "jpg"}.items():
        files = {
            f"{data}/Annotations/a.txt": each("{l} {t} {r} {b} 1\n"),
            f"{data}/Annotations/b.txt": "1 1 9 9 1",
            f"{data}/ImageSets/train.txt": "b\n",
            f"{data}/ImageSets/test.txt": "a\n",
        }
        write(tmp_path, files, [f"{data}/Images/{name}.{suffix}" for name in "ab"])
    found = read_labels(tmp_path)
    assert {one.kind: one.points.tolist() for one in found.split("test")} == {
        "CARPK": POINTS,
        "PUCPR+": POINTS,
    }
    assert [one.count for one in found.for_training()] == [1, 1]
