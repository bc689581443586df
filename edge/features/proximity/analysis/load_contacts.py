"""Loads daily contacts from the store, or from position, pair or matrix files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from edge.adapters.tables.columns import ReadOptions
from edge.adapters.tables.formats.sheet import open_sheets
from edge.common.config.schema import Config
from edge.common.types.errors import UserError
from edge.engine.store.database import open_for_reading
from edge.features.herd.registry import Herd
from edge.features.proximity.analysis.count_contacts import count_contacts
from edge.features.proximity.files.matrices import read_matrices
from edge.features.proximity.files.pairs import has_pair_columns, read_pairs_json, read_pairs_table
from edge.features.proximity.files.positions import has_position_columns
from edge.features.proximity.positions.types import BED, FEED, GENERAL, ROBOT
from edge.features.proximity.queries import load_stored_contacts
from edge.features.proximity.types import Contacts

DEFAULT_DAY_COUNT = 14
# A wider file is treated as a matrix, which avoids a slow header search.
_MAX_TABLE_COLUMNS = 60


@dataclass(frozen=True)
class ContactQuery:
    # If empty, the store is read.
    files: Sequence[Path]
    config: Config
    herd: Herd
    read_options: ReadOptions
    tags: Path | None = None
    # Limits the result to this many most recent days.
    days: int | None = None
    with_static: bool = False


def load_contact_days(query: ContactQuery, progress: Callable[[float], None]) -> list[Contacts]:
    """Return one or more days: by date if all have dates, and otherwise in file order."""
    days = _read_from_files(query, progress) if query.files else _load_from_store(query)
    try:
        dated = sorted((date.fromisoformat(day.date), index) for index, day in enumerate(days))
    except ValueError:
        return days[-(query.days or 0) :]
    window = timedelta(days=query.days) if query.days else timedelta.max
    return [days[index] for day_date, index in dated if dated[-1][0] - day_date < window]


def select_days_with_animal(animal: str, days: Sequence[Contacts], herd: Herd) -> list[Contacts]:
    """Return the days that include `animal`. Raises UserError if there are none."""
    if not all(day.has_animal_ids for day in days):
        raise UserError("the matrix has no animal ids for its rows. Give them with --tags.")
    if matching_days := [day for day in days if animal in day.animals]:
        return matching_days
    if (tagged_animal := herd.resolve_tag(animal, float("inf"))) != animal:
        hint = f"That tag is on {tagged_animal}: use that animal id."
    elif any(animal in day.static_tags for day in days):
        hint = "That tag hardly moved, and so is left out."
    else:
        hint = "Check the number."
    raise UserError(f"{animal} was not seen from {days[0].date} to {days[-1].date}. {hint}")


def reject_if_excluded_as_static(animal: str, days: Sequence[Contacts]) -> None:
    """Raise UserError if `animal` was excluded as a static tag on any day.

    A sick cow may be stationary all day, and a pairs file then has none of its contacts.
    """
    for day in days:
        if animal in day.static_tags and animal not in day.animals:
            raise UserError(
                f"{animal} hardly moved on {day.date}, so `contacts` excluded it as static. "
                "Give the files of positions themselves."
            )


def _load_from_store(query: ContactQuery) -> list[Contacts]:
    config, herd, day_count = query.config, query.herd, query.days or DEFAULT_DAY_COUNT
    with closing(open_for_reading(config.data_dir)) as db:
        days = list(
            load_stored_contacts(
                db, config.proximity, herd, day_count, with_static=query.with_static
            )
        )
    if not days:
        raise UserError(f"{config.data_dir}: no positions are stored yet. Is a sensor sending?")
    return days


def _read_from_files(query: ContactQuery, progress: Callable[[float], None]) -> list[Contacts]:
    config, read_options = query.config, query.read_options
    files = defaultdict(list)
    for path in query.files:
        files[_detect_file_kind(path, read_options)].append(path)

    zones = {BED, FEED, GENERAL, ROBOT, *(area.zone for area in config.zones.areas)}
    days = read_matrices(files["matrix"], query.tags, zones, read_options)
    days += [day for path in files["json"] for day in read_pairs_json(path)]
    days += [day for path in files["pairs"] for day in read_pairs_table(path, read_options)]
    if files["positions"]:
        aggregator = count_contacts(
            files["positions"], config, query.herd, read_options, None, progress
        )
        days += aggregator.build_contact_days(with_static=query.with_static)

    dates = [day.date for day in days]
    if not dates:
        raise UserError(f"{query.files[0]}: holds no pairs.")
    if len(set(dates)) < len(dates):
        raise UserError(f"{max(dates, key=dates.count)} is in two files. Give each day once.")
    return days


def _detect_file_kind(path: Path, read_options: ReadOptions) -> str:
    if path.suffix.casefold() == ".json":
        return "json"
    head = open_sheets(path, read_options.encoding)[0].head
    if max(map(len, head), default=0) > _MAX_TABLE_COLUMNS:
        return "matrix"
    if has_pair_columns(path, read_options):
        return "pairs"
    if has_position_columns(path, read_options):
        return "positions"
    # Route a table with missing columns to the reader that can name them.
    cell_values = {cell.strip().casefold() for row in head for cell in row}
    if cell_values & {"time", "x", "y"}:
        return "positions"
    return "pairs" if cell_values & {"a", "b", "seconds"} else "matrix"
