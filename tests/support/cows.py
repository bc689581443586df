"""Run the heat detector on simulated cows, as `penside heats` does."""

from datetime import datetime, timezone
from math import inf
from pathlib import Path

from edge.common.config.schema import Config
from edge.common.types.times import DAY, HOUR
from edge.features.cow.activity_columns import ActivityColumns
from edge.features.cow.file_detection import FileDetectionRun
from edge.features.herd.commands import RecordEvents
from edge.features.knowledge.loader import FarmKnowledge
from edge.simulator.cows import SimulatedHeat, simulate_cows

START = datetime(2024, 3, 1, tzinfo=timezone.utc).timestamp()
ONSET = START + 8 * DAY + 6 * HOUR


def get_day_start(number):
    return START + number * DAY


def make_cow_names(size):
    return [f"cow {number}" for number in range(size)]


def run_detector(readings, events=(), **settings):
    """Run the detector on `ActivityColumns` or on a list of readings."""
    if not isinstance(readings, ActivityColumns):
        readings = ActivityColumns.from_readings(readings, [reading.animal for reading in readings])
    config = Config(farm="oakfield", device="barn1", data_dir=Path(__file__).parent, **settings)
    detection_run = FileDetectionRun(config, FarmKnowledge(config), events)
    detection_run.process_days(day for _, day in readings.split_by_period(DAY))
    return detection_run


def detect_heats(readings, **settings):
    return list(run_detector(readings, **settings).describe_heats())


def simulate_readings(names=("Bella",), days=11, heats=(("Bella", ONSET),), **options):
    simulated_heats = [SimulatedHeat(animal, onset) for animal, onset in heats]
    return simulate_cows(names, START, days, heats=simulated_heats, **options).to_readings()


def select_between(readings, start=0, end=inf):
    return [reading for reading in readings if start <= reading.time < end]


def record_events(box, *events, **command_fields):
    response = box.engine.apply_command(RecordEvents(events=events, **command_fields))
    assert response.ok, response.error


def parse_timestamp(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def get_alert_states(box, kind):
    return {alert["subject"]: alert["state"] for alert in box.get_alerts(kind)}
