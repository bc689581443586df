"""A simulated year of 500 cows through the engine and its store: memory, disk and writes.

    python scripts/bench/year.py [--days 365] [--seed N]

Pedometers report hourly. So that a year takes minutes, tags report every four minutes, pairs are
sampled as often, and the store commits hourly. The last line is a separate hour at a barn's real
pace: a fix a second, a commit a second.
"""

import argparse
import secrets
import tempfile
from pathlib import Path

import psutil

from edge.common.types.times import DAY, HOUR, MINUTE
from edge.engine.store.quotas import apply_quotas
from edge.simulator.cows import generate_heat_cycles, simulate_cows
from edge.simulator.positions import build_barn_zones, simulate_fixes
from tests.support.box import EngineHarness

MIDNIGHT = 1_609_459_200
COWS = [str(number) for number in range(500)]
SPARSE_INTERVAL_S = 4 * MINUTE


def get_written_mb():
    return psutil.Process().io_counters().write_chars / 1e6


def simulate_day(harness, start, heats, seed):
    today = [heat for heat in heats if abs(heat.onset - start) < DAY]
    activity = simulate_cows(COWS, start, 1, heats=today, seed=seed).to_readings()
    chunks = simulate_fixes(
        COWS, start, start + DAY, interval_s=SPARSE_INTERVAL_S, seed=seed + int(start)
    )
    for hour in range(24):
        harness.now = start + (hour + 1) * HOUR
        harness.process_readings([fix for _ in range(3) for fix in next(chunks).to_readings()])
        harness.process_readings(activity[hour * len(COWS) : (hour + 1) * len(COWS)])
        harness.engine.run_maintenance()
    # Simulates the broker's acknowledgements.
    harness.db.execute("DELETE FROM notices WHERE life != 'retained'")
    apply_quotas(harness.db)


def simulate_year(directory, days, seed):
    harness = EngineHarness(
        directory, zones=build_barn_zones(len(COWS)), proximity={"interval_s": SPARSE_INTERVAL_S}
    )
    heats = generate_heat_cycles(COWS, MIDNIGHT, days, seed)
    print("| Day | Memory, MB | Store, MB | Alerts |\n" + "|---" * 4 + "|")
    for day in range(1, days + 1):
        simulate_day(harness, MIDNIGHT + (day - 1) * DAY, heats, seed)
        if day % 30 == 0 or day == days:
            memory = psutil.Process().memory_info().rss
            stored = sum(file.stat().st_size for file in directory.rglob("*"))
            (alerts,) = harness.db.execute("SELECT count(*) FROM alerts").fetchone()
            print("", day, memory // 10**6, stored // 10**6, alerts, "", sep=" | ", flush=True)


def measure_daily_writes(directory, seed):
    """Two hours, of which the second is measured."""
    harness = EngineHarness(directory, zones=build_barn_zones(len(COWS)))
    before = None
    for chunk in simulate_fixes(COWS, MIDNIGHT, MIDNIGHT + 2 * HOUR, interval_s=1, seed=seed):
        for start in range(0, len(chunk), len(COWS)):
            fixes = chunk.select_rows(slice(start, start + len(COWS))).to_readings()
            harness.now = fixes[-1].time
            if before is None and harness.now >= MIDNIGHT + HOUR:
                before = get_written_mb()
            harness.process_readings(fixes)
            if harness.now % MINUTE < 1:
                harness.engine.run_maintenance()
    print(f"\nAt a fix a second: {24 * (get_written_mb() - before) / 1000:.1f} GB written a day")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--days", type=int, default=365)
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}\n")
    with tempfile.TemporaryDirectory() as directory:
        simulate_year(Path(directory, "year"), arguments.days, arguments.seed)
        measure_daily_writes(Path(directory, "hour"), arguments.seed)


if __name__ == "__main__":
    main()
