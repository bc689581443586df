"""The labels of four public data sets of cows, which docs/cows.md credits."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import replace

from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.read import read_table
from edge.cli.options import resolve_config
from edge.common.types.times import DAY
from edge.features.cow.file_detection import FileDetectionRun
from edge.features.cow.files.activity import read_activity, read_known_heats
from edge.features.herd.events import Calving
from edge.features.herd.importing.offline import read_herd_file
from edge.features.knowledge.loader import FarmKnowledge

DEFAULT_DATA_DIRECTORY = Path(__file__).parents[3] / "shared" / "data"
VENDOR_HEAT_INDEX = 35
DIAGNOSES = ("mastitis", "metritis", "ketosis", "displaced abomasum", "milk fever")


def read_series(path, column):
    """Return each animal's (time, value) pairs in time order."""
    table = read_table(path, [Column("animal"), Column("time", "time"), Column(column, "number")])
    rows = zip(*map(table.get_values, ("animal", "time", column)), strict=True)
    by_animal = defaultdict(list)
    for animal, time, value in sorted(rows):
        by_animal[animal].append((time, value))
    return by_animal


def read_vendor_heats(directory):
    """Return the start of each run of a high vendor index."""
    heats = []
    for animal, indexes in read_series(directory / "vendor-index.csv", "vendor_index").items():
        high = [time for time, index in indexes if index >= VENDOR_HEAT_INDEX]
        heats += [
            (animal, t) for before, t in zip([0, *high], high, strict=False) if t - before > DAY
        ]
    return heats


def read_inseminations(directory):
    """Return the inseminations that no other follows within five days."""
    served = read_known_heats(directory / "inseminations.csv", ReadOptions())
    return [
        (a, t) for a, t in served if not any(a == b and 0 < u - t <= 5 * DAY for b, u in served)
    ]


def read_dated_heats(directory):
    return read_known_heats(directory / "heats.csv", ReadOptions())


# Each set's known heats, and the hours after one in which an onset finds it.
HOURLY_DATASETS = {
    "heatime-collars": (read_vendor_heats, (-12, 12)),
    "danish-pedometers": (read_inseminations, (-48, 12)),
    "inrae-time-budgets": (read_dated_heats, (-24, 48)),
}
DAILY_DATASET = "smartbow-days"


class Recording:
    """A data set's readings. Its grids have one row per animal and one column per day."""

    def __init__(self, directory):
        self.directory = directory
        self.days = list(read_activity([directory / "activity.csv"], ReadOptions()).iter_days())
        self.animals = list(self.days[0].names)
        self.row_by_animal = {animal: row for row, animal in enumerate(self.animals)}
        self.first_day, last_day = (int(self.days[end].time[0] // DAY) for end in (0, -1))
        self.has_readings = np.zeros((len(self.animals), last_day + 1 - self.first_day), bool)
        for day in self.days:
            self.has_readings[day.animal_index, int(day.time[0] // DAY) - self.first_day] = True

    def create_run(self, models=None, *, with_events=False):
        config, events = resolve_config(None), []
        if with_events:
            herd = read_herd_file(self.directory / "events.csv", ReadOptions())
            events = [event for animal in herd.get_animals() for event in herd.get_events(animal)]
            # Record each calving a day late: a known calving would suppress the alert of its day.
            events = [
                replace(event, time=event.time + timedelta(days=1))
                if isinstance(event, Calving)
                else event
                for event in events
            ]
        return FileDetectionRun(config, FarmKnowledge(config), events, models=models)

    def run_detector(self, models=None, *, with_events=False):
        detection_run = self.create_run(models, with_events=with_events)
        detection_run.process_days(self.days)
        return detection_run

    def mark_onsets(self, findings):
        """Return a grid of the days on which one of `findings` has its onset."""
        has_onset = np.zeros_like(self.has_readings)
        for finding in findings:
            column = int(finding["onset"].timestamp() // DAY) - self.first_day
            has_onset[self.row_by_animal[finding["animal"]], column] = True
        return has_onset


@dataclass(frozen=True)
class Labels:
    """The cases of one task, and the cells of the grid in which an alert is false."""

    # The row of each case, and the range of columns in which an alert finds it.
    cases: list[tuple[int, slice]]
    is_negative: np.ndarray

    def count_outcomes(self, has_alert, is_selected_row):
        """Return the counts of cases found, cases, false alerts and negative cells."""
        is_found = [has_alert[case].any() for case in self.cases if is_selected_row[case[0]]]
        is_negative = self.is_negative & is_selected_row[:, None]
        return np.array(
            [sum(is_found), len(is_found), has_alert[is_negative].sum(), is_negative.sum()]
        )


class DailyRecording(Recording):
    """The Smartbow herd, with labels from its records."""

    @cached_property
    def heat_labels(self):
        """Services that conceived, against days 30 to 200 of pregnancies that went to term."""
        is_pregnant = np.zeros_like(self.has_readings)
        for row, column in self._term_conceptions:
            is_pregnant[row, max(column + 30, 0) : max(column + 201, 0)] = True
        return self._build_labels(self._find_events(outcome=["pregnant"]), (-2, 0), is_pregnant)

    @cached_property
    def illness_labels(self):
        """Diagnoses, against days that are over two weeks from any event that affects health."""
        is_healthy = np.ones_like(self.has_readings)
        kinds = ["illness", "calving", "abortion", "dry_off", "left"]
        for row, column in self._find_events(event=kinds):
            is_healthy[row, max(column - 14, 0) : max(column + 15, 0)] = False
        return self._build_labels(self._find_events(value=DIAGNOSES), (-5, 1), is_healthy)

    @cached_property
    def calving_labels(self):
        """Calvings with a recorded conception, against the days from 266 of the pregnancy."""
        is_before, calvings = np.zeros_like(self.has_readings), []
        for (row, column), calving_column in self._term_conceptions.items():
            is_before[row, max(column + 266, 0) : max(calving_column - 1, 0)] = True
            calvings.append((row, calving_column))
        return self._build_labels(calvings, (-1, 0), is_before)

    @cached_property
    def _term_conceptions(self):
        calvings = self._find_events(event=["calving"])
        return {
            (row, column): calving_column
            for row, column in self._find_events(outcome=["pregnant"])
            for calving_row, calving_column in calvings
            if calving_row == row and 260 <= calving_column - column <= 295
        }

    def _find_events(self, **values_by_column):
        """Return the (row, column) of the matching events. A column may be outside the grid."""
        events = pl.read_csv(self.directory / "events.csv", infer_schema=False).filter(
            pl.col(name).is_in(values)
            for name, values in (values_by_column | {"animal": self.animals}).items()
        )
        columns = events["date"].str.to_date().cast(int) - self.first_day
        return list(zip(map(self.row_by_animal.get, events["animal"]), columns, strict=True))

    def _build_labels(self, events, day_range, is_negative):
        # A day is scored if it and 7 of the 10 before it have readings.
        counts = np.cumsum(np.pad(self.has_readings, ((0, 0), (11, 0))), axis=1)
        is_scored = self.has_readings & (counts[:, 10:-1] - counts[:, :-11] >= 7)
        cases = [
            (row, slice(column + day_range[0], column + day_range[1] + 1))
            for row, column in events
            if 0 < column < is_scored.shape[1] and is_scored[row, column - 1 : column + 1].all()
        ]
        return Labels(cases, is_negative & is_scored)


def read_recordings(data_directory):
    recordings = {name: Recording(data_directory / name) for name in HOURLY_DATASETS}
    return recordings | {DAILY_DATASET: DailyRecording(data_directory / DAILY_DATASET)}
