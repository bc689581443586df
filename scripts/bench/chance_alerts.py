"""The false-alert rate of simulated cows that are never in heat, at five noise levels.

python scripts/bench/chance_alerts.py
"""

import numpy as np

from edge.cli.options import resolve_config
from edge.common.types.alerts import COW_ILLNESS
from edge.common.types.times import DAY, HOUR
from edge.features.cow.activity_columns import ActivityColumns
from edge.features.cow.baseline import MIN_BASELINE_DAYS
from edge.features.cow.file_detection import FileDetectionRun
from edge.features.knowledge.loader import FarmKnowledge

COW_COUNT, DAY_COUNT = 300, 34
START = 20_000 * DAY
# Hours between readings, and the log-normal scatter of each reading and of each whole day.
SENSORS = ((1, 0.3, 0), (2, 0.3, 0), (1, 0.5, 0), (1, 0.3, 0.15), (24, 0, 0.15))


def simulate_activity(interval_h, scatter, daily_scatter, cow_count=COW_COUNT, day_count=DAY_COUNT):
    rng = np.random.default_rng(0)
    hours = np.repeat(np.arange(0, day_count * 24, interval_h), cow_count)
    cows = np.arange(len(hours)) % cow_count
    steps = 100 * (1 + 0.5 * np.sin(hours * np.pi / 12)) * rng.lognormal(0, scatter, len(hours))
    steps *= rng.lognormal(0, daily_scatter, (day_count, cow_count))[hours // 24, cows]
    names = list(map(str, range(cow_count)))
    return ActivityColumns(names, cows, START + hours * float(HOUR), {"steps": steps})


def main():
    config = resolve_config(None)
    knowledge = FarmKnowledge(config)
    print("interval  scatter  daily  alerts  inseminate  illness  (in 1,000 simulated cow-days)")
    for sensor in SENSORS:
        detection_run = FileDetectionRun(config, knowledge)
        detection_run.process_days(
            day for _, day in simulate_activity(*sensor).split_by_period(DAY)
        )
        actions = [heat["action"] for heat in detection_run.describe_heats()]
        thousands = COW_COUNT * (DAY_COUNT - MIN_BASELINE_DAYS) / 1000
        illness_count = len(list(detection_run.describe_episodes(COW_ILLNESS)))
        rates = np.array([len(actions), actions.count("inseminate"), illness_count]) / thousands
        print("{:6} h{:9.0%}{:7.0%}{:8.1f}{:12.1f}{:9.1f}".format(*sensor, *rates))


if __name__ == "__main__":
    main()
