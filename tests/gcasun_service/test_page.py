import json
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.pictures import coins, encoded
from tests.servers import serving

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
expect.set_options(timeout=30_000)
COINS = {"name": "<img src=x>.png", "mimeType": "image/png", "buffer": encoded(coins())}


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 900})
        elsewhere = []
        page.route(
            lambda url: url.startswith("http") and "//127.0.0.1:" not in url,
            lambda route: (elsewhere.append(route.request.url), route.abort()),
        )
        yield page
        browser.close()
    assert elsewhere == []


def test_a_photo_is_counted_marked_and_downloaded_at_a_phones_width(page, server):
    count = server.post(COINS["buffer"]).json()["count"]
    page.goto(server.url)
    page.set_input_files("#file", COINS)
    expect(page.locator("#count")).to_have_text(str(count))
    expect(page.locator("#caption")).to_contain_text(COINS["name"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    dots = page.get_attribute("#picture", "src")
    page.get_by_text("Heat map").click()
    expect(page.locator("#picture")).not_to_have_attribute("src", dots)

    page.locator("#picture").evaluate("picture => picture.decode()")
    box = page.locator("#picture").bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 9, box["y"] + box["height"] * 0.52)
    page.mouse.up()
    expect(page.locator("#region")).to_contain_text("in the region")

    saved = []
    for link in ("#save-json", "#save-picture"):
        with page.expect_download() as download:
            page.click(link)
        saved.append(download.value.path())
    assert json.loads(saved[0].read_text())["regions"]["region"]["count"] == pytest.approx(
        count / 2, abs=1.5
    )
    with Image.open(saved[1]) as picture:
        assert picture.size == (384, 303)


@pytest.mark.parametrize(
    "event",
    [
        "new DragEvent('drop', {dataTransfer: files})",
        "new ClipboardEvent('paste', {clipboardData: files})",
    ],
)
def test_a_dropped_or_pasted_file_is_sent_and_its_error_shown_in_words(page, server, event):
    page.goto(server.url)
    page.evaluate(
        f"""() => {{
            const files = new DataTransfer();
            files.items.add(new File(["%PDF-1.7"], "scan.pdf"));
            document.dispatchEvent({event});
        }}"""
    )
    expect(page.get_by_role("alert")).to_contain_text("The file is a PDF")


def test_the_page_asks_for_a_key_when_the_server_does(page):
    with serving("--api-keys", "secret") as server:
        page.goto(server.url)
        page.set_input_files("#file", COINS)
        page.fill("#key", "secret")
        page.press("#key", "Enter")
        expect(page.locator("#count")).to_be_visible()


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
