"""Preview the result of an import."""

import time
from collections import Counter
from datetime import tzinfo
from typing import NamedTuple

from edge.common.types.times import to_datetime
from edge.engine.store.database import Database
from edge.features.herd.commands import ImportHerd
from edge.features.herd.events import AnyEvent
from edge.features.herd.importing.diff import build_import_plan
from edge.features.herd.registry import Herd


class ImportPreview(NamedTuple):
    """What an import would record. The field names are keys of `penside herd import --json`."""

    animals: int
    new_animals: int
    news: list[AnyEvent]
    # Events of earlier imports that this one corrects.
    withdrawn: list[AnyEvent]

    @property
    def count_by_kind(self) -> Counter[str]:
        return Counter(event.kind for event in self.news)


def build_import_preview(
    command: ImportHerd, db: Database | None, herd: Herd, zone: tzinfo
) -> ImportPreview:
    """Compute what `command` would record. `db` is None if the daemon has never run."""
    plan = build_import_plan(command, db, herd, to_datetime(int(time.time())), zone)
    animals = {event.animal for event in (*command.events, *command.undated)}
    return ImportPreview(
        len(animals),
        len(animals - herd.get_animals()),
        [record.event for record in plan.added],
        [record.event for record in plan.withdrawn],
    )
