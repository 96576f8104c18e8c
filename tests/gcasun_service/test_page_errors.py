"""What the page says and offers when a count fails."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import SCREENS, upload
from tests.pictures import discs
from tests.servers import serving

PICTURE, CENTRES = discs(20)
DISCS = upload("discs.png", PICTURE)
OLD_WEIGHTS = Path(__file__).parents[1] / "data/format_1.safetensors"


@pytest.fixture(scope="module")
def strict_server():
    limits = ("--api-keys", "secret", "--max-upload-bytes", 100_000)
    with serving("--weights", OLD_WEIGHTS, *limits) as running:
        yield running


def give_key(user, key):
    user.page.fill("#key", key)
    user.page.press("#key", "Enter")
    user.wait()


@pytest.mark.parametrize("screen", SCREENS)
def test_a_failure_clears_the_count_and_a_retry_keeps_the_corrections(user):
    user.add(DISCS)
    user.tap(CENTRES[0])
    user.page.context.set_offline(True)
    user.choose("Area")
    user.drag((2, 2), (380, 380))
    user.sees("#error", "could not be reached")
    user.sees("#caption", "Not counted")
    expect(user.page.locator("#count")).to_have_text("\N{EN DASH}")
    expect(user.page.locator("#save")).to_be_disabled()
    user.page.context.set_offline(False)
    user.press("Try again")
    assert user.count == 19


@pytest.mark.parametrize("screen", SCREENS)
def test_a_missing_key_and_a_wrong_key_are_told_apart(user, strict_server):
    user.page.goto(strict_server.url)
    user.add(DISCS, DISCS)
    user.sees("#error", "needs an API key")
    for wrong in ("guess", "ключ"):
        give_key(user, wrong)
        user.sees("#error", "API key is wrong")
    give_key(user, "secret")
    user.sees("#sum", "Total in 2 photos")


def test_a_file_past_the_limit_is_not_blamed_on_the_network(user, strict_server):
    user.page.goto(strict_server.url)
    user.add(upload("large.png", bytes(8_000_000)))
    give_key(user, "secret")
    user.sees("#error", "larger than this server takes")


def test_weights_that_read_no_examples_say_so_and_undo_brings_the_count_back(user, strict_server):
    user.page.goto(strict_server.url)
    user.add(DISCS)
    give_key(user, "secret")
    count = user.count
    user.choose("Count these")
    user.tap(CENTRES[0])
    user.sees("#error", "examples")
    user.press("Undo my last change")
    assert (user.count, len(user.uploads)) == (count, 3)


def test_a_polygon_that_crosses_itself_is_named(user):
    user.add(DISCS)
    user.choose("Area", "Polygon")
    user.tap((50, 50), (300, 300), (300, 50), (50, 300), (50, 50))
    user.sees("#error", "crosses itself")


def test_a_file_that_has_left_the_disk_is_not_blamed_on_the_network(user, tmp_path):
    PICTURE.save(tmp_path / "gone.png")
    user.add(tmp_path / "gone.png")
    (tmp_path / "gone.png").unlink()
    user.choose("Area")
    user.drag((2, 2), (380, 380))
    user.sees("#error", "“gone.png” cannot be read")


@pytest.mark.parametrize("status", [200, 502])
def test_a_proxys_own_page_is_reported_by_its_status(user, status):
    user.page.route("**/count", lambda route: route.fulfill(status=status, body="<h1>Hello</h1>"))
    user.add(DISCS)
    user.sees("#error", f"answered with status {status}")
