"""A real panel on a real store. One thread replaces the daemon's event loop."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx

from edge.panel.server import serve_panel
from tests.support.box import EngineHarness
from tests.support.findings import raise_alerts
from tests.support.herd import NOON, record_events
from tests.support.waiting import find_free_port


class PanelHarness:
    """Assign `box.now` to set the clock, and fill `status` as the daemon would."""

    def __init__(self, directory, panel=(), **settings):
        self._exit_stack = ExitStack()
        self._executor = self._exit_stack.enter_context(ThreadPoolExecutor(1))
        self.box = self.run_on_engine_thread(
            EngineHarness, directory, panel={"port": find_free_port(), **dict(panel)}, **settings
        )
        self.box.now = NOON
        self.config = self.box.config
        self.url = self.config.panel.url
        self.status = {}
        self.http = self._exit_stack.enter_context(httpx.Client(base_url=self.url, timeout=120))

    def start(self):
        serving = serve_panel(
            self.config, self._submit_command, lambda: self.status, lambda: self.box.now
        )
        self._serving = self._exit_stack.enter_context(ExitStack())
        self._serving.enter_context(serving)
        return self

    def stop(self):
        self._serving.close()

    def close(self):
        self._exit_stack.close()

    def run_on_engine_thread(self, function, *arguments, **options):
        return self._executor.submit(function, *arguments, **options).result()

    def record_events(self, *events):
        self.run_on_engine_thread(record_events, self.box, *events)

    def raise_alerts(self, *findings):
        return self.run_on_engine_thread(raise_alerts, self.box, *findings)

    def get_events(self, animal):
        return list(self.box.herd.get_events(animal))

    def get_page_text(self, path="/", **query):
        """Return the page's text, without markup."""
        response = self.http.get(path, params=query)
        assert response.status_code == 200, response.text
        return extract_page_text(response)

    def _submit_command(self, command):
        return self.run_on_engine_thread(self.box.engine.apply_command, command)


def extract_page_text(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())
