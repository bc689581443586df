"""Join each assessment with its pen's preceding week of readings, from a file or the store."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

import numpy as np

from edge.adapters.tables.columns import PEN_READING_COLUMNS, ReadOptions, normalize_name
from edge.adapters.tables.formats.sheet import select_read_options
from edge.adapters.tables.read import read_chunks
from edge.adapters.tables.row_filters import encode_sorted_names, infer_text_columns, skip_rows
from edge.adapters.tables.table import SkippedRows, Table
from edge.common.config.climate import ClimateSettings
from edge.common.types.arrays import FloatArray, IntArray
from edge.common.types.errors import UserError
from edge.common.types.times import compute_day_start
from edge.engine.store.database import Database
from edge.features.climate.analysis.assessments import extract_attributes, extract_necrosis
from edge.features.climate.intervals import IntervalAggregates, drop_outliers
from edge.features.climate.samples import AssessmentSamples, assemble_samples
from edge.features.climate.store import load_interval_rows, load_sensors_by_pen
from edge.features.climate.weekly_features import (
    MAX_SENSORS,
    WeeklyFeatureExtractor,
    list_week_intervals,
)

_QUANTITY_HEADERS = {"variable", "parameter", "quantity", "measurement", "metric", "sensor"}


@dataclass
class PenReadings:
    """Aggregated readings by pen, for only the weeks that precede an assessment."""

    sensors: list[str]
    pens: dict[str, IntervalAggregates]
    skipped_rows: SkippedRows = field(default_factory=SkippedRows)
    outlier_counts: Counter[str] = field(default_factory=Counter)
    ignored_columns: list[str] = field(default_factory=list)


def read_readings(
    path: Path,
    read_options: ReadOptions,
    assessments: Table,
    settings: ClimateSettings,
    progress: Callable[[float], None] | None = None,
) -> PenReadings:
    required_intervals = _list_required_intervals(assessments, read_options.zone, settings)
    read_options = select_read_options(path, read_options)
    columns = infer_text_columns(path, PEN_READING_COLUMNS, read_options)
    readings = PenReadings(
        [], {}, ignored_columns=[column.name for column in columns[len(PEN_READING_COLUMNS) :]]
    )
    chunks = read_chunks(
        path, columns, read_options, other_columns="number", bad_rows="skip", progress=progress
    )
    row_count = 0
    for chunk in chunks:
        row_count += len(chunk)
        readings.sensors, readings.skipped_rows = _list_sensors(chunk), chunk.skipped_rows
        if len(readings.sensors) == 1:
            _reject_long_format(chunk, readings.ignored_columns)
        values = np.column_stack([chunk.get_numbers(name) for name in readings.sensors])
        outliers = drop_outliers(values, list(map(settings.get_sensor_settings, readings.sensors)))
        for index in np.flatnonzero(outliers):
            readings.outlier_counts[readings.sensors[index]] += int(outliers[index])
        pen = chunk.get_text("pen")
        for code in np.flatnonzero(np.bincount(pen.codes)):
            name, is_pen = pen.names[code], pen.codes == code
            if name in required_intervals:
                if name not in readings.pens:
                    readings.pens[name] = IntervalAggregates(
                        required_intervals[name], readings.sensors
                    )
                readings.pens[name].add_readings(chunk.get_numbers("time")[is_pen], values[is_pen])
    if row_count <= readings.skipped_rows.count:
        cause = next(iter(readings.skipped_rows.examples), f"{path}: it has no rows.")
        raise UserError(f"{cause} No valid reading remains.")
    return readings


def load_readings(
    db: Database, assessments: Table, zone: tzinfo, settings: ClimateSettings
) -> PenReadings:
    by_pen = load_sensors_by_pen(db)
    sensors = sorted(set().union(*by_pen.values()))
    pens = {
        pen: IntervalAggregates(
            interval_ids,
            sensors,
            load_interval_rows(db, pen, int(interval_ids[0]), int(interval_ids[-1])),
        )
        for pen, interval_ids in _list_required_intervals(assessments, zone, settings).items()
        if pen in by_pen
    }
    return PenReadings(sensors, pens)


def build_samples(
    table: Table, readings: PenReadings, zone: tzinfo, settings: ClimateSettings
) -> AssessmentSamples:
    """Build the samples. Skip assessments with too few readings in the preceding week."""
    pens, dates = table.get_text("pen").tolist(), table.get_dates("date").tolist()
    extractor = WeeklyFeatureExtractor(readings.sensors, settings)
    if (settings.flow or settings.return_flow) and not extractor.heating_sensors:
        raise UserError(
            f"climate.flow and return_flow must be two of: {', '.join(readings.sensors)}"
        )
    hourly_by_visit = {
        (pen, day): extractor.resample_hourly(readings.pens[pen], compute_day_start(day, zone))
        for pen, day in set(zip(pens, dates, strict=True))
        if pen in readings.pens
    }
    usable = {visit for visit, week in hourly_by_visit.items() if _has_24_hours(week)}

    def describe_missing_readings(index: int) -> str:
        if pens[index] not in readings.pens:
            return f"unknown pen {pens[index]!r}: the readings have no pen of that name"
        return (
            f"pen {pens[index]} has too few readings in the week before {dates[index]} "
            f"(each lasts {settings.fill_minutes} minutes: see climate.fill_minutes)"
        )

    lacks_readings = np.array([visit not in usable for visit in zip(pens, dates, strict=True)])
    table = skip_rows(table, lacks_readings, describe_missing_readings)

    names, pen = encode_sorted_names(table, "pen")
    day = table.get_dates("date").astype(np.int64)
    keys = np.column_stack(
        [_rank_batches_by_start(encode_sorted_names(table, "batch")[1], day), pen, day]
    )
    order = np.lexsort((encode_sorted_names(table, "animal")[1], *keys.T[::-1]))
    table = table.select_rows(order)
    visits, visit = np.unique(keys[order], axis=0, return_inverse=True)
    days = visits[:, 2].astype("datetime64[D]").tolist()
    stacked = np.array(
        [hourly_by_visit[names[index], day] for index, day in zip(visits[:, 1], days, strict=True)]
    )
    features = list(extractor.extract_features(stacked))
    batch, pen, _ = visits.T
    return assemble_samples(
        batch, pen, features, visit.ravel(), extract_necrosis(table), extract_attributes(table)
    )


def _reject_long_format(chunk: Table, text_columns: list[str]) -> None:
    """Raise UserError if a column names each row's quantity, since all would be averaged."""
    for name in text_columns:
        if normalize_name(name) in _QUANTITY_HEADERS and len(chunk.get_text(name).names) > 1:
            raise UserError(
                f"{chunk.path}: the column {name!r} says what each row measures. Give each "
                "quantity a column of its own, such as air_c, and remove that column."
            )


def _list_sensors(chunk: Table) -> list[str]:
    sensors = sorted(chunk.other_columns, key=str.casefold)
    if not 0 < len(sensors) <= MAX_SENSORS:
        raise UserError(
            f"{chunk.path}: expected 1 to {MAX_SENSORS} numeric columns besides pen and time, "
            f"but found {len(sensors)}."
        )
    return sensors


def _list_required_intervals(
    table: Table, zone: tzinfo, settings: ClimateSettings
) -> dict[str, IntArray]:
    weeks: dict[str, list[IntArray]] = {}
    for pen, day in set(
        zip(table.get_text("pen").tolist(), table.get_dates("date").tolist(), strict=True)
    ):
        weeks.setdefault(pen, []).append(
            list_week_intervals(compute_day_start(day, zone), settings)
        )
    return {pen: np.unique(np.concatenate(pen_weeks)) for pen, pen_weeks in weeks.items()}


def _has_24_hours(week: FloatArray) -> bool:
    return bool(((~np.isnan(week)).sum(axis=1) >= 24).any())


def _rank_batches_by_start(batch: IntArray, day: IntArray) -> IntArray:
    """Number the batches by the date of their first assessment.

    Batches that start on the same date share their season, so they get the same number.
    """
    start = np.full(batch.max() + 1, day.max())
    np.minimum.at(start, batch, day)
    return np.unique(start, return_inverse=True)[1][batch]
