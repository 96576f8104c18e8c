"""Drives the web page as a person does, with a mouse or with fingers."""

import csv
import io
import zipfile
from dataclasses import dataclass, field

import numpy as np
from PIL import Image
from playwright.sync_api import Page, expect

from tests.pictures import encoded

SCREENS = {
    "desktop": {"viewport": {"width": 1200, "height": 760}},
    "phone": {"viewport": {"width": 360, "height": 680}, "has_touch": True, "is_mobile": True},
}
expect.set_options(timeout=60_000)


def upload(name, picture, file_format="png", **settings):
    data = picture if isinstance(picture, bytes) else encoded(picture, file_format, **settings)
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


@dataclass
class User:
    """Places are in pixels of the photo on show."""

    page: Page
    is_on_phone: bool
    uploads: list = field(default_factory=list)

    def __post_init__(self):
        self.page.on("request", lambda one: one.method == "POST" and self.uploads.append(one))
        self._devtools = self.page.context.new_cdp_session(self.page)

    def add(self, *files):
        self.page.set_input_files("#file", files)
        self.wait()

    def wait(self):
        expect(self.page.locator("#work")).to_be_visible()
        expect(self.page.locator("#photos")).not_to_contain_text("Counting…")

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_be_visible()
        expect(self.page.locator(selector)).to_contain_text(text)

    @property
    def count(self):
        self.wait()
        return int(self.page.inner_text("#count").replace(",", ""))

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, *names):
        for name in names:
            self.page.get_by_role("radio", name=name, exact=True).check()

    def open(self, name):
        self.page.locator("#photos .open", has_text=name).click()

    def add_kind(self, name, button="Add a kind"):
        self.press(button)
        self.page.keyboard.type(f"{name}\n")

    @property
    def scale(self):
        picture = self.page.locator("#picture")
        return picture.bounding_box()["width"] / int(picture.get_attribute("width"))

    def on_screen(self, place):
        self.page.evaluate("scrollTo(0, 0)")
        box = self.page.locator("#picture").bounding_box()
        return np.array([box["x"], box["y"]]) + np.multiply(place, self.scale)

    def tap(self, *places):
        for place in places:
            x, y = self.on_screen(place).tolist()
            (self.page.touchscreen.tap if self.is_on_phone else self.page.mouse.click)(x, y)

    def drag(self, start, end):
        start, end = self.on_screen(start), self.on_screen(end)
        if self.is_on_phone:
            self.touch([start], [end])
            return
        self.page.mouse.move(*start.tolist())
        self.page.mouse.down()
        self.page.mouse.move(*end.tolist(), steps=3)
        self.page.mouse.up()

    def zoom_in(self, place):
        """To twice the size, by a pinch or the wheel."""
        centre, apart = self.on_screen(place), np.array([25, 0])
        before = self.scale
        if self.is_on_phone:
            self.touch([centre - apart, centre + apart], [centre - 2 * apart, centre + 2 * apart])
        else:
            self.page.mouse.move(*centre.tolist())
            self.page.mouse.wheel(0, -300)
        while self.scale == before:
            self.page.wait_for_timeout(20)

    def touch(self, starts, ends):
        """Slides a finger from each start to its end, on the screen."""
        for step, places in enumerate(np.linspace(starts, ends, 5).tolist()):
            fingers = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(places)]
            event = {"type": "touchMove" if step else "touchStart", "touchPoints": fingers}
            self._devtools.send("Input.dispatchTouchEvent", event)
        self._devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def colour_at(self, place):
        """What the screen shows there."""
        x, y = self.on_screen(place).round().tolist()
        shot = self.page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})
        with Image.open(io.BytesIO(shot)) as pixel:
            return pixel.convert("RGB").getpixel((0, 0))

    def save(self, item):
        self.wait()
        self.press("Save")
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=item).click()
        return download.value.path()

    def labels(self, folder):
        with zipfile.ZipFile(self.save("Labels and photos")) as archive:
            archive.extractall(folder)
        return folder

    def table(self, of):
        with self.save(f"Table of {of}").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def marks(self):
        return np.array([[float(row[axis]) for axis in "xy"] for row in self.table("objects")])
