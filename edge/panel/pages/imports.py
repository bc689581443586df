"""Herd list uploads, which are previewed and mapped first, and imported only on confirmation."""

import shutil
import threading
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO
from uuid import uuid4

from edge.adapters.tables.columns import DateOrder, ReadOptions
from edge.common.system.subprocesses import call_in_child
from edge.common.types.errors import UserError
from edge.engine.store.database import open_snapshot
from edge.features.herd.importing.mapping import ImportMapping
from edge.features.herd.importing.preview import build_import_preview
from edge.features.herd.importing.reader import HerdList, inspect_herd_list
from edge.features.herd.importing.vocabulary import COLUMN_NAMES, KIND_CHOICES, STATUSES
from edge.features.herd.store import load_import_mapping
from edge.panel.context import Page, PageContext, PanelContext
from edge.panel.forms import Form, FormAction
from edge.panel.translations import FormError

_DATE_ORDERS: dict[str, DateOrder] = {"dmy": "dmy", "mdy": "mdy", "ymd": "ymd"}
_MAX_PREVIEW_EVENTS = 30
_MAX_PENDING_IMPORTS = 3
# For each of headings, statuses and kinds. A form may have 1,000 fields.
_MAX_WORDS_SHOWN = 200


@dataclass
class Upload:
    """An uploaded file, and the result of reading it with `mapping` and `date_order`."""

    file_name: str
    mapping: ImportMapping
    id: str = field(default_factory=lambda: uuid4().hex)
    date_order: str = ""
    herd_list: HerdList = field(default_factory=HerdList)
    # Deleted when the upload is garbage collected, at the latest.
    directory: TemporaryDirectory[str] = field(default_factory=TemporaryDirectory)

    @property
    def path(self) -> Path:
        suffixes = Path(self.file_name[-20:]).suffixes[-2:]
        safe_suffixes = (suffix for suffix in suffixes if suffix[1:].isalnum())
        return Path(self.directory.name, "list" + "".join(safe_suffixes))

    def get_meanings(self) -> dict[str, dict[str, str]]:
        """Return the words that a user can map, with their meanings, by `ImportMapping` field."""
        herd_list = self.herd_list
        meanings = {
            "columns": {heading: name or "" for heading, name in herd_list.headings.items()},
            "statuses": dict.fromkeys(herd_list.unknown_statuses, "") | self.mapping.statuses,
            "kinds": dict.fromkeys(herd_list.skipped_kinds, "skip") | self.mapping.kinds,
        }
        return {
            name: dict(list(words.items())[:_MAX_WORDS_SHOWN]) for name, words in meanings.items()
        }

    def find_changed_meanings(self, form: Form) -> ImportMapping:
        """Return the meanings that differ in `form`, whose fields are `<mapping field>:<index>`."""
        changes = {
            name: {
                word: chosen
                for index, (word, meaning) in enumerate(words.items())
                if (chosen := form.get(f"{name}:{index}", meaning)) != meaning
            }
            for name, words in self.get_meanings().items()
        }
        return ImportMapping(**changes)


class PendingImports:
    """Holds the latest uploads until the user confirms one."""

    def __init__(self, panel_context: PanelContext) -> None:
        self._config = panel_context.config
        self._uploads: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def add_upload(self, file_name: str, content: BinaryIO, form: Form) -> Upload:
        """Store `content`, and read it with the mapping that the farm last confirmed."""
        with open_snapshot(self._config.data_dir) as db:
            upload = Upload(file_name, load_import_mapping(db))
        with self._lock:
            if len(self._uploads) == _MAX_PENDING_IMPORTS:
                self._discard_upload(next(iter(self._uploads)))
            self._uploads[upload.id] = upload
            with upload.path.open("wb") as file:
                shutil.copyfileobj(content, file)
            return self._read_upload(upload, form)

    def remap_upload(self, form: Form) -> Upload:
        """Read an earlier upload again, with the meanings in `form`."""
        with self._lock:
            upload = self._get_upload(form)
            upload.mapping = upload.mapping.merge(upload.find_changed_meanings(form))
            return self._read_upload(upload, form)

    def confirm_import(self, _panel_context: PanelContext, form: Form) -> FormAction:
        with self._lock:
            upload = self._get_upload(form)
            if (
                upload.herd_list.error
                or upload.find_changed_meanings(form) != ImportMapping()
                or form.get("date_order", upload.date_order) != upload.date_order
            ):
                raise FormError("mistake.preview_changed")
            self._discard_upload(upload.id)
        return FormAction([upload.herd_list.command], "/animals")

    def _get_upload(self, form: Form) -> Upload:
        if (upload := self._uploads.get(form.get("id", ""))) is None:
            raise FormError("mistake.preview_gone")
        return upload

    def _discard_upload(self, upload_id: str) -> None:
        self._uploads.pop(upload_id).directory.cleanup()

    def _read_upload(self, upload: Upload, form: Form) -> Upload:
        """Parse the file in a child process, which keeps Polars out of the daemon."""
        upload.date_order = form.get("date_order", "")
        options = ReadOptions(self._config.timezone, date_order=_DATE_ORDERS.get(upload.date_order))
        try:
            herd_list = call_in_child(inspect_herd_list, upload.path, options, upload.mapping)
        except UserError as error:
            herd_list = HerdList(error=str(error), headings=upload.herd_list.headings)
        if herd_list.error:
            herd_list.error = herd_list.error.replace(str(upload.path), upload.file_name)
        upload.herd_list = herd_list
        return upload


def build_preview_page(context: PageContext, upload: Upload) -> Page:
    herd, zone = context.herd_cache.herd, context.config.timezone
    try:
        preview = build_import_preview(upload.herd_list.command, context.db, herd, zone)
    except UserError as error:
        upload.herd_list = HerdList(error=str(error), headings=upload.herd_list.headings)
        preview = build_import_preview(upload.herd_list.command, context.db, herd, zone)
    translator = context.translator

    def get_label(prefix: str, name: str) -> str:
        """Columns and kinds without a label of their own are named as their event or field."""
        keys = (f"{prefix}.{name or 'none'}", f"event.{name}", f"field.{name}")
        return next((translator(key) for key in keys if key in translator.catalog.words), name)

    choices = {
        "columns": {name: get_label("column", name) for name in ("", *COLUMN_NAMES)},
        "statuses": {name: get_label("status", name) for name in STATUSES},
        "kinds": {name: get_label("kind", name) for name in KIND_CHOICES},
    }
    variables = {"upload": upload, "preview": preview, "choices": choices}
    return Page("preview.html", {**variables, "max_events": _MAX_PREVIEW_EVENTS})
