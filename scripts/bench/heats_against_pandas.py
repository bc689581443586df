"""Time `penside heats` against a pandas script of rolling medians, on a file of daily totals.

python scripts/bench/heats_against_pandas.py activity.csv
"""

import sys

from whole_process import PENSIDE, run_command

PANDAS_SCRIPT = """
import sys
import pandas as pd
table = pd.read_csv(sys.argv[1], parse_dates=["time"]).sort_values(["animal", "time"])
for measure in table.columns[2:]:
    def compute_median(values):
        return values.shift().rolling(10, min_periods=4).median()
    deviation = table[measure] - table.groupby("animal")[measure].transform(compute_median)
    spread = deviation.abs().groupby(table["animal"]).transform(compute_median)
    print(measure, (deviation.abs() > 5 * spread).sum())
"""


def main():
    pandas_run = run_command(sys.executable, "-c", PANDAS_SCRIPT, sys.argv[1])
    heats_run = run_command(PENSIDE, "heats", sys.argv[1], "--json")
    print(f"pandas {pandas_run.wall_s:.2f} s, heats {heats_run.wall_s:.2f} s")
    print(f"heats takes {heats_run.wall_s / pandas_run.wall_s:.1f} times as long")


if __name__ == "__main__":
    main()
