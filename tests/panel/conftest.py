"""Fixtures that serve a real panel on a temporary store."""

import pytest

from tests.support.browser import PHONE_VIEWPORT, open_chromium
from tests.support.panel import PanelHarness


@pytest.fixture
def make_panel(tmp_path):
    """Yield a factory that takes config settings and returns a panel that is not started."""
    panels = []

    def create_panel(**settings):
        panels.append(PanelHarness(tmp_path / f"data{len(panels)}", **settings))
        return panels[-1]

    yield create_panel
    for panel in panels:
        panel.close()


@pytest.fixture
def panel(make_panel):
    return make_panel().start()


@pytest.fixture(scope="module")
def browser():
    with open_chromium() as instance:
        yield instance


@pytest.fixture
def open_page(browser):
    pages, errors = [], []

    def open_url(url, viewport=PHONE_VIEWPORT, **options):
        page = browser.new_page(viewport=viewport, **options)
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        pages.append(page)
        return page

    yield open_url
    for page in pages:
        page.close()
    assert errors == []
