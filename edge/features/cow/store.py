"""SQL for the heat detector's watermarks and heats."""

from collections.abc import Iterable, Mapping

from msgspec import json

from edge.common.types.times import HOUR
from edge.engine.store.database import Database
from edge.features.cow.types import AnimalWatermark, CounterState, Heat

_decode_confirmation = json.Decoder(tuple[tuple[float, ...], tuple[float, float] | None]).decode
_decode_heat = json.Decoder(Heat).decode


def save_watermarks(db: Database, watermarks: Mapping[str, AnimalWatermark]) -> None:
    rows = (
        (animal, *watermark[:4], json.encode(watermark[4:]))
        for animal, watermark in watermarks.items()
    )
    db.executemany("REPLACE INTO cows VALUES (?, ?, ?, ?, ?, ?)", rows)


def load_watermarks(db: Database) -> dict[str, AnimalWatermark]:
    return {
        animal: AnimalWatermark._make((*times, *_decode_confirmation(confirmation)))
        for animal, *times, confirmation in db.execute("SELECT * FROM cows")
    }


def delete_cows(db: Database, animals: Iterable[str]) -> None:
    db.executemany("DELETE FROM cows WHERE animal = ?", zip(animals))
    db.execute("DELETE FROM cow_counters WHERE animal NOT IN (SELECT animal FROM cows)")


def save_counters(db: Database, counters: Mapping[str, CounterState]) -> None:
    rows = ((animal, *state) for animal, state in counters.items())
    db.executemany("REPLACE INTO cow_counters VALUES (?, ?, ?, ?, ?, ?)", rows)


def load_counters(db: Database) -> dict[str, CounterState]:
    rows = db.execute("SELECT * FROM cow_counters")
    return {animal: CounterState(*state) for animal, *state in rows}


def save_heat(db: Database, heat: Heat) -> None:
    db.execute(
        "REPLACE INTO cow_heats VALUES (?, ?, ?)", (heat.animal, heat.onset, json.encode(heat))
    )


def add_heats(db: Database, heats: Iterable[Heat]) -> None:
    """Store those of `heats` that are not stored yet."""
    rows = ((heat.animal, heat.onset, json.encode(heat)) for heat in heats)
    db.executemany("INSERT OR IGNORE INTO cow_heats VALUES (?, ?, ?)", rows)


def delete_heat(db: Database, heat: Heat) -> None:
    db.execute("DELETE FROM cow_heats WHERE animal = ? AND onset = ?", (heat.animal, heat.onset))


def load_heats(db: Database, animal: str | None = None) -> list[Heat]:
    query = "SELECT body FROM cow_heats WHERE animal = coalesce(?, animal) ORDER BY onset"
    return [_decode_heat(body) for (body,) in db.execute(query, (animal,))]


def find_retention_start(db: Database, herd_time: float, day_count: int) -> float | None:
    """Return the time from which `day_count` days with bins remain, up to `herd_time`.

    Only days with bins are counted, so that no jump of a clock can expire the stored history.
    Returns None if fewer days are stored.
    """
    day, hour_of_day = divmod(int(herd_time // HOUR), 24)
    for _ in range(day_count):
        query = "SELECT max(hour) FROM activity_bins WHERE hour < ?"
        (hour,) = db.execute(query, (day * 24,)).fetchone()
        if hour is None:
            return None
        day = hour // 24
    return (day * 24 + hour_of_day) * HOUR


def prune_heats(db: Database, time: float, retention_s: float) -> None:
    """Delete the heats that are older than `retention_s` at `time` and at their cow's watermark."""
    db.execute(
        "DELETE FROM cow_heats AS old WHERE onset + :age < min(:time, "
        "coalesce((SELECT last FROM cows WHERE cows.animal = old.animal), :time))",
        {"time": time, "age": retention_s},
    )
