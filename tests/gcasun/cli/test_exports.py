"""What `gcasun count` prints and writes. Objects are made up, so that any weights would do."""

import base64
import csv
import io
import json
import os
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from gcasun import Counter
from gcasun.labels.readers import read_labels
from tests.label_files import write
from tests.results import result_of

POINTS = [[20.5, 30], [120, 40], [170, 75.25]]
BOXES = np.hstack([np.subtract(POINTS, 8), np.add(POINTS, 8)])
NAMES = ("=rot, gro\u00df", "no", "unseen")
KINDS = [1, 0, 1]
FORMATS = {"--objects": "out/o.csv", "--coco": "out/c.json", "--yolo": "out", "--labelme": "out"}


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    """Finds POINTS in every photo but empty.jpg, and records what it is asked."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {}, ["photos/-a.jpg", "photos/empty.jpg", "photos/more/-a.png"])

    def count_with(file, options, guide):
        fake.asked.append((options, guide))
        fake.during(file)
        n = 0 if file.stem == "empty" else len(POINTS)
        kinds = {"kinds": KINDS[:n], "kind_names": NAMES} if fake.sorts else {}
        result = result_of(file, POINTS[:n], side=fake.side, regions=options.regions, **kinds)
        result.objects.points[:] += fake.off_centre
        return result

    def study(like, options):
        fake.studied.append(like)
        return "guide"

    fake = SimpleNamespace(count_with=count_with, study=study, during=lambda file: None)
    vars(fake).update(side=16, sorts=True, off_centre=0, asked=[], studied=[])
    monkeypatch.setattr(Counter, "load", lambda *_, **__: fake)
    return fake


def read_back(source):
    return read_labels(Path(source), all_classes=True).images


@pytest.mark.parametrize("option", FORMATS)
def test_every_export_reads_back_to_the_same_objects(gcasun, model, option):
    model.off_centre = 0 if option == "--yolo" else 2  # YOLO has no room for the point
    assert gcasun("count", "photos", option, FORMATS[option])[0] == 0
    first, empty, last = read_back(FORMATS[option])
    assert (first.path.name, empty.count, last.path.name) == ("-a.jpg", 0, "-a.png")
    for image in (first, last):
        np.testing.assert_allclose(image.points, np.add(POINTS, model.off_centre), atol=0.01)
        assert image.classes == tuple(NAMES[kind] for kind in KINDS)
        if option != "--labelme":
            np.testing.assert_allclose(image.boxes, BOXES, atol=0.01)

    status, _, messages = gcasun("count", "photos", option, FORMATS[option])
    assert (status, "--overwrite" in messages) == (1, True)
    assert gcasun("count", "photos", option, FORMATS[option], "--overwrite")[0] == 0


@pytest.mark.parametrize("option", ["--objects", "--coco"])
def test_weights_without_boxes_give_points(gcasun, model, option):
    model.side, model.sorts = None, False
    gcasun("count", "photos", option, FORMATS[option])
    first = read_back(FORMATS[option])[0]
    assert (first.points.tolist(), first.boxes) == (POINTS, None)


def test_weights_without_boxes_are_refused_yolo_once(gcasun, model):
    model.side = None
    status, _, messages = gcasun("count", "photos", "--yolo", "out")
    assert (status, messages.count("give only points"), list(Path("out").iterdir())) == (1, 1, [])


def test_yolo_labels_images_in_place_and_keeps_earlier_class_numbers(gcasun, tmp_path):
    files = {"set/data.yaml": "names: [old]", "set/labels/b.txt": "0 .5 .5 .1 .1"}
    write(tmp_path, files, ["set/images/val/a.jpg", "set/images/b.jpg"])
    assert gcasun("count", "set/images/val", "--yolo", "set", "--overwrite")[0] == 0
    found = {one.path.relative_to(tmp_path).as_posix(): one.classes for one in read_back("set")}
    assert found == {"set/images/b.jpg": ("old",), "set/images/val/a.jpg": ("no", NAMES[0], "no")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--yolo", "photos/set"], "a folder outside"),
        (["--coco", "c.json", "--frame", 2], "first frame"),
        (["--coco", "x", "--objects", "x"], "a file each"),
        (["--objects", "photos", "--overwrite"], "is a folder"),
        (["--include", "points"], "Add --json"),
        (["--examples", "[]"], "examples is not valid"),
    ],
)
def test_what_cannot_work_is_refused_before_counting(gcasun, model, arguments, message):
    status, _, messages = gcasun("count", "photos", *arguments)
    assert (status, message in messages, model.asked) == (1, True, [])


def test_no_cell_of_the_objects_table_is_a_formula(gcasun):
    gcasun("count", "photos", "--objects", "photos/o.csv")
    rows = list(csv.DictReader(Path("photos/o.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[1]["image"], rows[1]["label"]) == ("'-a.jpg", f"'{NAMES[0]}")
    assert rows[0]["score"] == "0.990"
    assert read_back("photos")[0].path.name == "-a.jpg"


def test_labels_written_through_a_link_still_find_their_images(gcasun, tmp_path):
    Path("far/away").mkdir(parents=True)
    Path("link").symlink_to("far/away")
    gcasun("count", "photos/-a.jpg", "--coco", "link/c.json")
    assert read_back("link")[0].path.samefile("photos/-a.jpg")


def test_marks_are_passed_on_and_their_picture_is_studied_once(gcasun, model):
    marks = ["--examples", '{"a": [[1, 2]]}', "--ignore", "[[1, 2, 3, 4]]", "--like", "like.jpg"]
    gcasun("count", "photos", *marks, "--within", "[0, 0, 9, 9]", "--include", "kinds")
    assert (model.studied, [guide for _, guide in model.asked]) == (
        [Path("like.jpg")],
        ["guide"] * 3,
    )
    options = model.asked[0][0]
    assert (options.examples, options.ignore) == ({"a": [(1, 2)]}, [(1, 2, 3, 4)])
    assert (options.within[2], options.include) == ((9, 9), {"kinds"})


def test_range_confidence_and_kinds_come_after_the_other_fields(gcasun):
    arguments = "count", "photos/-a.jpg", "--include", "kinds", "--regions", '{"r": [0, 0, 50, 50]}'
    assert gcasun(*arguments)[1].split("\t") == [
        *("3", "photos/-a.jpg", "r=1", "range=2-5", "confidence=0.86"),
        *(f"kind:{NAMES[0]}=1", "kind:no=2", "kind:unseen=0\n"),
    ]
    header, row = csv.reader(gcasun(*arguments, "--csv")[1].splitlines())
    assert header == [
        *("file", "count", "estimate", "region:r", "warnings", "error"),
        *("range_low", "range_high", "confidence", *(f"kind:{name}" for name in NAMES)),
    ]
    assert row == ["photos/-a.jpg", "3", "3.0", "1", "", "", "2", "5", "0.86", "1", "2", "0"]


def test_a_name_is_printed_as_it_is_but_for_control_characters(gcasun, tmp_path):
    names = ["Screenshot at 9.41.00\u202fAM.png", "\u0645\u06cc\u200c\u0648\u0647.png"]
    write(tmp_path, {}, [*names, "a\u202eb.png"])
    rows = csv.DictReader(gcasun("count", *names, "a\u202eb.png", "--csv")[1].splitlines())
    assert [row["file"] for row in rows] == [*names, "a\\u202eb.png"]


def test_ctrl_c_keeps_what_was_counted(gcasun, model, tmp_path):
    def interrupt(file):
        if file.stem == "03":
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.05)

    model.during = interrupt
    write(tmp_path, {}, [f"many/{n:02}.jpg" for n in range(60)])
    status, output, _ = gcasun("count", "many", "--json", "--coco", "c.json")
    results = json.loads(output)["results"]
    assert status == 130
    assert 4 <= len(results) == len(model.asked) == len(read_back("c.json")) < 60


def test_photos_of_one_stem_get_a_labelme_file_each_even_in_separate_runs(gcasun, tmp_path):
    write(tmp_path, {}, ["twins/a.jpg", "twins/a.png"])
    for name in ("a.jpg", "a.png"):
        assert gcasun("count", f"twins/{name}", "--labelme", "twins", "--overwrite")[0] == 0
    assert [one.path.name for one in read_back("twins")] == ["a.jpg", "a.png"]


@pytest.mark.parametrize("content", ['{"a.jpg": []}', '{"imagePath": "empty.jpg", "shapes": []}'])
def test_labelme_never_replaces_the_labels_of_something_else(gcasun, tmp_path, content):
    write(tmp_path, {"photos/points.json": content}, ["photos/points.jpg"])
    status, _, messages = gcasun("count", "photos", "--labelme", "photos", "--overwrite")
    assert (status, "not this image's" in messages) == (1, True)
    assert Path("photos/points.json").read_text() == content


def turned_by_exif():
    exif = Image.Exif()
    exif[274] = 6
    return {"exif": exif}


XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'


@pytest.mark.parametrize(
    ("name", "saved_with", "needs_stand_in"),
    [
        ("a.png", {}, False),
        ("a.jpg", turned_by_exif(), False),
        ("a.jpg", {"xmp": XMP}, True),
        ("a.heic", {}, True),
        ("a.avif", {}, True),
        ("a.jpg", {"format": "heif"}, True),
    ],
)
def test_other_tools_get_a_picture_that_they_show_as_we_do(
    gcasun, name, saved_with, needs_stand_in
):
    turned = saved_with.keys() & {"exif", "xmp"}
    Image.new("RGB", (100, 200) if turned else (200, 100)).save(name, **saved_with)
    assert gcasun("count", name, "--labelme", ".", "--yolo", "set")[0] == 0
    embedded = json.loads(Path("a.json").read_text())["imageData"]
    [copy] = Path("set/images").iterdir()
    if needs_stand_in:
        with Image.open(io.BytesIO(base64.b64decode(embedded))) as shown:
            assert (shown.format, shown.size, dict(shown.getexif())) == ("JPEG", (200, 100), {})
        assert (copy.name, copy.read_bytes()) == ("a.jpg", base64.b64decode(embedded))
    else:
        assert (embedded, copy.read_bytes()) == (None, Path(name).read_bytes())
