"""Entry points of `penside causes`, for input from files or from the store."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from edge.adapters.tables.columns import ReadOptions
from edge.adapters.tables.table import SkippedRows, Table
from edge.common.config.schema import Config
from edge.engine.store.database import STORE_FILE_NAME, open_for_reading
from edge.features.climate.analysis.assessments import (
    extract_attributes,
    load_assessments,
    read_assessments,
)
from edge.features.climate.analysis.readings import (
    PenReadings,
    build_samples,
    load_readings,
    read_readings,
)
from edge.features.climate.analysis.study import ClimateStudy, run_study
from edge.features.climate.store import load_rules
from edge.features.climate.types import PenRule
from edge.features.herd.store import load_herd


@dataclass(frozen=True)
class AnalysisResult:
    study: ClimateStudy
    skipped_rows: SkippedRows
    # Notes on interpretations of the input that the user may not have intended.
    warnings: list[str]


def analyze_files(
    readings_path: Path,
    assessments_path: Path,
    read_options: ReadOptions,
    config: Config,
    progress: Callable[[float], None] | None = None,
) -> AnalysisResult:
    assessments = read_assessments(assessments_path, read_options)
    readings = read_readings(readings_path, read_options, assessments, config.climate, progress)
    return _run_analysis(assessments, readings, config)


def analyze_store(config: Config) -> AnalysisResult:
    with closing(open_for_reading(config.data_dir)) as db:
        assessments = load_assessments(
            load_herd(db), config.timezone, config.data_dir / STORE_FILE_NAME
        )
        readings = load_readings(db, assessments, config.timezone, config.climate)
    return _run_analysis(assessments, readings, config)


def load_pen_rules(config: Config) -> list[PenRule]:
    """Return the stored rules, confirmed ones first, or [] if there is no store yet."""
    if not (config.data_dir / STORE_FILE_NAME).exists():
        return []
    with closing(open_for_reading(config.data_dir)) as db:
        rules = [stored.rule for stored in load_rules(db)]
    return sorted(rules, key=lambda rule: (not rule.confirmed, rule.p_value))


def apply_plausibility_marks(study: ClimateStudy, config: Config) -> ClimateStudy:
    """Copy the vet's stored `plausible` marks to the rules of `study` with the same ids."""
    marks = {rule.id: rule.plausible for rule in load_pen_rules(config)}
    rules = [structs.replace(rule, plausible=marks.get(rule.id)) for rule in study.rules]
    return replace(study, rules=rules)


def _run_analysis(assessments: Table, readings: PenReadings, config: Config) -> AnalysisResult:
    samples = build_samples(assessments, readings, config.timezone, config.climate)
    study = run_study(samples, config.climate, config.causes)
    warnings = [
        f"Readings of {sensor} outside its limits (see climate.sensors): {count:,}"
        for sensor, count in readings.outlier_counts.items()
    ]
    warnings += [
        f"Ignored the readings column {name}: it is not numeric."
        for name in readings.ignored_columns
    ]
    if categorical_names := [
        name
        for name, values in extract_attributes(assessments).items()
        if values.dtype.kind == "U" and any(values)
    ]:
        warnings.append(
            f"Attributes read as categories, not numbers: {', '.join(categorical_names)}"
        )
    return AnalysisResult(study, assessments.skipped_rows + readings.skipped_rows, warnings)
