"""Reads and writes the daily pair lists of `penside contacts`, as CSV or JSON."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.read import has_required_columns, read_table
from edge.adapters.tables.table import Table
from edge.adapters.tables.write import write_csv
from edge.common.types.errors import UserError
from edge.features.proximity.files.matrices import parse_day_from_name
from edge.features.proximity.positions.types import GENERAL
from edge.features.proximity.types import Contacts, Pair

# Matches "feed_s", and edited headers such as "Feed (s)".
_ZONE_COLUMN = re.compile(r"(.+?)[ _-]+\(?s\)?")
_COLUMNS = (
    Column("a"),
    Column("b"),
    Column("seconds", "number", unit="s"),
    Column("date", "date", optional=True),
)
_BoundedInt = Annotated[int, msgspec.Meta(gt=-(2**40), lt=2**40)]


class PairsOfDay(msgspec.Struct, kw_only=True):
    date: str
    static_tags: list[str] = []
    pairs: list[Pair]
    # Includes animals without contacts.
    animals: list[str] = []
    seen_s: list[float] = []
    places: list[tuple[_BoundedInt, _BoundedInt, _BoundedInt]] = []


class _ContactsDocument(msgspec.Struct):
    days: list[PairsOfDay]


def write_pairs(path: Path, days: Sequence[PairsOfDay]) -> None:
    zones = sorted({zone for day in days for pair in day.pairs for zone in pair.zones})
    rows = (
        (day.date, pair.a, pair.b, pair.seconds, *(pair.zones.get(zone, 0) for zone in zones))
        for day in days
        for pair in day.pairs
    )
    write_csv(path, ("date", "a", "b", "seconds", *(f"{zone}_s" for zone in zones)), rows)


def has_pair_columns(path: Path, read_options: ReadOptions) -> bool:
    return has_required_columns(path, _COLUMNS, read_options)


def read_pairs_table(path: Path, read_options: ReadOptions) -> list[Contacts]:
    table = read_table(path, _COLUMNS, read_options, other_columns="any")
    zones = {
        zone[1]: name
        for name in sorted(table.other_columns, key=str.casefold)
        if (zone := _ZONE_COLUMN.fullmatch(name.casefold())) and name not in table.names
    }
    # Convert one day at a time: a Pair object needs far more memory than a table row.
    return [
        _to_contacts(PairsOfDay(date=day, pairs=_parse_pairs(rows, zones)), path)
        for day, rows in _split_by_day(table)
        if len(rows)
    ]


def _split_by_day(table: Table) -> Iterator[tuple[str, Table]]:
    if "date" not in table:
        yield parse_day_from_name(table.path), table
        return
    dates = table.get_dates("date")
    if np.isnat(dates).any():
        raise UserError(
            f"{table.format_location(int(np.isnat(dates).argmax()))}: has no date. Fill it in."
        )
    order = np.argsort(dates, kind="stable")
    days, starts = np.unique(dates[order], return_index=True)
    for day, rows in zip(days, np.split(order, starts)[1:], strict=True):
        yield str(day), table.select_rows(rows)


def _parse_pairs(table: Table, zones: dict[str, str]) -> list[Pair]:
    """Convert each row to a Pair. `zones` maps zone names to column names."""
    times = (np.nan_to_num(table.get_numbers(column)).tolist() for column in zones.values())
    rows = zip(*map(table.get_values, ("a", "b", "seconds")), *times, strict=True)
    return [
        Pair(a, b, total, dict(zip(zones, zone_seconds, strict=True)))
        for a, b, total, *zone_seconds in rows
    ]


def read_pairs_json(path: Path) -> list[Contacts]:
    try:
        days = msgspec.json.decode(path.read_bytes(), type=_ContactsDocument).days
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not the output of `penside contacts --json`: {error}") from None
    return [_to_contacts(day, path) for day in days]


def _to_contacts(day: PairsOfDay, path: Path) -> Contacts:
    animals = sorted({*day.animals, *(name for pair in day.pairs for name in (pair.a, pair.b))})
    index = {name: n for n, name in enumerate(animals)}
    zones: dict[str, int] = {}
    pairs: set[tuple[int, int]] = set()
    rows = []
    for pair in day.pairs:
        a, b = sorted((index[pair.a], index[pair.b]))
        by_zone = pair.zones or {GENERAL: pair.seconds}
        if error_text := _find_pair_error(pair.seconds, by_zone, a == b or (a, b) in pairs):
            raise UserError(f"{path}: on {day.date}, the pair {pair.a} and {pair.b} {error_text}.")
        pairs.add((a, b))
        rows += [(a, b, zones.setdefault(z, len(zones)), s) for z, s in by_zone.items() if s]

    table = np.array(rows, float).reshape(-1, 4)
    first, second, zone = table[:, :3].astype(np.int64).T
    has_seen = day.animals == animals and len(day.seen_s) == len(animals)
    return Contacts(
        date=day.date,
        animals=animals,
        zones=list(zones),
        a=first,
        b=second,
        zone=zone,
        seconds=table[:, 3],
        static_tags=day.static_tags,
        seen_s=np.array(day.seen_s) if has_seen else None,
        occupancy=np.array(day.places, np.int64).reshape(-1, 3),
    )


def _find_pair_error(seconds: float, by_zone: dict[str, float], is_duplicate: bool) -> str | None:
    if is_duplicate:
        return "is there twice, or is one animal. Give each pair once"
    if min(by_zone.values()) < 0:
        return "has a negative time. Give seconds"
    if abs(sum(by_zone.values()) - seconds) > 1:
        return "has zones that don't add up to its seconds. Correct or remove the zone columns"
    return None
