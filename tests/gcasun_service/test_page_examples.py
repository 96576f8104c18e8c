"""Telling the page what to count, with the bundled model."""

import json
import re

import numpy as np
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from gcasun.labels.readers import read_labels
from tests.browser import SCREENS, upload

on_both = pytest.mark.parametrize("screen", SCREENS)


def tray(name, seed, **counts):
    """A photo of things that lie well apart, and the centres of each sort."""
    rng = np.random.default_rng(seed)
    cells = rng.permutation(np.mgrid[:6, :6].reshape(2, -1).T)
    places = iter((cells + rng.uniform(0.42, 0.58, cells.shape)) * 128)
    picture = Image.new("RGB", (768, 768), (225, 220, 205))
    draw = ImageDraw.Draw(picture)
    centres = {sort: [next(places) for _ in range(count)] for sort, count in counts.items()}
    for sort, own in centres.items():
        for x, y in own:
            if sort == "triangles":
                draw.regular_polygon((x, y, 42), 3, rng.uniform(0, 120), (30, 140, 50))
            else:
                draw.circle((x, y), 32, {"red": (210, 35, 35), "blue": (30, 80, 210)}[sort])
    photo = upload(name, picture.reduce(2))
    return photo, {sort: np.array(own) / 2 for sort, own in centres.items()}


MIXED, IN_MIXED = tray("mixed.png", 0, red=16, triangles=8)
COLOURED, IN_COLOURED = tray("coloured.png", 1, red=12, blue=7)


def counts_only(user, centres):
    """Whether the marks are on these things, give or take one."""
    distances = np.linalg.norm(user.marks().reshape(-1, 1, 2) - centres, axis=2)
    missed, false = (distances.min(0) > 16).sum(), (distances.min(1) > 16).sum()
    return missed + false <= 1


def kind_totals(user):
    user.wait()
    return [int(total) for total in user.page.locator("#kinds b").all_inner_texts()]


@on_both
def test_a_tap_or_a_box_chooses_what_is_counted(user):
    user.add(MIXED)
    user.choose("Count these")
    triangle, disc = IN_MIXED["triangles"][0], IN_MIXED["red"][0]
    user.tap(triangle)
    assert counts_only(user, IN_MIXED["triangles"])
    user.tap(triangle)
    user.sees("#lesson", "repeats most")
    user.wait()  # a count that was overtaken has no answer for Undo to go back to
    user.drag(disc - 17, disc + 17)
    assert counts_only(user, IN_MIXED["red"])

    uploads = len(user.uploads)
    user.press("Undo")
    user.press("Undo")
    assert counts_only(user, IN_MIXED["triangles"])
    assert len(user.uploads) == uploads


def test_things_like_an_unwanted_one_are_left_out(user):
    user.add(MIXED)
    user.choose("Not these")
    user.tap(IN_MIXED["triangles"][0])
    user.sees("#lesson", "not like 1 other")
    assert counts_only(user, IN_MIXED["red"])


@pytest.mark.parametrize("screen", ["phone"])
def test_named_kinds_are_counted_applied_to_other_photos_and_saved(user, gcasun, tmp_path):
    user.add(COLOURED, tray("other.png", 2, red=5, blue=14)[0])
    user.choose("Count these")
    user.tap(IN_COLOURED["red"][0])
    user.add_kind("red", button="Name this kind")
    user.add_kind("<i>blue")
    user.tap(IN_COLOURED["blue"][0])
    first = kind_totals(user)
    assert first == pytest.approx([12, 7], abs=1)

    user.press("Apply to the other photos")
    expect(user.page.locator("#apply")).to_be_hidden()
    user.open("other.png")
    user.sees("#lesson", "marked on coloured.png")
    second = kind_totals(user)
    assert second == pytest.approx([5, 14], abs=1)
    user.sees("#kind-totals", f"<i>blue{first[1] + second[1]}")

    user.choose("Correct")
    user.tap((192, 192))  # between the things
    folder = user.labels(tmp_path)
    other = read_labels(folder, all_classes=True).images[1]
    assert [other.classes.count(name) for name in ("red", "<i>blue")] == [second[0] + 1, second[1]]
    assert other.boxes.shape == (user.count, 4)
    status, output, _ = gcasun("evaluate", folder, "--json")
    assert not status
    assert json.loads(output)["images"] == 2


def test_the_range_is_the_servers(user, server):
    ends = server.post(COLOURED["buffer"]).json()["range"]
    user.add(COLOURED)
    shown = re.findall(r"\d+", user.page.inner_text("#range"))
    assert (int(shown[0]), int(shown[-1])) == (ends["low"], ends["high"])


def test_an_example_on_bare_ground_is_pointed_out(user):
    user.add(COLOURED)
    user.choose("Count these")
    user.tap((192, 192))
    user.sees("#warnings", "does not seem to be on an object")
