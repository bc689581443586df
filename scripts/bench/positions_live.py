"""Simulated days of live positions through the engine and its store: CPU, memory and writes.

    python scripts/bench/positions_live.py [--tags 500] [--days 3] [--every 1]

A batch is what the daemon commits at once from one-fix messages. The broker and parsing are not
part of it. Writes are the bytes that Linux counts as sent to the disk, with every commit synced.
"""

import argparse
import secrets
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from edge.common.config.schema import Config
from edge.common.types.readings import Batch
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.daemon.work_queue import BATCH_MESSAGE_COUNT, MAX_BULK_DELAY_S
from edge.engine.store.database import open_for_writing
from edge.features.pipeline import create_engine
from edge.simulator.positions import build_barn_zones, simulate_fixes

MIDNIGHT = 1_602_806_400
ROW_EVERY_S = 6 * HOUR


def iter_batches(tags, days, every_s, seed):
    names, end = [str(n) for n in range(tags)], MIDNIGHT + days * DAY
    size = min(round(tags * MAX_BULK_DELAY_S / every_s), BATCH_MESSAGE_COUNT)
    for chunk in simulate_fixes(names, MIDNIGHT, end, interval_s=every_s, seed=seed):
        for start in range(0, len(chunk), size):
            yield chunk.select_rows(slice(start, start + size)).to_readings()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--tags", type=int, default=500)
    parser.add_argument("--days", type=float, default=3)
    parser.add_argument("--every", type=float, default=1, help="seconds between a tag's fixes")
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}; {arguments.tags} tags, a fix every {arguments.every:g} s\n")
    print(
        "| Hours | CPU µs a fix | Slowest step, CPU s | Memory, MB | Store, MB | GB a day |\n"
        + "|---" * 6
        + "|"
    )

    with tempfile.TemporaryDirectory() as name:
        directory, now, step_cpu_s, fix_count, next_row = Path(name), MIDNIGHT, [], 0, ROW_EVERY_S
        config = Config(
            farm="bench", device="box", data_dir=directory, zones=build_barn_zones(arguments.tags)
        )
        db = open_for_writing(directory)
        engine = create_engine(config, db, lambda: now)
        process = psutil.Process()
        written_before = process.io_counters().write_bytes
        for readings in iter_batches(
            arguments.tags, arguments.days, arguments.every, arguments.seed
        ):
            now, batch, before = readings[-1].time, Batch(readings), time.process_time()
            engine.process_batches(batch)
            if now // MINUTE != readings[0].time // MINUTE:
                engine.run_maintenance()
            step_cpu_s.append(time.process_time() - before)
            fix_count += len(readings)
            if now - MIDNIGHT >= next_row - arguments.every:
                memory = process.memory_info().rss
                stored = sum(file.stat().st_size for file in directory.iterdir())
                costs = np.round([1e6 * sum(step_cpu_s) / fix_count, max(step_cpu_s)], 2)
                written = process.io_counters().write_bytes
                daily_gb = round((written - written_before) / 1e9 * DAY / ROW_EVERY_S, 2)
                row = (next_row // HOUR, *costs, memory >> 20, stored >> 20, daily_gb)
                written_before = written
                print("", *row, "", sep=" | ", flush=True)
                step_cpu_s, fix_count, next_row = [], 0, next_row + ROW_EVERY_S


if __name__ == "__main__":
    main()
