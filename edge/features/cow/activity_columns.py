"""A columnar batch of activity readings."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.readings import Activity

MAX_ANIMALS = 10_000
MEASURE_NAMES = tuple(
    name for name in Activity.__struct_fields__ if name not in ("time", "animal", "tag")
)


@dataclass(frozen=True)
class ActivityColumns:
    """Activity readings as parallel arrays, with one element per reading."""

    names: Sequence[str]
    # Each reading's index into `names`.
    animal_index: IntArray
    time: FloatArray
    # One array per measure. NaN is a missing value.
    values: dict[str, FloatArray]

    @classmethod
    def from_readings(
        cls, readings: Sequence[Activity], animals: Sequence[str]
    ) -> "ActivityColumns":
        """Convert `readings` to columns. `animals` holds the animal id of each reading."""
        index_by_name: dict[str, int] = {}
        animal_index = [index_by_name.setdefault(animal, len(index_by_name)) for animal in animals]
        columns = {name: list(map(attrgetter(name), readings)) for name in MEASURE_NAMES}
        return cls(
            list(index_by_name),
            np.array(animal_index, dtype=np.int64),
            np.array([reading.time for reading in readings], dtype=np.float64),
            {
                name: np.array(column, dtype=np.float64)
                for name, column in columns.items()
                if column.count(None) < len(column)
            },
        )

    def to_readings(self, tag_indices: Container[int] = ()) -> list[Activity]:
        """Convert to structs. `tag_indices` are the entries of `names` that are tag ids."""
        columns = (
            np.where(np.isnan(column), np.array(None), column).tolist()
            for column in self.values.values()
        )
        return [
            Activity(
                time,
                None if index in tag_indices else self.names[index],
                self.names[index] if index in tag_indices else None,
                **dict(zip(self.values, values, strict=True)),
            )
            for index, time, *values in zip(
                self.animal_index.tolist(), self.time.tolist(), *columns, strict=True
            )
        ]

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: IntArray | BoolArray | slice) -> "ActivityColumns":
        values = {name: column[rows] for name, column in self.values.items()}
        return ActivityColumns(self.names, self.animal_index[rows], self.time[rows], values)

    def split_by_period(self, period_s: int) -> list[tuple[int, "ActivityColumns"]]:
        """Sort by time and split at multiples of `period_s` into (period number, readings)."""
        ordered = self[np.argsort(self.time, kind="stable")]
        periods, starts = np.unique(ordered.time // period_s, return_index=True)
        ends = [*starts[1:], len(self)]
        return [
            (int(period), ordered[start:end])
            for period, start, end in zip(periods, starts, ends, strict=False)
        ]
