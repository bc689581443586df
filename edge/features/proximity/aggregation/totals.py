"""Accumulates fixes and samples into a day's totals, and resolves the totals to animals."""

from collections.abc import Iterable

import numpy as np

from edge.common.config.proximity import ProximitySettings
from edge.common.types.arrays import IntArray
from edge.common.types.times import MINUTE
from edge.features.proximity.positions.pair_search import iter_close_pairs
from edge.features.proximity.positions.sampling import Samples, find_tag_runs
from edge.features.proximity.positions.types import Fixes
from edge.features.proximity.types import Contacts, DayTotals, KeyedSeconds, TagResolver, Track

# Floating-point tolerance: 8.3 − 3.3 is slightly above 5, which would flip a tag's static flag.
_SPAN_TOLERANCE_M = 1e-8
# A key packs three integers: two tracks and a zone, or a track and a 1 m cell's x and y.
_FIELD_BITS = 21
_FIELD_MASK = (1 << _FIELD_BITS) - 1
_COORDINATE_OFFSET = 1 << (_FIELD_BITS - 1)


def update_extents(day: DayTotals, fixes: Fixes, span_m: float) -> None:
    """Extend each tag's bounding box in `day.extents` to include `fixes`.

    A box only decides whether its tag is static, so it stops growing once it exceeds `span_m`.
    """
    moving_tags = day.extents.keys() - find_static_tags(day, span_m)
    needs_box = np.array([name not in moving_tags for name in fixes.names])
    if not needs_box.any():
        return
    if not needs_box.all():
        fixes = fixes.select_rows(np.flatnonzero(needs_box.take(fixes.tag)))
    bounds = np.full((4, len(fixes.names)), np.inf)
    bounds[2:] = -np.inf
    tag = fixes.tag.astype(np.intp)
    for axis, values in enumerate((fixes.x, fixes.y)):
        np.minimum.at(bounds[axis], tag, values)
        np.maximum.at(bounds[axis + 2], tag, values)
    used = np.flatnonzero(bounds[0] < np.inf)
    for code, (left, bottom, right, top) in zip(
        used.tolist(), bounds.T[used].tolist(), strict=True
    ):
        name = fixes.names[code]
        previous = day.extents.get(name, (left, bottom, right, top))
        low = min(previous[0], left), min(previous[1], bottom)
        day.extents[name] = (*low, max(previous[2], right), max(previous[3], top))


def find_static_tags(day: DayTotals, span_m: float) -> set[str]:
    """Return the tags whose bounding box is within `span_m` on both axes.

    A tag whose only fix was carried over from before midnight keeps the previous day's flag.
    """
    static = {
        tag
        for tag, (left, bottom, right, top) in day.extents.items()
        if max(right - left, top - bottom) <= span_m + _SPAN_TOLERANCE_M
    }
    carried_over = set(day.static_before) - day.extents.keys()
    return static | carried_over.intersection(track.tag for track in day.tracks)


def accumulate_samples(
    day: DayTotals,
    samples: Samples,
    zones: list[str],
    settings: ProximitySettings,
    resolve_tag: TagResolver,
) -> None:
    """Add the contacts and occupancy in `samples` to `day`.

    `samples.zone` indexes `zones`. The day has its own zone list, because the config may change.
    """
    day.zones += [zone for zone in dict.fromkeys(zones) if zone not in day.zones]
    day_zone_indices = np.array([day.zones.index(zone) for zone in zones])
    track = _assign_tracks(day, samples, settings.interval_s, resolve_tag)

    tick, fixes = samples.tick - samples.ticks.start, samples.fixes
    for a, b in iter_close_pairs(tick, fixes.x, fixes.y, settings.distance_m):
        # As in the paper, a pair is in a named zone if either animal is.
        zone = day_zone_indices[np.minimum(samples.zone[a], samples.zone[b])]
        track_a, track_b = track[a], track[b]
        keys = _pack_keys(np.minimum(track_a, track_b), np.maximum(track_a, track_b), zone)
        day.pairs = _add_seconds(day.pairs, keys, settings.interval_s)
    _accumulate_occupancy(day, samples, track, settings)


def build_contacts(
    day: DayTotals,
    span_m: float,
    resolve_tag: TagResolver,
    *,
    complete: bool,
    with_static: bool = False,
) -> Contacts:
    """Resolve each track to an animal. Static tags are excluded unless `with_static`."""
    static = find_static_tags(day, span_m)
    excluded = () if with_static else static
    names = [
        None if t.tag in excluded else resolve_tag(t.tag, (t.first + t.last) / 2)
        for t in day.tracks
    ]
    animals = sorted({name for name in names if name is not None})
    animal = _to_animal_indices(names, animals)

    track_a, track_b, zone = _unpack_keys(day.pairs.keys)
    a, b = (
        np.minimum(animal[track_a], animal[track_b]),
        np.maximum(animal[track_a], animal[track_b]),
    )
    is_included = (a >= 0) & (a != b)
    seen_s = np.bincount(animal + 1, [track.seen_s for track in day.tracks], len(animals) + 1)
    return Contacts(
        date=day.date.isoformat(),
        complete=complete,
        animals=animals,
        zones=list(day.zones),
        a=a[is_included],
        b=b[is_included],
        zone=zone[is_included],
        seconds=day.pairs.seconds[is_included].astype(float),
        static_tags=sorted(static),
        seen_s=seen_s[1:].astype(float),
        occupancy=_build_occupancy(day, animal),
    )


def _assign_tracks(
    day: DayTotals, samples: Samples, interval_s: int, resolve_tag: TagResolver
) -> IntArray:
    """Return each sample's track index. A tag starts a new track when it is reassigned."""
    current_tracks = {track.tag: index for index, track in enumerate(day.tracks)}
    track_indices = np.empty(len(samples.tick), np.int64)
    tick_times, tags = (samples.tick * interval_s).astype(float), samples.fixes.tag

    def extend_track(tag: str, first: int, last: int) -> None:
        index, start = current_tracks.get(tag), tick_times.item(first)
        if index is None or resolve_tag(tag, day.tracks[index].last) != resolve_tag(tag, start):
            index = current_tracks[tag] = len(day.tracks)
            day.tracks.append(Track(tag, start, start))
        day.tracks[index].last = tick_times.item(last)
        day.tracks[index].seen_s += (last - first + 1) * interval_s
        track_indices[first : last + 1] = index

    for first, last in np.transpose(find_tag_runs(tags)).tolist():
        tag = samples.fixes.names[tags.item(first)]
        if resolve_tag(tag, tick_times.item(first)) == resolve_tag(tag, tick_times.item(last)):
            extend_track(tag, first, last)
        else:
            for row in range(first, last + 1):
                extend_track(tag, row, row)
    return track_indices


def _accumulate_occupancy(
    day: DayTotals, samples: Samples, track: IntArray, settings: ProximitySettings
) -> None:
    """Add one sample per minute to the heat map's occupancy grid.

    Only tags that are static so far are keyed by track, so that they can be excluded later.
    """
    tick_step = max(1, MINUTE // settings.interval_s)
    x, y = samples.fixes.x, samples.fixes.y
    rows = np.flatnonzero(samples.tick % tick_step == 0)
    rows = rows[np.maximum(abs(x[rows]), abs(y[rows])) < _COORDINATE_OFFSET]
    static = find_static_tags(day, settings.static_span_m)
    owner = np.array([n if t.tag in static else 0 for n, t in enumerate(day.tracks, start=1)], int)
    cells = (np.floor(axis[rows]).astype(np.int64) + _COORDINATE_OFFSET for axis in (x, y))
    day.occupancy = _add_seconds(
        day.occupancy, _pack_keys(owner[track[rows]], *cells), tick_step * settings.interval_s
    )


def _build_occupancy(day: DayTotals, animal: IntArray) -> IntArray:
    owner, x, y = _unpack_keys(day.occupancy.keys)
    is_included = np.append(0, animal)[owner] >= 0
    cells, cell_indices = np.unique(
        _pack_keys(0, x[is_included], y[is_included]), return_inverse=True
    )
    _, x, y = _unpack_keys(cells)
    seconds = np.bincount(cell_indices, day.occupancy.seconds[is_included]).astype(np.int64)
    return np.column_stack((x - _COORDINATE_OFFSET, y - _COORDINATE_OFFSET, seconds))


def _to_animal_indices(names: Iterable[str | None], animals: list[str]) -> IntArray:
    index: dict[str | None, int] = {name: n for n, name in enumerate(animals)}
    return np.array([index.get(name, -1) for name in names], np.int64)


def _add_seconds(sums: KeyedSeconds, keys: IntArray, seconds_each: int) -> KeyedSeconds:
    keys, counts = np.unique(keys, return_counts=True)
    added_seconds = counts * seconds_each
    indices = np.searchsorted(sums.keys, keys)
    is_new = np.append(sums.keys, -1)[indices] != keys
    seconds = sums.seconds.copy()
    seconds[indices[~is_new]] += added_seconds[~is_new]
    return KeyedSeconds(
        np.insert(sums.keys, indices[is_new], keys[is_new]),
        np.insert(seconds, indices[is_new], added_seconds[is_new]),
    )


def _pack_keys(high: IntArray | int, middle: IntArray, low: IntArray) -> IntArray:
    return high << 2 * _FIELD_BITS | middle << _FIELD_BITS | low


def _unpack_keys(keys: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    return keys >> 2 * _FIELD_BITS, keys >> _FIELD_BITS & _FIELD_MASK, keys & _FIELD_MASK
