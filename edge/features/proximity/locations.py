"""Each tag's current position, with which the worklist says where to find an animal."""

from typing import NamedTuple

from edge.common.types.readings import Batch, Fix
from edge.common.types.times import MINUTE
from edge.engine.processor import Processor, ProcessorContext
from edge.engine.store.database import Database
from edge.features.proximity.files.layouts import build_layout, read_layout_in_child
from edge.features.proximity.positions.floor_plan import FloorPlan
from edge.features.proximity.positions.types import GENERAL, Fixes

# An older position would send a person to the wrong part of the barn.
MAX_LOCATION_AGE_S = 15 * MINUTE
# Limits writes to the SD card.
_SAVE_INTERVAL_S = MINUTE


class Location(NamedTuple):
    """A position in metres. `zone` is None if the barn has no configured zones."""

    time: float
    x: float
    y: float
    zone: str | None


class LocationProcessor(Processor):
    """Stores the newest fix of each tag, if it is recent by the wall clock."""

    def __init__(self, context: ProcessorContext) -> None:
        super().__init__(context)
        self._floor_plan = FloorPlan(build_layout(context.config.zones, read_layout_in_child))
        self._unsaved_fixes: dict[str, Fix] = {}
        self._saved_at = context.now()

    def process_batch(self, batch: Batch) -> None:
        now, newest_fixes = self.context.now(), self._unsaved_fixes
        oldest_time = now - MAX_LOCATION_AGE_S
        for fix in batch.get_readings(Fix):
            if fix.time > oldest_time and fix.time >= newest_fixes.get(fix.tag, fix).time:
                newest_fixes[fix.tag] = fix
        if abs(now - self._saved_at) >= _SAVE_INTERVAL_S:
            self.flush()

    def flush(self) -> None:
        if not self._unsaved_fixes:
            return
        db, now = self.context.db, self.context.now()
        fixes = Fixes.from_readings(list(self._unsaved_fixes.values()))
        fixes = fixes.select_rows(self._floor_plan.is_possible(fixes))
        zones = self._floor_plan.zones
        zone_indices = self._floor_plan.find_zones(fixes.x, fixes.y).tolist()
        db.execute("DELETE FROM tag_locations WHERE abs(time - ?) > ?", (now, MAX_LOCATION_AGE_S))
        db.executemany(
            "INSERT INTO tag_locations VALUES (?, ?, ?, ?, ?) ON CONFLICT (tag) DO UPDATE "
            "SET (time, x, y, zone) = (excluded.time, excluded.x, excluded.y, excluded.zone) "
            "WHERE excluded.time >= time",
            [
                (fix.tag, fix.time, fix.x, fix.y, None if zones == [GENERAL] else zones[index])
                for fix, index in zip(fixes.to_readings(), zone_indices, strict=True)
            ],
        )
        self._unsaved_fixes, self._saved_at = {}, now


def load_locations(db: Database, now: float) -> dict[str, Location]:
    """Return the location of each tag that reported within `MAX_LOCATION_AGE_S` of `now`."""
    rows = db.execute(
        "SELECT tag, time, x, y, zone FROM tag_locations WHERE abs(time - ?) <= ? ORDER BY time",
        (now, MAX_LOCATION_AGE_S),
    )
    return {tag: Location(*values) for tag, *values in rows}
