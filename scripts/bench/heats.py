"""Times `penside heats` on a large herd at two lengths, to show how time and memory grow.

python scripts/bench/heats.py [--cows 500] [--days 365] [--seed N]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from whole_process import PENSIDE, run_command

from edge.common.types.times import DAY, HOUR
from edge.simulator.cows import generate_heat_cycles, simulate_cows

START = 1_700_006_400


def write_activity(path, cows, days, seed):
    """Write hourly steps and lying time one day at a time, and return the simulated heats."""
    names = [str(1000 + number) for number in range(cows)]
    heats = generate_heat_cycles(names, START, days, seed)
    with path.open("wb") as file:
        for start in range(START, START + days * DAY, DAY):
            nearby_heats = [heat for heat in heats if abs(heat.onset - start) <= DAY]
            day = simulate_cows(names, start, 1, heats=nearby_heats, seed=seed).columns
            table = pl.DataFrame({"animal": np.array(names)[day.animal_index], **day.values})
            table = table.with_columns(time=pl.Series(day.time.astype("datetime64[s]").astype(str)))
            table.write_csv(file, include_header=start == START)
    return heats


def compute_sensitivity(result, true_heats):
    onsets = {}
    for heat in result.json_output["heats"]:
        onset = np.datetime64(heat["onset"].rstrip("Z"), "s").astype(int)
        onsets.setdefault(heat["animal"], []).append(onset)
    return np.mean(
        [
            any(abs(t - heat.onset) <= 8 * HOUR for t in onsets.get(heat.animal, ()))
            for heat in true_heats
        ]
    )


def print_row(name, result, note=""):
    print(f"{name:28}{result.wall_s:8.2f}{result.cpu_s:8.2f}{result.peak_mb:8.0f}   {note}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cows", type=int, default=500)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--seed", type=int, default=int(time.time()))
    options = parser.parse_args()

    print(f"{'simulated':28}{'wall s':>8}{'CPU s':>8}{'peak MB':>8}")
    sizes = [(options.cows, options.days // 3), (options.cows, options.days)]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "activity.csv"
        for cows, days in sizes:
            true_heats = write_activity(path, cows, days, options.seed)
            result = run_command(PENSIDE, "heats", path, "--json")
            note = f"found {compute_sensitivity(result, true_heats):.0%} of {len(true_heats)} heats"
            print_row(f"heats, {cows} cows, {days} days", result, note)


if __name__ == "__main__":
    main()
