"""SQL for the mating plan."""

from collections.abc import Iterable

from msgspec import json

from edge.engine.store.database import Database
from edge.features.mating.types import SireChoices


def replace_plan(db: Database, cows: Iterable[SireChoices]) -> None:
    db.execute("DELETE FROM mating_plan")
    rows = ((choices.cow, json.encode(choices)) for choices in cows)
    db.executemany("REPLACE INTO mating_plan VALUES (?, ?)", rows)


def load_sire_choices(db: Database, cow: str) -> SireChoices | None:
    row = db.execute("SELECT body FROM mating_plan WHERE cow = ?", (cow,)).fetchone()
    return json.decode(row[0], type=SireChoices) if row else None
