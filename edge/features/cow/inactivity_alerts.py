"""Alerts for sensors that stopped reporting and for cows that show no heat."""

from collections.abc import Callable, Mapping
from typing import Literal

from edge.common.config.schema import Config
from edge.common.types.alerts import COW_NO_HEAT, Finding
from edge.common.types.messages import Text, make_message
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.cow.baseline import MIN_BASELINE_DAYS
from edge.features.cow.detector import HeatDetector
from edge.features.cow.identity.streams import is_spare_name
from edge.features.cow.time_confirmation import get_sparse_interval_s
from edge.features.cow.types import AnimalWatermark
from edge.features.herd.registry import Herd

SensorState = Literal["learning", "watched", "silent"]

SENSOR_SILENT = "cow_sensor_silent"
SENSORS_SILENT = "cow_sensors_silent"
KINDS = (SENSOR_SILENT, SENSORS_SILENT, COW_NO_HEAT)
# If more sensors fall silent within a day, report one fault of their shared receiver instead.
MAX_INDIVIDUAL_SILENCE_ALERTS = 10


def is_silent(watermark: AnimalWatermark, herd_time: float, config: Config) -> bool:
    timeout_s = config.cows.silent_after_hours * HOUR + get_sparse_interval_s(watermark)
    return herd_time - watermark.last_received >= timeout_s


def get_sensor_state(watermark: AnimalWatermark, herd_time: float, config: Config) -> SensorState:
    if is_silent(watermark, herd_time, config):
        return "silent"
    return "learning" if is_learning(watermark) else "watched"


def is_learning(watermark: AnimalWatermark) -> bool:
    """Return whether the cow's readings span too few days for a baseline."""
    return watermark.last // DAY - watermark.first // DAY < MIN_BASELINE_DAYS


def build_inactivity_findings(
    detector: HeatDetector,
    herd: Herd,
    config: Config,
    has_moved_away: Callable[[str, AnimalWatermark], bool] = lambda *_: False,
) -> list[Finding]:
    """Return all findings that currently hold. Their texts are stable from day to day."""
    herd_time = detector.watermarks.get_herd_time()
    silent: dict[str, AnimalWatermark] = {}
    findings = []
    for animal, watermark in detector.watermarks.to_dict().items():
        if (
            watermark.run_start is None
            or is_spare_name(animal)
            or has_moved_away(animal, watermark)
        ):
            continue
        cycle = herd.get_cycle(animal, max(watermark.last, herd_time))
        if cycle.left or cycle.species == "sow":
            continue
        if is_silent(watermark, herd_time, config):
            silent[animal] = watermark
        elif not (cycle.served or cycle.pregnant or cycle.do_not_breed):
            waiting_period_end = (
                cycle.gave_birth and cycle.gave_birth + config.herd.waiting_days * DAY
            )
            onsets = [heat.onset for heat in detector.tracker.list_valid_heats(animal)]
            monitoring_start = watermark.run_start + MIN_BASELINE_DAYS * DAY
            since = max(monitoring_start, waiting_period_end or 0, cycle.last_heat or 0, *onsets)
            if watermark.last - since >= config.herd.cow_no_heat_days * DAY:
                findings.append(_build_no_heat_finding(animal, since, watermark.last, config))
    return findings + _build_silence_findings(silent, herd_time, config)


def _build_no_heat_finding(animal: str, since: float, at: float, config: Config) -> Finding:
    return Finding(
        kind=COW_NO_HEAT,
        subject=animal,
        episode=since,
        onset=since + config.herd.cow_no_heat_days * DAY,
        at=at,
        text=make_message(
            "{animal} has shown no heat since {since:%d %b}. "
            "Unless she is in calf, put her on the vet's list.",
            animal=animal,
            since=to_datetime(since, config.timezone),
        ),
        urgency="low",
    )


def _build_silence_findings(
    silent: Mapping[str, AnimalWatermark], at: float, config: Config
) -> list[Finding]:
    def build_finding(kind: str, subject: str, last_time: float, text: Text) -> Finding:
        return Finding(
            kind=kind,
            subject=subject,
            about_animal=kind == SENSOR_SILENT,
            episode=last_time,
            onset=last_time,
            at=at,
            text=text,
        )

    last_readings = sorted((watermark.last, animal) for animal, watermark in silent.items())
    findings = []
    while last_readings:
        cluster = [
            (last_time, animal)
            for last_time, animal in last_readings
            if last_time < last_readings[0][0] + DAY
        ]
        if len(cluster) > MAX_INDIVIDUAL_SILENCE_ALERTS:
            text = make_message(
                "No activity from many cows since {since:%a %d %b %H:%M}, so a heat would be "
                "missed. Check the reader or gateway that they share.",
                since=to_datetime(cluster[0][0], config.timezone),
            )
            findings.append(build_finding(SENSORS_SILENT, "many cows", cluster[0][0], text))
        else:
            for last_time, animal in cluster:
                text = make_message(
                    "No activity from {animal} since {since:%a %d %b %H:%M}, so a heat would be "
                    "missed. Check that her sensor is on her and working.",
                    animal=animal,
                    since=to_datetime(last_time, config.timezone),
                )
                findings.append(build_finding(SENSOR_SILENT, animal, last_time, text))
        del last_readings[: len(cluster)]
    return findings
