"""Translate between the ids that sensors report, which are stored, and the detector's cows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR
from edge.engine.store.database import Database
from edge.features.cow.activity_columns import MEASURE_NAMES, ActivityColumns
from edge.features.cow.identity import store
from edge.features.cow.identity.ownership import OwnershipResolver
from edge.features.cow.identity.streams import (
    ActivityStream,
    StreamKey,
    attribute_bins,
    is_spare_name,
)
from edge.features.cow.types import AnimalWatermark, Bin
from edge.features.herd.registry import Herd

_get_values = attrgetter(*MEASURE_NAMES)


class OwnedSpan(NamedTuple):
    """Hours of one stream, with their owner before and after a change."""

    measure: str
    hours: range
    previous_owner: str
    owner: str


class StreamIndex:
    """All activity streams, with their current owners.

    For each batch, call `register_readings`, `attribute_readings` and `save_bins` in that order.
    """

    def __init__(self, db: Database, herd: Herd) -> None:
        self._db = db
        self._herd = herd
        self.streams = store.load_streams(db)
        # The owners that have a watermark. The detector has no row for another.
        self.known_owners: set[str] = set()
        self._resolver = OwnershipResolver(herd, self.streams)
        # The streams as they were before their owners changed, until `drain_owned_spans`.
        self._previous_streams: dict[StreamKey, ActivityStream] = {}
        self._unsaved_keys: set[StreamKey] = set()
        self._stream_by_bin: dict[tuple[int, str, str], ActivityStream] = {}
        self._update_reporting_ids()

    def register_readings(self, readings: Sequence[Activity]) -> None:
        """Create or extend the streams of `readings`, which can change the owners of others."""
        changed: dict[StreamKey, ActivityStream] = {}
        for reading in readings:
            hour = int(reading.time // HOUR)
            for key, value in _list_values(reading):
                if (stream := self.streams.get(key)) is None:
                    stream = changed[key] = self.streams[key] = ActivityStream(*key, hour, hour)
                    self._herd.reporting_ids.add(stream.source_id)
                if value and not stream.is_active_by(hour):
                    stream.first_active_hour, changed[key] = hour, stream
                if value and hour > (stream.last_active_hour or 0):
                    stream.last_active_hour = hour
                    self._unsaved_keys.add(key)
                    # It may have been replaced only because it seemed to have stopped.
                    if stream.owners and is_spare_name(stream.get_owner(hour)):
                        changed[key] = stream
                if not stream.first_hour <= hour <= stream.last_hour:
                    stream.first_hour = min(stream.first_hour, hour)
                    stream.last_hour = max(stream.last_hour, hour)
                    self._unsaved_keys.add(key)
        self._unsaved_keys.update(changed)
        for stream in changed.values():
            self.update_owners(self._resolver.list_related_streams(stream))

    def update_owners(self, streams: Iterable[ActivityStream] | None = None) -> None:
        """Derive the owners of `streams`, or of all streams, from the herd records."""
        for stream in self.streams.values() if streams is None else streams:
            owners = self._resolver.compute_owners(stream)
            if owners != stream.owners:
                if stream.owners:
                    self._previous_streams.setdefault(stream.key, replace(stream))
                    store.save_streams(self._db, [replace(stream, owners=owners)])
                stream.owners = owners

    def drain_owned_spans(self) -> list[OwnedSpan]:
        """Return the spans of all streams if any has changed its owner since the last call."""
        previous_streams, self._previous_streams = self._previous_streams, {}
        spans = [
            OwnedSpan(
                stream.measure, hours, previous.get_owner(hours[0]), stream.get_owner(hours[0])
            )
            for key, stream in (self.streams.items() if previous_streams else ())
            for previous in [previous_streams.get(key, stream)]
            for hours in stream.iter_spans(hour for hour, _ in previous.owners)
        ]
        return spans if any(span.previous_owner != span.owner for span in spans) else []

    def attribute_readings(self, readings: Sequence[Activity]) -> ActivityColumns:
        """Return `readings` under their owners' names, with those of recorded animals first."""
        parts: list[Activity] = []
        owners: list[str] = []
        for reading in readings:
            hour = int(reading.time // HOUR)
            values_by_owner: dict[str, dict[str, Any]] = {}
            for key, value in _list_values(reading):
                stream = self.streams[key]
                owner = stream.get_owner(hour)
                values_by_owner.setdefault(owner, {})[stream.measure] = value
                self._stream_by_bin[hour, owner, stream.measure] = stream
            owners += values_by_owner
            # A newer tag may have replaced this one for only some of its measures.
            parts += (
                [reading]
                if len(values_by_owner) == 1
                else [Activity(reading.time, **values) for values in values_by_owner.values()]
            )
        columns = ActivityColumns.from_readings(parts, owners)
        recorded_animals = self._herd.get_animals()
        order = np.argsort([name not in recorded_animals for name in columns.names], kind="stable")
        names = [columns.names[index] for index in order]
        return replace(columns, names=names, animal_index=np.argsort(order)[columns.animal_index])

    def save_bins(self, bins: Sequence[Bin]) -> None:
        """Store the batch's `bins` and streams, except new streams whose readings were dropped."""
        self.known_owners.update(stored.animal for stored in bins)
        store.save_source_bins(
            self._db,
            (
                (hour, *self._stream_by_bin[hour, owner, measure].key, total, minutes)
                for hour, owner, measure, total, minutes in bins
            ),
        )
        unsaved = [self.streams[key] for key in self._unsaved_keys]
        self._stream_by_bin, self._unsaved_keys = {}, set()
        store.save_streams(self._db, unsaved)
        self._delete_unowned_streams(unsaved)

    def load_bins(self, first_hour: int, end_hour: int) -> Iterable[Bin]:
        rows = store.load_source_bins(self._db, first_hour, end_hour)
        return attribute_bins(rows, self.streams, self.known_owners.__contains__)

    def add_history(
        self, animal: str, measure: str, bins: Sequence[tuple[int, float, int]]
    ) -> None:
        """Store `bins` (hour, total, minutes) from another box, for hours that have none yet."""
        if not bins:
            return
        key, hours = (animal, False, measure), [hour for hour, _, _ in bins]
        stream = self.streams.setdefault(
            key, ActivityStream(*key, min(hours), max(hours), owners=[(0, animal)])
        )
        stream.first_hour = min(stream.first_hour, *hours)
        stream.last_hour = max(stream.last_hour, *hours)
        store.save_streams(self._db, [stream])
        store.add_source_bins(
            self._db, ((hour, *key, total, minutes) for hour, total, minutes in bins)
        )

    def remove_owners(self, animals: Iterable[str]) -> None:
        """Delete the streams that only `animals` own, except those of the batch in progress."""
        self.known_owners.difference_update(animals)
        self._delete_unowned_streams(
            stream for key, stream in self.streams.items() if key not in self._unsaved_keys
        )

    def prune_bins(
        self, end_hour: int, day_count: int, watermarks: Mapping[str, AnimalWatermark]
    ) -> None:
        """Delete bins before `end_hour` that are `day_count` days old at their cow's watermark."""

        def is_expired(hour: int, source_id: str, is_tag: bool, measure: str) -> bool:
            stream = self.streams.get((source_id, is_tag, measure))
            watermark = watermarks.get(stream.get_owner(hour)) if stream else None
            return watermark is None or hour * HOUR < watermark.last - day_count * DAY

        store.delete_bins_before(self._db, end_hour, is_expired)
        self._delete_streams(
            key
            for key, stream in self.streams.items()
            if stream.last_hour < end_hour and is_expired(stream.last_hour, *key)
        )

    def _delete_unowned_streams(self, streams: Iterable[ActivityStream]) -> None:
        self._delete_streams(
            stream.key
            for stream in streams
            if self.known_owners.isdisjoint(owner for _, owner in stream.owners)
        )

    def _delete_streams(self, keys: Iterable[StreamKey]) -> None:
        if keys := list(keys):
            store.delete_streams(self._db, keys)
            for key in keys:
                del self.streams[key]
            self._update_reporting_ids()

    def _update_reporting_ids(self) -> None:
        self._herd.reporting_ids = {source_id for source_id, _, _ in self.streams}


def _list_values(reading: Activity) -> list[tuple[StreamKey, float]]:
    source_id, is_tag = reading.animal or reading.tag or "", not reading.animal
    return [
        ((source_id, is_tag, measure), value)
        for measure, value in zip(MEASURE_NAMES, _get_values(reading), strict=True)
        if value is not None
    ]
