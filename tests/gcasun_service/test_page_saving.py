"""The files that the page saves, and its warnings before corrections are lost."""

import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from gcasun.labels.readers import read_labels
from tests.browser import SCREENS, upload
from tests.pictures import discs

PICTURE, CENTRES = discs(20)
DISCS = upload("discs.png", PICTURE)
CORNER = (376, 376)  # no disc reaches it


@pytest.mark.parametrize("screen", SCREENS)
def test_saved_labels_are_evaluated_with_the_corrected_count(user, gcasun, tmp_path):
    user.add(DISCS, upload("discs.heic", discs(10, seed=1)[0], "heif"))
    user.tap(*CENTRES[:4], CORNER)
    assert user.count == 17
    folder = user.labels(tmp_path)
    assert (folder / "images/discs.png").read_bytes() == DISCS["buffer"]
    assert sorted(one.count for one in read_labels(folder).images) == [10, 17]
    status, output, _ = gcasun("evaluate", folder, "--json")
    assert not status
    assert json.loads(output)["mae"] == pytest.approx((20 - 17) / 2, abs=0.2)


def test_an_areas_labels_come_with_a_picture_of_that_area_alone(user, tmp_path):
    user.add(upload("../.no suffix", PICTURE))
    user.choose("Area", "Polygon")
    user.tap((72, 36), (180, 36), (180, 216), (360, 216), (360, 360), (72, 360))
    user.press("Finish")
    count = user.count
    [labelled] = read_labels(user.labels(tmp_path)).images
    assert 0 < labelled.count == count < 20
    with Image.open(labelled.path) as picture:
        is_orange = np.asarray(picture, int) @ [1, 0, -1] > 80
    x, y = labelled.points.astype(int).T
    assert is_orange[y, x].all()
    assert is_orange.sum() / (np.pi * 12**2) == pytest.approx(count, abs=0.7)


def test_an_added_mark_takes_the_size_of_its_neighbours_boxes(user, tmp_path):
    points = [{"x": x, "y": y, "box": [x - 6, y - 4, x + 6, y + 4]} for x, y in CENTRES]
    answer = {"points": points, "warnings": []}
    user.page.route("**/count", lambda route: route.fulfill(json=answer))
    user.add(upload("discs.jpg", PICTURE, "jpeg"))
    user.tap(CORNER)
    [labelled] = read_labels(user.labels(tmp_path)).images
    assert labelled.boxes[-1] == pytest.approx([370, 372, 382, 380], abs=1)


@pytest.mark.parametrize("screen", SCREENS)
def test_tables_hold_the_corrections_and_names_stay_text(user):
    name, kind = '=1+1,"é"<img src=x>.png', "@<b>ü</b>"
    user.add(upload(name, PICTURE), upload("notes.pdf", b"%PDF-1.7"))
    user.add_kind(kind)
    user.choose("Correct")
    user.tap(CENTRES[0], CENTRES[1], CENTRES[1], CORNER)  # the second tap changes the kind
    user.sees("#photos", name)
    user.sees("#kind-totals", f"{kind}2")

    counted, failed = user.table("photos")
    expected = {"file": f"'{name}", "count": "20", "found": "20", "added": "1", "removed": "1"}
    assert counted.items() >= (expected | {"kind:object": "18", f"kind:{kind}": "2"}).items()
    assert failed["count"] == ""
    assert "PDF" in failed["error"]
    objects = user.table("objects")
    assert [int(row["number"]) for row in objects] == list(range(1, 21))
    edits = [(row["edit"], row["kind"]) for row in objects if row["edit"]]
    assert edits == [("moved", f"'{kind}"), ("added", f"'{kind}")]


def test_the_marked_picture_is_the_whole_photo_whatever_the_view(user):
    user.add(DISCS)
    user.tap(CORNER)
    marks = user.marks()
    user.zoom_in((100, 100))
    with Image.open(user.save("Marked picture")) as picture:
        x, y = (marks * picture.width / PICTURE.width).round().astype(int).T
        assert picture.height > picture.width  # the count is in a strip below
        assert np.abs(np.asarray(picture)[y, x] - np.array([230, 25, 94])).max() < 30


def test_corrections_are_not_lost_without_a_warning(user):
    page, warnings = user.page, []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.dismiss()))
    user.add(DISCS)
    user.tap(CORNER)

    user.press("Remove discs.png")
    user.sees("#dialog", "1 unsaved correction")
    user.press("Cancel")
    user.choose("Count these")
    user.tap(CENTRES[0])
    user.sees("#dialog", "discard 1 correction")
    page.keyboard.press("Escape")
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    assert (user.count, len(user.uploads)) == (21, 1)

    user.save("Labels and photos")
    page.reload()
    expect(page.locator("#welcome")).to_be_visible()
    assert warnings == ["beforeunload"]
