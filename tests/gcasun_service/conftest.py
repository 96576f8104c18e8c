import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser import SCREENS, User


@pytest.fixture(scope="module")  # no wider: Playwright holds the thread's event loop
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def screen():
    """Parametrise this to test on others."""
    return "desktop"


@pytest.fixture
def page(browser, screen):
    """Fails the test if a script throws, breaks the content policy or asks another host."""
    faults = []
    with browser.new_context(**SCREENS[screen]) as context:
        page = context.new_page()
        page.route(
            lambda url: url.startswith("http") and "//127.0.0.1:" not in url,
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        yield page
    assert faults == []


@pytest.fixture
def user(page, screen, server):
    page.goto(server.url)
    return User(page, is_on_phone=screen == "phone")
