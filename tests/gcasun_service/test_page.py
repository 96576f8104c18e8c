"""Looking at a count, correcting it, and counting in an area."""

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.browser import SCREENS, upload
from tests.pictures import coins, discs

on_both = pytest.mark.parametrize("screen", SCREENS)
PICTURE, CENTRES = discs(20)
DISCS = upload("discs.jpg", PICTURE, "jpeg", quality=95)
COINS = upload("coins.png", coins())
ORANGE = pytest.approx((240, 150, 40), abs=30)
GRID = np.mgrid[40:350:6, 40:350:6].reshape(2, -1).T
BARE = GRID[np.linalg.norm(GRID[:, None] - CENTRES, axis=2).min(1).argmax()]
MIDDLE = CENTRES[np.linalg.norm(CENTRES - 192, axis=1).argmin()]


def has_mark(marks, place):
    return np.linalg.norm(marks - place, axis=1).min() < 6


def clear_circle():
    """Round three to eight discs, with its rim as far as can be from every disc."""
    centres = GRID[(np.abs(GRID - 192) < 60).all(1)]
    distances = np.sort(np.linalg.norm(centres[:, None] - CENTRES, axis=2))[:, 2:9]
    gaps = np.diff(distances)
    best, rank = np.unravel_index(gaps.argmax(), gaps.shape)
    return centres[best], distances[best, rank : rank + 2].mean()


def answer_with(user, **fields):
    """Changes the server's answers, to get what no small picture is sure to give."""
    answer = {"warnings": [], "image": {"width": 384, "height": 384}} | fields
    user.page.route("**/count", lambda route: route.fulfill(json=answer))


@on_both
def test_taps_correct_the_count_and_can_be_undone(user):
    user.add(DISCS)
    assert user.count == 20
    user.tap(CENTRES[0], CENTRES[1], BARE)
    assert user.count == 19
    user.sees("#range", "20 found")
    user.sees("#added", "1 added by hand")
    user.sees("#removed", "2 removed by hand")
    marks = user.marks()
    assert [has_mark(marks, place) for place in (*CENTRES[:3], BARE)] == [False, False, True, True]

    user.press("Undo")
    assert user.count == 18
    user.press("Redo")
    assert user.count == 19
    user.tap(CENTRES[0], CENTRES[1], BARE)
    assert user.count == 20
    expect(user.page.locator("#range")).not_to_contain_text("by hand")
    assert len(user.uploads) == 1


@on_both
def test_the_view_zooms_and_pans_without_an_upload_and_taps_still_land(user):
    user.add(DISCS)
    scale, place = user.scale, user.on_screen(MIDDLE)
    user.zoom_in(MIDDLE)
    assert user.scale == pytest.approx(2 * scale, rel=0.02)
    assert user.on_screen(MIDDLE)[1] == pytest.approx(place[1], abs=2)
    user.drag(MIDDLE, MIDDLE + np.array([0, 20]))
    assert user.on_screen(MIDDLE)[1] == pytest.approx(place[1] + 20 * user.scale, abs=2)
    assert user.count == 20

    assert user.colour_at(MIDDLE) != ORANGE
    user.page.select_option("#style", "No marks")
    assert user.colour_at(MIDDLE) == ORANGE
    user.page.select_option("#style", "Numbers")
    user.tap(MIDDLE)
    assert not has_mark(user.marks(), MIDDLE)
    user.press("Show the whole photo")
    assert user.scale == pytest.approx(scale)
    assert len(user.uploads) == 1


@pytest.mark.parametrize("screen", ["phone"])
def test_a_portrait_photo_fits_a_phone_and_a_swipe_scrolls(user):
    user.add(upload("a_very_long_name" * 9 + ".png", discs(20, (384, 700))[0]))
    count = user.count
    assert (user.on_screen((384, 700)) < (360, 680)).all()
    assert user.page.evaluate("document.documentElement.scrollWidth") == 360
    user.drag((190, 600), (190, 200))
    assert user.page.evaluate("scrollY") > 50
    assert (user.count, len(user.uploads)) == (count, 1)


@on_both
def test_the_headline_is_the_marks_in_the_area(user):
    user.add(DISCS)
    x, y = CENTRES.T  # each outline runs between the discs

    def check(expected):
        assert user.count == expected.sum()
        user.sees("#caption", "in the area")
        marks = user.marks()
        assert [has_mark(marks, centre) for centre in CENTRES] == expected.tolist()

    user.choose("Area", "Box")
    user.drag((380, 216), (2, 2))
    check(y < 216)

    user.choose("Area", "Polygon")
    user.tap((2, 2), (180, 2), (180, 216), (380, 216), (380, 380), (2, 380), (2, 2))
    check((x < 180) | (y > 216))

    centre, radius = clear_circle()
    user.choose("Area", "Circle")
    user.drag(centre, centre + np.array([0, radius]))
    check(np.linalg.norm(CENTRES - centre, axis=1) < radius)

    user.tap((5, 5))
    user.sees("#hint", "outside the area")
    user.press("Clear the area")
    assert user.count == 20


def test_corrections_outlast_a_change_of_area(user):
    user.add(DISCS)
    upper, lower = CENTRES[CENTRES[:, 1] < 216], CENTRES[CENTRES[:, 1] > 216]
    user.tap(upper[0], lower[0], BARE)
    user.choose("Area")
    user.drag((2, 2), (380, 216))
    assert user.count == len(upper) - 1 + (BARE[1] < 216)
    user.press("Clear the area")
    assert user.count == 19
    user.sees("#removed", "2 removed")


def test_the_keyboard_alone_corrects_zooms_and_draws(user):
    user.add(DISCS)
    page = user.page

    def type_keys(keys):
        for key in keys.split():
            page.keyboard.press(key)

    def tab_to(selector, key="Tab"):
        for _ in range(20):
            if page.locator(f"{selector}:focus").count():
                return
            page.keyboard.press(key)
        pytest.fail(f"{key} never reaches {selector}")

    tab_to("#stage")
    scale = user.scale
    type_keys("n Enter n Enter")
    assert user.count == 18
    type_keys("Control+z")
    assert user.count == 19
    type_keys("+ +")
    assert user.scale > 2 * scale
    type_keys("0 Control+z")

    tab_to("[name=tool]", "Shift+Tab")
    type_keys("ArrowLeft")  # from the first tool round to Area
    tab_to("#stage")
    type_keys("Shift+ArrowUp Shift+ArrowLeft " * 9 + "Enter")
    type_keys("Shift+ArrowRight " * 9 + "Shift+ArrowDown " * 4 + "Enter")
    assert 0 < user.count == (CENTRES[:, 1] < 4 * 64 / scale).sum() < 20


@on_both
def test_an_uncertain_count_says_so_and_leads_to_its_doubtful_marks(user):
    scores = [0.3, 0.5] + [0.9] * 18
    answer_with(
        user,
        points=[{"x": x, "y": y, "score": s} for (x, y), s in zip(CENTRES, scores, strict=True)],
        range={"low": 17, "high": 25},
        warnings=[{"code": "uncertain", "message": ""}],
    )
    user.add(DISCS)
    user.sees("#range", "Likely 17 to 25")
    user.sees("#uncertain", "Uncertain")
    user.sees("#warnings", "Check the marks")
    user.sees("#photos", "Uncertain")
    user.sees("#doubtful", "2 doubtful marks")
    assert user.colour_at(CENTRES[0]) == user.colour_at(CENTRES[1]) != user.colour_at(CENTRES[2])
    user.press("Show next")
    user.press("Show next")
    user.page.keyboard.press("Enter")
    assert not has_mark(user.marks(), CENTRES[1])


def test_in_a_crowd_numbers_wait_for_room_and_a_tap_hits_one_mark(user):
    crowd = np.mgrid[:50, :60].reshape(2, -1).T * 6.0 + 12
    answer_with(user, points=[{"x": x, "y": y} for x, y in crowd])
    user.add(DISCS)
    assert user.count == 3000
    user.page.select_option("#style", "Numbers")
    expect(user.page.locator("#crowded")).to_be_visible()
    for _ in range(3):
        user.zoom_in(crowd[1530])
    expect(user.page.locator("#crowded")).to_be_hidden()
    user.tap(crowd[1530])
    assert set(map(tuple, crowd)) - set(map(tuple, user.marks())) == {tuple(crowd[1530])}


def turned(file_format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return upload("turned", PICTURE.rotate(90), file_format, exif=exif.tobytes())


@pytest.mark.parametrize(
    "file",
    [
        turned("jpeg"),
        turned("webp"),
        upload("a.jpg", PICTURE.rotate(180), "jpeg", xmp=b'<x tiff:Orientation="3"/>'),
        upload("a.tif", PICTURE, "tiff"),
        upload("a.heic", PICTURE, "heif"),
    ],
    ids=["exif", "webp", "xmp", "tiff", "heic"],
)
def test_the_picture_on_show_is_the_upright_one_that_was_counted(user, file):
    user.add(file)
    user.page.select_option("#style", "No marks")
    assert [user.colour_at(mark) for mark in user.marks()[:3]] == [ORANGE] * 3


def test_the_sample_is_counted(user):
    user.press("Try a sample")
    assert 20 <= user.count <= 48  # from the red buttons alone to all that is there


@pytest.mark.parametrize(
    "event",
    [
        "new DragEvent('drop', {dataTransfer: files})",
        "new ClipboardEvent('paste', {clipboardData: files})",
    ],
)
def test_every_dropped_or_pasted_file_is_listed_and_added_up(user, event):
    contents = [DISCS["buffer"], b"%PDF-1.7", upload("", discs(10)[0])["buffer"]]
    user.page.evaluate(
        f"""contents => {{
            const files = new DataTransfer();
            for (const one of contents) files.items.add(new File([Uint8Array.from(one)], "a.png"));
            document.dispatchEvent({event});
        }}""",
        [list(content) for content in contents],
    )
    user.wait()
    rows = user.page.locator("#photos li")
    expect(rows).to_have_text(["a.png 20", "a 2.pngFailed", "a 3.png 10"])
    user.sees("#sum", "2 of 3 photos")
    user.tap(BARE)
    user.sees("#total", "31")
    user.open("a 2.png")
    user.sees("#error", "The file is a PDF")
    user.press("Remove a 2.png")
    assert user.count == 10


@pytest.mark.parametrize(
    "route",
    ["/count", "/count/overlay", "/count/batch", "/model", "/healthz", "/readyz", "/metrics"],
)
def test_each_route_can_be_tried_from_the_docs(page, server, route):
    page.set_viewport_size({"width": 1200, "height": 900})
    page.goto(f"{server.url}/docs")
    page.click(f'[data-path="{route}"]')
    page.get_by_role("button", name="Try it out").click()
    if route.startswith("/count"):
        page.wait_for_selector("input[type=file]:enabled, .json-schema-form-item-add:enabled")
        if not page.locator("input[type=file]").count():
            page.click(".json-schema-form-item-add")
        page.set_input_files("input[type=file]", COINS)
        page.wait_for_timeout(600)  # the form takes a value in only after a pause
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")
