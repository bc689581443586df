"""A real browser for tests of pages."""

import shutil
from contextlib import contextmanager

import pytest

PHONE_VIEWPORT, WALL_VIEWPORT = {"width": 390, "height": 844}, {"width": 1920, "height": 1080}
# Longer than LAYOUT_SHIFT_GUARD_MS in panel.js.
_LAYOUT_SHIFT_WAIT_MS = 600


@contextmanager
def open_chromium():
    """Yield the system's Chromium through Playwright. Skips the test if either is missing."""
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs Chromium")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, timeout=120_000)
        yield browser
        browser.close()


def submit_with_button(container, label):
    button = container.get_by_role("button", name=label, exact=True).first
    button.wait_for()
    button.page.wait_for_timeout(_LAYOUT_SHIFT_WAIT_MS)
    button.click()
