"""Read activity files of any size and row order, and iterate them by time in bounded memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.read import read_table
from edge.adapters.tables.spill_buffer import SpillBuffer
from edge.common.types.arrays import FloatArray
from edge.common.types.errors import UserError
from edge.common.types.readings import Activity
from edge.common.types.times import DAY
from edge.features.cow.activity_columns import MAX_ANIMALS, MEASURE_NAMES, ActivityColumns
from edge.features.cow.files.vendor_formats import (
    FORMATS,
    ActivityChunk,
    ProgressCallback,
    detect_format,
)
from edge.features.herd.registry import Herd


class ActivityTable:
    """The readings of all files, partitioned by day in a buffer that spills to disk."""

    def __init__(self) -> None:
        # Maps (id, is_tag) to the animal index.
        self.animals: dict[tuple[str, bool], int] = {}
        self.measures: set[str] = set()
        self._days = SpillBuffer()
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add_chunk(self, chunk: ActivityChunk) -> None:
        """Add `chunk`, skipping rows with no value: exports have a row even for missed
        intervals.
        """
        readings = chunk.columns
        readings = readings[np.isfinite(list(readings.values.values())).sum(axis=0) > 0]
        animal_indices = np.zeros(len(readings.names))
        for code in np.unique(readings.animal_index):
            key = (readings.names[code], chunk.by_tag)
            animal_indices[code] = self.animals.setdefault(key, len(self.animals))
        self._count += len(readings)
        self.measures.update(readings.values)
        for day, part in readings.split_by_period(DAY):
            columns = {"who": animal_indices[part.animal_index], "time": part.time, **part.values}
            fields = [(name, np.float64) for name in columns]
            self._days.add_array(day, np.rec.fromarrays(list(columns.values()), fields))

    def iter_days(self, progress: ProgressCallback = None) -> Iterator[ActivityColumns]:
        """Yield each day's readings in time order. Equal times keep the order of the files."""
        names = [name for name, _ in self.animals]
        for day_index, parts in enumerate(self._days):
            if progress:
                progress(day_index / len(self._days))
            columns = _merge_parts(parts)
            animal_index, time = columns.pop("who").astype(np.int64), columns.pop("time")
            yield ActivityColumns(names, animal_index, time, columns)[
                np.argsort(time, kind="stable")
            ]

    def resolve_tags(self, readings: ActivityColumns, herd: Herd) -> ActivityColumns:
        """Replace each tag in `readings` by the animal that wore it at the reading's time."""
        assigned_indices = [
            index
            for (name, is_tag), index in self.animals.items()
            if is_tag and herd.has_tag_history(name)
        ]
        if not assigned_indices:
            return readings
        animals = np.array(readings.names, object)[readings.animal_index]
        for row in np.flatnonzero(np.isin(readings.animal_index, assigned_indices)).tolist():
            animals[row] = herd.resolve_tag(animals[row], readings.time[row])
        names, animal_index = np.unique(animals.astype(str), return_inverse=True)
        return replace(readings, names=names.tolist(), animal_index=animal_index)

    def iter_chunks(self, chunk_size: int) -> Iterator[list[Activity]]:
        tag_indices = {index for (_, is_tag), index in self.animals.items() if is_tag}
        for day in self.iter_days():
            for start in range(0, len(day), chunk_size):
                yield day[start : start + chunk_size].to_readings(tag_indices)


def _merge_parts(parts: Sequence[NDArray[Any]]) -> dict[str, FloatArray]:
    """Concatenate record arrays into columns. A measure that a part lacks becomes NaN."""
    fields = [{name: part[name] for name in part.dtype.names or ()} for part in parts]
    return {
        name: np.concatenate([part.get(name, part["time"] * np.nan) for part in fields])
        for name in ("who", "time", *MEASURE_NAMES)
        if any(name in part for part in fields)
    }


def read_activity(
    paths: Sequence[Path],
    read_options: ReadOptions,
    format_name: str | None = None,
    progress: ProgressCallback = None,
) -> ActivityTable:
    """Read `paths`. Each file's format is detected unless `format_name` is given."""
    if format_name is not None and format_name not in FORMATS:
        raise UserError(f"--format {format_name}: unknown. Use one of {', '.join(FORMATS)}.")
    table = ActivityTable()
    for path in paths:
        read_file = FORMATS[format_name or detect_format(path, read_options) or "plain"]
        for chunk in read_file(path, read_options, progress):
            table.add_chunk(chunk)
            if len(table.animals) > MAX_ANIMALS:
                raise UserError(
                    f"{path}: names more than {MAX_ANIMALS:,} animals. Is the right column read "
                    "as the animal? If so, take one farm at a time."
                )
    return table


def read_known_heats(path: Path, read_options: ReadOptions) -> list[tuple[str, float]]:
    """Return (animal, epoch seconds) pairs. A date without a time means its midnight."""
    columns = (
        Column("animal", aliases=("cow", "tag")),
        Column("time", "time", aliases=("onset", "date"), time_of_day="time"),
    )
    table = read_table(path, columns, replace(read_options, columns={}))
    return list(zip(table.get_values("animal"), table.get_values("time"), strict=True))
