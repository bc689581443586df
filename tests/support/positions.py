"""A brute-force reference for contact counting, and small inputs to test against it."""

import csv
import math
from collections import Counter, defaultdict
from datetime import datetime, timezone
from itertools import combinations

import numpy as np

from edge.common.config.proximity import ProximitySettings
from edge.common.types.readings import Fix
from edge.common.types.times import HOUR
from edge.features.herd.registry import Herd
from edge.features.proximity.aggregation.accumulator import ProximityContext
from edge.features.proximity.analysis.file_aggregator import FileAggregator
from edge.features.proximity.pairs import iter_named_pairs
from edge.features.proximity.positions.floor_plan import FloorPlan
from edge.features.proximity.positions.types import BarnLayout, Fixes
from edge.features.proximity.types import Contacts

MIDNIGHT = datetime(2024, 5, 6, tzinfo=timezone.utc).timestamp()
NOON = MIDNIGHT + 12 * HOUR
TODAY = "2024-05-06"
PAIR = {"a": (0, 0), "b": (1, 0)}
NO_ZONES = BarnLayout()


def count_contacts_brute_force(fixes, zone=timezone.utc, interval=10):
    """Return {date: {pair: seconds}} for the dates that have a contact."""

    def to_date(time):
        return datetime.fromtimestamp(time, zone).date().isoformat()

    positions = defaultdict(list)
    for fix in fixes:
        positions[to_date(fix.time), fix.tag].append((fix.x, fix.y))
    static = {key for key, points in positions.items() if np.ptp(points, axis=0).max() <= 5}

    pending = sorted(fixes, key=lambda fix: (fix.time, fix.x, fix.y), reverse=True)
    first, last = math.ceil(pending[-1].time / interval), math.floor(pending[0].time / interval)
    latest, days = {}, defaultdict(Counter)
    for instant in range(first * interval, last * interval + 1, interval):
        while pending and pending[-1].time <= instant:
            latest[pending[-1].tag] = pending[-1]
            pending.pop()
        today = to_date(instant)
        active_fixes = [
            fix
            for tag, fix in sorted(latest.items())
            if instant - fix.time <= 300
            and (today if (today, tag) in positions else to_date(fix.time), tag) not in static
        ]
        for a, b in combinations(active_fixes, 2):
            if math.hypot(a.x - b.x, a.y - b.y) < 1.5:
                days[today][a.tag, b.tag] += interval
    return {day: dict(pairs) for day, pairs in days.items()}


def make_random_fixes(seed, start=MIDNIGHT - 1500):
    """Return time-ordered fixes of a few close tags.

    They include static tags, gaps, duplicates, and distances exactly at the threshold.
    """
    rng = np.random.default_rng(seed)
    fixes = []
    for tag in range(rng.integers(2, 7)):
        steps = rng.choice([0, 1, 10, 25.5, 300, 320], 60, p=[0.05, 0.2, 0.3, 0.35, 0.05, 0.05])
        side = rng.choice([4, 6.5, 6.5])
        for time in start + np.cumsum(steps):
            x, y = rng.integers(0, 2 * side + 1) / 2, rng.integers(0, 4) / 2
            fixes.append(Fix(float(time), f"t{tag}", float(x - 3), float(y - 1)))
    return sorted(fixes, key=lambda fix: fix.time)


def make_stationary_fixes(positions, start, end, interval_s=10):
    """Return periodic fixes of tags that stay at `positions`."""
    times = np.arange(start, end, interval_s).tolist()
    return [Fix(time, tag, *position) for time in times for tag, position in positions.items()]


def make_distant_fixes(tags, at):
    """Return one distant fix per tag, so that the tags are not classified as static that day."""
    return [Fix(at, tag, 100.0 + 10 * n, 100.0) for n, tag in enumerate(tags)]


def make_pair_fixes(start, seconds):
    return [
        *make_distant_fixes(PAIR, start - 1),
        *make_stationary_fixes(PAIR, start, start + seconds),
    ]


def flush_and_get_summaries(box):
    box.engine.flush()
    days = [day for topic, day in box.get_queued_messages().items() if "/proximity/" in topic]
    return {day["date"]: index_seconds_by_pair(day["pairs"]) for day in days if day["pairs"]}


def get_drop_counts(box):
    return box.engine.get_status()["readings"]["position"]["dropped"]


def aggregate_fixes(*chunks, zone=timezone.utc, layout=NO_ZONES, herd=None, **settings):
    context = ProximityContext(
        ProximitySettings(**settings), zone, FloorPlan(layout), (herd or Herd()).resolve_tag
    )
    return FileAggregator(map(Fixes.from_readings, chunks), context).build_contact_days()


def get_pair_seconds_by_date(days):
    pairs = {day.date: {(p.a, p.b): p.seconds for p in next(iter_named_pairs(day))} for day in days}
    return {day: pair_seconds for day, pair_seconds in pairs.items() if pair_seconds}


def index_seconds_by_pair(pairs):
    return {(pair["a"], pair["b"]): int(pair["seconds"]) for pair in pairs}


def read_expected_calf_pairs(shared_data):
    with (shared_data / "calf-positions" / "expected-pairs.csv").open() as file:
        return index_seconds_by_pair(csv.DictReader(file))


def build_contacts_from_matrix(matrix, date="2024-05-06", zone="general"):
    """Build contacts from a matrix of seconds. Each animal is named by its row index."""
    a, b = np.nonzero(np.triu(matrix, 1))
    animals = [str(n) for n in range(len(matrix))]
    seconds = np.asarray(matrix, float)[a, b]
    return Contacts(date=date, animals=animals, zones=[zone], a=a, b=b, zone=a * 0, seconds=seconds)
