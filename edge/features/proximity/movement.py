"""Derives each tag's activity and rest position from a quarter hour of samples."""

import numpy as np
from msgspec import Struct

from edge.common.types.arrays import FloatArray
from edge.common.types.readings import Activity
from edge.features.proximity.aggregation.accumulator import ProximityContext
from edge.features.proximity.positions.sampling import QUARTER_S, Samples, find_tag_runs
from edge.features.proximity.positions.types import BED, FEED

# Position noise of a stationary tag between consecutive samples.
JITTER_M = 1.0
# A faster step is a positioning error.
MAX_SPEED_M_PER_S = 3.0
# Minimum fraction of a quarter hour's ticks with a sample, for activity to be reported.
MIN_TICK_COVERAGE = 0.5

# A tag has moved if over MAX_OUTSIDE_FRACTION of a quarter's samples are outside this radius.
REST_RADIUS_M = 3.0
MAX_OUTSIDE_FRACTION = 0.1


class RestPosition(Struct, array_like=True):
    """The position at which a tag stopped, and the time that it has stayed there."""

    x: float
    y: float
    since: float
    seen: float
    # Counts only ticks with a sample: missing fixes do not imply that the tag is stationary.
    still_s: float = 0
    # Stays False for reference tags mounted in the barn.
    has_moved: bool = False
    # The start and end of the period before the tag first moved.
    first_rest: tuple[float, float] = (0, 0)

    def is_in_use(self, time: float) -> bool:
        """Return whether the tag had moved by `time`, whenever that time is evaluated."""
        return self.has_moved and not self.first_rest[0] <= time < self.first_rest[1]


def compute_activity(samples: Samples, context: ProximityContext) -> list[Activity]:
    """Return a reading per tag with `MIN_TICK_COVERAGE`, scaled to the full quarter hour."""
    fixes, tag_count = samples.fixes, len(samples.fixes.names)
    sample_counts = np.bincount(fixes.tag, minlength=tag_count)
    reported_tags = np.flatnonzero(sample_counts >= max(1, MIN_TICK_COVERAGE * len(samples.ticks)))
    measures = {"distance_m": _compute_distance_walked(samples, context) * len(samples.ticks)}

    zones = context.floor_plan.zones
    if len(zones) > 1:
        zones_by_measure = {
            "cubicle_s": {BED},
            "trough_s": {FEED},
            "alley_s": set(zones) - {BED, FEED},
        }
        for measure, members in zones_by_measure.items():
            inside = np.array([zone in members for zone in zones])
            if inside.any():
                ticks = np.bincount(fixes.tag[inside[samples.zone]], minlength=tag_count)
                measures[measure] = ticks.astype(float) * QUARTER_S

    readings = [
        Activity(samples.quarter * QUARTER_S, tag=fixes.names[tag]) for tag in reported_tags
    ]
    for measure, sums in measures.items():
        values = np.round(sums[reported_tags] / sample_counts[reported_tags], 1).tolist()
        for reading, value in zip(readings, values, strict=True):
            setattr(reading, measure, value)
    return readings


def update_rest_positions(
    rest_positions: dict[str, RestPosition], samples: Samples, interval_s: int
) -> None:
    """Extend each sampled tag's stationary time, or reset it if the tag has moved.

    A tag is skipped if this or a later quarter hour has already updated it.
    """
    fixes = samples.fixes
    start, end = samples.quarter * QUARTER_S, (samples.quarter + 1) * QUARTER_S
    is_new = [name not in rest_positions or rest_positions[name].seen < end for name in fixes.names]
    fixes = fixes.select_rows(np.array(is_new, bool)[fixes.tag])
    first, last = find_tag_runs(fixes.tag)
    names = [fixes.names[tag] for tag in fixes.tag[first].tolist()]
    for name, row in zip(names, first.tolist(), strict=True):
        if name not in rest_positions:
            rest_positions[name] = RestPosition(
                fixes.x.item(row), fixes.y.item(row), since=start, seen=end
            )

    sample_counts = last - first + 1
    tag_indices = np.repeat(np.arange(len(names)), sample_counts)
    x, y = (
        np.array([(rest_positions[name].x, rest_positions[name].y) for name in names])
        .reshape(-1, 2)
        .T
    )
    outside_counts = np.bincount(
        tag_indices, np.hypot(fixes.x - x[tag_indices], fixes.y - y[tag_indices]) > REST_RADIUS_M
    )
    moved = outside_counts > MAX_OUTSIDE_FRACTION * sample_counts
    for name, row, ticks, has_left in zip(
        names, last.tolist(), sample_counts.tolist(), moved, strict=True
    ):
        if has_left:
            previous = rest_positions[name]
            first_rest = previous.first_rest if previous.has_moved else (previous.since, start)
            rest_positions[name] = RestPosition(
                fixes.x.item(row),
                fixes.y.item(row),
                end,
                end,
                has_moved=True,
                first_rest=first_rest,
            )
        else:
            rest_positions[name].still_s += ticks * interval_s
            rest_positions[name].seen = end


def _compute_distance_walked(samples: Samples, context: ProximityContext) -> FloatArray:
    fixes = samples.fixes
    step = np.hypot(np.diff(fixes.x), np.diff(fixes.y))
    is_valid = (np.diff(fixes.tag) == 0) & (step > JITTER_M)
    is_valid &= step <= MAX_SPEED_M_PER_S * np.maximum(
        np.diff(fixes.time), context.settings.interval_s
    )
    return np.bincount(fixes.tag[1:][is_valid], step[is_valid], len(fixes.names)).astype(float)
