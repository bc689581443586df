"""SQL for sow occupancy, sizes, rump descriptors, KNN references and vulva images.

Images are JPEGs, and leave the device only through the panel.
"""

from collections.abc import Iterator, Mapping
from math import inf
from typing import NamedTuple

from msgspec import json
from msgspec.structs import astuple

from edge.common.types.camera import CameraState, StallObservation, VulvaDimensions
from edge.common.types.times import DAY, HOUR
from edge.engine.store.database import Database
from edge.engine.store.key_value import get_value, set_value
from edge.features.sow.types import HeatForecast, SizeIncrease, StallOccupancy

_MAX_REFERENCES = 4000


def save_camera_state(db: Database, name: str, state: CameraState) -> None:
    set_value(db, f"camera/{name}", state)


def load_camera_state(db: Database, name: str) -> CameraState:
    return get_value(db, f"camera/{name}", CameraState) or CameraState()


def save_occupancy(db: Database, stall: str, occupancy: StallOccupancy) -> None:
    db.execute("REPLACE INTO sow_stays VALUES (?, ?)", (stall, json.encode(occupancy)))


def delete_occupancy(db: Database, stall: str) -> None:
    db.execute("DELETE FROM sow_stays WHERE stall = ?", (stall,))


def load_occupancies(db: Database) -> dict[str, StallOccupancy]:
    rows = db.execute("SELECT stall, body FROM sow_stays")
    return {stall: json.decode(body, type=StallOccupancy) for stall, body in rows}


def load_forecasts(db: Database) -> list[HeatForecast]:
    """Return the forecast of each monitored stall, by descending heat probability."""
    forecasts = (
        occupancy.outlook for occupancy in load_occupancies(db).values() if occupancy.outlook
    )
    return sorted(forecasts, key=lambda forecast: -forecast.probability)


def add_observation(db: Database, time: float, observation: StallObservation) -> None:
    db.execute(
        "INSERT INTO sow_counts VALUES (?, ?, ?, ?, 1) "
        "ON CONFLICT (stall, hour, posture, outcome) DO UPDATE SET pictures = pictures + 1",
        (observation.stall, int(time // HOUR), observation.posture, observation.outcome),
    )
    if observation.sizes:
        row = observation.stall, time, *astuple(observation.sizes)
        db.execute("REPLACE INTO sow_sizes VALUES (?, ?, ?, ?, ?, ?)", row)


def load_sizes(
    db: Database, stall: str, since: float = 0, until: float = inf
) -> Iterator[tuple[float, VulvaDimensions]]:
    rows = db.execute(
        "SELECT time, width_cm, length_cm, perimeter_cm, distance_m FROM sow_sizes "
        "WHERE stall = ? AND time >= ? AND time < ? ORDER BY time",
        (stall, since, until),
    )
    return ((time, VulvaDimensions(*sizes)) for time, *sizes in rows)


def load_hourly_sizes(db: Database, stall: str, since: float) -> list[tuple[float, float, float]]:
    """Return each hour's mean time, width and length, for charts."""
    rows = db.execute(
        "SELECT avg(time), avg(width_cm), avg(length_cm) FROM sow_sizes "
        "WHERE stall = ? AND time >= ? GROUP BY CAST(time / ? AS INTEGER) ORDER BY 1",
        (stall, since, HOUR),
    )
    return rows.fetchall()


def load_posture_counts(db: Database, stall: str, since: float) -> list[tuple[int, bool, int]]:
    """Return rows of (hour since the epoch, is standing, frame count)."""
    rows = db.execute(
        "SELECT hour, posture = 'standing', sum(pictures) FROM sow_counts "
        "WHERE stall = ? AND hour >= ? AND posture IN ('standing', 'lying') "
        "GROUP BY hour, posture ORDER BY hour",
        (stall, since // HOUR),
    )
    return rows.fetchall()


def add_motion(db: Database, time: float, motion: Mapping[str, bool]) -> None:
    db.executemany(
        "INSERT INTO sow_motion VALUES (?, ?, 1, ?) ON CONFLICT (stall, hour) DO UPDATE SET "
        "frame_count = frame_count + 1, motion_count = motion_count + excluded.motion_count",
        ((stall, int(time // HOUR), has_motion) for stall, has_motion in motion.items()),
    )


def load_motion_fractions(
    db: Database, stall: str, first_hour: int, end_hour: int
) -> list[tuple[int, float]]:
    """Return rows of (hour since the epoch, fraction of the frames with motion)."""
    rows = db.execute(
        "SELECT hour, 1.0 * motion_count / frame_count FROM sow_motion "
        "WHERE stall = ? AND hour >= ? AND hour < ?",
        (stall, first_hour, end_hour),
    )
    return rows.fetchall()


def add_rump_descriptor(
    db: Database, stall: str, bin_index: int, time: float, descriptor: bytes
) -> None:
    """Store `descriptor`, unless the bin already has one."""
    row = stall, bin_index, time, descriptor
    db.execute("INSERT OR IGNORE INTO sow_markings VALUES (?, ?, ?, ?)", row)


def load_rump_descriptors(db: Database, stall: str, since: float) -> list[tuple[float, bytes]]:
    rows = db.execute(
        "SELECT time, pattern FROM sow_markings WHERE stall = ? AND time >= ? ORDER BY slot",
        (stall, since),
    )
    return rows.fetchall()


def prune_rump_descriptors(db: Database, stall: str, before: float) -> None:
    db.execute("DELETE FROM sow_markings WHERE stall = ? AND time < ?", (stall, before))


def add_size_increase(db: Database, animal: str, time: float, increase: SizeIncrease) -> None:
    """Store `increase`, unless the animal already has one in that half day."""
    row = animal, int(time // (DAY / 2)), time, *astuple(increase)
    db.execute("INSERT OR IGNORE INTO sow_rises VALUES (?, ?, ?, ?, ?, ?)", row)


def load_recent_size_increases(db: Database) -> list[tuple[str, float, SizeIncrease]]:
    rows = db.execute(
        "SELECT animal, time, width, length, perimeter FROM sow_rises "
        "ORDER BY time DESC, animal LIMIT ?",
        (_MAX_REFERENCES,),
    )
    return [(animal, time, SizeIncrease(*increase)) for animal, time, *increase in rows]


def prune_size_increases(db: Database) -> None:
    """Delete the rows that `load_recent_size_increases` no longer returns."""
    db.execute(
        "DELETE FROM sow_rises WHERE time < "
        "(SELECT time FROM sow_rises ORDER BY time DESC LIMIT 1 OFFSET ?)",
        (_MAX_REFERENCES - 1,),
    )


def load_recorded_stalls(db: Database) -> set[str]:
    """Return every stall with stored data.

    `sow_counts` suffices: it counts every frame, and is the last table to be pruned.
    """
    return {stall for (stall,) in db.execute("SELECT DISTINCT stall FROM sow_counts")}


def prune_stall(db: Database, stall: str, before: float) -> None:
    db.execute("DELETE FROM sow_sizes WHERE stall = ? AND time < ?", (stall, before))
    db.execute("DELETE FROM sow_motion WHERE stall = ? AND hour < ?", (stall, before // HOUR))
    db.execute("DELETE FROM sow_counts WHERE stall = ? AND hour < ?", (stall, before // HOUR))


_IMAGE_INTERVAL_S = 3 * HOUR
_IMAGE_RETENTION_S = 14 * DAY


class StoredImage(NamedTuple):
    time: float
    jpeg: bytes


def add_image(db: Database, stall: str, image: StoredImage) -> None:
    """Store `image`, unless the stall already has one in that `_IMAGE_INTERVAL_S` block."""
    row = stall, int(image.time // _IMAGE_INTERVAL_S), *image
    db.execute("INSERT OR IGNORE INTO sow_pictures VALUES (?, ?, ?, ?)", row)


def find_latest_image(db: Database, stall: str, since: float, until: float) -> StoredImage | None:
    """Return the stall's latest image between `since` and `until`, inclusive."""
    row = db.execute(
        "SELECT time, jpeg FROM sow_pictures WHERE stall = ? AND time BETWEEN ? AND ? "
        "ORDER BY block DESC LIMIT 1",
        (stall, since, until),
    ).fetchone()
    return StoredImage(*row) if row else None


def add_alert_images(
    db: Database, alert_id: str, stall: str, before: StoredImage, after: StoredImage
) -> None:
    row = alert_id, stall, *before, *after
    db.execute("REPLACE INTO sow_alert_pictures VALUES (?, ?, ?, ?, ?, ?)", row)


def load_alert_images(db: Database, alert_id: str) -> tuple[StoredImage, StoredImage] | None:
    """Return the alert's before and after images, rectified to the same scale."""
    row = db.execute(
        "SELECT before_time, before, after_time, after FROM sow_alert_pictures WHERE alert = ?",
        (alert_id,),
    ).fetchone()
    return (StoredImage(*row[:2]), StoredImage(*row[2:])) if row else None


def prune_images(db: Database, stall: str, now: float, alerts_before: float) -> None:
    oldest_block = (now - _IMAGE_RETENTION_S) // _IMAGE_INTERVAL_S
    db.execute("DELETE FROM sow_pictures WHERE stall = ? AND block < ?", (stall, oldest_block))
    db.execute(
        "DELETE FROM sow_alert_pictures WHERE stall = ? AND after_time < ?", (stall, alerts_before)
    )
