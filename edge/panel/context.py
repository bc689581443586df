"""The state that the panel shares between requests, and the snapshot that one page reads."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from starlette.requests import Request

from edge.common.config.schema import Config
from edge.common.types.alerts import Alert
from edge.common.types.commands import Command, Response
from edge.common.types.times import HOUR
from edge.engine.store.database import Database, open_snapshot
from edge.engine.store.peers import load_peer_alerts
from edge.features.boar_ranking import BoarRanking
from edge.features.herd.worklist.items import WorklistContext
from edge.features.proximity.locations import Location, load_locations
from edge.panel.catalogs import ENGLISH, Languages, load_catalog
from edge.panel.herd_cache import HerdCache
from edge.panel.translations import Translator

LANGUAGE_COOKIE = "penside-language"

Query = Mapping[str, str]
StatusGetter = Callable[[], dict[str, Any]]
CommandSubmitter = Callable[[Command], Response]


@dataclass(frozen=True)
class PageContext:
    """A consistent snapshot of the store and the daemon's status, for one request."""

    config: Config
    db: Database
    herd_cache: HerdCache
    worklist_context: WorklistContext
    translator: Translator
    status: dict[str, Any]

    @property
    def now(self) -> float:
        return self.worklist_context.now

    @property
    def peers(self) -> list[dict[str, Any]]:
        return list(self.status.get("neighbours", ()))

    @cached_property
    def locations(self) -> dict[str, Location]:
        """The current position of each animal that has one."""
        resolve_tag, by_tag = self.herd_cache.herd.resolve_tag, load_locations(self.db, self.now)
        return {resolve_tag(tag, location.time): location for tag, location in by_tag.items()}

    def is_stale(self, time: datetime) -> bool:
        return self.now - time.timestamp() > self.config.panel.stale_after_hours * HOUR

    def get_peer_alerts(self) -> list[tuple[str, Alert]]:
        """Return (device, alert) for each open alert of the farm's other boxes."""
        if "neighbours" not in self.status:
            # Without a running daemon, use the alerts that it last stored.
            return load_peer_alerts(self.db)
        return [(peer["device"], alert) for peer in self.peers for alert in peer["alerts"]]


@dataclass(frozen=True)
class Page:
    """A template's file name and its variables."""

    template: str
    variables: dict[str, Any] = field(default_factory=dict)


class PanelContext:
    """The config, templates, translations and herd cache that all requests share."""

    def __init__(
        self,
        config: Config,
        submit_command: CommandSubmitter,
        get_status: StatusGetter,
        get_time: Callable[[], float],
    ) -> None:
        self.config = config
        self.submit_command = submit_command
        self.get_time = get_time
        self._get_status = get_status
        self.languages = Languages(config.panel.words)
        self._herd_cache = HerdCache()
        self._cache_lock = threading.Lock()
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )

    def create_translator(self, request: Request | None = None) -> Translator:
        """Create a translator for the browser of `request`, or an English one without it."""
        catalog = load_catalog(ENGLISH)
        if request is not None:
            language = self.languages.select_language(
                request.cookies.get(LANGUAGE_COOKIE), request.headers.get("accept-language", "")
            )
            catalog = self.languages.get_catalog(language)
        return Translator(catalog, self.config.timezone, self.get_time())

    @contextmanager
    def open_page_context(self, request: Request | None = None) -> Iterator[PageContext]:
        """Open a snapshot for `request`. The herd cache stays locked until exit."""
        translator = self.create_translator(request)
        with (
            self._cache_lock,
            open_page_context(
                self.config, self._herd_cache, translator, self._get_status()
            ) as context,
        ):
            yield context

    def render_page(self, page: Page, translator: Translator, **layout_variables: object) -> str:
        template = self._templates.get_template(page.template)
        return template.render(
            page.variables,
            t=translator,
            build_url=build_url,
            config=self.config,
            language_names=self.languages.names,
            **layout_variables,
        )


@contextmanager
def open_page_context(
    config: Config, herd_cache: HerdCache, translator: Translator, status: dict[str, Any]
) -> Iterator[PageContext]:
    """Open a store snapshot, and bring `herd_cache` up to date with it."""
    with open_snapshot(config.data_dir) as db:
        now = translator.now
        ranking = BoarRanking(config, db, herd_cache.herd, now)
        worklist_context = WorklistContext(
            now, config.timezone, config.herd, ranking.estimate_heat_probability
        )
        herd_cache.refresh_animals(db, worklist_context)
        yield PageContext(config, db, herd_cache, worklist_context, translator, status)


def build_url(path: str, **query: object) -> str:
    """Build a URL without the empty parameters.

    Names belong in `query` and not in `path`, where "/" and ".." would be interpreted.
    """
    parameters = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(parameters)}" if parameters else path
